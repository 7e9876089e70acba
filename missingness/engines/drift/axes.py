"""Finding the cell of each row on a stored axis, whatever type the column has today."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from missingness.model.mechanism import Axis, Cause, Reading
from missingness.model.table import Array, Column, Kind, clock_part

MOVED_SHARE = 0.25
FLAGS = {
    **dict.fromkeys(("0", "false", "f", "no", "n"), 0.0),
    **dict.fromkeys(("1", "true", "t", "yes", "y"), 1.0),
}
PADDED_NUMBER = re.compile(r"\s*\+?0*(\d+)(\.0*)?\s*")
# A hyphen counts only between words: "A-" and "-1" are not "A" and "1".
DECORATION = re.compile(r"""[\s_'"\u0300-\u036f]|(?<=\w)-(?=\w)""")


def numbers_of(column: Column, reads: Reading) -> Array:
    """Each level as a number, or NaN where it cannot be read as one."""
    levels = column.levels
    if column.kind is Kind.OPAQUE or (column.kind is Kind.TIME) != (reads != "value"):
        return np.full(len(levels), np.nan)
    if reads in ("hour", "weekday"):
        return clock_part(column.clock, reads).astype(float)
    if levels.dtype.kind in "mM":
        return np.asarray(levels.view(np.int64) / 1e6)
    if column.kind is Kind.CATEGORY:
        levels = np.array([_as_number(label) for label in levels])
    elif levels.dtype == np.float32:
        # As it was written: widened, 0.7 would fall below a cut at 0.7.
        levels = levels.astype(str)
    return np.asarray(np.clip(levels.astype(float), -1e300, 1e300))


def labels_of(column: Column, reads: Reading) -> tuple[list[str], Array]:
    """The column's labels, and the place of each level among them.

    The code 7 is "7" whether it came as text, an integer or a float.
    """
    if column.kind is Kind.CATEGORY or (column.levels.dtype.kind in "iu" and reads == "value"):
        return [*map(str, column.levels.tolist())], np.arange(len(column.levels))
    numbers, places = np.unique(numbers_of(column, reads), return_inverse=True)
    return [f"{number:.16g}" for number in numbers.tolist()], places


def cells_of_labels(known: Sequence[str], labels: Sequence[str], exactly: bool = False) -> Array:
    """The place of each label among the `known`, however it is spelt, or else one past them."""
    exact = {label: cell for cell, label in enumerate(known)}
    cells = [exact.get(label, len(known)) for label in labels]
    if len(known) in cells and not exactly:
        are_flags = all(_plain(label) in FLAGS for label in known)

        def spelling(label: str) -> object:
            return FLAGS.get(_plain(label)) if are_flags else _plain(label)

        loose: dict[object, int] = {}
        for cell, key in enumerate(map(spelling, known)):
            loose[key] = len(known) if key in loose else cell
        cells = [
            loose.get(spelling(label), cell) if cell == len(known) else cell
            for label, cell in zip(labels, cells, strict=True)
        ]
    return np.array(cells, dtype=np.intp)


def _plain(label: str) -> str:
    """A label without its letter case, accents, spacing, quotes or padding with zeros."""
    if number := PADDED_NUMBER.fullmatch(label):
        return number[1]
    return DECORATION.sub("", unicodedata.normalize("NFKD", label.casefold()))


def _as_number(label: str) -> float:
    try:
        return float(label)
    except ValueError:
        return FLAGS.get(_plain(label), np.nan)


@dataclass(frozen=True, eq=False)
class Placed:
    """The `cells` of some rows. A row's effect is a blend of those in `corners`, by `parts`."""

    cells: Array
    corners: Array
    parts: Array
    width: int

    def effect(self, effects: Sequence[float] | Array) -> Array:
        at_corners = np.asarray(effects).take(self.corners)
        return np.asarray(
            at_corners[0] if len(at_corners) == 1 else (at_corners * self.parts).sum(0)
        )


def in_cells(cells: Array, width: int) -> Placed:
    return Placed(cells, cells[None], np.ones((1, len(cells))), width)


def place(
    axes: Sequence[Axis], columns: Sequence[Column], rows: Array | slice, exactly: bool = False
) -> Placed:
    """Place `rows` on one axis, or on two crossed. The baseline's own labels match `exactly`."""
    pairs = zip(axes, columns, strict=True)
    first, *others = (place_one(axis, each, rows, exactly) for axis, each in pairs)
    for other in others:
        shape = -1, len(first.cells)
        first = Placed(
            first.cells * other.width + other.cells,
            (first.corners[:, None] * other.width + other.corners).reshape(shape),
            (first.parts[:, None] * other.parts).reshape(shape),
            first.width * other.width,
        )
    return first


def place_cause(cause: Cause, columns: Mapping[str, Column], exactly: bool = False) -> Placed:
    own = [columns[str(axis.column)] for axis in cause.axes]
    return place(cause.axes, own, slice(None), exactly)


def place_one(axis: Axis, column: Column, rows: Array | slice, exactly: bool = False) -> Placed:
    codes = column.codes[rows]

    def by_row(of_level: Array, of_hole: int = axis.size + 1) -> Array:
        return np.asarray(np.append(of_level, of_hole)[codes])

    if axis.form == "presence":
        return in_cells(np.where(codes < 0, 2, 0), axis.width)
    if not axis.is_ordered:
        labels, places = labels_of(column, axis.reads)
        return in_cells(by_row(cells_of_labels(axis.labels, labels, exactly)[places]), axis.width)
    numbers, points = numbers_of(column, axis.reads), np.array(axis.points)
    other = np.isnan(numbers) | _moved_on(axis, column, numbers)
    if axis.form == "steps":
        steps = np.searchsorted(points, numbers, side="right")
        return in_cells(by_row(np.where(other, axis.size, steps)), axis.width)
    at = by_row(np.where(other, axis.size, np.interp(numbers, points, np.arange(axis.size))))
    below = at.astype(np.intp)
    part = at - below
    corners = np.array([below, below + (part > 0)])
    return Placed(below + (part >= 0.5), corners, np.array([1 - part, part]), axis.width)


def _moved_on(axis: Axis, column: Column, numbers: Array) -> Array:
    """Levels past the baseline's span in a column that advances, as times and counters do.

    A few values past the span of any other column are just its tails.
    """
    beyond = axis.is_beyond(numbers)
    advances = axis.reads == "time" or column.counts[beyond].sum() > MOVED_SHARE * column.filled
    return np.asarray(beyond & advances)
