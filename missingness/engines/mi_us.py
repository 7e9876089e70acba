"""MI-US."""

from collections.abc import Sequence
from dataclasses import replace

from missingness.engines import mi_mcar
from missingness.settings import Settings
from missingness.table import Column, Table
from missingness.verdict import Evidence


def run(table: Table, tested: Sequence[Column], settings: Settings) -> Evidence:
    assert table.target is not None
    return mi_mcar.run(replace(table, columns=(table.target,)), tested, settings)
