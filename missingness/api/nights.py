"""Reading one period of a table and its history, and judging it."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from missingness.columns.matching import column_named
from missingness.engines.core.conditions import labels_at
from missingness.engines.core.eligibility import blocked
from missingness.engines.drift.monitoring import Monitor
from missingness.engines.drift.rolling import ages_of_history
from missingness.model.limits import FEWEST_PERIODS, FEWEST_ROWS
from missingness.model.notes import Note
from missingness.model.segment import Condition, Value
from missingness.model.table import Table
from missingness.options import MonitorOptions
from missingness.results import Result
from missingness.sources.opening import open_source
from missingness.sources.reading.batches import read_batch
from missingness.sources.reading.naming import resolve_names
from missingness.sources.reading.tables import read_table
from missingness.sources.reading.timeline import Timeline
from missingness.verdict.decision import decide, judge
from missingness.wording.notes import worded_refusals


@dataclass(frozen=True)
class Night:
    """One period's verdict, its rows, and the `monitor` that judged them, if any could."""

    period: Value | None
    result: Result
    table: Table
    monitor: Monitor | None = None


class Nights:
    def __init__(self, data: Any, settings: MonitorOptions, reach: int | None = None) -> None:
        source = open_source(data)
        settings, _ = resolve_names(settings, source.layout)
        reach = reach or max(ages_of_history(settings.window, (7,))) + settings.delay + 1
        self.settings = settings
        self.timeline = Timeline(source, settings, reach, settings.at or settings.since)
        self.ages = ages_of_history(settings.window, self.timeline.cycles)
        since, self._timeless = settings.since, self.timeline.rows_without_time()
        self.first = -math.inf if since is None else self.timeline.number_of(since, "since")

    def latest(self) -> float | None:
        """The period to test. It lies between two numbers if `at` names no batch."""
        at, timeline = self.settings.at, self.timeline
        number = (
            timeline.latest
            if at is None or timeline.latest is None
            else timeline.number_of(at, "at")
        )
        return None if number is None else number - self.settings.delay

    def around(self, numbers: Sequence[int]) -> "Nights":
        """For a worker: with only the rows that it takes to judge these periods."""
        part = copy.copy(self)
        part.timeline = self.timeline.only(
            {each - age for each in numbers for age in (0, *self.ages)}
        )
        return part

    def judge(self, number: float | None) -> Night:
        settings, timeline = self.settings, self.timeline
        if number is None:
            return self._untested(None, [], Note("no_times", name=settings.time))
        if number % 1 or (number < 0 and settings.period is None):
            return self._untested(
                settings.at, [], Note("empty_period", period=settings.at or "asked for")
            )
        period, today = timeline.start_of(int(number)), [int(number)]
        earlier = [int(number) - age for age in self.ages if number - age >= self.first]
        history, settings = read_table(timeline.source_of(earlier), settings)
        numbers = timeline.numbers_in(column_named(history, timeline.name, "time"))
        present, sizes = np.unique(numbers[history.uniform], return_counts=True)
        present = present[(sizes >= FEWEST_ROWS * history.keep) & np.isin(present, earlier)]
        count = int((present >= number - settings.window).sum())
        # Whoever passes `since` has chosen a short history.
        if count < (fewest := FEWEST_PERIODS if number - self.first > settings.window else 1):
            facts = {"count": count, "period": period, "rows": FEWEST_ROWS, "fewest": fewest}
            why = Note("short_history", **facts)
            if settings.period is None and number >= fewest and not count:
                why = Note("no_period", name=settings.time, rows=FEWEST_ROWS)
            return self._untested(period, today, why)
        if not (chosen := np.isin(numbers, present)).all():
            history, numbers = history.part(chosen), numbers[chosen]
        with worded_refusals():
            monitor = Monitor(
                history,
                today[0] - numbers,
                settings.window,
                timeline.cycles,
                lambda age: timeline.start_of(today[0] - age),
            )
        table, settings = read_batch(
            timeline.source_of(today), settings, settings, monitor.mechanism
        )
        if table.rows < FEWEST_ROWS:
            facts = {"period": period, "rows": table.rows, "fewest": FEWEST_ROWS}
            kind = "short_period" if table.rows else "empty_period"
            return self._untested(period, today, Note(kind, delay=settings.delay + 1, **facts))
        is_unnamed = settings.at is None and number == self.latest()
        if is_unnamed and settings.on_untested == "fail" and 2 * self._timeless >= table.rows:
            # The newest rows may be the ones that lost their time.
            why = Note("period_without_time", count=self._timeless, name=timeline.name)
            return self._untested(period, today, why)
        notes = (Note("period", period=period, count=count), *table.notes)
        table = replace(table, notes=notes, warnings=self._warnings)
        return Night(
            period,
            decide(table, settings, monitor.examine, self._rows_of(table, today[0])),
            table,
            monitor,
        )

    def _rows_of(self, table: Table, number: int) -> Condition:
        """The period as a condition, by which a finding's rows are told from the history's."""
        time = table[self.timeline.name]
        if self.settings.period is None:
            return labels_at(time, np.arange(len(time.levels)))
        return self.timeline.condition(time, number)

    @property
    def _warnings(self) -> tuple[Note, ...]:
        count, name = self._timeless, self.timeline.name
        warnings = [Note("rows_without_time", count=count, name=name)] * bool(count)
        return (*warnings, *[Note("ends_in_future", name=name)] * self.timeline.ends_in_future)

    def _untested(self, period: Value | None, numbers: list[int], why: Note) -> Night:
        table, settings = read_table(self.timeline.source_of(numbers), self.settings)
        names = settings.columns or [each.name for each in table.columns]
        table = replace(table, warnings=self._warnings, doubted={})
        return Night(period, judge(blocked(why, names), table, settings), table)
