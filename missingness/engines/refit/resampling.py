"""Refitting for many drawn masks, with an early stop, and the p-value that results."""

import math
from collections.abc import Callable

import numpy as np

from missingness.engines.refit.models.learner import Rng
from missingness.engines.refit.workers import Workers
from missingness.model.table import Array

Refit = Callable[[Rng], Array]

TIE = 1e-9
FEWEST_EXCEEDANCES = 3


def resample(
    refit: Refit,
    rng: Rng,
    count: int,
    workers: Workers,
    settled: Callable[[Array], bool] = lambda null: False,
) -> Array:
    """A row of statistics for each of `count` draws, or for as many as make `settled` true.

    Each draw has its own generator and is looked at in its turn, so workers change nothing.
    """
    null: list[Array] = []
    for statistics in workers.map("Refitting", refit, rng.spawn(count)):
        null.append(statistics)
        if settled(np.array(null)):
            break
    return np.array(null)


def all_tie(observed: float, null: Array) -> bool:
    return bool(np.all(np.abs(null - observed) <= TIE * max(1.0, abs(observed))))


def exceedances(observed: float, null: Array) -> int:
    """How many draws reach `observed`. Near-ties count as ties."""
    return int(np.count_nonzero(null >= observed - TIE * max(1.0, abs(observed))))


def p_value(observed: float, null: Array) -> float:
    """Equations 6 and 9 of the paper.

    After a stop at the h-th exceedance in l draws it is (h + 1) / (l + 1). That is no smaller than
    the h / l of Besag and Clifford (1991), so it is valid too.
    """
    return (1 + exceedances(observed, null)) / (1 + len(null))


def enough_exceedances(count: int, alpha: float) -> int:
    """With this many, the p-value of all `count` draws is sure to be above `alpha`."""
    return max(math.floor(alpha * (count + 1) + TIE), FEWEST_EXCEEDANCES)
