"""The generalised covariance measure: T sums (hole - propensity) x (what is left of the target).

T is centred if either model is right, and its spread is that of holes drawn from the propensities.
"""

from dataclasses import dataclass

import numpy as np

from missingness.engines.core.indicator import unit_correlation
from missingness.engines.core.tails import LOG_2, TINY, bernoulli_cumulants, normal_score, sum_tail
from missingness.engines.mi_us.residuals import Residuals
from missingness.model.table import Array


@dataclass(frozen=True, eq=False)
class Score:
    """One statistic, with its two-sided tail, its normal score and its standard deviation.

    `left` is the target's side of the product. Scores are correlated as their `parts` are.
    """

    residuals: Residuals
    log_tail: float
    z: float
    sd: float
    left: Array
    parts: Array


def gcm(found: Residuals, emphasis: Array | None = None, expected: Array | None = None) -> Score:
    """With an `emphasis` for each row of the table, it is the weighted measure.

    The sum that a target `expected` of each row would give is taken off.
    """
    by_row = 1.0 if emphasis is None else emphasis[found.risk_set.rows]
    left = tested = found.project(found.errors * by_row)
    if expected is not None:
        tested = left - found.project(expected[found.risk_set.rows] * by_row)
        # One column's own noise stands for the error in `expected`. A block's would drown all.
        left = tested if found.risk_set.fewest else left
    total = float((found.weights * found.hole_residuals) @ tested)
    parts = found.weights * found.hole_residuals * left
    second, third, fourth = _cumulants(found, left, parts)
    # Rounding alone must never look significant.
    second += 1e-6 * float(np.mean(left**2) + np.var(found.values) * (emphasis is None)) + TINY
    log_tail = min(0.0, float(sum_tail(total, second, third, fourth)) + LOG_2)
    if found.indicator.units is None:
        # The target's expected size gives steadier correlations than its actual one.
        size = np.sqrt(found.fitted * (1 - found.fitted)) if found.values.dtype == bool else 1.0
        parts = found.hole_residuals * size * by_row
    return Score(found, log_tail, normal_score(total, log_tail - LOG_2), second**0.5, tested, parts)


def _cumulants(found: Residuals, left: Array, parts: Array) -> tuple[float, float, float]:
    """The second, third and fourth of T."""
    weights, chance, units = found.weights, found.propensities, found.indicator.units
    # Firth's correction: a fit comes nearer to 0 and 1 than the truth where a row has much say.
    variances = bernoulli_cumulants(chance + np.minimum(found.leverage, 1) * (0.5 - chance))[0]
    _, skews, kurtoses = bernoulli_cumulants(chance)
    squares = weights * left**2
    # The number of holes is fixed.
    fixed = 3 * (squares @ skews) ** 2 / max(weights @ variances, TINY)
    second, third = squares @ variances, squares @ (skews * left)
    fourth = squares @ (kurtoses * left**2) - fixed
    if units is None:
        return second, third, fourth
    alike, spreads = unit_correlation(units, found.hole_residuals), weights * variances**0.5 * left
    modelled = alike * (np.bincount(units, spreads) ** 2).sum() + (1 - alike) * spreads @ spreads
    ratio = max(modelled, (np.bincount(units, parts) ** 2).sum()) / max(second, TINY)
    return second * ratio, third * ratio**1.5, fourth * ratio**2
