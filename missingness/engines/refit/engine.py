"""The engine of method="refit" and method="paper"."""

from collections.abc import Sequence

import numpy as np

from missingness.engines.refit import published
from missingness.engines.refit.resampling import one_thread
from missingness.settings import Settings
from missingness.table import Column, Table, row_keys
from missingness.verdict import Evidence


def run(table: Table, tested: Sequence[Column], settings: Settings) -> Evidence:
    rng = np.random.default_rng(settings.random_state)
    # An order that follows the values alone: the caller's must not change a draw.
    order = np.argsort(row_keys(table.every_column), kind="stable")
    table = table.take(rng.permutation(order[table.uniform[order]]))
    with one_thread():
        return published.run(table, [table[column.name] for column in tested], settings, rng)
