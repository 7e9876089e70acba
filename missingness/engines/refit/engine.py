"""The engine of method="refit" and method="paper"."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.mi_us.responses import responses_of
from missingness.engines.refit import guarded, published
from missingness.engines.refit.matrix import can_explain, most_levels
from missingness.engines.refit.resampling import one_thread
from missingness.settings import Settings
from missingness.table import Column, Kind, Table, row_keys
from missingness.verdict import Evidence, join_names


def run(table: Table, tested: Sequence[Column], settings: Settings) -> Evidence:
    if table.target is not None:
        responses_of(table.target)  # refuses a target whose labels do not repeat
    rng = np.random.default_rng(settings.random_state)
    # An order that follows the values alone: the caller's must not change a draw.
    table = table.take(rng.permutation(np.argsort(row_keys(table.every_column), kind="stable")))
    method = published.run if settings.method == "paper" else guarded.run
    with one_thread():
        evidence = method(table, [table[column.name] for column in tested], settings, rng)
    return replace(evidence, notes=[*evidence.notes, *_merged_levels(table)])


def _merged_levels(table: Table) -> list[str]:
    most = most_levels(len(table))
    names = [
        column.name
        for column in table.columns
        if column.kind is Kind.CATEGORY and can_explain(column) and np.sum(column.counts > 1) > most
    ]
    note = f"The models tell apart only the {most:,} commonest values of {join_names(names)}."
    return [note] if names else []
