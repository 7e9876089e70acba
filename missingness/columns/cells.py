"""Which cell a row is in, and putting counted cells together, however their labels are spelt."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from missingness.columns.matching import as_number, holding, meets
from missingness.model.counts import Axis, Counts, Mark
from missingness.model.segment import Labels, Range, Segment, revealed
from missingness.model.table import Array, Column, Kind, Table, as_written, clock_part

MOST_LABELS = 1_000
FLAGS = dict.fromkeys(("false", "f", "no", "n"), "0") | dict.fromkeys(
    ("true", "t", "yes", "y"), "1"
)
PADDED_NUMBER = re.compile(r"\s*\+?(-?)0*(\d+)(\.0*)?\s*")
# A hyphen counts only between words: "A-" and "-1" are not "A" and "1".
DECORATION = re.compile(r"""[\s_'"\u0300-\u036f]|(?<=\w)-(?=\w)""")


@dataclass(frozen=True)
class Groups:
    """Some groups of rows along one axis, with each one's rows and then its marks as `numbers`.

    `cells` are places in `labels` or, without those, on the axis. The last cell is -1.
    """

    periods: Array
    cells: Array
    numbers: Array
    labels: Sequence[str] = ()

    def take(self, chosen: Array) -> "Groups":
        return Groups(self.periods[chosen], self.cells[chosen], self.numbers[chosen], self.labels)


@lru_cache(maxsize=2**14)
def label_key(label: str) -> str:
    """A label without its letter case, accents, spacing or padding. 1, True and yes are one."""
    if number := PADDED_NUMBER.fullmatch(label):
        return number[1] + number[2]
    plain = DECORATION.sub("", unicodedata.normalize("NFKD", label.casefold()))
    return FLAGS.get(plain, plain)


def cells_of(column: Column, axis: Axis) -> tuple[Array, list[str]]:
    """Each row's cell, as `Groups` has it, and the column's labels if the axis takes those."""
    levels, labels = column.levels, []
    cells = np.full(len(levels), -1)
    if axis.part and column.kind is Kind.TIME:
        cells = clock_part(column.clock, axis.part)
    elif axis.cuts and column.kind in (Kind.NUMBER, Kind.CATEGORY):
        numbers = numbers_of(column)
        cells = np.where(np.isnan(numbers), -1, np.searchsorted(axis.cuts, numbers, "right"))
    elif axis.is_labelled and column.kind is not Kind.OPAQUE:
        cells, labels = np.arange(len(levels)), [*map(label_text, levels.tolist())]
    return np.append(cells, -1)[column.codes], labels


def places_in(table: Table, axis: Axis) -> Array:
    """Each row's cell on an axis that has been counted."""
    assert axis.column is not None
    cells, labels = cells_of(table[axis.column], axis)
    if axis.is_labelled:
        known = {label_key(label): at for at, label in enumerate(axis.labels)}
        cells = np.array([*(known.get(label_key(each), -1) for each in labels), -1])[cells]
    return np.asarray(cells % axis.size)


def cells_in(segment: Segment, counts: Counts) -> tuple[Array, Array]:
    """Along the columns of a segment's conditions: the cells that meet them, and the others."""
    inside, outside = np.zeros((2, counts.starts[-1]), bool)
    conditions = {str(x.feature.column): x for x in segment.conditions if not x.feature.part}
    for at, axis in enumerate(counts.axes[1:], start=1):
        condition = conditions.get(str(axis.column))
        if isinstance(condition, Labels) and axis.is_labelled:
            keys = {label_key(label_text(revealed(each))) for each in condition.values}
            holds = np.array([label_key(each) in keys for each in axis.labels], bool)
        elif isinstance(condition, Range) and not axis.part:
            starts = np.array([*map(as_number, axis.labels)] or [-np.inf, *axis.cuts])
            low, high = (as_number(revealed(each)) for each in (condition.low, condition.high))
            holds = ~(starts < low) & ~(starts > high)
        else:
            continue
        inside[counts.cells(at)][:-1] = holds[: axis.size - 1] != condition.negated
        outside[counts.cells(at)] = ~inside[counts.cells(at)]
    return inside, outside


def label_text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def numbers_of(column: Column) -> Array:
    """Each level as a number, or NaN where it is none."""
    if column.kind is Kind.CATEGORY:
        return np.array([*map(as_number, column.levels)])
    if column.levels.dtype.kind == "m":
        return np.asarray(column.levels.view(np.int64) / 1e6)
    return as_written(column.levels).astype(float)


def marked(table: Table, mark: Mark) -> Array:
    rows = meets(holding(table[mark.column], mark.value), table[mark.column])
    return rows if mark.without is None else rows & ~table[mark.without].missing


def tabulate(periods: Array, cells: Array, marks: Sequence[Array]) -> Groups:
    """`periods` and `cells` go by row, and `marks` has the places of each one's rows."""
    size = int(cells.max(initial=0)) + 2
    keys = periods.astype(np.int64) * size + (cells + 1)
    if (count := int(keys.max(initial=0)) + 1) > max(len(keys), 2**12):
        present, keys = np.unique(keys, return_inverse=True)
    else:
        present = np.arange(count)
    lines = [np.bincount(each, minlength=len(present)) for each in (keys, *map(keys.take, marks))]
    kept = np.flatnonzero(lines[0])
    return Groups(present[kept] // size, present[kept] % size - 1, np.array(lines).T[kept])


def groups_in(
    table: Table, axes: Sequence[Axis], marks: Sequence[Mark], periods: Array | int = 0
) -> list[Groups]:
    """Of the rows at hand that stand for the whole table. `periods` has each row's, or one."""
    chosen = np.flatnonzero(table.uniform)
    rows = [np.flatnonzero(marked(table, each)[chosen]) for each in marks]
    columns = [None if each.column is None else table[each.column] for each in axes]
    return along(axes, columns, rows, np.broadcast_to(periods, len(table))[chosen], chosen)


def along(
    axes: Sequence[Axis],
    columns: Sequence[Column | None],
    marks: Sequence[Array],
    periods: Array,
    chosen: Array | slice = slice(None),
) -> list[Groups]:
    first = periods.min() if len(periods) else 0
    places = periods - first

    def groups(axis: Axis, column: Column | None) -> Groups:
        cells, labels = (None, []) if column is None else cells_of(column, axis)
        found = tabulate(
            places, np.full(len(places), -1) if cells is None else cells[chosen], marks
        )
        return replace(found, periods=found.periods + first, labels=labels)

    return [*map(groups, axes, columns)]


def gathered(axes: Sequence[Axis], marks: Sequence[Mark], found: Sequence[Groups]) -> Counts:
    """The periods that have rows, in order. An axis keeps its commonest labels."""
    periods = np.unique(found[0].periods)
    labelled, cells = list[Axis](), []
    for axis, groups in zip(axes, found, strict=True):
        places = np.arange(axis.size - 1)
        if axis.is_labelled:
            rows = np.bincount(groups.cells + 1, groups.numbers[:, 0], len(groups.labels) + 1)[1:]
            axis, places = _with_labels(axis, groups.labels, rows)
        cells.append(
            sum(x.size for x in labelled) + np.append(places, -1)[groups.cells] % axis.size
        )
        labelled.append(axis)
    size = sum(each.size for each in labelled)
    keys = np.concatenate(
        [
            np.searchsorted(periods, x.periods) * size + at
            for x, at in zip(found, cells, strict=True)
        ]
    )
    numbers = np.concatenate([each.numbers for each in found]).T
    whole = slice(len(found[0].cells))

    def dense(line: Array) -> Array:
        if np.nansum(line[whole.stop :]) or size == 1:
            return np.bincount(keys, line, len(periods) * size).reshape(-1, size)
        return np.bincount(keys[whole] // size, line[whole], len(periods))[:, None] * 1.0

    rows = np.bincount(keys, numbers[0], len(periods) * size).reshape(-1, size)
    return Counts(
        periods, tuple(labelled), rows, dict(zip(marks, map(dense, numbers[1:]), strict=True))
    )


def joined(parts: Sequence[Counts]) -> Counts:
    """One after the other. What one of them did not count is unknown there."""
    marks = [*dict.fromkeys(mark for each in parts for mark in each.hits)]
    axes = [*dict.fromkeys(axis for each in parts for axis in each.axes)]
    firsts = np.cumsum([0, *(len(each.periods) for each in parts)])
    places: list[list[Array]] = [[np.zeros(0, int)] * len(each.axes) for each in parts]
    for at, axis in enumerate(axes):
        own = [(n, each.axes.index(axis)) for n, each in enumerate(parts) if axis in each.axes]
        labels = [label for n, place in own for label in parts[n].axes[place].labels]
        cells = np.tile(np.arange(axis.size - 1), len(own))
        if axis.is_labelled:
            rows = [parts[n].rows[:, parts[n].cells(x)].sum(axis=0)[:-1] for n, x in own]
            axes[at], cells = _with_labels(axis, labels, np.concatenate(rows))
        for n, place in own:
            mine, cells = np.split(cells, [parts[n].axes[place].size - 1])
            places[n][place] = sum(x.size for x in axes[:at]) + np.append(mine, -1) % axes[at].size
    size = sum(each.size for each in axes)

    def stacked(arrays: Sequence[Array]) -> Array:
        whole = np.zeros((firsts[-1], size))
        for first, own, array in zip(firsts, places, arrays, strict=False):
            np.add.at(whole[first : first + len(array)].T, np.concatenate(own), array.T)
        return whole

    def hits(mark: Mark) -> Array:
        own = [x.hits.get(mark, np.full((len(x.periods), 1), np.nan)) for x in parts]
        if all(each.shape[1] == 1 for each in own):
            return np.concatenate(own)
        return stacked(
            [replace(x, hits={mark: y}).hits_of(mark) for x, y in zip(parts, own, strict=True)]
        )

    periods = np.concatenate([each.periods for each in parts])
    return Counts(
        periods, tuple(axes), stacked([x.rows for x in parts]), {x: hits(x) for x in marks}
    )


def narrowed(counts: Counts, axes: Sequence[Axis]) -> Counts:
    """Along some of its axes. The rows of the labels that these lack go to their last cells."""
    old, new, first = list[int](), [], 0
    for axis in axes:
        at, known = counts.axes.index(axis), {label: cell for cell, label in enumerate(axis.labels)}
        cells = [known.get(each, axis.size - 1) for each in counts.axes[at].labels]
        new += [
            first + x for x in ([*cells, axis.size - 1] if axis.is_labelled else range(axis.size))
        ]
        old += range(*counts.starts[at : at + 2])
        first += axis.size

    def summed(lines: Array) -> Array:
        if lines.shape[1] == 1:
            return lines
        np.add.at((found := np.zeros((len(lines), first))).T, new, lines.T[old])
        return found

    return Counts(
        counts.periods,
        tuple(axes),
        summed(counts.rows),
        {x: summed(y) for x, y in counts.hits.items()},
    )


def _with_labels(axis: Axis, labels: Sequence[str], rows: Array) -> tuple[Axis, Array]:
    """The axis with its commonest labels in their commonest spellings, and each label's cell."""
    order = sorted(np.flatnonzero(rows).tolist(), key=lambda at: (-rows[at], labels[at]))
    spellings: dict[str, str] = {}
    for at in order:
        if len(spellings) < MOST_LABELS:
            spellings.setdefault(label_key(labels[at]), labels[at])
    cell_of = {key: cell for cell, key in enumerate(sorted(spellings))}
    cells = np.array([cell_of.get(label_key(each), -1) for each in labels], dtype=int)
    return replace(axis, labels=tuple(spellings[key] for key in cell_of)), cells
