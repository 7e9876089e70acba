"""Mutual information between a column's holes and a set of cells, less its chance part."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, gammaln, rel_entr

from missingness.model.table import Array

LARGE_COUNT = 10
LONGEST_SUM = 40


def entropy(share: ArrayLike) -> Array:
    """Of an indicator, in nats."""
    return np.asarray(entr(share) + entr(np.subtract(1, share)))


def divergence(holes: ArrayLike, expected: ArrayLike, rows: ArrayLike) -> Array:
    """The log-likelihood that each cell gains by having a rate of its own."""
    holes = np.clip(holes, 0, rows)
    missing = rel_entr(holes, np.maximum(expected, 1e-9))
    filled = rel_entr(np.subtract(rows, holes), np.maximum(np.subtract(rows, expected), 1e-9))
    return np.asarray(missing + filled)


def chance_divergence(expected: Array, rows: Array) -> Array:
    """The mean of `divergence` when nothing is going on: a half, unless counts are small."""
    rarer = np.minimum(expected, rows - expected)
    mean = np.where(rarer > 1e-6, 0.5, 0.0)
    small = (rarer > 1e-6) & (rarer < LARGE_COUNT)
    cases, case = np.unique(rows[small] + 1j * np.round(rarer[small], 7), return_inverse=True)
    size, rate = cases.real[:, None], (cases.imag / cases.real)[:, None]
    count = np.minimum(np.arange(LONGEST_SUM), size)
    ways = gammaln(size + 1) - gammaln(count + 1) - gammaln(size - count + 1)
    chances = np.exp(ways + count * np.log(rate) + (size - count) * np.log1p(-rate))
    chances *= np.arange(LONGEST_SUM) <= size
    mean[small] = (chances * divergence(count, size * rate, size)).sum(axis=1)[case]
    return mean
