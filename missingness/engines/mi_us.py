"""MI-US."""

from collections.abc import Sequence

from missingness.engines.mi_mcar import compare
from missingness.settings import Settings
from missingness.table import Column, Table
from missingness.verdict import Evidence


def run(table: Table, tested: Sequence[Column], settings: Settings) -> Evidence:
    assert table.target is not None
    return compare(tested, [table.target], settings)
