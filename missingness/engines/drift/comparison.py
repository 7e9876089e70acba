"""Testing one column of a batch against its model: its rate, its known causes, and new ones.

The baseline's rows are gone, but each new row is told how many like it there were. A row then
counts for n0 / (n0 + n1), as in the Cochran-Mantel-Haenszel test, so that the baseline's own
sampling error is allowed for wherever the batch's rows happen to lie.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import betainc, expit

from missingness.engines.core.binning import Binning
from missingness.engines.core.indicator import Indicator, efficiency, unit_weights
from missingness.engines.core.shifts import level_shift, matching_shifts
from missingness.engines.core.tails import LOG_2, TINY, chi_square_tail, two_by_two_tail
from missingness.engines.drift.expectation import Expectation
from missingness.engines.drift.scanning import find_leads, under_model
from missingness.engines.drift.variation import FAR_Z, beyond_spread, shift_of, spread_along
from missingness.engines.scan.shapes import (
    Hit,
    count_ranges,
    running_sums,
    side_share,
    surest_and_widest,
)
from missingness.model.limits import OUTAGE_GAP
from missingness.model.mechanism import Axis, Cause, ColumnModel, Variation
from missingness.model.plain import Name
from missingness.model.table import Array

RATE_SHARE = 0.3
CAUSES_SHARE = 0.25
# Of what is left, where several batches have shown how steady the overall rate is.
LABELS_SHARE = 0.7
FEWEST_ROWS_OF_LABEL = 10
OVERDISPERSION_SHARE = 0.4
FEWEST_CELLS_FOR_OVERDISPERSION = 4
LARGEST_CELL_PART = 9.0
LEADING_BINNINGS = 3
UNSEEN_ROWS = 2


@dataclass(frozen=True, eq=False)
class Sign:
    """Some evidence of a change, which has `share` of its column's alpha.

    It is in the overall rate; or a `hit`, which `is_absolute` if it takes in the batch's level too;
    or in a `cause`, in some of its `cells` or all over. `log_tail` is its own, before any
    correction.
    """

    log_tail: float
    share: float
    hit: Hit | None = None
    cause: Cause | None = None
    cells: Array | None = None
    is_absolute: bool = False

    @property
    def log_p(self) -> float:
        """Corrected for the search within its column."""
        return min(self.log_tail - float(np.log(self.share)), 0.0)

    @property
    def columns(self) -> tuple[Name, ...]:
        """The columns that it lies along; of a linear predictor, the leading ones."""
        if self.hit is not None:
            return tuple(binning.column.name for binning in self.hit.binnings[:LEADING_BINNINGS])
        return () if self.cause is None else self.cause.columns

    @property
    def is_overall(self) -> bool:
        return self.hit is None and self.cause is None


class Comparison:
    def __init__(self, model: ColumnModel, indicator: Indicator, expected: Expectation) -> None:
        self.model, self.indicator, self.batches = model, indicator, model.batches
        self.cells = {cause: cells[indicator.rows] for cause, cells in expected.cells.items()}
        self.propensities = expit(expected.linear[indicator.rows])
        self.linear = expected.linear[indicator.rows] + indicator.tilt
        self.repeats = np.full(len(self.linear), model.clump)
        if indicator.units is not None:
            level = self.levelled(self.repeats)
            by_unit = 1 / unit_weights(indicator.units, indicator.missing, expit(level))
            self.repeats = np.maximum(self.repeats, by_unit)
        now = indicator.efficiency(self.propensities)
        before = np.minimum(efficiency(*model.worth, self.propensities), 1 / self.repeats)
        self.crowding = expected.crowding[indicator.rows] * now / before
        self.weights = 1 / (self.repeats + self.crowding)

    def signs(
        self, binnings: Sequence[Binning], suspects: Sequence[Hit] | None = None
    ) -> list[Sign]:
        """The rate comes first. Without `binnings`, new causes are not looked for."""
        signs = [self.rate_sign()]
        if self.cells:
            # Where batches differ in their rates, that is no sign against a cause.
            lines = self._lines(self.levelled(self.weights) if self.batches > 1 else self.linear)
            for cause in self.cells:
                signs += self._cause_signs(cause, lines, binnings)
        share = 1 - RATE_SHARE - CAUSES_SHARE * bool(self.cells)
        if self.batches > 1:
            signs += self._label_signs(binnings, share * LABELS_SHARE)
            share *= 1 - LABELS_SHARE
        for lead in find_leads(self.null, binnings, suspects) if binnings else ():
            sign = Sign(lead.log_tail, share * float(np.exp(lead.log_share)), lead)
            signs.append(replace(sign, log_tail=max(sign.log_tail, self._least_log_p(sign))))
        return signs

    def rate_sign(self, allowance: float = 0.0) -> Sign:
        """The overall rate, against the baseline's with its log odds raised by `allowance`."""
        whole = self._lines(self.linear + allowance).sum(axis=1, keepdims=True)
        side = float(side_share(whole[1, 0] > whole[2, 0]))
        return Sign(float(_two_sample_tail(whole)[0]), RATE_SHARE * side)

    def beyond(self, signs: Sequence[Sign], variation: Variation) -> list[Sign]:
        """The signs, less what is usual between accepted batches."""
        if variation == Variation():
            return list(signs)
        expected = expit(self.linear)
        lines = self.weights * np.array([self.indicator.missing, expected, np.ones(len(expected))])

        def shift(sums: Array) -> float:
            return float(shift_of(sums[0] / (sums[2] + TINY), sums[1] / (sums[2] + TINY), sums[2]))

        whole = lines.sum(axis=1)
        information = self.weights @ (self.null.propensities * (1 - self.null.propensities))

        def discounted(sign: Sign) -> float:
            spread, rows = spread_along(variation, sign.columns), self.rows_of(sign)
            if sign.is_overall:
                moved = shift(whole)
                spread = variation.rise if moved > 0 else variation.fall
            elif sign.is_absolute and rows is not None:
                spread = float(np.hypot(spread, variation.rise))
                usual = beyond_spread(sign.log_tail, shift(lines @ rows), spread, self.batches)
                return min(usual, self._outage_log_p(rows, FAR_Z * spread))
            elif rows is None:
                # The root mean square of a change that lies all over a column.
                moved = np.sqrt(-2 * sign.log_tail / max(information, TINY))
            else:
                moved = shift(inside := lines @ rows) - shift(whole - inside)
            return beyond_spread(sign.log_tail, moved, spread, self.batches)

        return [replace(each, log_tail=discounted(each)) if each.log_p else each for each in signs]

    def _outage_log_p(self, rows: Array, allowance: float) -> float:
        """Student's tails are long, but a rate that lies an outage above its usual range is one."""
        sums = (self._lines(self.linear + allowance) @ rows)[:, None]
        is_outage = sums[1, 0] - sums[2, 0] >= OUTAGE_GAP * sums[0, 0]
        return float(_two_sample_tail(sums)[0]) if is_outage else 0.0

    def rows_of(self, sign: Sign) -> Array | None:
        """The rows that a sign lies in, if it has its own."""
        if sign.cause is not None and sign.cells is not None:
            return np.isin(self.cells[sign.cause], sign.cells)
        return sign.hit.covers(self.indicator.rows) if sign.hit and sign.hit.span else None

    @cached_property
    def null(self) -> Indicator:
        """The holes under both batches' rates pooled: one alone may put a propensity at zero."""
        linear, missing = self.linear, self.indicator.missing
        for cells in self.cells.values():
            known = self.crowding * self.weights
            pooled = known * missing + (1 - known) * expit(linear)
            # The half hole keeps a cell that has none in either batch from claiming certainty.
            rows, holes = (
                np.bincount(cells, each / known) for each in (np.ones(len(cells)), pooled)
            )
            rate = np.average(pooled, weights=1 / known)
            shares = (holes + min(rate, 0.5)) / (rows + min(rate, 0.5) + min(1 - rate, 0.5))
            wanted = shares * np.bincount(cells)
            linear = linear + matching_shifts(cells, linear, wanted, np.ones(len(cells)))[cells]
        # A cause that chance hid in the baseline matters more, the larger the batch.
        caution = 0.5 + 1.5 * (self.crowding * self.weights) ** 2
        weights = 1 / (self.repeats + caution * self.crowding)
        return under_model(self.indicator, linear, weights)

    def levelled(self, weights: Array) -> Array:
        """The log odds, moved to the batch's overall rate."""
        return np.asarray(self.linear + level_shift(self.linear, self.indicator.missing, weights))

    def _least_log_p(self, sign: Sign) -> float:
        """A couple of odd rows escape any search of the baseline, so a handful now is no change."""
        assert sign.hit is not None
        rows = sign.hit.covers(self.indicator.rows) if sign.hit.span else slice(None)
        odd = (
            np.abs(self.indicator.missing[rows] - self.null.propensities[rows]) / self.repeats[rows]
        )
        in_batch = odd @ (self.crowding[rows] * self.weights[rows]) / max(odd.sum(), TINY)
        chance = betainc(max(odd.sum(), TINY), UNSEEN_ROWS + 1, in_batch)
        return float(np.log(chance * sign.share)) if chance > 1e-100 else -np.inf

    def _lines(self, linear: Array) -> Array:
        """What `_two_sample_tail` needs the sums of."""
        propensities, missing, weights = expit(linear), self.indicator.missing, self.weights
        lines = [
            np.ones(len(linear)),
            missing,
            propensities,
            weights * self.repeats,
            weights * self.crowding,
            propensities * (1 - propensities),
            (missing - propensities) ** 2,
        ]
        return np.asarray(np.array(lines) * weights)

    def _label_signs(self, binnings: Sequence[Binning], share: float) -> list[Sign]:
        """The commonest fault: the rows with one label have more holes than the baseline's had."""
        lines, cells, sums = self._lines(self.linear), [], [np.zeros((7, 0))]
        for binning in binnings:
            if binning.is_named and binning.column is not self.indicator.column:
                bins = binning.bins[self.indicator.rows]
                common = np.flatnonzero(np.bincount(bins)[: binning.size] >= FEWEST_ROWS_OF_LABEL)
                sums.append(np.array([np.bincount(bins, line)[common] for line in lines]))
                cells += [(binning, at) for at in common.tolist()]
        every = np.hstack(sums)
        log_ps, share = (
            _two_sample_tail(every) * (every[1] > every[2]),
            2 * share / max(len(cells), 1),
        )
        return [
            Sign(
                log_p,
                share,
                Hit(0, log_p, 0.0, "range", (binning,), (at, at + 1)),
                is_absolute=True,
            )
            for log_p, (binning, at) in zip(log_ps.tolist(), cells, strict=True)
            if log_p < np.log(share)
        ]

    def _cause_signs(
        self, cause: Cause, lines: Array, binnings: Sequence[Binning]
    ) -> Iterator[Sign]:
        sums = np.array([np.bincount(self.cells[cause], line, len(cause.rows)) for line in lines])
        present = np.flatnonzero(sums[0] > 0)
        share = CAUSES_SHARE / len(self.cells)
        if cause.faint:
            share /= np.prod([_rivals(axis, binnings) for axis in cause.axes])
        if len(present) >= FEWEST_CELLS_FOR_OVERDISPERSION:
            yield Sign(
                _overdispersion_tail(sums[:, present]), share * OVERDISPERSION_SHARE, cause=cause
            )
            share *= 1 - OVERDISPERSION_SHARE
        starts, stops = present, present + 1
        if len(cause.axes) == 1 and cause.axes[0].is_ordered:
            ordered = present[present < cause.axes[0].size]
            first, last = np.triu_indices(len(ordered), 1)
            starts, stops = np.append(starts, ordered[first]), np.append(stops, ordered[last] + 1)
        running = running_sums(sums)
        ranges = np.maximum(running[:, stops] - running[:, starts], 0)
        log_p, share = _two_sample_tail(ranges), share / len(starts)
        gaps = np.abs(ranges[1] - ranges[2]) / np.maximum(ranges[0], TINY)
        for best in surest_and_widest(log_p - np.log(share), gaps):
            cells = np.arange(starts[best], stops[best])
            yield Sign(float(log_p[best]), share, cause=cause, cells=cells)


