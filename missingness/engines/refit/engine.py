"""The engine of method="refit" and method="paper"."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.mi_us.responses import responses_of
from missingness.engines.refit import guarded, published
from missingness.engines.refit.learners import keeping_torch_threads, predicts_classes
from missingness.engines.refit.matrix import MOST_CLASSES, can_explain, most_levels
from missingness.engines.refit.workers import start_workers
from missingness.model.evidence import Evidence
from missingness.model.notes import Note
from missingness.model.table import Array, Column, Kind, Table, row_keys
from missingness.options import MethodOptions


def run(table: Table, tested: Sequence[Column], settings: MethodOptions) -> Evidence:
    assert settings.n_jobs
    if table.target is not None:
        responses_of(table.target)  # refuses a target whose labels do not repeat
    notes = [*_merged_levels(table), *_merged_classes(table, settings)]
    rng = np.random.default_rng(settings.random_state)
    table = table.take(rng.permutation(_order_by_values(table)))
    method = published.run if settings.method == "paper" else guarded.run
    with keeping_torch_threads(settings), start_workers(settings.n_jobs) as workers:
        evidence = method(table, [table[column.name] for column in tested], settings, rng, workers)
    return replace(evidence, notes=[*evidence.notes, *notes])


def _order_by_values(table: Table) -> Array:
    """The caller's order of rows must not change a draw.

    The last key leads. It ignores the order of columns, and so ties the ranks (i, j) with (j, i).
    """
    keys = [row_keys(table.every_column, places=True), row_keys(table.every_column)]
    return np.lexsort(keys if table.draws is None else [table.draws, *keys])


def _merged_levels(table: Table) -> list[Note]:
    most = most_levels(len(table))
    names = [
        column.name
        for column in table.columns
        if column.kind is Kind.CATEGORY and can_explain(column) and np.sum(column.counts > 1) > most
    ]
    note = Note("merged_levels", most=most, columns=names)
    return [note] if names else []


def _merged_classes(table: Table, settings: MethodOptions) -> list[Note]:
    target = table.target
    if target is None or not predicts_classes(settings.learner, target):
        return []
    if len(target.levels) <= MOST_CLASSES or np.sum(target.counts > 1) < MOST_CLASSES:
        return []
    kept, classes = MOST_CLASSES - 1, len(target.levels)
    return [Note("merged_classes", most=kept, classes=classes, name=target.name)]
