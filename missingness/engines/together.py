"""Which columns go missing together."""

from collections.abc import Sequence

import numpy as np

from missingness.table import Array, Column, Table

TOGETHER = 0.8
BLOCK = 1 << 16


def shared_holes(table: Table, columns: Sequence[Column]) -> tuple[Array, float]:
    """For each two columns, the rows of the whole table where both are missing; and all rows."""
    weights = None
    if table.draws is not None:
        kept = np.full(len(table), table.keep)
        for column in table.columns:
            if column.keep_missing != column.keep_filled:
                kept = np.maximum(
                    kept, np.where(column.missing, column.keep_missing, column.keep_filled)
                )
        weights = (1 / kept).astype(np.float32)
    shared = np.zeros((len(columns), len(columns)))
    for start in range(0, len(table), BLOCK):
        block = slice(start, start + BLOCK)
        masks = np.array([column.missing[block] for column in columns], dtype=np.float32)
        shared += (masks if weights is None else masks * weights[block]) @ masks.T
    return shared, float(len(table) if weights is None else weights.sum(dtype=float))


def go_together(table: Table, columns: Sequence[Column]) -> Array:
    """For each two columns, whether their holes are nearly the same."""
    shared, rows = shared_holes(table, columns)
    shares = np.diag(shared) / rows
    spread = np.sqrt(np.maximum(shares * (1 - shares), 1e-18))
    return np.asarray(
        (shared / rows - np.outer(shares, shares)) / np.outer(spread, spread) >= TOGETHER
    )


def with_twins(columns: Sequence[Column]) -> dict[Column, list[Column]]:
    """One column for each distinct set of holes, with the others that have exactly those."""
    by_count: dict[int, list[list[Column]]] = {}
    for column in columns:
        sets = by_count.setdefault(column.holes, [])
        twins = next(
            (each for each in sets if np.array_equal(each[0].missing, column.missing)), None
        )
        if twins is None:
            sets.append([column])
        else:
            twins.append(column)
    return {each[0]: each[1:] for sets in by_count.values() for each in sets}
