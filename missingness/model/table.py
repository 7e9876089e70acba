"""The one in-memory form that every source produces and every engine reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from missingness.model.notes import Note
from missingness.model.plain import Name

Array = NDArray[Any]
CLOCK_PARTS = ("hour", "weekday")
HOUR = 3_600_000_000
DAY = 24 * HOUR
# Labels with at least this many distinct values per row are ids or free text.
FREE_TEXT_SHARE = 0.9


class Kind(Enum):
    NUMBER = "number"
    TIME = "time"
    CATEGORY = "category"
    OPAQUE = "opaque"  # lists, documents and the like: only their holes are used


class Role(Enum):
    """What a column is, where it only says which row, whose, or when."""

    CLOCK = "clock"
    ROW_ID = "row id"
    UNIT_ID = "unit id"


class Form(Enum):
    """How a source stores a column's values, where a query has to know."""

    PLAIN = "plain"
    FLOAT = "float"
    SINGLE = "single"
    BOOLEAN = "boolean"
    CLOCK_TIME = "time of day"
    TIME = "date or timestamp"
    ZONED = "timestamp with a zone"
    BYTES = "bytes"
    TEXT = "text"
    NUMERALS = "numbers as text"
    ISO = "times as ISO text"


@dataclass(frozen=True, eq=False)
class Stored:
    """What it takes to find a column's values again in their source.

    `holes` are the values that count as missing beside null. `path` has the column and the keys of
    a nested field. `texts` lists every value of a text column that only Python can put in order.
    `span` is the first and last of its times. They came with a zone if it `has_offsets`, and are
    `rezoned` if an option set another. Times that are text have an `example`, and those that are
    numbers a `unit`. `place` is how a database found the column.
    """

    form: Form = Form.PLAIN
    holes: tuple[Any, ...] = ()
    path: tuple[Name, ...] = ()
    texts: Array | None = None
    span: Array | None = None
    has_offsets: bool = False
    rezoned: bool = False
    example: str = ""
    unit: str = ""
    place: Any = None


