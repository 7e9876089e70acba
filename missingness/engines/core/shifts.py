"""Moving log odds, cell by cell, until each cell expects the holes that it has."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from missingness.model.table import Array

# Limits on work.
MOST_STEPS, SWEEPS = 30, 3


def matching_shifts(cells: Array, linear: Array, holes: Array, weights: Array | float) -> Array:
    """The shift of each cell: a logistic fit with an offset, which needs no matrix."""
    shifts, reach = np.zeros(len(holes)), 3.0
    for _ in range(MOST_STEPS):
        chance = expit(linear + shifts[cells])
        excess = holes - np.bincount(cells, weights * chance, len(holes))
        if np.abs(excess).max() < 0.01:
            break
        variance = np.bincount(cells, weights * chance * (1 - chance), len(holes))
        shifts += np.clip(excess / (variance + 1e-9), -reach, reach)
        reach *= 0.9
    return shifts


def level_shift(linear: Array, values: Array, weights: Array) -> float:
    """The one shift after which the rows expect the weighted sum of `values`."""
    everyone = np.zeros(len(linear), dtype=np.intp)
    return float(matching_shifts(everyone, linear, np.array([weights @ values]), weights)[0])


def rake(linear: Array, margins: Sequence[Array], missing: Array) -> Array:
    """The log odds, shifted along several sets of cells in turn."""
    for cells in [*margins] * SWEEPS:
        linear = linear + matching_shifts(cells, linear, np.bincount(cells, missing), 1.0)[cells]
    return linear
