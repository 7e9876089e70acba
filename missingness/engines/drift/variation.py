"""How much accepted batches differ, and how much a new batch's evidence is discounted for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from missingness.engines.drift.mechanism import Variation
from missingness.settings import Name

MARGIN = 1.5
LEAST_SPREAD = 0.15
# Without it, two or three batches could never show that a rate is out of the ordinary.
EXTRA_DEGREES_OF_FREEDOM = 8


@dataclass(frozen=True)
class Departure:
    """How one batch strays from the model.

    `shift` is in log odds, with the variance `noise` by chance. `evidence` is minus the log
    p-value for each column, and under None for several at once.
    """

    shift: float
    noise: float
    information: float
    evidence: Mapping[Name | None, float]


def learn_variation(departures: Sequence[Departure]) -> Variation:
    """By the method of moments. The model has seen these batches, so they stray a little less."""
    count = len(departures)
    unseen = count / (count - 1)
    shifts = np.array([each.shift for each in departures])
    noise = np.array([each.noise for each in departures])
    rate = shifts @ shifts / (count - 1) - noise.mean()
    information = max(sum(each.information for each in departures), 1e-9)
    keys = dict.fromkeys(key for each in departures for key in each.evidence)
    excess = {
        key: unseen * sum(each.evidence.get(key, 0.0) for each in departures) - count
        for key in keys
    }
    return from_variances(
        float(rate), {key: 2 * each / information for key, each in excess.items()}
    )


def from_variances(rate: float, variances: Mapping[Name | None, float]) -> Variation:
    spreads = {key: three_figures(each**0.5) for key, each in variances.items() if each > 0}
    return Variation(
        three_figures(max(rate, 0.0) ** 0.5),
        tuple((key, spreads[key]) for key in sorted(spreads, key=str) if key is not None),
        spreads.get(None, 0.0),
    )


def widest(variations: Sequence[Variation]) -> Variation:
    variances: dict[Name | None, float] = {}
    for each in variations:
        for key, spread in (*each.by_column, (None, each.combined)):
            variances[key] = max(variances.get(key, 0.0), spread**2)
    return from_variances(max(each.rate for each in variations) ** 2, variances)


def spread_along(variation: Variation, columns: Sequence[Name]) -> float:
    """Where the whole wanders, every part does a little, though a few batches may not show it."""
    names = {str(name) for name in columns}
    spreads = [spread for name, spread in variation.by_column if str(name) in names]
    return max(LEAST_SPREAD * variation.rate, variation.combined * (len(columns) > 1), *spreads)


def design_effect(spread: float, batches: int, information: float) -> float:
    """The number by which a log p-value is divided."""
    return 1 + MARGIN * (1 + 1 / batches) * information * spread**2


def rate_log_p(departure: Departure, variation: Variation, batches: int) -> float:
    """Student's prediction interval for the log odds of one more batch."""
    between = variation.rate**2 * (1 + 1 / batches)
    variance = between + departure.noise
    freedom = (batches - 1 + EXTRA_DEGREES_OF_FREEDOM) * (variance / between) ** 2
    tail = stdtr(freedom, -abs(departure.shift) / np.sqrt(variance))
    return float(np.log(max(2 * tail, 1e-300)))


def three_figures(number: float) -> float:
    return float(f"{number:.3g}")
