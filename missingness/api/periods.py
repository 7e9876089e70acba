"""A table's periods, counted, and the verdict on any one of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from missingness.api.course import Course, restarts
from missingness.columns.cells import gathered
from missingness.columns.periods import as_times, phases_of
from missingness.engines.core.conditions import labels_at
from missingness.engines.core.eligibility import blocked
from missingness.engines.history.calendar import is_closed, is_unfinished
from missingness.engines.history.delays import delays_for, late_columns, late_floors
from missingness.engines.history.examining import examine
from missingness.engines.history.fitting import traits_of
from missingness.engines.history.planning import choose_axes, choose_marks, possible_axes
from missingness.engines.history.watch import Watch
from missingness.model.counts import Axis, Counts, Mark, with_besides
from missingness.model.evidence import Absence, Dependence, Evidence, Shift
from missingness.model.limits import FEWEST_PERIODS, FEWEST_ROWS
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.segment import Condition
from missingness.model.table import Table
from missingness.options import MonitorOptions
from missingness.results import Result
from missingness.sources.reading.batches import without
from missingness.sources.reading.counting import is_countable, tally_for
from missingness.sources.reading.history import Glance
from missingness.sources.reading.naming import resolve_names
from missingness.sources.reading.timeline import Timeline
from missingness.sources.source import Source
from missingness.stored.memory import Memory
from missingness.verdict.decision import Weighed, judge, weigh
from missingness.wording.notes import worded_refusals

# The periods in the longest rhythm. It takes three rounds to tell one from a lasting change.
LONGEST_CYCLE = {"hour": 168, "day": 31, "week": 52, "month": 12, None: 7}
AGES_SEEN = 1, 2, 4, 8, 16, 32, 64


class Span:
    """Where a call's options put the `first` and the `last` period of a table.

    Either lies between two numbers if it names no batch. `last` is None without any time.
    """

    def __init__(
        self,
        source: Source,
        settings: MonitorOptions,
        is_backtest: bool = False,
        memory: Memory | None = None,
    ) -> None:
        self.excluded = {*map(str, settings.exclude)}
        if memory is not None:
            gone = {*map(str, memory.history.columns)} - {*map(str, source.names())}
            settings = without(settings, gone).but(columns=settings.columns)
        self.settings = settings = resolve_names(settings, source.layout)[0]
        self.reach = max(4 * settings.window, 3 * LONGEST_CYCLE[settings.period] + settings.window)
        self.delays = dict(settings.delay) if isinstance(settings.delay, Mapping) else {}
        self.delay = 0 if isinstance(settings.delay, Mapping) else settings.delay
        self.needed = self.reach + max([0, *self.delays.values()])
        most = None if is_backtest else self.needed + self.delay + 1
        self.timeline = timeline = Timeline(source, settings, most, settings.at or settings.since)
        if memory is not None:
            timeline.include([each.start for each in memory.journal.visits])
        since, at = settings.since, settings.at
        self.first = -math.inf if since is None else timeline.number_of(since, "since")
        self.last = None
        if timeline.latest is None and at is not None and memory and settings.period:
            self.last = timeline.number_of(at, "at") - self.delay
        elif timeline.latest is not None:
            self.last = (
                timeline.latest if at is None else timeline.number_of(at, "at")
            ) - self.delay


class Periods:
    """The period `last` and the `reach` before it. Without a reach, any of them may be judged.

    The `late` columns are timestamps that arrive so many periods after their rows, or with those.
    """

    def __init__(self, span: Span, last: int, reach: int | None) -> None:
        self.span, self.last, self._is_tonight = span, last, reach is not None
        settings, timeline = self.settings, self.timeline = span.settings, span.timeline
        numbers = [x for x in timeline.up_to(last, reach) if x >= span.first or x == last]
        tested = sorted({last, *(last - x for x in span.delays.values())}) if reach else numbers
        earlier = [x for age in AGES_SEEN for x in numbers[-1 - age : -age] if x not in tested]
        self.glance = glance = Glance.at(timeline, tested, earlier, settings)
        table, periods = glance.table, glance.periods
        self.names = settings.columns or [each.name for each in table.columns]
        latest = timeline.start_of(timeline.latest or 0)
        late = late_columns(table, as_times(table[timeline.name]), periods, latest)
        self.late = {x: y for x, y in late.items() if x in self.names and x not in span.delays}

        # The period before may be judged too.
        is_tested = np.isin(periods, [*tested, *earlier[:1]])
        every = choose_marks(table, periods, is_tested, self._counting)
        self.marks = self._watched(every)
        axes = self._possible_axes()
        is_seen = self._is_tonight and glance.is_whole and len(table) and settings.memory is None
        is_seen = is_seen and not (self.late or span.delays)
        chosen = choose_axes(table, axes, self.marks, last - periods if is_seen else None)
        marks = with_besides(every)
        groups, self._timeless = timeline.count(numbers, tally_for(table, chosen, marks))
        self._keep(gathered(chosen, marks, groups))
        self.all_timeless, self.absent = self._timeless, list[Name]()
        self.traits = {
            name: replace(own, placeholders=glance.traits.get(name, own).placeholders)
            for name, own in traits_of(table, periods, periods != last).items()
        }

    def has_history(self, number: int) -> bool:
        return self._place(number) >= self._fewest(number)

    def has_rows(self, number: int) -> bool:
        """In the table, and not only in a memory."""
        return number in self.rows

    def further(self) -> dict[int, list[Name]]:
        """Earlier periods that have changed since they were judged, with the columns to judge."""
        return {}

    def watch(
        self, judged: Sequence[int], looks: int = 1, floors: Mapping[Mark, float] | None = None
    ) -> Watch:
        places, reach = np.searchsorted(self.counts.periods, judged), self.reach_in(self.counts)
        counts = self.counts.take(slice(max(places.min() - reach, 0), places.max() + 1))
        watch = self.watch_over(counts, judged)
        return replace(watch, looks=looks, floors={**watch.floors, **(floors or {})})

    def watch_for(self, number: int, shared: Watch) -> Watch:
        return shared

    def watch_over(self, counts: Counts, judged: Sequence[int]) -> Watch:
        places = np.searchsorted(counts.periods, judged)
        phases = phases_of(self.timeline.clock_of(counts.periods), len(counts.periods))
        return Watch(
            *(counts, self.marks, self.traits, places, self._axes),
            *(self.settings.window, self.reach_in(counts), phases),
            floors=late_floors(counts, self.late),
            restarts=restarts(self.settings.accept, self.timeline),
        )

    def reach_in(self, counts: Counts) -> int:
        return self.span.reach

    def lost_times(self, number: int, usual_rows: float) -> Note | None:
        """The newest rows may be the ones that lost their time."""
        if self.settings.at is None and 2 * self._timeless >= usual_rows:
            return Note("period_without_time", count=self._timeless, name=self.timeline.name)
        return None

    def obstacle(self, number: int, has_others: bool = False) -> Note | None:
        """Why a period cannot be tested. One without rows has none if it should have no rows."""
        settings, timeline, place = self.settings, self.timeline, self._place(number)
        period, rows = timeline.start_of(number), self.rows.get(number, 0)
        if rows and not place and settings.memory is None and self.span.first == -math.inf:
            return Note("one_period", period=period)
        if not self.has_history(number):
            return Note("short_history", count=place, period=period, fewest=self._fewest(number))
        sizes = self.counts.rows[: place + 1, 0]
        usual = np.median(sizes[:place][-settings.window :])
        if settings.period is None and usual <= 2 and timeline.has_times_of_day:
            return Note("no_period", name=settings.time)
        if not rows:
            span = np.arange(max(self.counts.periods[0], number - self.span.reach), number + 1)
            phases = phases_of(timeline.clock_of(span), len(span)) if settings.period else []
            is_usual = is_closed(np.isin(span, self.counts.periods), phases)
            return (
                None
                if is_usual or timeline.is_skipped(number)
                else Note("empty_period", period=period)
            )
        if rows < FEWEST_ROWS and not has_others and is_unfinished(sizes):
            return Note("short_period", period=period, rows=int(rows), usual=round(usual))
        if number == self.last and settings.on_untested == "fail":
            return self.lost_times(number, max(rows, usual * has_others))
        return None

    def result(
        self,
        number: int,
        own: Weighed | None,
        others: Sequence[Weighed] = (),
        notes: Sequence[Note] = (),
    ) -> Result:
        """`own` is the period's evidence, if it could be weighed. `others` are earlier ones."""
        period, obstacle = self.timeline.start_of(number), self.obstacle(number, bool(others))
        if own is not None and obstacle is None:
            count = min(self._place(number), self.settings.window)
            notes = [Note("period", period=period, count=count), *notes]
            seen = {x for each in (own, *others) for x in each.names}
            young = {
                x: Note("too_young") if self._is_tonight else None
                for x in self.names
                if x not in seen
            }
            own = own._replace(
                evidence=replace(own.evidence, untested={**own.evidence.untested, **young})
            )
        else:
            evidence = blocked(obstacle or Note("closed", period=period), self.names)
            if obstacle is None:
                evidence = replace(evidence, obstacles=(), notes=evidence.obstacles)
            own = Weighed(evidence, self.glance.rows_of(number, self.counts))
        name, count = self.timeline.name, self.all_timeless
        warnings = [Note("rows_without_time", count=count, name=name)] * bool(count)
        warnings += [Note("ends_in_future", name=name)] * self.timeline.ends_in_future
        table = replace(own.table, notes=(*notes, *own.table.notes), warnings=tuple(warnings))
        result = judge(own.evidence, table, self.settings, *own.scope, others=others)
        return replace(result, rows_tested=result.rows)

    def weighed(self, number: int, watch: Watch, names: Sequence[Name]) -> Weighed:
        table = self.glance.rows_of(number, watch.counts)
        if len(watch.significant(watch.place(number), names, self.settings.alpha)):
            table = self.rows_of(number, watch.counts)
        if not names:
            return Weighed(Evidence(), table)
        return self.weighed_as(table, table, number, watch, names)

    def weighed_as(
        self, counted: Table, table: Table, number: int, watch: Watch, names: Sequence[Name]
    ) -> Weighed:
        """`table` takes the place of the period's rows as they were `counted`."""
        course = Course(watch, number, self.timeline, self.settings.but(columns=tuple(names)))
        entries, notes = course.entries()
        settings, day = self.settings.but(columns=tuple(names), accept=entries), course.day
        with worded_refusals():
            evidence = weigh(table, settings, partial(self._examine, watch, number, counted), day)
        evidence = course.told(replace(evidence, notes=[*evidence.notes, *notes]))
        scope = [self._scope(table, number)] if evidence.dependences else []
        return Weighed(evidence, table, tuple(scope), names)

    def rows_of(self, number: int, counts: Counts) -> Table:
        """As many as `max_rows` allows."""
        table = self.glance.rows_of(number, counts)
        if len(table) in (table.rows, self.settings.max_rows):
            return table
        return self.glance.again(self.timeline, number, self.settings).rows_of(number, counts)

    @property
    def _counting(self) -> MonitorOptions:
        """A memory counts every column, so that `columns` may change."""
        return self.settings.but(columns=None) if self.settings.memory else self.settings

    def _watched(self, marks: Sequence[Mark]) -> list[Mark]:
        names = {*self.names, None}
        return [each for each in marks if {each.column, each.without} <= names]

    def _keep(self, counts: Counts) -> None:
        self.counts = counts
        self.rows = dict(zip(counts.periods.tolist(), counts.rows[:, 0], strict=True))

    def _possible_axes(self) -> list[Axis]:
        table, time = self.glance.table, self.timeline.name
        axes = [x for x in possible_axes(table) if is_countable(x, table) and x.column != time]
        self._axes = len(axes)
        return axes

    def _examine(
        self, watch: Watch, number: int, counted: Table, table: Table, settings: MonitorOptions
    ) -> Evidence:
        at, start_of = watch.place(number), self.timeline.start_of
        evidence = examine(watch, at, counted, table, settings)

        def dated(found: Dependence) -> Dependence:
            shift = found.account
            assert isinstance(shift, Shift)
            since, until = (x if x is None else start_of(x) for x in (shift.since, shift.until))
            period = start_of(number) if number != self.last and self._is_tonight else None
            if found.column in self.absent:
                return replace(found, account=Absence(shift.before), related_to=())
            return replace(found, account=replace(shift, since=since, until=until, period=period))

        evidence = replace(evidence, dependences=[*map(dated, evidence.dependences)])
        if table is not counted or not self._is_tonight:
            return evidence
        # From one look at a table, values that are still to come are like an outage.
        alarms = (
            x for x in evidence.alarms(settings.min_effect) if {*x.related_to} <= {settings.time}
        )
        late = delays_for(watch, at, [name for each in alarms for name in each.names])
        late = {name: self.last - number + each for name, each in late.items()}
        span = self.span
        delay = span.delay + max(late.values(), default=0) if span.delay else span.delays | late
        return replace(
            evidence, notes=[Note("late_values", columns=[*late], delay=delay)] * bool(late)
        )

    def _scope(self, table: Table, number: int) -> Condition:
        """The period as a condition, by which a finding's rows are told from the history's."""
        time = table[self.timeline.name]
        if self.settings.period is None:
            return labels_at(time, np.arange(len(time.levels)))
        return self.timeline.condition(time, number)

    def _place(self, number: int) -> int:
        """The number of earlier periods that have rows."""
        return int(np.searchsorted(self.counts.periods, number))

    def _fewest(self, number: int) -> int:
        """Whoever passes `since` has chosen a short history."""
        return FEWEST_PERIODS if number - self.span.first > self.settings.window else 1
