"""The one condition on a binning that best sets some holes apart from the rest."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.engines.core.conditions import labels_in, range_in
from missingness.engines.core.indicator import Indicator
from missingness.engines.core.information import divergence
from missingness.engines.scan.shapes import running_sums
from missingness.model.segment import Condition
from missingness.model.table import Array, Kind

COARSE_EDGES = 24
FINE_REACH = 2_000
# In nats: a range with two ends, or a number taken value by value, must say this much more.
SECOND_EDGE_COST = 4.0
FEW_VALUES = 3
BY_RULE = 0.98
SHARP = 0.85
# In another batch, the true end of a range lies within this many rows of the one found.
ROWS_OF_DOUBT = 8


@dataclass(frozen=True, eq=False)
class Surplus:
    """Some `rows` of a table, with their holes and propensities as `lines`.

    They are part of a `whole`, which has so many holes, expected holes and rows. With a `sign` of
    -1, the rows sought are those with too few holes.
    """

    rows: Array
    lines: Array
    whole: Array
    sign: int = 1

    @classmethod
    def of(cls, indicator: Indicator, known: Array, sign: int = 1) -> "Surplus":
        propensities = indicator.propensities_within(known)
        # Rows that are missing by a rule can show no surplus, and would hide that of their cell.
        if sign > 0 and indicator.is_adjusted and (known & (propensities < BY_RULE)).any():
            known = known & (propensities < BY_RULE)
        lines = np.array([indicator.missing[known], propensities[known]])
        return cls(indicator.at_hand[known], lines, np.append(lines.sum(axis=1), known.sum()), sign)

    def within(self, chosen: Array) -> "Surplus":
        """`chosen` is a mask, or places."""
        at = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Surplus(self.rows[at], self.lines.take(at, axis=1), self.whole, self.sign)

    def by_cell(self, cells: Array, size: int) -> Array:
        """Holes, expected holes and rows in each of `size` cells. A later cell is left out."""
        lines = (*self.lines, None)
        return np.array([np.bincount(cells, line, size + 1)[:size] for line in lines], dtype=float)

    def gain(self, sums: Array) -> Array:
        """The log-likelihood of giving the rows with these sums one rate, and the rest another."""
        rest = self.whole.reshape(3, *[1] * (sums.ndim - 1)) - sums
        gains = sum(divergence(each[0], each[1], np.maximum(each[2], 0)) for each in (sums, rest))
        excess = sums[0] - sums[1] - sums[2] * (self.whole[0] - self.whole[1]) / self.whole[2]
        return np.where(self.sign * excess > 1e-9, gains, -np.inf)


@dataclass(frozen=True, eq=False)
class Cut:
    """A condition: some `bins` of a binning, or a `span` of its steps; or, `negated`, the others.

    `cost` is what it takes, in nats, to be preferred to a plainer one.
    """

    binning: Binning
    bins: Array | None = None
    span: tuple[int, int] = (0, 0)
    negated: bool = False
    cost: float = 0.0

    def holds(self, rows: Array | slice) -> Array:
        if self.bins is None:
            steps = self.binning.steps[0][rows]
            inside = (steps >= self.span[0]) & (steps < self.span[1])
            return np.asarray(~inside & (steps >= 0) if self.negated else inside)
        chosen = np.full(self.binning.size + 1, self.negated)
        chosen[self.bins], chosen[-1] = not self.negated, False
        return np.asarray(chosen[self.binning.bins[rows]])

    def condition(self) -> Condition:
        if self.bins is None:
            return range_in(self.binning, *self.span, self.negated)
        return labels_in(self.binning, self.bins, self.negated)

    def loosened(self, rows: Array) -> "Cut":
        """With room for a few more of `rows` at each end of a range."""
        if self.bins is not None or self.binning.discrete:
            return self
        steps, count = self.binning.steps
        ordered = np.sort(np.append(steps[rows][steps[rows] >= 0], [-1, count]))
        first, last = np.searchsorted(ordered, self.span)
        reach = -ROWS_OF_DOUBT if self.negated else ROWS_OF_DOUBT
        below, above = ordered.take([first - 1 - reach, last + reach], mode="clip").tolist()
        span = min(below + 1, count) * bool(self.span[0]), max(above, 0)
        return replace(self, span=span) if 0 < span[1] - span[0] < count else self


def best_cut(surplus: Surplus, binning: Binning, near: tuple[int, int] | None = None) -> Cut | None:
    """None if no condition sets a surplus apart. `near` is a span of steps to start from."""
    found = [_best_range(surplus, binning, near)] if binning.ordered else []
    is_coded = binning.discrete and (binning.column.is_code or binning.column.kind is Kind.TIME)
    if not binning.ordered or (is_coded and binning.size > FEW_VALUES and not binning.part):
        found.append(_best_labels(surplus, binning))
    gain, cut = max(found, key=lambda each: each[0])
    return cut if np.isfinite(gain) else None


@cache
def pairs(count: int) -> tuple[Array, Array]:
    """Each two of `count` edges."""
    first, second = np.triu_indices(count, 1)
    return first, second


def _best_range(
    surplus: Surplus, binning: Binning, near: tuple[int, int] | None
) -> tuple[float, Cut]:
    steps, count = binning.steps
    sums = surplus.by_cell(steps[surplus.rows] % (count + 1), count)
    present = np.flatnonzero(sums[2])
    running, last = running_sums(sums[:, present]), len(present)
    if last < 2:
        return -np.inf, Cut(binning)

    def best(starts: Array, stops: Array, sides: tuple[bool, ...]) -> tuple[float, int, int, bool]:
        inside = running[:, stops] - running[:, starts]
        both = np.stack([running[:, -1:] - inside if each else inside for each in sides], axis=1)
        gains = surplus.gain(both) - SECOND_EDGE_COST * ((starts > 0) & (stops < last))
        gains[:, (starts >= stops) | (stops - starts == last)] = -np.inf
        side, at = divmod(int(gains.argmax()), gains.shape[1])
        return float(gains[side, at]), int(starts[at]), int(stops[at]), sides[side]

    shares = np.linspace(0, running[2, -1], COARSE_EDGES + 1)
    edges = np.searchsorted(running[2], shares) if last > COARSE_EDGES else np.arange(last + 1)
    if near is not None:
        edges = np.append(edges, np.searchsorted(present, near))
    edges = np.unique(edges)
    first, second = pairs(len(edges))
    gain, start, stop, outside = best(edges[first], edges[second], (False, True))
    # Move each end to the very value where the rate changes, in ever finer steps.
    reach = 2 * last // COARSE_EDGES if last > COARSE_EDGES else 0
    while reach and np.isfinite(gain):
        moves = np.arange(-reach, reach + 1, stride := reach // FINE_REACH + 1)
        ends = np.append(np.clip(start + moves, 0, last), start)
        gain, start, *_ = best(ends, np.full(len(ends), stop), (outside,))
        ends = np.append(np.clip(stop + moves, 0, last), stop)
        gain, _, stop, _ = best(np.full(len(ends), start), ends, (outside,))
        reach = stride - 1
    if outside and (start == 0 or stop == last):
        start, stop, outside = *((stop, last) if start == 0 else (0, start)), False
    span = int(present[start]) * bool(start), count if stop == last else int(present[stop - 1]) + 1
    cost = SECOND_EDGE_COST * (start > 0 and stop < last)
    return gain, Cut(binning, span=span, negated=outside, cost=cost)


def _best_labels(surplus: Surplus, binning: Binning) -> tuple[float, Cut]:
    sums = surplus.by_cell(binning.bins[surplus.rows], binning.size)
    present = np.flatnonzero(sums[2])
    excess = surplus.sign * (sums[0] - sums[1])
    # Each label's rate is shrunk towards their mean, so that a stray row does not lead.
    mean = excess.sum() / max(sums[2].sum(), 1)
    order = present[np.argsort(-((excess + mean) / (sums[2] + 1))[present], kind="stable")]
    if len(order) < 2:
        return -np.inf, Cut(binning)
    chosen = np.arange(1, count := len(order))
    # Each value named must earn its place, or noise would fill the list.
    costs = (np.minimum(chosen, count - chosen) - 1) * (np.log(count) + 1) / 2
    costs = costs if binning.is_named else 2 * (costs + SECOND_EDGE_COST)
    gains = surplus.gain(np.cumsum(sums[:, order], axis=1)[:, :-1]) - costs
    size = int(gains.argmax()) + 1
    # A label that is nearer to the other rows than to those before it would only blur them.
    contrasts = (excess[order] - mean * sums[2, order]) / sums[2, order]
    leading = np.cumsum(excess[order] - mean * sums[2, order]) / np.cumsum(sums[2, order])
    while (
        size > 1
        and 2 * contrasts[size - 1] < leading[size - 2]
        and gains[size - 2] > SHARP * gains.max()
    ):
        size -= 1
    negated = size > max(FEW_VALUES, 2 * (count - size)) and count == binning.size
    bins = order[size:] if negated else order[:size]
    bins = bins[np.argsort(-np.abs(excess[bins]), kind="stable")]
    return float(gains.max()), Cut(binning, bins, negated=negated, cost=float(costs[size - 1]))
