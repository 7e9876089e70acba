"""Numbering a table's periods, and selecting the rows of some where they live."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from missingness.columns.cells import Groups, gathered
from missingness.columns.clocks import in_zone
from missingness.columns.conventions import is_missing_word
from missingness.columns.encoding import encode
from missingness.columns.future import ahead
from missingness.columns.holes import Declared, as_datetime
from missingness.columns.matching import as_number, feature_of
from missingness.columns.periods import as_times, bound, period_numbers, period_start, period_starts
from missingness.columns.storage import to_series
from missingness.errors import MissingnessError
from missingness.model.counts import Axis
from missingness.model.plain import Name
from missingness.model.segment import Period, Value
from missingness.model.table import Array, Column, Form, Kind
from missingness.model.text import say
from missingness.options import TimeOptions
from missingness.sources.memory.source import Fetched, PandasSource, Rows
from missingness.sources.source import Source, Window
from missingness.sources.tally import Tally

MOST_VALUES = 100_000
YEAR_LAST = re.compile(
    r"^(?!\d{4})(\d\d?|[^\W\d]{1,9}\d?)[-/. ].*\b(19|20)\d\d\b|^\d\d?/\d\d?/\d\d$"
)
NO_PERIOD = np.iinfo(np.int64).min
# In any collation, times that are written year first sort between these.
FIRST_TEXT, LAST_TEXT = "1900", "A"
# Times before the first are a clock that was never set, unless the table has some up to the second.
EPOCH_YEARS = datetime.datetime(1971, 1, 1), datetime.datetime(1972, 1, 1)


class Timeline:
    """Periods are numbered so that the next has the next number. `latest` is None without rows.

    A source that is not in memory is asked for at most `reach` of its latest values, up to `at`.
    """

    def __init__(
        self, source: Source, settings: TimeOptions, reach: int | None, at: Any = None
    ) -> None:
        assert settings.time is not None
        self._source, self._settings, self.name = source, settings, settings.time
        self.layout = source.layout
        self._is_ranged, self.is_in_memory = False, isinstance(source, PandasSource)
        self._is_named = getattr(settings, "at", None) is not None
        # The spans that ranges of periods pass over.
        self._outside: list[tuple[Any, Any]] = []
        if self.is_in_memory:
            self._values = to_series(source.layout.by_name[self.name])
        else:
            self._values = self._fetched(reach or MOST_VALUES, at)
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
        self._starts: dict[Any, Value] = {}
        self._number_rows()

    def include(self, starts: Sequence[Value]) -> None:
        """Number some batches too that the table may no longer have."""
        if self._settings.period is None and self._column.filled:
            self._starts = {self._key_of(each, "A batch in the memory"): each for each in starts}
            self._keys = sorted({*self._keys, *self._starts})
            self._number_rows()

    def _number_rows(self) -> None:
        column = self._column
        self.latest: int | None = None
        self._numbers = self.numbers_in(column)
        is_future, is_stray = (np.append(x, False)[column.codes] for x in ahead(column))
        if not self._is_named:
            self._numbers = np.where(is_stray, NO_PERIOD, self._numbers)
        self._numbers = self._without_epochs(self._numbers)
        self.latest = int(self._numbers.max()) if column.filled else None
        self.ends_in_future = not self._is_named and bool((is_future & ~is_stray).any())

    @property
    def is_listed(self) -> bool:
        """Whether it knows which periods have rows."""
        return not self._is_ranged

    @cached_property
    def has_times_of_day(self) -> bool:
        column = self._column
        return column.kind is Kind.TIME and bool(
            (column.clock != column.clock.astype("M8[D]")).any()
        )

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
        if period := self._settings.period:
            return int(period_numbers(self._clock(value, option), period)[0])
        key = self._key_of(value, option)
        below = sum(each < key for each in self._keys)
        return below if key in self._keys else below - 0.5

    def _key_of(self, value: Any, option: str) -> Any:
        if _has_times(self._column):
            return int(self._clock(value, option).view(np.int64)[0])
        key = as_number(value) if self._column.kind is Kind.NUMBER else _natural(str(value))
        if key != key:
            raise MissingnessError(f"{option} must be a number, as {self.name!r} holds: {value!r}.")
        return key

    def start_of(self, number: int) -> Value:
        column, period = self._column, self._settings.period
        if period is None:
            key = self._keys[min(max(number, 0), len(self._keys) - 1)]
            if column.kind is not Kind.TIME:
                level = column.codes[np.argmax(self._numbers == number)]
                value: Value = self._starts.get(key, column.levels[[level]].tolist()[0])
                return int(value) if isinstance(value, float) and value.is_integer() else value
            start: datetime.datetime = np.datetime64(key, "us").item()
            has_hours = self.has_times_of_day
        else:
            start, has_hours = period_start(number, period), period == "hour"
        return start if has_hours else start.date()

    def up_to(self, last: int, reach: int | None = None) -> list[int]:
        """The periods that may have rows: all, or `last` and the `reach` before it."""
        if self._is_ranged:
            first = self._number(self._least) if reach is None else last - reach
            return [*range(max(first, last - MOST_VALUES), last + 1)]
        earlier = [each for each in self._known if each < last]
        return [*earlier[-(reach or len(earlier)) :], last]

    def clock_of(self, numbers: Array) -> Array | None:
        """When each period starts, if they are times."""
        if self._settings.period:
            return period_starts(numbers, self._settings.period)
        return np.array(self._keys, "M8[us]")[numbers] if _has_times(self._column) else None

    def is_skipped(self, number: int) -> bool:
        """True of the hour that a change of the clocks leaves out."""
        return bool(self._settings.period) and self._bound(number) == self._bound(number + 1)

    def peek(self, parts: Sequence[tuple[Sequence[int], int]], names: Sequence[Name]) -> Fetched:
        """At most so many rows of each of some sets of periods."""
        sources = [(self.source_of(numbers), most) for numbers, most in parts]
        return Fetched(
            self._source, names, self._source.peek(sources, names, self._settings.random_state)
        )

    def sizes(self, numbers: Sequence[int]) -> tuple[dict[int, int], int]:
        """The rows of those periods that have any, and the rows that have no time."""
        declared = {self.name: self._column.stored.holes}
        (groups,), timeless = self.count(numbers, Tally([Axis()], [], declared))
        counts = gathered([Axis()], [], [groups])
        return dict(
            zip(counts.periods.tolist(), map(int, counts.rows[:, 0]), strict=True)
        ), timeless

    def count(self, numbers: Sequence[int], tally: Tally) -> tuple[list[Groups], int]:
        """The groups in some periods, which are in order, and the rows that have no time.

        A time may be missing or unreadable, lie past a break in the future, or be an epoch.
        """
        if self.is_in_memory:
            rows = np.flatnonzero(np.isin(self._numbers, numbers))
            part = Rows(self._source.layout, rows)
            return part.count(replace(tally, periods=self._numbers[rows])), int(
                np.count_nonzero(self._numbers == NO_PERIOD)
            )
        holes = tally.declared[self.name]
        tally = replace(tally, time=self.name)
        if self._is_ranged:
            early = [*map(self._as_bound, EPOCH_YEARS)] * self._is_past_epoch(numbers[0])
            edges = [*map(self._bound, range(numbers[0], numbers[-1] + 2))]
            spans = [*self._spans(numbers), *self._outside, *[(None, x) for x in early[1:]]]
            window = Window(self.name, spans, holes=Declared(holes))
            tally = replace(tally, edges=[*early, *edges])
            ends = [NO_PERIOD] * (len(early) + 1), [NO_PERIOD] * 2
            period_at = np.array([*ends[0], *range(numbers[0], numbers[-1] + 1), *ends[1]])
        else:
            values = self._values[np.isin(self._numbers, [*numbers, NO_PERIOD])].tolist()
            window = Window(self.name, values=values, holes=Declared(holes))

        def periods_of(groups: Groups) -> Array:
            keys = pd.Series(groups.periods, dtype=object)
            if self._is_ranged:
                return np.asarray(period_at[keys.where(keys.notna(), -1).to_numpy(int)])
            return self.numbers_in(self._read(keys))

        found = self._source.within(window).count(tally)
        periods = [*map(periods_of, found)]
        is_timeless = ~np.isin(periods[0], numbers)
        places = pd.Series(found[0].periods, dtype=object)
        if self._is_ranged and early and places.isin([1]).any():
            is_timeless &= ~places.isin([0, 1]).to_numpy()
        kept = [
            replace(x, periods=y).take(np.isin(y, numbers))
            for x, y in zip(found, periods, strict=True)
        ]
        return kept, int(found[0].numbers[is_timeless, 0].sum())

    def source_of(self, numbers: Sequence[int]) -> Source:
        chosen = np.isin(self._numbers, numbers)
        if self.is_in_memory:
            return Rows(self._source.layout, np.flatnonzero(chosen))
        if not self._is_ranged:
            return self._source.within(Window(self.name, values=self._values[chosen].tolist()))
        return self._source.within(Window(self.name, self._spans(numbers)))

    def _spans(self, numbers: Sequence[int]) -> list[tuple[Any, Any]]:
        ordered = np.array(sorted(numbers), dtype=int)
        runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1) if len(numbers) else []
        return [(self._bound(int(run[0])), self._bound(int(run[-1]) + 1)) for run in runs]

    @cached_property
    def _known(self) -> list[int]:
        return [int(each) for each in np.sort(pd.unique(self._numbers)) if each != NO_PERIOD]

    def _is_past_epoch(self, number: int) -> bool:
        period = self._settings.period
        return period is not None and period_start(number, period) > EPOCH_YEARS[1]

    def _without_epochs(self, numbers: Array) -> Array:
        if not (self._settings.period and self._is_past_epoch(max(numbers.max(initial=0), 0))):
            return numbers
        first, second = period_numbers(np.array(EPOCH_YEARS, "M8[us]"), self._settings.period)
        is_honest = ((numbers >= first) & (numbers < second)).any()
        return numbers if is_honest else np.where(numbers < first, NO_PERIOD, numbers)

    @cached_property
    def _least(self) -> Any:
        """Of a source whose periods are ranges."""
        is_text = self._column.stored.form is Form.ISO
        source = self._year_first if is_text else self._source
        least = source.greatest(self.name, -1)[0]
        if self._is_past_epoch(self._number(least)) or not self._is_past_epoch(self.latest or 0):
            return least
        later = source.within(Window(self.name, [(self._as_bound(EPOCH_YEARS[0]), None)]))
        found = later.greatest(self.name, -1)[0]
        return found if self._is_past_epoch(self._number(found)) else least

    @property
    def _year_first(self) -> Source:
        return self._source.within(Window(self.name, [(FIRST_TEXT, LAST_TEXT)]))

    def _number(self, value: Any) -> int:
        column = self._read(pd.Series([value], dtype=object))
        if not _has_times(column):
            raise MissingnessError(
                f"The time {self.name!r} holds {value!r}, which is no date. Correct those rows."
            )
        return int(self.numbers_in(column)[0])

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
                self._outside.append((None, FIRST_TEXT))
            if times != values:
                self._outside.append((LAST_TEXT, None))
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
            self._outside.append((values[is_stray].iloc[-1], None))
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
        given = as_times(encode(option, pd.Series([str(value)], dtype=object)))
        if given.kind is not Kind.TIME:
            raise MissingnessError(f"{option} must be a date such as '2024-01-31', not {value!r}.")
        if given.offsets is None or self._column.offsets is None:
            return given.clock
        if self._column.zone:
            return in_zone(given, self._column.zone).clock
        return np.asarray(given.levels + self._column.offsets[-1])

    def _bound(self, number: int) -> Any:
        return self._as_bound(self.start_of(number))

    def _as_bound(self, start: Value) -> Any:
        return bound(feature_of(self._column), start)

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
