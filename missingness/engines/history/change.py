"""One mark's change in one period, beside its history. None of it has a say in a p-value."""

from functools import cached_property

import numpy as np

from missingness.columns.cells import marked, places_in
from missingness.engines.core.conditions import segment_in, shown
from missingness.engines.core.information import divergence
from missingness.engines.core.tails import share_interval
from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.engines.history.series import are_last, own_axes
from missingness.engines.history.watch import Watch
from missingness.engines.scan.explain import PLAIN_SHARE
from missingness.model.counts import Mark
from missingness.model.evidence import Interval, Rate, Shift, Split
from missingness.model.plain import Name
from missingness.model.table import Array, Table


class Change:
    """The mark's series that are `failing`, the surest first. `kept` are its history's periods.

    `rows` are those of the table that could have the mark.
    """

    def __init__(self, watch: Watch, at: int, table: Table, failing: Array) -> None:
        verdicts, past = watch.verdicts, watch.past
        self.watch, self.at, self.table = watch, at, table
        self.mark = mark = watch.active[watch.series.mark[at, failing[0]]]
        self.whole = watch.whole(mark)
        self.p_value = float(np.exp(verdicts.log_p[at, failing[0]]))
        self.effect, self.gap = (
            float(x[at, failing].max()) for x in (verdicts.effect, verdicts.gap)
        )
        # Where some cells rose and others fell, it is the holes that a person must see.
        rises = verdicts.rises[at, failing]
        self.sign = 1 if rises.any() and rises[failing == self.whole].all() else -1
        self.failing = failing[rises == (self.sign > 0)]
        self._end = verdicts.ends[at, self.failing[0]]
        where = np.array([self.whole]), np.array([self._end])
        usual, periods = past.usual(*where), past.periods(*where)[0]
        self.kept = periods[usual.counted[0] if usual.counted.any() else periods >= 0][::-1]
        span = slice(self.kept.min(initial=self._end), self._end), self.whole
        self._left_out = (
            usual.odd.sum() + ((watch.series.rows[span] > 0) & ~past.usable[span]).sum()
        )
        self._history = [each.sum(axis=0) for each in watch.counts.take(self.kept).trials(mark)]
        self._before = float(self._history[1][0] / max(self._history[0][0], 1))
        self.rows = np.flatnonzero(
            table.uniform & ~(marked(table, mark.beside) if mark.beside else np.False_)
        )

    def replaced(self, mark: Mark) -> float:
        """How much a value has grown, over the number of holes that went."""
        if self.sign > 0 or mark.column != self.mark.column or mark.value is None:
            return 0.0
        rows, lines = self.watch.counts.rows[:, 0], self.watch.counts.hits
        scale = rows[self.at] / rows[self.kept].sum()
        grown, lost = (
            lines[x][self.at, 0] - scale * lines[x][self.kept, 0].sum() for x in (mark, self.mark)
        )
        return float(grown / max(-lost, 1))

    @cached_property
    def usual(self) -> tuple[Array, Name | None]:
        """Each row's usual rate along the axis that told most of it, and that one's column."""
        counts, rate = self.watch.counts, self._before
        # Where the axis's own column is missing, it tells nothing.
        rows, hits = (np.where(are_last(counts), 0, each) for each in self._history)
        gains = np.bincount(counts.axis_of, divergence(hits, rows * rate, rows) - 2 * (rows > 0))
        gains[own_axes(counts, self.mark)] = 0
        if gains[best := int(gains.argmax())] < NOTABLE_Z**2:
            return np.full(len(self.rows), rate), None
        rates = np.where(rows > 0, hits / rows.clip(1), rate)[counts.cells(best)]
        return rates[places_in(self.table, counts.axes[best])[self.rows]], counts.axes[best].column

    def shift(self) -> Shift:
        """Of all rows."""
        watch, column, (usual, by) = self.watch, self.table[self.mark.column], self.usual
        rows, hits = watch.series.rows[:, self.whole], watch.series.hits[:, self.whole]
        rates, before, kept = hits / rows.clip(1), self._before, self.kept
        overall = Rate(float(rates[self.at]), before, float(rows[self.at]))
        by_mix = float(usual.mean()) if len(usual) else before
        is_mixed = self.mark.is_hole and 2 * (by_mix - before) > overall.seen - before > 0
        is_frozen = len(kept) and watch.reach and self._end < self.at
        since, is_gradual = self._start() if is_frozen else (None, False)
        replacing = (shown(column, x.value) for x in watch.marks if self.replaced(x) >= 1 / 2)
        return Shift(
            *(overall, before, None, (self.sides(overall),)),
            value=shown(column, self.mark.value),
            replaced_by=next(replacing, None),
            usual=(float(rates[kept].min()), float(rates[kept].max())) if len(kept) > 1 else None,
            left_out=int(self._left_out),
            mix=(by, by_mix) if is_mixed and by is not None else None,
            since=since,
            until=int(watch.counts.periods[kept[-1]]) if is_frozen else None,
            is_gradual=is_gradual,
        )

    def sides(self, rate: Rate) -> tuple[Interval, Interval]:
        """In the history, and now."""
        rows = self._history[0][0] * rate.rows / max(len(self.rows) / self.table.keep, 1)
        now = share_interval(rate.seen, rate.rows, rate.rows)
        return share_interval(rate.expected, rows, rows), now

    def counted(self, axis: int, cells: Array) -> Split:
        """Some cells of an axis against its others, with their exact rates."""
        counts = self.watch.counts
        now = [each[0] for each in counts.take([self.at]).trials(self.mark)]
        inside = np.isin(np.arange(counts.starts[-1]), cells + counts.starts[axis])

        def rate(chosen: Array) -> Rate:
            rows, hits, past_rows, past_hits = (float(x @ chosen) for x in (*now, *self._history))
            return Rate(
                hits / max(rows, 1), past_hits / past_rows if past_rows else self._before, rows
            )

        where = segment_in(self.table, counts.axes[axis], cells)
        return Split(where, rate(inside), rate(~inside & (counts.axis_of == axis)), loose=where)

    def _start(self) -> tuple[int | None, bool]:
        """That of the stretch which lies most beyond halfway, and whether it is still climbing."""
        watch, span = self.watch, (slice(self._end, self.at + 1), self.failing[0])
        rows, hits = watch.series.rows[span], watch.series.hits[span]
        usual = watch.verdicts.expected[self.at, self.failing[0]]
        halfway = (hits[-3:].sum() / rows[-3:].sum() + usual) / 2
        count = 1 + int(np.cumsum(((hits - rows * halfway) * self.sign)[::-1]).argmax())
        sizes, sums = (np.array([*map(sum, np.array_split(x[-count:], 2))]) for x in (rows, hits))
        early, late = sums / sizes.clip(1)
        noise = np.sqrt(late * (1 - late) * (1 / sizes.clip(1)).sum())
        is_gradual = late - early > max(NOTABLE_Z * noise, (1 - PLAIN_SHARE) * (late - usual))
        since = int(watch.counts.periods[self.at + 1 - count])
        return (since, bool(is_gradual)) if count > 1 else (None, False)
