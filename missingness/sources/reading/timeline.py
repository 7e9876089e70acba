"""Numbering a table's periods, and selecting the rows of some where they live."""

import copy
import datetime
import re
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from missingness.columns.clocks import in_zone
from missingness.columns.conventions import is_missing_word
from missingness.columns.encoding import encode
from missingness.columns.future import ahead
from missingness.columns.holes import Declared, as_datetime
from missingness.columns.matching import as_number, feature_of
from missingness.columns.periods import as_times, bound, period_numbers, period_start
from missingness.columns.storage import to_series
from missingness.errors import MissingnessError
from missingness.model.segment import Period, Value
from missingness.model.table import Array, Column, Form, Kind
from missingness.model.text import say
from missingness.options import ReadOptions, TimeOptions
from missingness.sources.memory.source import PandasSource, Rows
from missingness.sources.source import Source, Window

MOST_VALUES = 100_000
YEAR_LAST = re.compile(
    r"^(?!\d{4})(\d\d?|[^\W\d]{1,9}\d?)[-/. ].*\b(19|20)\d\d\b|^\d\d?/\d\d?/\d\d$"
)
NO_PERIOD = np.iinfo(np.int64).min
# In any collation, times that are written year first sort between these.
FIRST_TEXT, LAST_TEXT = "1900", "A"


