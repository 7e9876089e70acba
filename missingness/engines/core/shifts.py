"""Moving log odds, cell by cell, until each cell expects the holes that it has."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from missingness.model.table import Array

MOST_STEPS = 30
MOST_SWEEPS = 15


def matching_shifts(cells: Array, linear: Array, holes: Array, weights: Array | float) -> Array:
    """The shift of each cell: a logistic fit with an offset, which needs no matrix."""
    shifts, reach = np.zeros(len(holes)), 3.0
    for _ in range(MOST_STEPS):
        excess, variance = _score(cells, linear + shifts[cells], holes, weights)
        if np.abs(excess).max() < 0.01:
            break
        shifts += np.clip(excess / (variance + 1e-9), -reach, reach)
        reach *= 0.9
    return shifts


def level_shift(linear: Array, values: Array, weights: Array) -> float:
    """The one shift after which the rows expect the weighted sum of `values`."""
    everyone = np.zeros(len(linear), dtype=np.intp)
    return float(matching_shifts(everyone, linear, np.array([weights @ values]), weights)[0])


def rake(linear: Array, margins: Sequence[Array], missing: Array) -> Array:
    """The log odds, shifted along several sets of cells in turn."""
    holes = [np.bincount(cells, missing) for cells in margins]
    for _ in range(MOST_SWEEPS):
        misfit = 0.0
        for cells, wanted in zip(margins, holes, strict=True):
            excess, variance = _score(cells, linear, wanted, 1.0)
            linear = linear + np.clip(excess / (variance + 0.01), -1.5, 1.5)[cells]
            misfit += float((excess**2 / (variance + 1)).sum())
        if misfit < 0.02:
            break
    return linear


def _score(
    cells: Array, linear: Array, holes: Array, weights: Array | float
) -> tuple[Array, Array]:
    propensities = expit(linear)
    expected = weights * propensities
    excess = holes - np.bincount(cells, expected, len(holes))
    return excess, np.bincount(cells, expected * (1 - propensities), len(holes))
