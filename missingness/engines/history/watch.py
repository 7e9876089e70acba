"""The verdicts on some counted periods."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from missingness.columns.cells import cells_in
from missingness.columns.conventions import may_be_true
from missingness.columns.matching import is_same
from missingness.engines.history.replay import Past, Rules, Verdicts, replay
from missingness.engines.history.series import Series, series_of
from missingness.model.counts import Counts, Mark, Traits
from missingness.model.plain import Name
from missingness.model.segment import Segment, Value, Withheld
from missingness.model.table import Array


class Subject(NamedTuple):
    """The holes of some columns, or a `value` in their place, in all rows or in a `segment`."""

    names: Sequence[Name]
    value: Value | None
    segment: Segment | None

    def has(self, mark: Mark) -> bool:
        is_any = isinstance(self.value, Withheld) and mark.value is not None
        is_own = is_any or is_same(self.value, mark.value)
        return is_own and str(mark.column) in map(str, self.names)


@dataclass(frozen=True, eq=False)
class Watch:
    """Tests the `marks` in the periods `judged`, of which some count as `looks` tests of one.

    The marks could have been counted along so many `axes`. A `window`, a `reach` and `phases` are
    as `Rules` has them. A mark may rise or fall to its rate in `floors`. The history of some
    rows `restarts` with the period that has that number.
    """

    counts: Counts
    marks: Sequence[Mark]
    traits: Mapping[Name, Traits]
    judged: Array
    axes: int
    window: int
    reach: int
    phases: Sequence[Array]
    floors: Mapping[Mark, float] = field(default_factory=dict)
    looks: int = 1
    restarts: Sequence[tuple[float, Subject]] = ()

    @cached_property
    def active(self) -> list[Mark]:
        return [each for each in self.marks if np.nansum(self.counts.hits[each][:, 0])]

    @cached_property
    def series(self) -> Series:
        where, parts = (self.judged, self.window, not self.reach), []
        for place, mark in enumerate(self.active):
            own = series_of(self.counts, mark, self.traits[mark.column], *where)
            # All rows have half of a mark's alpha, and the axes share the other half.
            share = np.where(own.cell == 0, 1, own.share / max(self.axes, 1)) / (
                1 + bool(self.axes)
            )
            parts.append(replace(own, mark=own.mark + place, share=share))
        series = Series.joined(parts)
        restarts = (each for each in self.restarts if self.can_restart(each[1]))
        for period, subject in sorted(restarts, key=lambda each: each[0]):
            # Its rows are also among those of every other axis.
            chosen, _, others = self.series_in(subject, series)
            first = self.place(period)
            series.restart[first + 1 :, chosen & ~others] = first
            series.prior_rows[first + 1 :, chosen & ~others] = 0
        return series

    def can_restart(self, subject: Subject) -> bool:
        """Only if the other rows have cells of their own, in which to keep their history."""
        return subject.segment is None or bool(cells_in(subject.segment, self.counts)[1].any())

    def series_in(self, subject: Subject, series: Series) -> tuple[Array, Array, Array]:
        """Its marks' series; and of those along its segment's columns, its own and the others."""
        own = np.array([*map(subject.has, self.active)])[series.mark[0]]
        inside, outside = cells_in(subject.segment or Segment(()), self.counts)
        return own, own & inside[series.cell[0]], own & outside[series.cell[0]]

    @cached_property
    def rules(self) -> Rules:
        def line(value: Any) -> Array:
            return np.array([value(mark, self.traits[mark.column]) for mark in self.active])

        return Rules(
            *(self.window, self.reach, self.phases, 1 / len(self.active) / self.looks),
            clump=line(lambda mark, own: own.clump),
            spread=line(lambda mark, own: own.spread * mark.is_hole),
            floor=line(lambda mark, own: self.floors.get(mark, np.nan)),
            calm=line(lambda mark, own: own.calm),
            is_hole=line(lambda mark, own: mark.is_hole),
            may_be_true=line(lambda mark, own: may_be_true(mark.value, mark.is_default)),
            is_default=line(lambda mark, own: mark.is_default),
        )

    @cached_property
    def verdicts(self) -> Verdicts:
        return replay(self.series, self.rules, self.judged)

    @cached_property
    def past(self) -> Past:
        return Past(self.series, self.verdicts.failed, self.rules)

    def significant(self, at: int, names: Collection[Name], alpha: float) -> Array:
        """The series of these columns that have changed, the surest first."""
        if not self.active:
            return np.zeros(0, dtype=int)
        is_asked = np.array([each.column in names for each in self.active])[self.series.mark[at]]
        order = np.argsort(log_p := self.verdicts.log_p[at], kind="stable")
        return np.asarray(order[(is_asked & (log_p <= np.log(alpha)))[order]])

    def place(self, period: float) -> int:
        return int(np.searchsorted(self.counts.periods, period))

    def whole(self, mark: Mark) -> int:
        """The series of all rows."""
        return int(np.argmax(self.series.mark[0] == self.active.index(mark)))

    def usual_ranges(self) -> dict[Name, Array]:
        """For each judged period, the least and the greatest rate in a column's history."""
        found = {}
        for mark in (each for each in self.active if each.is_hole):
            places = np.full(len(self.judged), self.whole(mark))
            usual = self.past.usual(places, self.past.frozen_at[self.judged, places])
            lowest = np.where(usual.kept, usual.rates, usual.rate[:, None]).min(axis=1)
            found[mark.column] = np.column_stack([lowest, usual.highest])
        return found
