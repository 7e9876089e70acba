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
            if entry.normal_since is None and not is_held:
                run = self._open_in(_subject(entry))
                is_held = run is not None and int(self._watch.counts.periods[run.first]) <= named
                notes += [Note("entry_ended", name=entry.column, since=entry.since)] * (not is_held)
            held += [entry] * is_held
        return tuple(held), notes

    def told(self, evidence: Evidence) -> Evidence:
        """With each finding's incident, and with those that have ended."""
        settings, watch, warnings = self._settings, self._watch, [*evidence.warnings]

        def dated(found: Dependence) -> Dependence:
            at, numbers = self._at, watch.counts.periods.tolist()
            run = self._open_in(Subject([found.column], found.value, found.segment))
            if getattr(found.account, "empty_for", 0):
                run = Run(0, at, at)
            elif run is None or run.latest < at:
                run = Run(at, at, at)
            since, news = (self._timeline.start_of(numbers[x]) for x in (run.first, run.news))
            if (
                settings.memory is None
                and at - run.first >= watch.reach - settings.window
                and run.first
            ):
                warnings.append(
                    Note("nearly_forgotten", name=found.column, since=since, count=watch.reach)
                )
            if (
                isinstance(shift := found.account, Shift)
                and shift.since == since
                and not shift.is_gradual
            ):
                found = replace(found, account=replace(shift, since=None))
            age = self._number - numbers[run.first] if run.first else 0
            incident = Incident(since, news, age, run.news == at)
            return replace(found, incident=incident)

        found = [*map(dated, evidence.dependences)]
        resolved = self._incidents.resolved(self._names) if watch.active else []
        return replace(evidence, dependences=found, warnings=warnings, resolved=resolved)

    @cached_property
    def _incidents(self) -> Incidents:
        return Incidents(self._watch, self._at, self._settings)

    def _open_in(self, subject: Subject) -> Run | None:
        return self._incidents.open_in(subject) if self._watch.active else None


def _subject(entry: Entry) -> Subject:
    assert entry.column is not None
    value = Withheld() if entry.value == NOT_SHOWN else entry.value
    return Subject([entry.column, *entry.missing_with], value, entry.segment)
