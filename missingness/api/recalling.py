"""A night whose history comes from a memory, so that only what has changed is counted."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from missingness.api.periods import Periods, Span
from missingness.columns.cells import gathered, joined
from missingness.columns.periods import period_numbers
from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.engines.history.batch import usual_hits, value_key
from missingness.engines.history.planning import choose_axes, choose_marks
from missingness.engines.history.series import MOST_MIX
from missingness.engines.history.watch import Watch
from missingness.model.counts import Counts, Mark, Traits
from missingness.model.limits import FEWEST_HOLES, FEWEST_PERIODS
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Role
from missingness.sources.reading.counting import is_countable, tally_for
from missingness.sources.reading.history import MOST_EARLIER_ROWS, Glance
from missingness.stored.memory import Memory


class Recalled(Periods):
    """The `lines` are the stored counts and then tonight's. `old` and `new` have each period's.

    The periods `due` are new or have more rows. One that has `grown` after it had settled is judged
    on its own, so that a rebuild never vouches for itself.
    """

    def __init__(self, span: Span, last: int, memory: Memory) -> None:
        self.span, self.last, self._is_tonight = span, last, True
        self.settings, self.timeline = span.settings, span.timeline
        own = {str(name): name for name, _ in span.timeline.layout.columns}
        self.history = memory.history.renamed(lambda name: own.get(str(name), name))
        self.journal, self.night = memory.journal, str(span.timeline.start_of(last))
        late = ((own.get(name), delay) for name, delay in self.journal.late.items())
        self.late = {x: y for x, y in late if x is not None and x not in span.delays}
        stored = self._stored()
        tested, fresh = self._changes(int(stored.periods[-1]))
        self.grown = [each for each in self.due if each not in fresh]
        self._glance(sorted({*tested, *self.due} & {*self.sizes} | {last}), own)
        self.lines = self._counted(stored, sorted({*fresh, *self.grown} & {*self.sizes}))
        places, count = [*enumerate(self.lines.periods.tolist())], len(stored.periods)
        self.old, self.new = (
            {x: at for at, x in each} for each in (places[:count], places[count:])
        )
        for number in (x for x in self.new if x in fresh and not self._is_whole(x)):
            self._ripen(number)
        self._current = {x: y for x, y in self.old.items() if x != last} | {
            x: y for x, y in self.new.items() if x in tested or (x in fresh and self._is_whole(x))
        }
        self._keep(self._taken({}, last))

    def _stored(self) -> Counts:
        """By the timeline's numbers. A few periods far ahead of all others had a wrong date."""
        period, starts, visits = self.settings.period, self.history.starts, self.journal.visits
        if period and starts is not None:
            numbers = period_numbers(starts, period)
        else:
            numbers = np.array([self.timeline.number_of(x.start, "memory") for x in visits], int)
        count = int((numbers <= self.last + self.span.needed).sum())
        kept = slice(count if count > 0 and len(numbers) - count < FEWEST_PERIODS else None)
        self.visits = dict(zip(numbers[kept].tolist(), visits, strict=False))
        self.history = replace(
            self.history, counts=replace(self.history.counts, periods=numbers).take(kept)
        )
        return self.history.counts

    def _changes(self, latest: int) -> tuple[set[int], set[int]]:
        """The periods to test, and those whose counts may replace the stored ones."""
        span, last, stored = self.span, self.last, [*self.visits]
        self.is_past, self.is_retry = last < latest, last == latest
        oldest = max(span.first, stored[-span.needed] if len(stored) > span.needed else -np.inf)
        wanted = [x for x in self.timeline.up_to(last, span.needed) if x >= oldest or x == last]
        self.sizes, self.all_timeless = self.timeline.sizes(wanted)
        self.due = [x for x in self.sizes if x != last and not self.is_past and self._is_due(x)]
        delays = {*self.late.values(), *span.delays.values()}
        tested, settled = {last, *(last - x for x in delays)}, min(latest, last) - max([0, *delays])
        ripening = (x for x in self.sizes if delays and x > settled)
        return tested, {
            *tested,
            *ripening,
            *(x for x in self.due if x >= settled or x not in stored),
        }

    def further(self) -> dict[int, list[Name]]:
        def names(number: int) -> list[Name]:
            visit, delays = self.visits.get(number), self.late | self.span.delays
            judged = visit.columns if visit and visit.night == self.night else ()
            changed = self._worsened(number)
            ripe = (x for x in self.names if number <= self.last - delays.get(x, 0))
            return [x for x in ripe if x in changed or str(x) in judged]

        return {number: names(number) for number in self.due}

    def has_rows(self, number: int) -> bool:
        return number in self.sizes and number in self.rows

    def watch_for(self, number: int, shared: Watch) -> Watch:
        if number not in self.grown:
            return shared
        return self.watch_over(self._taken({number: self.new[number]}, number), [number])

    def lost_times(self, number: int, usual_rows: float) -> Note | None:
        """Those that came since the last night, beside what a night usually brings."""
        before = min(self.journal.timeless[not self.is_retry], self.all_timeless)
        usual = MOST_MIX * before / len(self.visits) + NOTABLE_Z * np.sqrt(2 * before)
        # In a batch without earlier periods, all of them are new.
        count = self.all_timeless - before * (len(self.sizes) > 1)
        is_many = 2 * count >= usual_rows or self.all_timeless - before >= FEWEST_HOLES + usual
        if self.is_past or not is_many:
            return None
        return Note("new_without_time", count=count, name=self.timeline.name)

    def kept(self, passed: Collection[int]) -> Counts:
        """Fewer rows overwrite nothing, and nor do an old period's if they fail or are untested."""
        places = dict(self.old)
        for number, at in self.new.items():
            is_sound = number not in self.grown or number in passed
            if number not in places or (is_sound and self._is_whole(number) and not self.is_past):
                places[number] = at
        return self.lines.take([places[x] for x in sorted(places)])

    def reach_in(self, counts: Counts) -> int:
        """All that it holds is read, so no outage outlasts it."""
        return len(counts.periods) + FEWEST_PERIODS

    def _is_due(self, number: int) -> bool:
        visit = self.visits.get(number)
        return visit is None or self.sizes[number] > visit.rows or visit.night == self.night

    def _is_whole(self, number: int) -> bool:
        return (
            number not in self.old
            or self.lines.rows[self.new[number], 0] >= self.lines.rows[self.old[number], 0]
        )

    def _worsened(self, number: int) -> set[Name]:
        """Rows that are clearly sounder than a period's others do not raise its alarm again."""
        if number not in self.old:
            return {*self.names}
        lines = self.lines.take([self.old[number], self.new[number]])
        before, now = lines.rows[:, 0]
        return {
            mark.column
            for mark, hits in lines.hits.items()
            if 2 * before * (hits[1, 0] - hits[0, 0]) > (now - before) * hits[0, 0]
        }

    def _ripen(self, number: int) -> None:
        """Late values must reach the history also where some of a period's rows were deleted."""
        old, new = self.lines.rows[self.old[number]], self.lines.rows[self.new[number]]
        for mark, hits in self.lines.hits.items() if 2 * new[0] > old[0] else ():
            if mark.column in self.late | self.span.delays:
                rates = hits[self.new[number]] / new.clip(1)[: hits.shape[1]]
                hits[self.old[number]] = np.floor(rates * old[: hits.shape[1]])

    def _taken(self, others: dict[int, int], last: int) -> Counts:
        places = sorted((self._current | others).items())
        return self.lines.take([at for x, at in places if self.span.first <= x < last or x == last])

    def _glance(self, tested: list[int], own: dict[str, Name]) -> None:
        settings, history = self.settings, self.history
        ignored = self.span.excluded
        self.absent = [
            x for x in history.columns if str(x) not in {*own, *ignored} and not settings.columns
        ]
        most = MOST_EARLIER_ROWS * len(tested)
        # Enough to choose the marks. A period that fails is read again.
        few = settings.but(max_rows="all" if (x := settings.max_rows) == "all" else min(most, x))
        earlier = [x for x in self.sizes if x < self.last and x not in tested][-1:]
        self.glance = Glance.at(self.timeline, tested, earlier, few, history.columns, self.absent)
        # One period cannot show that a column is a calendar's, or has one value in each.
        clocks = (
            replace(x, role=Role.CLOCK) if str(x.name) in self.journal.clocks else x
            for x in self.glance.table.columns
        )
        table = replace(self.glance.table, columns=tuple(clocks))
        self.glance = replace(self.glance, table=table)
        self.names = settings.columns or [each.name for each in table.columns]
        self.traits = {x.name: history.columns.get(x.name, Traits()) for x in table.columns}

    def _counted(self, stored: Counts, numbers: list[int]) -> Counts:
        """The stored counts and then those of some periods, of the same marks."""
        table, periods, history = self.glance.table, self.glance.periods, self.history
        chosen = choose_marks(table, periods, np.ones(len(table), bool), self._counting)
        chosen = [
            each
            for each in chosen
            if each.is_default or str(each.column) not in self.journal.steady
        ]
        present = {x.name for x in table.columns} - {*self.absent}
        found = {(x.column, value_key(x.value)): x for x in chosen if x.value is not None}
        hits = {
            x if x.value is None else found.get((x.column, value_key(x.value)), x): y
            for x, y in stored.hits.items()
        }
        for mark in (x for x in (*map(Mark, present), *found.values()) if x not in hits):
            # A column that is added to a table is null in all earlier rows.
            is_known = mark.column in history.columns
            hits[mark] = (
                usual_hits(history, mark, table)[0] if is_known else stored.rows * mark.is_hole
            )
        marks = [x for x in hits if x.column in present and x.without in (None, *present)]
        self.marks = self._watched([*marks, *map(Mark, self.absent)])
        possible = self._possible_axes()
        axes = [
            x
            for x in stored.axes
            if x.column is None or (x.column in present and is_countable(x, table))
        ]
        others = [x for x in possible if all(x.column != y.column for y in stored.axes)]
        axes += choose_axes(table, others, marks, periods * 0)[1:] if len(table) else []
        if not numbers:
            return replace(stored, hits=hits)
        groups, _ = self.timeline.count(numbers, tally_for(table, axes, marks))
        now = gathered(axes, marks, groups)
        now = replace(now, hits={**now.hits, **{Mark(x): now.rows for x in self.absent}})
        return joined([replace(stored, hits=hits), now])
