"""Tail chances of score statistics, as logarithms, that stay right where counts are small."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, log_ndtr, ndtri_exp, xlogy

from missingness.model.evidence import Interval
from missingness.model.table import Array

TINY = 1e-12
Z_95 = 1.96
LOG_2 = float(np.log(2))


def bernoulli_cumulants(chance: Array) -> tuple[Array, Array, Array]:
    """The second, third and fourth cumulants of a hole that has this chance."""
    variance = chance * (1 - chance)
    return variance, variance * (1 - 2 * chance), variance * (1 - 6 * variance)


def sum_tail(total: ArrayLike, second: ArrayLike, third: ArrayLike, fourth: ArrayLike) -> Array:
    """One tail, on the side of `total`, of a centred sum with these cumulants.

    The sum is matched with a scaled difference of two Poisson counts, whose saddlepoint has a
    closed form. That is exact for rare events, and the normal tail for common ones. Cumulants
    that would make the tail lighter than the normal one are ignored.
    """
    variance = np.maximum(second, TINY)
    z = np.abs(total) / np.sqrt(variance)
    skew = np.maximum(np.multiply(np.sign(total), third), 0) / variance**1.5
    jump = np.maximum(np.maximum(skew, np.sqrt(np.maximum(fourth, 0)) / variance), 1e-3)
    up = (1 + skew / jump) / 2
    down = 1 - up
    far = np.maximum(z, 1.0)
    level = jump * far + up - down
    growth = (level + np.sqrt(level**2 + 4 * up * down)) / (2 * up)
    tilt = np.log(growth)
    generating = up * (growth - 1 - tilt) + down * (1 / growth - 1 + tilt)
    root = np.sqrt(2 * (far * jump * tilt - generating)) / jump
    wald = (1 - 1 / growth) / jump * np.sqrt(up * growth + down / growth)
    return np.asarray(log_ndtr(-np.minimum(z, root + np.log(wald / root) / root)))


def normal_score(total: float, log_tail: float) -> float:
    """The normal score with the sign of `total` and this one tail, so that skew drops out."""
    return float(np.sign(total) * -ndtri_exp(min(log_tail, -LOG_2)))


def two_by_two_tail(holes: Array, rows: Array, all_holes: Array, all_rows: Array) -> Array:
    """One tail of Fisher's exact test, by Skovgaard's saddlepoint with a continuity correction."""
    expected = rows * all_holes / all_rows
    excess = holes - expected
    shift = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 1e-3 * np.abs(excess))
    null = np.stack([expected, rows - expected, all_holes - expected])
    null = np.concatenate([null, [all_rows - null.sum(axis=0)]])
    cells = null + np.multiply.outer([1, -1, -1, 1], shift)
    root = np.sqrt(np.maximum(2 * xlogy(cells, cells / null).sum(axis=0), TINY))
    log_odds = np.abs(np.log(cells[0] * cells[3] / (cells[1] * cells[2])))
    wald = 2 * np.sinh(log_odds / 2) * np.sqrt(cells.prod(axis=0) / (null[0] * null[3] * all_rows))
    return np.asarray(log_ndtr(-np.where(root < 1, 0, root + np.log(wald / root + TINY) / root)))


def chi_square_tail(value: ArrayLike, df: ArrayLike) -> Array:
    """The upper tail; past the smallest float, Chernoff's bound keeps the order."""
    df = np.maximum(df, TINY)
    value = np.maximum(value, TINY)
    exact = chdtrc(df, value)
    bound = (df - value + df * np.log(value / df)) / 2
    log_exact = np.log(np.maximum(exact, 1e-300))
    return np.asarray(np.where(exact > 1e-290, log_exact, np.minimum(bound, -660)))


def quadratic_tail(excess: ArrayLike, second: ArrayLike, third: ArrayLike) -> Array:
    """The upper tail of a centred sum of squares, by the chi-square that has its cumulants."""
    variance = np.maximum(second, TINY)
    scale = np.maximum(np.divide(third, 4 * variance), 1e-3 * np.sqrt(variance))
    df = variance / (2 * scale**2)
    return chi_square_tail(df + np.divide(excess, scale), df)


def whitened_tail(
    z: Array, correlation: Array, ridge: float, absent: int = 0
) -> tuple[float, Array]:
    """The joint tail of correlated normal scores, and the weights that combine them best.

    The ridge keeps a direction with next to no variance from deciding the outcome. Each of
    `absent` further scores adds a degree of freedom, as if it were zero.
    """
    variances, axes = np.linalg.eigh(correlation)
    variances = np.maximum(variances, 0)
    weights = axes @ (axes.T @ z / (variances + ridge))
    shares = np.append(variances / (variances + ridge), np.full(absent, 1 / (1 + ridge)))
    excess = z @ weights - shares.sum()
    return float(quadratic_tail(excess, 2 * (shares**2).sum(), 8 * (shares**3).sum())), weights


def share_interval(share: float, rows: float, seen: float) -> Interval:
    """A share of `rows` rows, with Wilson's interval for the `seen` rows that it rests on."""
    pull = Z_95**2 / max(seen, 1e-9)
    centre = (share + pull / 2) / (1 + pull)
    reach = float(np.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull))
    low, high = max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach))
    return Interval(round(rows), float(share), float(low), float(high))
