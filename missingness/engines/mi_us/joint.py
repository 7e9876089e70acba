"""Many columns whose holes each shift the target a little."""

from collections.abc import Sequence

import numpy as np

from missingness.engines import regression
from missingness.engines.mi_us.confirm import Score
from missingness.engines.tails import TINY, whitened_tail
from missingness.table import Array, Table

RIDGE = 1.0


def screen_jointly(z: Array, residuals: Array) -> Array:
    """A log p-value for each response, from the screen's scores and residuals."""
    correlation = _correlation(residuals)
    return np.array([whitened_tail(each, correlation, RIDGE)[0] for each in z.T])


def confirm_jointly(table: Table, scores: Sequence[Score]) -> float:
    parts = np.zeros((len(scores), len(table)), dtype=np.float32)
    for line, score in zip(parts, scores, strict=True):
        residuals = score.event.missing[score.rows] - score.holes.mean
        line[score.rows] = score.weights * residuals * score.left
    if table.units is not None:
        parts = np.array([np.bincount(table.units, line) for line in parts], dtype=np.float32)
    z = np.array([score.z for score in scores])
    return whitened_tail(z, _correlation(parts), RIDGE)[0]


def _correlation(lines: Array) -> Array:
    products = regression.gram(lines)
    scale = np.sqrt(np.diag(products)) + TINY
    return np.asarray(products / np.outer(scale, scale))
