"""The plane at which some values jump, as under a rule on a score or on a ratio."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from missingness.engines.core.binning import evenly
from missingness.engines.core.tails import TINY
from missingness.engines.core.thresholds import SURE_Z
from missingness.engines.nuisance import glm
from missingness.engines.nuisance.terms import ByRow, Rows
from missingness.model.table import Array

# The solver's starts, steps and limits. Set on the scenarios of the benchmarks.
FIRST_CUTS = np.linspace(0.02, 0.98, 25)
# Of the ramps, in interquartile ranges of the linear predictor.
WIDTHS = (0.15, 0.05, 0.015)
REACH = 12
FEWEST_ROWS = 3000
MOST_ROWS = 5_000
FAINTEST_RAMP = 1e-6
MOST_EVALUATIONS = 12


@dataclass(frozen=True, eq=False)
class Edge:
    """A plane in some `lines`, and what a jump there leaves unexplained on some `rows`."""

    lines: Sequence[ByRow]
    slopes: Array
    rows: Rows
    misfit: Array

    def beyond(self, rows: Rows) -> Array:
        """How far each row lies past the plane."""
        return np.asarray(self.slopes[0] + self.slopes[1:] @ [line(rows) for line in self.lines])

    def tilt(self, line: Array) -> float:
        """The z-score of turning the plane towards `line`, which acts only on rows near it."""
        ramp = expit(self.beyond(self.rows) / WIDTHS[0])
        nearness = ramp * (1 - ramp)
        plain = np.array([np.ones(len(line)), line, nearness]).T
        turn = nearness * line
        parts = (turn - plain @ np.linalg.lstsq(plain, turn, rcond=None)[0]) * self.misfit
        return float(abs(parts.sum()) / np.sqrt(parts @ parts + TINY))


def fit_edge(lines: Sequence[ByRow], rows: Rows, values: Array) -> Edge | None:
    """None if the values do not jump along any linear predictor of the standardised `lines`.

    A regression finds the direction only roughly, so ever steeper ramps are fitted from there.
    """
    from scipy.optimize import least_squares

    plain = np.vstack([np.ones(len(values)), *(line(rows) for line in lines)]).T
    # Unlike least squares, a logistic fit is not led astray by rows that are far from the edge.
    design = glm.Design(plain.T.astype(np.float32), np.arange(plain.shape[1]).clip(max=1))
    slopes = glm.fit(design, values > values.mean(), np.ones(len(values))).slopes
    spread = np.ptp(np.quantile(plain @ slopes, [0.25, 0.75]))
    if spread < FAINTEST_RAMP:
        return None
    slopes = slopes / spread
    ramps = _Ramps(plain, values, evenly(np.lexsort([values, plain @ slopes]), MOST_ROWS))
    starts = [
        slopes - cut * np.eye(len(slopes))[0] for cut in np.quantile(plain @ slopes, FIRST_CUTS)
    ]
    losses = [np.sum(ramps.misfit(start, WIDTHS[0]) ** 2) for start in starts]
    if ramps.left @ ramps.left - min(losses) <= SURE_Z**2 * ramps.left.var() + FAINTEST_RAMP:
        return None
    slopes = starts[np.argmin(losses)]
    length = np.linalg.norm(slopes[1:])
    for width in WIDTHS:
        distances = np.abs(plain @ slopes)
        near = max(np.count_nonzero(distances < REACH * width), FEWEST_ROWS)
        ramps = _Ramps(plain, values, evenly(np.lexsort([values, distances])[:near], MOST_ROWS))
        slopes = least_squares(
            ramps.turned, slopes, args=(length, width), max_nfev=MOST_EVALUATIONS
        ).x
        slopes = _stretched(slopes, length)
    misfit = _Ramps(plain, values, slice(None)).misfit(slopes, WIDTHS[-1])
    return Edge(lines, slopes, rows, misfit)


class _Ramps:
    """Fits one ramp, beside the straight lines, to some rows."""

    def __init__(self, plain: Array, values: Array, rows: Array | slice) -> None:
        self.plain = plain[rows]
        self.solver = np.linalg.pinv(self.plain)
        self.left = self._unexplained(values[rows])

    def misfit(self, slopes: Array, width: float) -> Array:
        ramp = self._unexplained(expit(self.plain @ slopes / width))
        return np.asarray(self.left - ramp * (ramp @ self.left) / (ramp @ ramp + FAINTEST_RAMP))

    def turned(self, slopes: Array, length: float, width: float) -> Array:
        """The misfit of a plane that may turn and move, but not change the ramp's width."""
        return self.misfit(_stretched(slopes, length), width)

    def _unexplained(self, line: Array) -> Array:
        return np.asarray(line - self.plain @ (self.solver @ line))


def _stretched(slopes: Array, length: float | np.floating) -> Array:
    return np.asarray(slopes * length / (np.linalg.norm(slopes[1:]) + TINY))
