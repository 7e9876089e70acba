"""How much accepted batches differ, and how much a new batch's evidence is discounted for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, stdtr

from missingness.engines.core.information import divergence
from missingness.plain import Name
from missingness.results.mechanism import Variation

# Stated priors, which docs/method.md gives with the formulas. A few batches estimate a local
# variance roughly, so it is taken this much larger; and a local spread is at least this share of
# the overall one. Without the prior's degrees of freedom, two batches could show nothing unusual.
MARGIN = 1.5
LEAST_SPREAD = 0.15
PRIOR_DEGREES_OF_FREEDOM = 8
# Odds this many times those of every other batch are no usual variation.
FAR = 3.0
FAR_Z = 3.0
PROFILE_STEPS = 200


@dataclass(frozen=True)
class Departure:
    """How one batch strays from the model.

    It is worth `rows` independent rows, of which the share `expected` should be missing. `shift` is
    in log odds, with the variance `noise` by chance. `evidence` is minus the log p-value for each
    column, and under None for several at once.
    """

    rows: float
    expected: float
    shift: float
    noise: float
    evidence: Mapping[Name | None, float]

    @property
    def information(self) -> float:
        return self.rows * self.expected * (1 - self.expected)


def learn_variation(departures: Sequence[Departure]) -> Variation:
    """By the method of moments. The model has seen these batches, so they stray a little less."""
    count = len(departures)
    unseen = count / (count - 1)
    shifts = np.array([each.shift for each in departures])
    noise = np.array([each.noise for each in departures])
    between = max(shifts @ shifts / (count - 1) - noise.mean(), 0.0)
    information = max(sum(each.information for each in departures), 1e-9)
    keys = dict.fromkeys(key for each in departures for key in each.evidence)
    excess = {
        key: unseen * sum(each.evidence.get(key, 0.0) for each in departures) - count
        for key in keys
    }
    local = from_variances({key: 2 * each / information for key, each in excess.items()})
    highest = max(float(shifts.max()), 0.0)
    # A batch without holes lies infinitely far below the others, and says nothing of a rise.
    rise = min(between**0.5, (highest + np.log(FAR)) / FAR_Z)
    # A few batches cannot show that they never differ. A fall, which is no outage, gets the doubt.
    fall = max(between, noise.mean() * np.sqrt(2 / (count - 1))) ** 0.5
    rise, fall, highest = map(three_figures, (rise, fall, highest))
    return replace(local, rate=rise, fall=fall, highest=highest)


def from_variances(variances: Mapping[Name | None, float]) -> Variation:
    spreads = {key: three_figures(each**0.5) for key, each in variances.items() if each > 0}
    return Variation(
        by_column=tuple((key, spreads[key]) for key in sorted(spreads, key=str) if key is not None),
        combined=spreads.get(None, 0.0),
    )


def widest(variations: Sequence[Variation]) -> Variation:
    variances: dict[Name | None, float] = {}
    for each in variations:
        for key, spread in (*each.by_column, (None, each.combined)):
            variances[key] = max(variances.get(key, 0.0), spread**2)
    rate, fall, highest = np.max([(v.rate, v.fall, v.highest) for v in variations], axis=0).tolist()
    return replace(from_variances(variances), rate=rate, fall=fall, highest=highest)


def spread_along(variation: Variation, columns: Sequence[Name]) -> float:
    """Where the whole wanders, every part does a little, though a few batches may not show it."""
    names = {str(name) for name in columns}
    spreads = [spread for name, spread in variation.by_column if str(name) in names]
    return max(LEAST_SPREAD * variation.rate, variation.combined * (len(columns) > 1), *spreads)


def design_effect(spread: float, batches: int, information: float) -> float:
    """The number by which a log p-value is divided."""
    return 1 + MARGIN * (1 + 1 / batches) * information * spread**2


def rate_log_p(departure: Departure, variation: Variation, batches: int) -> float:
    """Student's prediction interval for one more batch, whose own log odds are profiled out."""
    between = (variation.rate if departure.shift > 0 else variation.fall) ** 2 * (1 + 1 / batches)
    if not between:
        return -np.inf
    shifts = np.linspace(0, departure.shift, PROFILE_STEPS)
    holes = departure.rows * expit(logit(departure.expected) + shifts)
    deviance = 2 * divergence(holes[-1], holes, departure.rows) + shifts**2 / between
    freedom = (batches - 1 + PRIOR_DEGREES_OF_FREEDOM) * (1 + departure.noise / between) ** 2
    tail = stdtr(freedom, -np.sqrt(max(deviance.min(), 0.0)))
    return float(np.log(max(2 * tail, 1e-300)))


def three_figures(number: float) -> float:
    return float(f"{number:.3g}")