class Timeline:
    """Periods are numbered so that the next has the next number. `latest` is None without rows.

    A source that is not in memory is asked for at most `reach` of its latest values, up to `at`.
    """

    def __init__(self, source: Source, settings: TimeOptions, reach: int, at: Any = None) -> None:
        assert settings.time is not None
        self._source, self._settings, self.name = source, settings, settings.time
        self._is_ranged, self.is_in_memory = False, isinstance(source, PandasSource)
        self._is_named = getattr(settings, "at", None) is not None
        # The spans and the values that ranges of periods pass over.
        self._outside: tuple[list[tuple[Any, Any]], list[Any]] = [], []
        if self.is_in_memory:
            self._values = to_series(dict(source.layout.columns)[self.name])
        else:
            self._values = self._fetched(reach, at)
        self._column = column = self._read(self._values)
        if column.filled and (
            column.kind is Kind.OPAQUE or (settings.period and not _has_times(column))
        ):
            template = (
                "The time {name!r} holds no dates that can be read in just one way. Convert it to "
                "timestamps. If each of its values is a batch, leave out the period."
            )
            raise MissingnessError(say(template, name=self.name))
        if column.filled and _are_unread_dates(column):
            raise MissingnessError(
                f"The time {self.name!r} holds dates whose order cannot be told from their text. "
                "Convert it to timestamps, or write the year first."
            )
        self._keys = sorted(set(_keys(column))) if settings.period is None else []
        self.latest: int | None = None
        self._numbers = self.numbers_in(column)
        is_future, is_stray = (np.append(x, False)[column.codes] for x in ahead(column))
        if not self._is_named:
            self._numbers = np.where(is_stray, NO_PERIOD, self._numbers)
        self.latest = int(self._numbers.max()) if column.filled else None
        self.ends_in_future = not self._is_named and bool((is_future & ~is_stray).any())

    @property
    def cycles(self) -> tuple[int, ...]:
        """The numbers of periods after which a rhythm may come round, the longest first."""
        if self._settings.period is None:
            return (7,)
        return {"hour": (168, 24), "day": (7,), "month": (12,)}.get(self._settings.period, ())

    def numbers_in(self, column: Column) -> Array:
        """The period of each row of the time column, or `NO_PERIOD`."""
        period = self._settings.period
        if not column.filled:
            return np.full(len(column.codes), NO_PERIOD)
        if period is None:
            places = {key: at for at, key in enumerate(self._keys)}
            numbers = np.array([places.get(key, NO_PERIOD) for key in _keys(column)])
        else:
            numbers = period_numbers((column := self._as_times(column)).clock, period)
        if self.latest is not None:
            numbers = np.where(numbers > self.latest, NO_PERIOD, numbers)
        return np.asarray(np.append(numbers, NO_PERIOD)[column.codes])

    def number_of(self, value: Any, option: str) -> float:
        """Between two numbers, if it lies between two batches."""
        column, period = self._column, self._settings.period
        if _has_times(column) or period:
            clock = self._clock(value, option)
            if period:
                return int(period_numbers(clock, period)[0])
            key: Any = int(clock.view(np.int64)[0])
        else:
            key = as_number(value) if column.kind is Kind.NUMBER else _natural(str(value))
            if key != key:
                raise MissingnessError(
                    f"{option} must be a number, as {self.name!r} holds: {value!r}."
                )
        below = sum(each < key for each in self._keys)
        return below if key in self._keys else below - 0.5

    def start_of(self, number: int) -> Value:
        column, period = self._column, self._settings.period
        if period is None:
            level = column.codes[np.argmax(self._numbers == number)]
            if column.kind is not Kind.TIME:
                value: Value = column.levels[[level]].tolist()[0]
                return int(value) if isinstance(value, float) and value.is_integer() else value
            start: datetime.datetime = column.clock[level].item()
            has_hours = bool((column.clock != column.clock.astype("M8[D]")).any())
        else:
            start, has_hours = period_start(number, period), period == "hour"
        return start if has_hours else start.date()

    def every(self) -> list[int]:
        """The periods that may have rows."""
        if not self._is_ranged:
            return [int(each) for each in np.unique(self._numbers) if each != NO_PERIOD]
        assert self.latest is not None
        return [*range(self._number(self._least), self.latest + 1)]

    def rows_without_time(self) -> int:
        """Those whose time is missing or unreadable, or lies past a break in the future."""
        if self.is_in_memory:
            return int(np.count_nonzero(self._numbers == NO_PERIOD))
        spans, values = self._outside
        holes = Declared(self._settings.missing_values_of(self.name))
        unread = [] if self._is_ranged else self._values[self._numbers == NO_PERIOD].tolist()
        return self._count(self._source.within(Window(self.name, spans, [*values, *unread], holes)))

    def source_of(self, numbers: Sequence[int]) -> Source:
        chosen = np.isin(self._numbers, numbers)
        if self.is_in_memory:
            return Rows(self._source.layout, np.flatnonzero(chosen))
        if not self._is_ranged:
            return self._source.within(Window(self.name, values=self._values[chosen].tolist()))
        ordered = np.array(sorted(numbers), dtype=int)
        runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1) if len(numbers) else []
        spans = [(self._bound(int(run[0])), self._bound(int(run[-1]) + 1)) for run in runs]
        return self._source.within(Window(self.name, spans))

    def only(self, numbers: Collection[int]) -> "Timeline":
        """Of a table in memory: the same numbering, on the rows of some periods."""
        part, rows = copy.copy(self), np.flatnonzero(np.isin(self._numbers, [*numbers]))
        part._source = Rows(Rows(self._source.layout, rows).layout, np.arange(len(rows)))
        part._values, part._numbers = self._values.iloc[:0], self._numbers[rows]
        part._column = self._column.take(rows)
        return part

    @cached_property
    def _least(self) -> Any:
        """Of a source whose periods are ranges."""
        is_text = self._column.stored.form is Form.ISO
        return (self._year_first if is_text else self._source).greatest(self.name, -1)[0]

    @property
    def _year_first(self) -> Source:
        return self._source.within(Window(self.name, [(FIRST_TEXT, LAST_TEXT)]))

    def _pass_over(self, low: Any, high: Any) -> None:
        self._outside[0].append((low, high))
        self._outside[1].append(high)

    def _number(self, value: Any) -> int:
        column = self._read(pd.Series([value], dtype=object))
        if not _has_times(column):
            raise MissingnessError(
                f"The time {self.name!r} holds {value!r}, which is no date. Correct those rows."
            )
        return int(self.numbers_in(column)[0])

    def _count(self, rows: Source) -> int:
        sample = rows.sample([self.name], ReadOptions(max_rows=100))
        return len(sample.frame) if sample.census is None else sample.census.rows

    def _fetched(self, reach: int, at: Any) -> "pd.Series[Any]":
        """The latest value if periods are ranges, and all of text that only Python can order."""
        values = self._source.greatest(self.name, 1)
        is_text = bool(values) and isinstance(values[0], str)
        # A word among times that are text would be their greatest value.
        times = self._year_first.greatest(self.name, 1) if is_text else values
        column = self._read(pd.Series(times, dtype=object))
        if self._settings.period and (
            column.stored.unit or column.stored.form in (Form.TIME, Form.ZONED, Form.ISO)
        ):
            if is_text:
                self._outside[0].append(("", FIRST_TEXT))
            if times != values:
                self._pass_over(LAST_TEXT, values[0])
            if ahead(column)[0].any() and not self._is_named:
                times = self._before_strays(self._year_first if is_text else self._source)
            self._is_ranged, values = bool(values), times
        elif values:
            is_bounded = not is_text and not self._settings.period and at is None
            values = self._source.greatest(self.name, reach if is_bounded else MOST_VALUES)
        return pd.Series(values, dtype=object)

    def _before_strays(self, source: Source) -> list[Any]:
        """The greatest value that lies past no break in the future."""
        times = [each for each in source.greatest(self.name, MOST_VALUES) if as_datetime(each)]
        values = pd.Series(times, dtype=object)
        column = self._read(values)
        is_stray = np.append(ahead(column)[1], False)[column.codes]
        if is_stray.any():
            self._pass_over(values[is_stray].iloc[-1], values.iloc[0])
        return [*values[~is_stray & ~column.missing][:1]]

    def _read(self, values: "pd.Series[Any]") -> Column:
        settings = self._settings
        column = encode(self.name, values, declared := settings.missing_values_of(self.name))
        if column.kind is Kind.CATEGORY and (words := [*filter(is_missing_word, column.levels)]):
            column = encode(self.name, values, (*declared, *words))
        # A session's zone is no fact about the data.
        is_session = not self.is_in_memory and self._source.is_zoneless(self.name)
        return self._as_times(in_zone(column, settings.timezone or ("UTC" if is_session else None)))

    def _as_times(self, column: Column) -> Column:
        return (
            in_zone(as_times(column), self._settings.timezone) if self._settings.period else column
        )

    def _clock(self, value: Any, option: str) -> Array:
        """What the time column's clock shows at `value`."""
        given = encode(option, pd.Series([str(value)], dtype=object))
        if given.kind is not Kind.TIME:
            raise MissingnessError(f"{option} must be a date such as '2024-01-31', not {value!r}.")
        if given.offsets is None or self._column.offsets is None:
            return given.clock
        if self._column.zone:
            return in_zone(given, self._column.zone).clock
        return np.asarray(given.levels + self._column.offsets[-1])

    def _bound(self, number: int) -> Any:
        return bound(feature_of(self._column), self.start_of(number))

    def condition(self, time: Column, number: int) -> Period:
        """`time` is the column as it was read with the period's rows."""
        start = self._bound if self._column.stored.unit else self.start_of
        return Period(feature_of(time), start(number), start(number + 1))


def _has_times(column: Column) -> bool:
    return (column.as_spelt() if column.in_order else column).kind is Kind.TIME


def _are_unread_dates(column: Column) -> bool:
    is_text = column.kind is Kind.CATEGORY and not _has_times(column)
    return is_text and all(YEAR_LAST.search(each) for each in column.levels)


def _keys(column: Column) -> list[Any]:
    """For each level, what puts it in order among the batches."""
    column = column.as_spelt() if column.in_order else column
    if column.kind is Kind.CATEGORY:
        return [*map(_natural, column.levels)]
    keys: list[Any] = (
        column.clock.view(np.int64) if _has_times(column) else column.levels
    ).tolist()
    return keys


def _natural(label: str) -> tuple[Any, ...]:
    """So that load_9 comes before load_10."""
    return (*(int(x) if at % 2 else x for at, x in enumerate(re.split(r"([0-9]{1,30})", label))),)
