"""Which periods a night judges: the latest, the last whole one, and those of late columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from missingness.api.periods import Periods, Span
from missingness.columns.periods import as_times
from missingness.engines.core.eligibility import blocked
from missingness.engines.history.calendar import is_unfinished, same_part_rates
from missingness.model.counts import Mark
from missingness.model.limits import MOST_PERIODS
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.options import MonitorOptions
from missingness.results import Result
from missingness.sources.reading.history import Glance
from missingness.verdict.decision import judge


def tonight(data: Any, settings: MonitorOptions) -> Result:
    span = Span(data, settings)
    last, settings = span.last, span.settings
    if last is None:
        return _untested(span, Note("no_times", name=settings.time))
    if last % 1 or (last < 0 and settings.period is None):
        return _untested(span, Note("empty_period", period=settings.at or "asked for"))
    last = int(last)
    periods = Periods(span, last, span.needed)
    if not (
        periods.has_history(last) or span.timeline.is_listed or span.first > last - span.needed
    ):
        periods = Periods(span, last, span.needed + MOST_PERIODS)
    if last not in periods.rows or not periods.has_history(last):
        return periods.result(last, None)

    names, floors = _by_period(periods), _floors(periods)
    before = (
        [] if settings.at is not None or span.delay else _up_to_a_whole_one(periods, bool(floors))
    )
    names |= {x: [*dict.fromkeys([*names.get(x, ()), *names[last]])] for x in before}
    earlier = [x for x in names if x != last and x in periods.rows and periods.has_history(x)]
    watch = periods.watch([last, *earlier], looks := 1 + len(before))
    others = [periods.weighed(each, watch, names[each]) for each in earlier]
    own = periods.weighed(
        last, periods.watch([last], looks, floors) if floors else watch, names[last]
    )
    if young := [
        x
        for each in names
        if not periods.has_history(each)
        for x in names[each]
        if each not in before
    ]:
        own = own._replace(
            evidence=replace(own.evidence, obstacles=[Note("short_for_delay", columns=young)])
        )
    notes = [Note("unfinished", period=span.timeline.start_of(each)) for each in before[-1:]]
    for delay in sorted({*periods.late.values()}):
        late = [name for name, each in periods.late.items() if each == delay]
        notes.append(Note("judged_late", columns=late, count=delay))
    return periods.result(last, own, others, notes)


def _untested(span: Span, why: Note) -> Result:
    table = Glance.at(span.timeline, [], [], span.settings).table
    names = span.settings.columns or [each.name for each in table.columns]
    return judge(blocked(why, names), table, span.settings)


def _by_period(periods: Periods) -> dict[int, list[Name]]:
    """The columns to judge in each. A late one's age counts from the table's latest period."""
    last, age = periods.last, (periods.timeline.latest or 0) - periods.last
    delays = {x: max(y - age, 0) for x, y in periods.late.items()} | periods.span.delays
    found: dict[int, list[Name]] = {last: []}
    for name in periods.names:
        found.setdefault(last - delays.get(name, 0), []).append(name)
    return found


def _floors(periods: Periods) -> dict[Mark, float]:
    """Where the rows of the latest period stop short of its end, what that part usually has."""
    glance, timeline = periods.glance, periods.timeline
    if periods.last != timeline.latest or not periods.settings.period:
        return {}
    time = as_times(glance.table[timeline.name])
    offsets = (time.clock[time.codes] - timeline.clock_of(glance.periods)).view(np.int64)
    return same_part_rates(glance.table, periods.marks, glance.periods, offsets)


def _up_to_a_whole_one(periods: Periods, stops_short: bool) -> list[int]:
    """The periods before an unfinished one, back to the first that is not."""
    numbers, sizes = [*periods.rows], periods.counts.rows[:, 0]
    at = len(numbers) - 1 - stops_short
    while at and is_unfinished(sizes[: at + 1]):
        at -= 1
    return numbers[at:-1][::-1]
