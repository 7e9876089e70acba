"""The careful test of one event: a conditional randomization test, with its tail in closed form.

The statistic is the sum of (hole - its chance) times what the other columns leave of the target.
It is centred if either model is right, and its spread is that of holes drawn from their chances.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines import regression
from missingness.engines.holes import unit_correlation, unit_weights
from missingness.engines.learning import Learner
from missingness.engines.mi_us.events import Event
from missingness.engines.mi_us.responses import Response, spread_of
from missingness.engines.regression import Fit
from missingness.engines.shapes import scan
from missingness.engines.tails import LOG_2, TINY, bernoulli_cumulants, normal_score, sum_tail
from missingness.engines.tally import EvenHoles
from missingness.engines.views import View
from missingness.table import Array, Column, Table
from missingness.verdict import FEWEST_HOLES

DOUBT = 0.05
LEVERAGE = 0.1


@dataclass(frozen=True, eq=False)
class Score:
    """One test, with its models. Scores are correlated as their `parts`, on the rows at risk."""

    event: Event
    response: Response
    of_spread: bool
    log_p: float
    z: float
    spread: float
    parts: Array
    learner: Learner
    holes: Fit
    target: Fit


@dataclass(frozen=True, eq=False)
class Confirmer:
    table: Table
    views: Sequence[View]
    seed: int

    def confirm(
        self,
        event: Event,
        response: Response,
        of_spread: bool,
        log_alpha: float,
        emphasis: Array | None = None,
        later: frozenset[Column] = frozenset(),
    ) -> Score:
        """The weakest result over the fair ways to explain the event, while it is below alpha.

        A column whose holes follow the event's own values is a witness to them, and conditioning
        on it opens a path to the target. Yet it may also be a cause, so both ways are tried.
        So is leaving out just the columns that are known to come `later`.
        """
        score = self._thorough(event, response, of_spread, event.left_out, emphasis)
        if score.log_p > log_alpha:
            return score
        holed = [
            column
            for column in self.table.columns
            if column not in event.left_out
            and min(column.filled, len(self.table) - column.filled) >= FEWEST_HOLES
        ]
        witnesses = self._followers(event.left_out, holed) if holed else frozenset()
        causes = {each for each in witnesses if self._followers([each], [event.column])}
        for doubted in dict.fromkeys([later, witnesses - causes, witnesses]):
            if doubted and score.log_p <= log_alpha:
                other = self._thorough(
                    event, response, of_spread, event.left_out | doubted, emphasis
                )
                score = max(score, other, key=lambda each: each.log_p)
        return score

    def quickly(
        self,
        event: Event,
        response: Response,
        shared: Learner,
        wanted: Array,
        emphasis: Array | None,
    ) -> Score:
        """The shift, on the `wanted` blocks of the shared design."""
        missing, values = event.missing[event.rows], response.values[event.rows]
        learner = shared.subset(wanted, event.left_out, event.rows, self._weights(event))
        learner.part_one_offs(missing)
        return _score(event, response, learner, learner.fit([missing, values]), values, emphasis)

    def _thorough(
        self,
        event: Event,
        response: Response,
        of_spread: bool,
        left_out: frozenset[Column],
        emphasis: Array | None,
    ) -> Score:
        missing, values = event.missing[event.rows], response.values[event.rows]
        views = [view for view in self.views if view.column not in left_out]
        masked = [column for column in self.table.columns if column not in left_out]
        units = None if self.table.units is None else self.table.units[event.rows]
        learner = Learner(views, event.rows, units, self.seed, masked)
        fits = learner.fit_thoroughly([missing, values], self._weights(event))
        if of_spread:
            values = spread_of(values, fits[1].mean)
            holes, spread = learner.fit_thoroughly([missing, values], learner.weights)
            fits = [holes, fits[1], spread]
        return _score(event, response, learner, fits, values, emphasis)

    def _weights(self, event: Event) -> Array:
        missing = event.missing[event.rows]
        if self.table.units is None:
            return np.ones(len(missing))
        chances = np.full(len(missing), missing.mean())
        return unit_weights(self.table.units[event.rows], missing, chances)

    def _followers(self, causes: Collection[Column], holed: Sequence[Column]) -> frozenset[Column]:
        """Those of `holed` whose holes follow the values of `causes`."""
        batch = EvenHoles(self.table, holed)
        views = [view for view in self.views if view.column in causes]
        return frozenset(
            holed[hit.place]
            for view in views
            for hit in scan(batch.tally(view), view, 1 / len(holed) / len(views), DOUBT)
            if hit.log_p < np.log(DOUBT)
        )


def _score(
    event: Event,
    response: Response,
    learner: Learner,
    fits: Sequence[Fit],
    values: Array,
    emphasis: Array | None,
) -> Score:
    """`fits` are of the holes, the target and, where that is what `values` holds, its spread."""
    holes, weights = fits[0], learner.weights
    residuals = event.missing[event.rows] - holes.mean
    second, third, fourth = bernoulli_cumulants(holes.mean)
    left = (values - fits[-1].mean) * (1.0 if emphasis is None else emphasis[event.rows])
    # Weighted so, the errors of the fitted chances cancel to first order.
    left = regression.project_out(*learner.used(fits), weights * (second + 1e-6), left)
    squares, parts = left**2, weights * residuals * left
    # Fitted chances are nearer to 0 and 1 than true ones, where a row has much say in its own.
    second = np.minimum(second + LEVERAGE * holes.leverage / weights * (1 - 4 * second), 0.25)
    variance = float(weights @ (second * squares))
    fixed = 3 * (weights @ (third * squares)) ** 2 / max(float(weights @ second), TINY)
    k3, k4 = weights @ (third * squares * left), weights @ (fourth * squares**2) - fixed
    if (units := learner.units) is not None:
        alike = unit_correlation(units, residuals)
        spreads = weights * np.sqrt(second) * left
        modelled = (
            alike * (np.bincount(units, spreads) ** 2).sum() + (1 - alike) * spreads @ spreads
        )
        ratio = max(modelled, (np.bincount(units, parts) ** 2).sum()) / max(variance, TINY)
        variance, k3, k4 = variance * ratio, k3 * ratio**1.5, k4 * ratio**2
    variance += 1e-6 * float(squares.mean() + np.var(values) * (emphasis is None)) + TINY
    log_p = min(0.0, float(sum_tail(parts.sum(), variance, k3, k4)) + LOG_2)
    spread = float(np.sqrt(variance))
    z = normal_score(parts.sum(), log_p - LOG_2)
    if units is None:
        # The target's expected size gives steadier correlations than its actual one.
        size = np.sqrt(fits[-1].mean * (1 - fits[-1].mean)) if values.dtype == bool else 1.0
        parts = residuals * size * (1.0 if emphasis is None else emphasis[event.rows])
    return Score(event, response, len(fits) > 2, log_p, z, spread, parts, learner, holes, fits[1])
