"""The incidents of one period: their findings' status, and the entries that accept them."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from missingness.engines.history.examining import unused
from missingness.engines.history.incidents import Incidents, Run
from missingness.engines.history.watch import Subject, Watch
from missingness.model.entries import Entry
from missingness.model.evidence import Dependence, Evidence, Incident, Shift
from missingness.model.notes import Note
from missingness.model.segment import Withheld
from missingness.options import MonitorOptions
from missingness.sources.reading.timeline import Timeline
from missingness.verdict.accepting import NOT_SHOWN


def restarts(entries: Sequence[Entry], timeline: Timeline) -> list[tuple[float, Subject]]:
    return [
        (timeline.number_of(each.normal_since, "normal_since"), _subject(each))
        for each in entries
        if each.normal_since is not None
    ]


class Course:
    """Of the period with that `number`, in the columns of the `settings`."""

    def __init__(
        self, watch: Watch, number: int, timeline: Timeline, settings: MonitorOptions
    ) -> None:
        self._watch, self._at, self._number = watch, watch.place(number), number
        self._timeline, self._settings, self._names = timeline, settings, settings.columns or ()

    @property
    def day(self) -> datetime.date | None:
        start = self._timeline.start_of(self._number)
        day = start.date() if isinstance(start, datetime.datetime) else start
        return day if isinstance(day, datetime.date) else None

    def entries(self) -> tuple[tuple[Entry, ...], list[Note]]:
        """Those that hold in this period, and a note for each whose incident is over."""
        held, notes = list[Entry](), []
        for entry in self._settings.accept:
            if entry.period is None:
                held.append(entry)
                continue
            named = self._timeline.number_of(entry.period, "An entry's period")
            if named > self._number or not (names := [*filter(entry.covers, self._names)]):
                continue
            # Nothing says when a column that has been empty throughout became so.
            is_held = named == self._number or bool(unused(self._watch, self._at, names)[0])
            if entry.normal_since is not None:
                is_held |= not self._watch.can_restart(_subject(entry))
            elif not is_held:
                firsts = [each.first for each in self._open_in(_subject(entry))]
                is_held = bool(firsts) and int(self._watch.counts.periods[max(firsts)]) <= named
                notes += [Note("entry_ended", name=entry.column, since=entry.since)] * (not is_held)
            held += [entry] * is_held
        return tuple(held), notes

    def told(self, evidence: Evidence) -> Evidence:
        """With each finding's incident, and with those that have ended."""
        settings, watch = self._settings, self._watch
        found = [*map(self._dated, evidence.dependences)]
        warnings = [
            Note("nearly_forgotten", name=x.column, since=x.incident.since, count=watch.reach)
            for x in found
            if x.incident
            and x.incident.age >= watch.reach - settings.window
            and not settings.memory
        ]
        resolved = self._incidents.resolved(self._names) if watch.active else []
        return replace(
            evidence, dependences=found, warnings=[*evidence.warnings, *warnings], resolved=resolved
        )

    def _dated(self, found: Dependence) -> Dependence:
        at, numbers, shift = self._at, self._watch.counts.periods.tolist(), found.account
        runs = self._open_in(Subject([found.column], found.value, found.segment))
        runs = [each for each in runs if each.latest == at] or [Run(at, at, at)]
        first = 0 if getattr(shift, "empty_for", 0) else runs[0].first
        places = first, runs[-1].first, max(each.news for each in runs)
        since, whole_since, news = (self._timeline.start_of(numbers[each]) for each in places)
        if isinstance(shift, Shift) and shift.since == since and not shift.is_gradual:
            shift = replace(shift, since=None)
        age = self._number - numbers[first] if first else 0
        incident = Incident(since, whole_since, news, age, places[2] == at)
        return replace(found, account=shift, incident=incident)

    @cached_property
    def _incidents(self) -> Incidents:
        return Incidents(self._watch, self._at, self._settings)

    def _open_in(self, subject: Subject) -> list[Run]:
        return self._incidents.open_in(subject) if self._watch.active else []


def _subject(entry: Entry) -> Subject:
    assert entry.column is not None
    value = Withheld() if entry.value == NOT_SHOWN else entry.value
    return Subject([entry.column, *entry.missing_with], value, entry.segment)
