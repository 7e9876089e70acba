"""Which periods a night judges: the latest, the last whole one, and those of late columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from missingness.api.periods import Periods, Span
from missingness.api.recalling import Recalled
from missingness.api.remembering import remembered
from missingness.columns.periods import as_times
from missingness.engines.core.eligibility import blocked
from missingness.engines.history.calendar import is_unfinished, same_part_rates
from missingness.errors import MissingnessError
from missingness.model.counts import Mark
from missingness.model.limits import MOST_PERIODS
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.options import MonitorOptions
from missingness.results import Result
from missingness.sources.opening import open_source
from missingness.sources.reading.history import Glance
from missingness.stored.memory import Memory
from missingness.stored.places import open_file
from missingness.verdict.decision import Weighed, judge
from missingness.wording.notes import write
from missingness.wording.verdicts import with_notes

# A run that finds its memory changed by another starts again.
MOST_TRIES = 10


def tonight(data: Any, options: MonitorOptions) -> Result:
    source = open_source(data)
    if options.memory is None:
        return _night(Span(source, options), None)[0]
    for _ in range(MOST_TRIES):
        file = open_file(options.memory)
        memory = None if file.content is None else Memory.read(file.content, options)
        result, periods, passed = _night(Span(source, options, memory=memory), memory)
        new = periods and remembered(periods, passed, options)
        if not new or (text := new.text(options)).encode() == file.content:
            return result
        if file.replace(text):
            if memory is not None:
                return result
            warning = write(Note("new_memory", path=options.memory))
            return with_notes(replace(result, warnings=(*result.warnings, warning)), [warning])
    raise MissingnessError(f"Other runs keep changing {options.memory}. Run this one again.")


def _night(span: Span, memory: Memory | None) -> tuple[Result, Periods | None, list[int]]:
    """With what was counted, and the earlier periods that passed."""
    last, settings = span.last, span.settings
    if last is None:
        return _untested(span, Note("no_times", name=settings.time)), None, []
    if last % 1 or (last < 0 and settings.period is None):
        return _untested(span, Note("empty_period", period=settings.at or "asked for")), None, []
    periods = _counted(span, int(last), memory)
    own, others, notes = _weighed(periods)
    passed = [x for x, each in others.items() if not each.evidence.alarms(settings.min_effect)]
    return periods.result(periods.last, own, [*others.values()], notes), periods, passed


def _counted(span: Span, last: int, memory: Memory | None) -> Periods:
    if memory is not None:
        return Recalled(span, last, memory)
    periods = Periods(span, last, span.needed)
    if periods.has_history(last) or span.timeline.is_listed or span.first > last - span.needed:
        return periods
    return Periods(span, last, span.needed + MOST_PERIODS)


def _weighed(periods: Periods) -> tuple[Weighed | None, dict[int, Weighed], list[Note]]:
    """The tested period's evidence, if it has any, and that of the earlier ones."""
    span, last, settings = periods.span, periods.last, periods.settings
    is_tested = last in periods.rows and periods.has_history(last)
    due, floors = _by_period(periods), _floors(periods) if is_tested else {}
    names = dict(due)
    is_named = settings.at is not None or span.delay or not is_tested
    before = [] if is_named else _up_to_a_whole_one(periods, bool(floors))
    for number, more in (periods.further() | dict.fromkeys(before, names[last])).items():
        names[number] = [*dict.fromkeys([*names.get(number, ()), *more])]
    earlier = [x for x in names if x != last and periods.has_rows(x) and periods.has_history(x)]
    if not (judged := [last] * is_tested + earlier):
        return None, {}, []
    watch = periods.watch(judged, looks := 1 + len(before))
    others = {x: periods.weighed(x, periods.watch_for(x, watch), names[x]) for x in earlier}
    if not is_tested:
        return None, others, []
    own = periods.weighed(
        last, periods.watch([last], looks, floors) if floors else watch, names[last]
    )
    if before:
        # An unfinished period cannot show that a rate has come back.
        own = own._replace(evidence=replace(own.evidence, resolved=()))
    unseen = [
        x
        for each, late in due.items()
        if each in periods.rows and not periods.has_rows(each)
        for x in late
    ]
    warnings = [*own.evidence.warnings, *[Note("late_unseen", columns=unseen)] * bool(unseen)]
    own = own._replace(evidence=replace(own.evidence, warnings=warnings))
    if young := [x for each, late in due.items() if not periods.has_history(each) for x in late]:
        own = own._replace(
            evidence=replace(own.evidence, obstacles=[Note("short_for_delay", columns=young)])
        )
    notes = [Note("unfinished", period=span.timeline.start_of(each)) for each in before[-1:]]
    for delay in sorted({*periods.late.values()}):
        late = [name for name, each in periods.late.items() if each == delay]
        notes.append(Note("judged_late", columns=late, count=delay))
    return own, others, notes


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
    return [*filter(periods.has_rows, numbers[at:-1][::-1])]