def _rivals(axis: Axis, binnings: Sequence[Binning]) -> int:
    """Among how many terms of its form the baseline's search chose a faint one."""
    own = [count_ranges(each) for each in binnings if str(each.column.name) == str(axis.column)]
    return max(len(binnings), 1) * (max([1, *own]) if axis.form in ("steps", "chosen") else 1)


def _as_two_samples(sums: Array) -> tuple[Array, Array, Array, Array]:
    """The rate and the effective rows, of the batch and then of the baseline."""
    mass = np.maximum(sums[0], TINY)
    now, before = np.clip(sums[1] / mass, 0, 1), np.clip(sums[2] / mass, 1e-12, 1 - 1e-12)
    # Rows with unlike propensities vary less than their average rate suggests.
    variance = np.maximum(sums[5] / mass, sums[6] / mass - (now - before) ** 2)
    part = np.clip(variance / np.maximum(now * (1 - now), before * (1 - before)), 1e-6, 1)
    rows_now, rows_before = (mass**2 / np.maximum(sums[at], TINY**2) / part for at in (3, 4))
    return now, rows_now, before, rows_before


def _two_sample_tail(sums: Array) -> Array:
    """Fisher's two-sided test of the batch's rate against the baseline's for such rows."""
    now, rows_now, before, rows_before = _as_two_samples(sums)
    holes, rows = now * rows_now + before * rows_before, rows_now + rows_before
    telling = np.abs(now - before) * rows_now * rows_before / rows > 0.5
    log_p = np.zeros(len(now))
    log_p[telling] = LOG_2 + two_by_two_tail(
        (now * rows_now)[telling], rows_now[telling], holes[telling], rows[telling]
    )
    return np.minimum(log_p, 0)


def _overdispersion_tail(sums: Array) -> float:
    """Many cells, each a little off. One odd cell is left to Fisher's test."""
    now, rows_now, before, rows_before = _as_two_samples(sums)
    rows = rows_now + rows_before
    pooled = (now * rows_now + before * rows_before) / rows
    variance = pooled * (1 - pooled)
    usable = variance * rows > 0.5
    squares = (now - before) ** 2 * rows_now * rows_before / rows / np.maximum(variance, TINY)
    squares = np.minimum(squares, LARGEST_CELL_PART)[usable]
    # A cell whose smaller side expects few holes has a heavier tail than the chi-square's.
    events = (variance * np.minimum(rows_now, rows_before))[usable]
    spread = np.minimum(1 + 0.5 / np.maximum(events, TINY), LARGEST_CELL_PART / 2)
    if not len(squares):
        return 0.0
    return float(chi_square_tail(squares.sum() / spread.mean(), len(squares) / spread.mean()))
