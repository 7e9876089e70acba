"""Counting a row once that was delivered twice, since its copies would repeat its holes."""

from dataclasses import replace

import numpy as np

from missingness.model.limits import FEWEST_ROWS
from missingness.model.notes import Note
from missingness.model.table import Array, Table, row_keys

NEARLY_UNIQUE = 0.95
COMPLETE = 0.995
MOST_COPIES = 10


def without_copies(table: Table) -> Table:
    """Rows can also agree by chance, so a copy must repeat a value that is otherwise unique."""
    columns = [column for column in table.every_column if column is not table.group]
    if any(len(column.levels) == len(table) for column in columns):
        return table
    # Copies of the rows that lack an id would stay, and raise the share of its holes.
    fewest = max(len(table) / MOST_COPIES, FEWEST_ROWS)
    ids = [
        column
        for column in columns
        if len(column.levels) >= fewest and column.filled >= COMPLETE * len(table)
    ]
    if not ids:
        return table
    repeats = _repeats(table)
    copies = np.zeros(len(table), dtype=bool)
    for column in ids if repeats.any() else ():
        owners = np.bincount(column.codes[~repeats] + 1, minlength=len(column.levels) + 1)[1:]
        if len(column.levels) >= NEARLY_UNIQUE * owners.sum():
            # A value on very many rows is a default, such as a zero, and identifies none.
            identifies = (owners == 1) & (column.counts <= MOST_COPIES)
            copies |= repeats & np.append(identifies, False)[column.codes]
    if not copies.any():
        return table
    distinct = table.take(np.flatnonzero(~copies))
    if table.draws is None:
        counted = [replace(each, holes=len(distinct) - each.filled) for each in distinct.columns]
        distinct = replace(distinct, columns=tuple(counted), rows=len(distinct))
    note = Note("copies", count=int(copies.sum()))
    return replace(distinct, notes=(*table.notes, note))


def _repeats(table: Table) -> Array:
    """Every row but one of each set of equal rows; in a sample, all but the first drawn."""
    keys = row_keys(table.every_column, places=True)
    order = np.argsort(keys) if table.draws is None else np.lexsort((table.draws, keys))
    repeats = np.zeros(len(table), dtype=bool)
    repeats[order[1:]] = np.diff(keys[order]) == 0
    return repeats