@dataclass(frozen=True, eq=False)
class Column:
    """One column as ranks: `levels[codes]` gives its values, and code -1 marks a hole.

    Levels are distinct and ascending: numbers, `datetime64[us]` or labels. Labels sort as text,
    unless they have an `order`: the numbers or dates that most of them spell. `holes` counts the
    whole table; `keep_missing` and `keep_filled` are the shares of such rows that were sampled.

    Times are in UTC if they had a zone. Their clock is then `offsets` ahead of each level, and
    `zone` names it, unless each time came with only an offset. The values of a `personal` column
    are never written out. Nor is a stray contact among those of another, unless it is `public`.
    """

    name: Name
    kind: Kind
    codes: NDArray[np.int32]
    levels: Array
    holes: int
    keep_missing: float = 1.0
    keep_filled: float = 1.0
    order: Array | None = None
    zone: str = ""
    offsets: Array | None = None
    personal: bool = False
    public: bool = False
    role: Role | None = None
    stored: Stored = field(default_factory=Stored)

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        return self.codes < 0

    @cached_property
    def filled(self) -> int:
        """The number of values at hand."""
        return len(self.codes) - int(np.count_nonzero(self.missing))

    @cached_property
    def counts(self) -> Array:
        """How often each level occurs."""
        if len(self.levels) == self.filled:
            # It takes no memory.
            return np.broadcast_to(np.intp(1), self.filled)
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    @property
    def clock(self) -> Array:
        """Each level of a time, as its own clock shows it."""
        return self.levels if self.offsets is None else self.levels + self.offsets

    @property
    def in_order(self) -> bool:
        return self.order is not None

    def as_spelt(self) -> "Column":
        """Labels that are in order, as what they spell. A stray word lies below all of those."""
        assert self.order is not None
        kind = Kind.TIME if self.order.dtype.kind == "M" else Kind.NUMBER
        return replace(self, kind=kind, levels=self.order, order=None)

    @property
    def repeats(self) -> bool:
        return len(self.levels) < self.filled

    @property
    def is_free_text(self) -> bool:
        """True of ids, free text and lists, whose values can explain nothing."""
        if self.kind is not Kind.CATEGORY:
            return self.kind is Kind.OPAQUE
        return len(self.levels) >= max(FREE_TEXT_SHARE * self.filled, 2)

    @property
    def finite_levels(self) -> Array:
        """Numbers or times as floats, with an infinity taken as the most extreme finite value."""
        levels = self.levels
        numbers = (levels.view(np.int64) if levels.dtype.kind in "mM" else levels).astype(float)
        finite = numbers[np.isfinite(numbers)]
        return np.asarray(np.clip(numbers, *finite[[0, -1]]) if len(finite) else np.sign(numbers))

    @property
    def is_whole(self) -> bool:
        levels = self.levels
        if self.kind is not Kind.NUMBER or levels.dtype.kind != "f":
            return self.kind is Kind.NUMBER and levels.dtype.kind in "iu"
        # The first few settle it for nearly every column of measurements.
        return all(
            np.isfinite(some).all() and (some == np.round(some)).all()
            for some in (levels[:8], levels)
        )

    @property
    def is_code(self) -> bool:
        return self.kind is Kind.CATEGORY or self.is_whole

    def without_values(self) -> "Column":
        """Only its holes."""
        codes, levels = -self.missing.astype(np.int32), np.zeros(min(self.filled, 1))
        return replace(self, kind=Kind.OPAQUE, codes=codes, levels=levels, offsets=None, order=None)

    def take(self, rows: Array) -> "Column":
        """The same column on some rows, without the levels that no longer occur."""
        codes = self.codes[rows]
        present = np.bincount(codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        recode = np.append(np.cumsum(present) - 1, -1).astype(np.int32)
        offsets, order = (
            each if each is None else each[present] for each in (self.offsets, self.order)
        )
        levels = self.levels[present]
        return replace(self, codes=recode[codes], levels=levels, offsets=offsets, order=order)


@dataclass(frozen=True, eq=False)
class Spot:
    """A label or an hour that may hold an outage, counted over the whole of a sampled table.

    `where` has the label, or the first and last time, as its rows. `holes` goes by column.
    """

    where: Column
    rows: int
    holes: Mapping[Name, int]


@dataclass(frozen=True, eq=False)
class Table:
    """The columns that were read, and how their rows relate to the whole table.

    `rows` counts the whole table. In a sample, each row has a draw from 0 to 1. The rows with a
    draw below `keep` are a uniform sample; the others are there for a column whose holes (or
    values) are rare, and may only be used for that column: see `rows_for`.

    The placeholders that were `counted` are holes already, and the `doubted` ones still values.
    """

    columns: tuple[Column, ...]
    rows: int
    target: Column | None = None
    group: Column | None = None
    draws: Array | None = None
    keep: float = 1.0
    notes: tuple[Note, ...] = ()
    warnings: tuple[Note, ...] = ()
    spots: tuple[Spot, ...] = ()
    counted: Mapping[Name, Sequence[Any]] = field(default_factory=dict)
    doubted: Mapping[Name, Sequence[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        """The number of rows at hand."""
        return len(self.columns[0].codes)

    def __getitem__(self, name: Name) -> Column:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[Name, Column]:
        return {column.name: column for column in self.every_column}

    @property
    def every_column(self) -> list[Column]:
        return [*self.columns, *(each for each in (self.target, self.group) if each is not None)]

    @cached_property
    def uniform(self) -> NDArray[np.bool_]:
        """The rows that stand for the whole table without weights."""
        return np.ones(len(self), dtype=bool) if self.draws is None else self.draws < self.keep

    def rows_for(self, column: Column) -> NDArray[np.bool_]:
        """The rows on which to test the holes of `column`.

        Their selection depends on that column's holes alone, so it neither makes nor hides a
        dependence, and a test needs no weights.
        """
        if self.draws is None or column.keep_missing == column.keep_filled:
            return self.uniform
        return self.draws < np.where(column.missing, column.keep_missing, column.keep_filled)

    @cached_property
    def units(self) -> Array | None:
        """The independent unit of each row. A row whose group is missing stands alone."""
        if self.group is None:
            return None
        alone = len(self.group.levels) + np.cumsum(self.group.missing) - 1
        return np.where(self.group.missing, alone, self.group.codes)

    def take(self, rows: Array) -> "Table":
        """The same table on some rows. The whole table's counts stay as they are."""
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            target=self.target and self.target.take(rows),
            group=self.group and self.group.take(rows),
            draws=None if self.draws is None else self.draws[rows],
        )

    def with_holes(self, lost: Mapping[Name, Array]) -> "Table":
        """With more holes in some columns, which are then tested on the uniform sample."""

        def changed(column: Column) -> Column:
            new = lost[column.name] & ~column.missing
            holes = min(column.holes + round(_share(new, self.uniform) * self.rows), self.rows)
            codes = np.where(new, -1, column.codes).astype(np.int32)
            even = replace(column, keep_missing=self.keep, keep_filled=self.keep)
            return replace(even, codes=codes, holes=holes).take(np.arange(len(self)))

        columns = (changed(each) if each.name in lost else each for each in self.columns)
        return replace(self, columns=tuple(columns))

    def part(self, chosen: NDArray[np.bool_]) -> "Table":
        """The rows `chosen` as a table of their own. In a sample, its counts are estimates."""
        part = self.take(np.flatnonzero(chosen))
        rows = max(round(self.rows * _share(chosen, self.uniform)), len(part))

        def counted(whole: Column, column: Column) -> Column:
            holes = round(whole.holes * _share(chosen, whole.missing & self.rows_for(whole)))
            fewest, most = len(part) - column.filled, rows - column.filled
            return replace(column, holes=min(max(holes, fewest), most))

        return replace(part, columns=tuple(map(counted, self.columns, part.columns)), rows=rows)


def _share(chosen: Array, among: Array) -> float:
    return float(np.count_nonzero(chosen & among) / max(int(np.count_nonzero(among)), 1))


def without_clock_part(name: Name) -> tuple[Name, str]:
    """The column and the part in "at:hour". Any other name has no part."""
    column, _, part = str(name).rpartition(":")
    return (column, part) if column and part in CLOCK_PARTS else (name, "")


def clock_part(times: Array, part: str) -> Array:
    """The hour of the day, or the day of the week from Monday."""
    ticks = times.view(np.int64)
    return np.asarray(ticks // HOUR % 24 if part == "hour" else (ticks // DAY + 3) % 7)


def scramble(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Spread every bit of `keys` over all 64, in place, with the constants of SplitMix64."""
    keys ^= keys >> np.uint64(30)
    keys *= np.uint64(0xBF58476D1CE4E5B9)
    keys ^= keys >> np.uint64(27)
    keys *= np.uint64(0x94D049BB133111EB)
    keys ^= keys >> np.uint64(31)
    return keys


def row_keys(
    columns: Sequence[Column],
    seed: int = 0,
    places: bool = False,
    rows: Array | slice | None = None,
) -> NDArray[np.uint64]:
    """A hash of each row that ignores the columns' names, units and (without `places`) order."""
    rows = slice(None) if rows is None else rows
    keys = np.zeros(len(columns[0].codes[rows]), dtype=np.uint64)
    for place, column in enumerate(columns):
        content = len(column.levels) * 1_000_003 + column.filled * 7919 + int(column.codes.sum())
        salt = (content + seed + places * place * 104_729) << 32
        keys += scramble((column.codes[rows] + 1).astype(np.uint64) + np.uint64(salt % 2**64))
    return keys


def as_written(numbers: Array) -> Array:
    """Widened, a float32 of 0.7 would show as 0.699999988."""
    is_narrow = numbers.dtype.kind == "f" and numbers.dtype != np.float64
    return numbers.astype(str).astype(float) if is_narrow else numbers
