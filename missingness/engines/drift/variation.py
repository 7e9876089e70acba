"""How much accepted batches differ, and how much a new batch's evidence is discounted for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, ndtri_exp, stdtr

from missingness.engines.core.indicator import Indicator, unit_correlation
from missingness.engines.core.tails import LOG_2, TINY
from missingness.engines.drift.series import BatchCells
from missingness.model.mechanism import Variation
from missingness.model.plain import Name
from missingness.model.table import Array

# Stated priors, which docs/method.md gives with the formulas. A local spread is at least this share
# of the overall one. Without prior degrees of freedom, two batches could show nothing unusual.
LEAST_SPREAD = 0.15
PRIOR_DEGREES_OF_FREEDOM = 8
# Odds this many times those of every other batch are no usual variation.
FAR = 3.0
FAR_Z = 3.0
# A cell that expects this many holes tells as much of the spread as any larger one.
TELLING_HOLES = 8.0
NOTABLE_CLUMP, CLUMPED = 1.2, 0.5


@dataclass(frozen=True)
class Departures:
    """For each batch: what its `rows` are worth, its share of holes, and the share expected."""

    rows: Array
    seen: Array
    expected: Array

    @classmethod
    def of(cls, indicator: Indicator, linear: Array, size: int) -> "Departures":
        """`linear` has the model's log odds for the indicator's rows as they were sampled."""
        rows, holes, expected = (
            indicator.total(indicator.stratum, each, size)
            for each in (None, indicator.missing, expit(linear))
        )
        return cls(rows, holes / np.maximum(rows, TINY), expected / np.maximum(rows, TINY))

    def __getitem__(self, batches: Array) -> "Departures":
        return Departures(self.rows[batches], self.seen[batches], self.expected[batches])

    @property
    def shifts(self) -> Array:
        """In log odds."""
        return shift_of(self.seen, self.expected, self.rows)


def shift_of(seen: Array, expected: Array, rows: Array) -> Array:
    """From one rate to another, in log odds. Half a hole keeps a rate of zero finite."""
    now, before = ((each * rows + 0.5) / (rows + 1) for each in (seen, expected))
    return np.asarray(logit(now) - logit(before))


def overall_variation(departures: Departures) -> Variation:
    """By the method of moments."""
    shifts, rows, count = departures.shifts, departures.rows, len(departures.rows)
    if count < 2:
        return Variation()
    middle = ((departures.seen + departures.expected) / 2 * rows + 0.5) / (rows + 1)
    noise = float(np.mean(1 / ((rows + 1) * middle * (1 - middle))))
    between = max(shifts @ shifts / (count - 1) - noise, 0.0)
    highest = max(float(shifts.max()), 0.0)
    # A batch without holes lies infinitely far below the others, and says nothing of a rise.
    rise = min(between**0.5, (highest + np.log(FAR)) / FAR_Z)
    # A few batches cannot show that they never differ. A fall, which is no outage, gets the doubt.
    fall = max(between, noise * np.sqrt(2 / (count - 1))) ** 0.5
    rise, fall, highest = map(three_figures, (rise, fall, highest))
    return Variation(rise=rise, fall=fall, highest=highest)


def local_variation(
    cells: BatchCells, null: Indicator, overall: Variation, clump: float
) -> Variation:
    """With the spread along each column: how far its cells stray from their batch's level."""
    weights = (1.0 if null.weights is None else null.weights) / clump
    propensities, variances = null.propensities, dict[Name | None, float]()
    lines = weights * (null.missing - propensities), weights * propensities * (1 - propensities)
    for binning in cells.pool.binnings:
        if binning.column is null.column:
            continue
        excess, variance = cells.sums(binning, null.rows, *lines)
        shares = variance / (variance.sum(axis=1, keepdims=True) + TINY)
        excess, variance = (
            excess - shares * excess.sum(axis=1, keepdims=True),
            variance * (1 - shares),
        )
        worth = (variance + TELLING_HOLES) ** -2
        doubt = np.sqrt(np.sum(worth**2 * (2 * variance**2 + variance)))
        surplus = np.sum(worth * (excess**2 - variance)) - doubt
        # The moments are those of the odds, and the spread is that of their logarithm.
        between = np.log1p(max(surplus, 0) / (np.sum(worth * variance**2) + TINY))
        variances[binning.column.name] = max(variances.get(binning.column.name, 0.0), between)
    return with_variances(overall, {**variances, None: max(variances.values(), default=0.0)})


def clump_size(cells: BatchCells, indicator: Indicator, linear: Array) -> float:
    """The design effect of rows that share a value within a batch, as those of one order do.

    Rows that are only a little alike are covered by the spread along their column.
    """
    residuals, largest = indicator.missing - expit(linear), 1.0
    holes = indicator.at_hand[indicator.missing]
    for column, (clumps, sizes) in cells.clumps.items():
        lost = np.unique(clumps[holes], return_counts=True)
        # Most columns are ruled out by the holes alone.
        if column is indicator.column or lost[1] @ (lost[1] - 1) < CLUMPED * (
            lost[1] @ (sizes[lost[0]] - 1)
        ):
            continue
        if unit_correlation(own := clumps[indicator.rows], residuals) >= CLUMPED:
            sums = np.bincount(own, residuals)
            largest = max(largest, sums @ sums / (residuals @ residuals + 1))
    return three_figures(largest) if largest >= NOTABLE_CLUMP else 1.0


def with_variances(variation: Variation, variances: Mapping[Name | None, float]) -> Variation:
    """`variances` goes by column, and has under None that along several at once."""
    spreads = {key: three_figures(each**0.5) for key, each in variances.items() if each > 0}
    return replace(
        variation,
        by_column=tuple((key, spreads[key]) for key in sorted(spreads, key=str) if key is not None),
        combined=spreads.get(None, 0.0),
    )


def widest(variations: Sequence[Variation]) -> Variation:
    variances: dict[Name | None, float] = {}
    for each in variations:
        for key, spread in (*each.by_column, (None, each.combined)):
            variances[key] = max(variances.get(key, 0.0), spread**2)
    rise, fall, highest = np.max([(v.rise, v.fall, v.highest) for v in variations], axis=0).tolist()
    return with_variances(Variation(rise=rise, fall=fall, highest=highest), variances)


def spread_along(variation: Variation, columns: Sequence[Name]) -> float:
    """Where the whole wanders, every part does a little, though a few batches may not show it."""
    names = {str(name) for name in columns}
    spreads = [spread for name, spread in variation.by_column if str(name) in names]
    return max(LEAST_SPREAD * variation.rise, variation.combined * (len(columns) > 1), *spreads)


def beyond_spread(log_p: float, shift: float, spread: float, batches: int) -> float:
    """The p-value of a `shift` in log odds, once batches are known to differ by `spread`.

    It is Student's prediction interval. The shift's own standard error is that which gives `log_p`.
    """
    between, z = spread**2 * (1 + 1 / batches), float(ndtri_exp(log_p - LOG_2))
    if not between or z > -1e-6:
        return log_p
    noise = (shift / z) ** 2
    freedom = (batches - 1 + PRIOR_DEGREES_OF_FREEDOM) * (1 + noise / between) ** 2
    tail = stdtr(freedom, -abs(shift) / np.sqrt(noise + between))
    return max(log_p, float(np.log(2 * tail))) if tail > 0 else log_p


def three_figures(number: float) -> float:
    return float(f"{number:.3g}")
