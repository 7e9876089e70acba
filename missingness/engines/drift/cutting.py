"""Making axes that give no row away: only common labels, and round numbers for cuts."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from missingness.columns.personal import withholds
from missingness.engines.core.binning import Binning
from missingness.engines.core.conditions import roundest
from missingness.engines.drift.axes import labels_of, numbers_of
from missingness.model.mechanism import Axis, Form, Reading
from missingness.model.table import Array, Kind

FEWEST_ROWS_PER_LABEL = 5
LONGEST_LABEL = 100
MOST_LABELS = 2_000
FEWEST_ROWS_PER_STEP = 10
EDGE_ROWS = 3
FARTHEST_KNOT = 3.0
CLOCK_UNITS = (86_400, 3_600, 600, 60)


def reading_of(binning: Binning) -> Reading:
    if binning.part:
        return "hour" if binning.part == "hour" else "weekday"
    return "time" if binning.column.kind is Kind.TIME else "value"


def label_axis(
    binning: Binning, most: int = MOST_LABELS, fewest: float = 0, chosen: Array | None = None
) -> Axis | None:
    """The `most` commonest labels with at least `fewest` rows, among the `chosen` levels."""
    column, reads = binning.column, reading_of(binning)
    labels, places = labels_of(column, reads)
    rows = np.bincount(places, column.counts if chosen is None else column.counts * chosen)
    frequent = np.flatnonzero(rows >= max(fewest, FEWEST_ROWS_PER_LABEL))
    common = [
        place
        for place in frequent
        if len(labels[place]) <= LONGEST_LABEL and not withholds(column, labels[place])
    ]
    kept = sorted(labels[place] for place in sorted(common, key=lambda at: -rows[at])[:most])
    form: Form = "labels" if chosen is None and len(kept) == len(common) else "chosen"
    return Axis(column.name, form, reads, tuple(kept)) if kept else None


class Ruler:
    """The values of an ordered binning, by rank."""

    def __init__(self, binning: Binning) -> None:
        self.binning, self.reads = binning, reading_of(binning)
        self.of_level = numbers_of(binning.column, self.reads)
        # A stray word among numbers has no place on the scale.
        known = ~np.isnan(self.of_level)
        self.values, where = np.unique(self.of_level[known], return_inverse=True)
        self.ends = np.cumsum(np.bincount(where, binning.column.counts[known])).astype(np.intp)
        self.count = int(self.ends[-1])

    def at(self, rank: float) -> float:
        place = np.searchsorted(self.ends, np.clip(rank, 0, self.count - 1), side="right")
        return float(self.values[place])

    def below(self, value: float) -> int:
        """The number of rows with a smaller value."""
        place = int(np.searchsorted(self.values, value))
        return int(self.ends[place - 1]) if place else 0

    def curve(self, knots: int) -> Axis | None:
        """Knots evenly spaced in normal scores, so that they reach into the tails."""
        reach = min(FARTHEST_KNOT, -ndtri(min(FEWEST_ROWS_PER_LABEL / self.count, 0.25)))
        ranks = ndtr(np.linspace(-reach, reach, knots)) * self.count
        points = {self._round(*self._around(rank)) for rank in ranks}
        return self._axis("curve", points) if len(points) > 1 else None

    def quantiles(self, shares: Iterable[float]) -> Axis | None:
        """Steps near these shares of the rows. A value that spans one gets a step of its own."""
        cuts = set()
        for share in shares:
            low, high = self._around(share * self.count)
            if low < high:
                cuts.add(self._cut(low, high))
            else:
                cuts.update(self._cuts_beside(low))
        kept, passed = [], 0
        for cut in sorted(cuts):
            rows = self.below(cut)
            if min(rows - passed, self.count - rows) >= FEWEST_ROWS_PER_STEP:
                kept.append(cut)
                passed = rows
        return self._axis("steps", kept) if kept else None

    def steps(self, firsts: Iterable[float], earlier: Iterable[float] = ()) -> Axis | None:
        """A step up to each value in `firsts`.

        Where values are sparse, the exact place of a step is unknown. The few rows on both sides
        then make a narrow cell, which a later batch is held to only loosely.
        """
        cuts = set(earlier)
        for first in firsts:
            rank = self.below(first)
            if not 0 < rank < self.count:
                continue
            before, after = (
                (self.at(rank - EDGE_ROWS - 2), self.at(rank - EDGE_ROWS)),
                (self.at(rank + EDGE_ROWS - 1), self.at(rank + EDGE_ROWS + 1)),
            )
            if before[1] == self.at(rank - 1) and after[0] == first:
                cuts.add(self._cut(before[1], first))
                continue
            for low, high in (before, after):
                beside = [self._cut(low, high)] if low < high else [*self._cuts_beside(low)]
                cuts.update(sorted(beside, key=lambda cut: abs(self.below(cut) - rank))[:1])
        return self._axis("steps", cuts) if cuts else None

    def _around(self, rank: float) -> tuple[float, float]:
        slack = max(2.0, min(rank, self.count - rank, self.count / 4) / 10)
        return self.at(rank - slack), self.at(rank + slack)

    def _cuts_beside(self, value: float) -> Iterator[float]:
        place = int(np.searchsorted(self.values, value))
        for above in (place, place + 1):
            if 0 < above < len(self.values):
                yield self._cut(float(self.values[above - 1]), float(self.values[above]))

    def _cut(self, low: float, high: float) -> float:
        return self._round(math.nextafter(low, math.inf), high)

    def _round(self, low: float, high: float) -> float:
        """The roundest number from `low` to `high`."""
        for unit in CLOCK_UNITS if self.reads == "time" else ():
            if (number := high // unit * unit) >= low:
                return number
        return roundest(low, high)

    @cached_property
    def _span(self) -> tuple[float, float]:
        """Rounded outwards, so that it shows neither extreme."""
        low, high = float(self.values[0]), float(self.values[-1])
        slack = (self.at(0.95 * self.count) - self.at(0.05 * self.count)) / 20
        if self.reads == "time":
            return self._round(low - slack / 50, low), self._round(high, high + slack / 50)
        return (
            self._round(low - slack - (self.at(2) - low), low),
            self._round(high, high + slack + (high - self.at(self.count - 3))),
        )

    def _axis(self, form: Form, points: Iterable[float]) -> Axis:
        name = self.binning.column.name
        return Axis(name, form, self.reads, points=tuple(sorted(points)), span=self._span)
