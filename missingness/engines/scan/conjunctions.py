"""The few conditions that between them describe best where the holes gather.

It is a local search on the log-likelihood of two rates, less a cost for each condition. It only
describes a dependence that the scan has found, and has no say in a p-value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from missingness.engines.core.binning import Binning, evenly
from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.engines.scan.cuts import Cut, Surplus, best_cut, pairs
from missingness.model.table import Array

MOST_CONDITIONS = 3
CELLS = 12
MOST_CELLS_READ = 400_000
MOST_ROUNDS = 3
RIVALS = 2
# A further condition costs the log of the number tried and this much, in nats, and this share.
FURTHER_COST, LEAST_GAIN_SHARE = 3.0, 0.05


@dataclass(frozen=True, eq=False)
class Conjunction:
    """`merit` is its gain in log-likelihood, less the costs."""

    cuts: tuple[Cut, ...]
    merit: float


class ConjunctionSearch:
    def __init__(self, surplus: Surplus, binnings: Sequence[Binning]) -> None:
        self.surplus = surplus
        self.binnings = [each for each in binnings if self._is_fair(each)]
        self.further_cost = float(np.log(CELLS * (len(self.binnings) + 1))) + FURTHER_COST
        self._explored: set[frozenset[Binning]] = set()
        self._holds: dict[Cut, Array] = {}

    def from_cuts(self, cuts: Sequence[Cut]) -> Conjunction:
        """Add, replace and drop conditions for as long as that is a gain."""
        best = self._polished(cuts)
        for _ in range(MOST_ROUNDS + 1):
            now = best.cuts
            rests = [now[:at] + now[at + 1 :] for at in range(len(now)) if len(now) > 1]
            options = [*map(self.scored, rests)]
            options += self._extended(now) if len(now) < MOST_CONDITIONS else ()
            if all(each.merit <= best.merit for each in options):
                options = [each for rest in rests for each in self._extended(rest)]
            better = max(options, key=lambda each: each.merit, default=best)
            if better.merit <= best.merit + 1e-6:
                break
            best = self._polished(better.cuts)
        return best

    def _is_fair(self, binning: Binning) -> bool:
        """Any condition on a column that goes missing with this one would only say "filled"."""
        if binning.column.filled == len(binning.bins):
            return True
        lost = binning.bins[self.surplus.rows] == binning.size
        holes, propensities = self.surplus.lines[:, lost]
        variance = propensities @ (1 - propensities) * (1 - lost.mean())
        return bool((holes - propensities).sum() ** 2 <= NOTABLE_Z**2 * (variance + 0.1))

    def _within(self, cuts: Sequence[Cut]) -> Surplus:
        for cut in cuts:
            if cut not in self._holds:
                self._holds[cut] = cut.holds(self.surplus.rows)
        masks = [self._holds[cut] for cut in cuts]
        return self.surplus.within(reduce(np.logical_and, masks)) if cuts else self.surplus

    def scored(self, cuts: Sequence[Cut]) -> Conjunction:
        inside = self._within(cuts)
        gain = float(inside.gain(np.append(inside.lines.sum(axis=1), len(inside.rows))))
        further = len(cuts) - 1
        costs = further * self.further_cost + sum(cut.cost for cut in cuts)
        return Conjunction(tuple(cuts), gain * (1 - LEAST_GAIN_SHARE) ** further - costs)

    def _polished(self, start: Sequence[Cut]) -> Conjunction:
        """Each condition cut again among the rows that meet the others."""
        best = self.scored(start)
        for at in range(len(start) if len(start) > 1 else 0):
            cuts = list(best.cuts)
            old = cuts.pop(at)
            if cut := best_cut(self._within(cuts), old.binning, old.span):
                other = self.scored([*cuts[:at], cut, *cuts[at:]])
                best = other if other.merit >= best.merit else best
        return best

    def _extended(self, cuts: Sequence[Cut]) -> list[Conjunction]:
        used = frozenset(cut.binning for cut in cuts)
        taken = {(each.column, each.part) for each in used}
        binnings = [each for each in self.binnings if (each.column, each.part) not in taken]
        if not binnings or used in self._explored:
            return []
        self._explored.add(used)
        inside = self._within(cuts)
        rivals = np.argsort(-_promise(inside, binnings), kind="stable")[:RIVALS]
        found = (best_cut(inside, binnings[at]) for at in rivals)
        return [self.scored([*cuts, cut]) for cut in found if cut]


def _promise(surplus: Surplus, binnings: Sequence[Binning]) -> Array:
    """Roughly what each binning's best condition gains, from a few cells of each."""
    count = len(surplus.rows)
    some = surplus.within(evenly(np.arange(count), MOST_CELLS_READ // len(binnings)))
    sums = np.zeros((3, len(binnings), CELLS + 1))
    for at, binning in enumerate(binnings):
        by_bin = some.by_cell(binning.bins[some.rows], binning.size)
        rates = (by_bin[0] - by_bin[1]) / (by_bin[2] + 1)
        order = slice(None) if binning.ordered else np.argsort(rates, kind="stable")
        running = np.cumsum(by_bin[:, order], axis=1)
        ends = np.searchsorted(running[2], running[2, -1] * np.arange(1, CELLS + 1) / CELLS)
        sums[:, at, 1:] = running[:, ends.clip(max=binning.size - 1)]
    first, second = pairs(CELLS + 1)
    ranges = (sums[..., second] - sums[..., first]) * (count / max(len(some.rows), 1))
    # Labels were put in the order of their rates, so each of many flatters its column a little.
    flattery = [0 if each.ordered else min(each.size, count) / 4 for each in binnings]
    return np.asarray(surplus.gain(ranges).max(axis=1) - flattery)
