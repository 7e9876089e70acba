"""What a history or a baseline is: rows and marks, counted by period and by cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from missingness.model.plain import Name
from missingness.model.table import Array


@dataclass(frozen=True)
class Axis:
    """A way to put rows in cells: by a column's `labels`, between its `cuts`, or by its clock.

    A last cell has all other rows. Without a column that is the only one, and so has every row.
    """

    column: Name | None = None
    cuts: tuple[Any, ...] = ()
    part: str = ""
    labels: tuple[str, ...] = field(default=(), compare=False)

    @property
    def is_labelled(self) -> bool:
        return self.column is not None and not (self.cuts or self.part)

    @property
    def size(self) -> int:
        """With the last cell."""
        ranges = len(self.cuts) + bool(self.cuts)
        return 1 + len(self.labels) + ranges + {"hour": 24, "weekday": 7}.get(self.part, 0)


@dataclass(frozen=True)
class Mark:
    """A hole in a column, or with a `value` that value in place of one.

    With `without`, it is a hole in a row where that column, its usual companion, has none.
    A value `is_default` if it has the form of one.
    """

    column: Name
    value: Any = None
    without: Name | None = None
    is_default: bool = field(default=False, compare=False)

    @property
    def is_hole(self) -> bool:
        return self.value is None and self.without is None

    @property
    def beside(self) -> "Mark | None":
        """The holes in whose rows this mark cannot be."""
        return None if self.is_hole else Mark(self.column if self.without is None else self.without)


def with_besides(marks: Sequence[Mark]) -> list[Mark]:
    """With the holes that it takes to know which rows could have them."""
    return [*dict.fromkeys([*marks, *(each.beside for each in marks if each.beside)])]


@dataclass(frozen=True, eq=False)
class Counts:
    """`rows` and each mark's `hits` have a line for each of `periods`, and the cells of `axes`.

    The first cell has all rows. Hits are NaN where they were not counted, and may stop after that
    first cell.
    """

    periods: Array
    axes: tuple[Axis, ...]
    rows: Array
    hits: Mapping[Mark, Array]

    @cached_property
    def starts(self) -> Array:
        """The first cell of each axis, and then the number of cells."""
        return np.cumsum([0, *(each.size for each in self.axes)])

    @cached_property
    def axis_of(self) -> Array:
        return np.repeat(np.arange(len(self.axes)), np.diff(self.starts))

    def cells(self, axis: int) -> slice:
        return slice(self.starts[axis], self.starts[axis + 1])

    def hits_of(self, mark: Mark) -> Array:
        """In every cell. Where all rows have none, no cell has any."""
        hits = self.hits[mark]
        return np.asarray(
            hits if hits.shape[1] > 1 else np.where((hits == 0) | (self.axis_of == 0), hits, np.nan)
        )

    def trials(self, mark: Mark) -> tuple[Array, Array]:
        """The rows that could have the mark, and those that have it. Uncounted cells have none."""
        hits, beside = self.hits_of(mark), mark.beside
        rows = self.rows if beside is None else self.rows - self.hits_of(beside)
        known = ~np.isnan(hits + rows)
        return np.where(known, rows, 0), np.where(known, hits, 0)

    def take(self, periods: Any) -> "Counts":
        hits = {mark: each[periods] for mark, each in self.hits.items()}
        return replace(self, periods=self.periods[periods], rows=self.rows[periods], hits=hits)


@dataclass(frozen=True)
class Traits:
    """What counts do not say of a column.

    It was read with these `placeholders`, and its hours in `zone`. No value but a default filled
    more than the share `commonest` of a period; that is None if its values are not known.

    `clump` rows tend to lose a value at once, as those of one `unit` do. `spread` and `unevenness`
    are correlations of its holes that count at least: in a period, and in a cell without a past.
    Outside of a stretch of time in which they gathered, its holes had `calm` times their rate.
    The batches with the numbers `left_out` were unlike the others. Without `all_defaults`, only
    the plainest defaults were counted.
    """

    placeholders: tuple[str | int | float, ...] = ()
    zone: str = ""
    withheld: bool = False
    commonest: float | None = None
    clump: float = 1.0
    unit: Name | None = None
    spread: float = 0.0
    unevenness: float = 0.0
    calm: float = 1.0
    left_out: tuple[int, ...] = ()
    all_defaults: bool = True


@dataclass(frozen=True, eq=False)
class History:
    """The periods of `counts` are the numbers of some `batches`, or one that stands for all.

    Where each batch is one `period` of a column `time`, it has its place in `starts`.
    """

    counts: Counts
    columns: Mapping[Name, Traits]
    batches: int
    time: Name | None = None
    period: str | None = None
    starts: Array | None = None

    def usual(self, name: Name) -> Counts:
        """Without the batches that were left out for a column."""
        is_kept = ~np.isin(self.counts.periods, self.columns[name].left_out)
        own = replace(self.counts, hits={Mark(name): self.counts.hits[Mark(name)]})
        return own.take(is_kept) if is_kept.any() else own

    def rate(self, name: Name) -> float:
        rows, hits = (each[:, 0].sum() for each in self.usual(name).trials(Mark(name)))
        return float(hits / max(rows, 1))

    def renamed(self, new: Callable[[Any], Any]) -> "History":
        counts = self.counts
        axes = tuple(replace(each, column=new(each.column)) for each in counts.axes[1:])
        hits = {
            replace(
                x, column=new(x.column), without=x.without if x.without is None else new(x.without)
            ): y
            for x, y in counts.hits.items()
        }
        columns = {new(name): each for name, each in self.columns.items()}
        counts = replace(counts, axes=(Axis(), *axes), hits=hits)
        return replace(self, counts=counts, columns=columns, time=new(self.time))
