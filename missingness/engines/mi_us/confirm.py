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
from missingness.engines.tails import LOG_2, TINY, bernoulli_cumulants, sum_tail
from missingness.engines.tally import EvenHoles
from missingness.engines.views import View
from missingness.table import Array, Column, Table
from missingness.verdict import FEWEST_HOLES

DOUBT = 0.05
LEVERAGE = 0.25


@dataclass(frozen=True, eq=False)
class Score:
    """One test. `gap` is by how much the tested values are higher where the column is missing."""

    event: Event
    response: Response
    of_spread: bool
    rows: Array | slice
    log_p: float
    z: float
    gap: float
    error: float
    holes: Fit
    target: Fit
    left: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Confirmer:
    table: Table
    views: Sequence[View]
    seed: int

    def confirm(self, event: Event, response: Response, of_spread: bool, log_alpha: float) -> Score:
        """The weakest result over the fair ways to explain the event, while it is below alpha.

        A column whose holes follow the event's own values is a witness to them, and conditioning
        on it opens a path to the target. Yet it may also be a cause, so both ways are tried.
        """
        score = self._thorough(event, response, of_spread, event.left_out)
        if score.log_p > log_alpha:
            return score
        witnesses = self._witnesses(event)
        causes = {
            each for each in witnesses if event.column in self._followers([each], [event.column])
        }
        for doubted in dict.fromkeys([frozenset(witnesses - causes), frozenset(witnesses)]):
            if doubted and score.log_p <= log_alpha:
                other = self._thorough(event, response, of_spread, event.left_out | doubted)
                score = max(score, other, key=lambda each: each.log_p)
        return score

    def quickly(self, event: Event, response: Response, shared: Learner) -> Score:
        """The shift, on the shared design."""
        rows = _rows(event)
        missing, values = event.missing[rows], response.values[rows]
        learner = shared.without(event.left_out, rows, self._weights(missing, rows))
        holes, target = learner.fit([missing, values])
        return self._score(event, response, False, learner, [holes, target], values)

    def _thorough(
        self, event: Event, response: Response, of_spread: bool, left_out: frozenset[Column]
    ) -> Score:
        rows = _rows(event)
        missing, values = event.missing[rows], response.values[rows]
        views = [view for view in self.views if view.column not in left_out]
        masked = [column for column in self.table.columns if column not in left_out]
        units = None if self.table.units is None else self.table.units[rows]
        learner = Learner(views, rows, units, self.seed, masked)
        weights = self._weights(missing, rows)
        fits = learner.fit_thoroughly([missing, values], weights)
        if of_spread:
            values = spread_of(values, fits[1].mean)
            holes, spread = learner.fit_thoroughly([missing, values], weights)
            fits = [holes, fits[1], spread]
        return self._score(event, response, of_spread, learner, fits, values)

    def _weights(self, missing: Array, rows: Array | slice) -> Array:
        if self.table.units is None:
            return np.ones(len(missing))
        return unit_weights(self.table.units[rows], missing, np.full(len(missing), missing.mean()))

    def _score(
        self,
        event: Event,
        response: Response,
        of_spread: bool,
        learner: Learner,
        fits: Sequence[Fit],
        values: Array,
    ) -> Score:
        holes, weights, rows = fits[0], learner.weights, learner.rows
        residuals = event.missing[rows] - holes.mean
        second, third, fourth = bernoulli_cumulants(holes.mean)
        # Weighted so, the errors of the fitted chances cancel to first order.
        left, holes_left = regression.project_out(
            *learner.used(fits), weights * (second + 1e-6), values - fits[-1].mean, residuals
        )
        squares = left**2
        # Fitted chances are nearer to 0 and 1 than true ones, where a row has much say in its own.
        second = np.minimum(second + LEVERAGE * holes.leverage / weights * (1 - 4 * second), 0.25)
        total, variance = float(weights @ (residuals * left)), float(weights @ (second * squares))
        mass = max(float(weights @ second), TINY)
        k3 = float(weights @ (third * squares * left))
        k4 = float(weights @ (fourth * squares**2) - 3 * (weights @ (third * squares)) ** 2 / mass)
        if learner.units is not None:
            ratio = _clustered_variance(learner.units, weights, residuals, second, left) / max(
                variance, TINY
            )
            variance, k3, k4 = variance * ratio, k3 * ratio**1.5, k4 * ratio**2
        variance += 1e-6 * float(np.var(values)) + TINY
        contrast = max(float(weights @ (residuals * holes_left)), TINY)
        return Score(
            event=event,
            response=response,
            of_spread=of_spread,
            rows=rows,
            log_p=min(0.0, float(sum_tail(total, variance, k3, k4)) + LOG_2),
            z=total / np.sqrt(variance),
            gap=total / contrast,
            error=np.sqrt(variance) / contrast,
            holes=holes,
            target=fits[1],
            left=left,
            weights=weights,
        )

    def _witnesses(self, event: Event) -> set[Column]:
        holed = [
            column
            for column in self.table.columns
            if column not in event.left_out
            and min(column.filled, len(self.table) - column.filled) >= FEWEST_HOLES
        ]
        return self._followers(event.left_out, holed) if holed else set()

    def _followers(self, causes: Collection[Column], holed: Sequence[Column]) -> set[Column]:
        """Those of `holed` whose holes follow the values of `causes`."""
        batch = EvenHoles(self.table, holed)
        views = [view for view in self.views if view.column in causes]
        return {
            holed[hit.place]
            for view in views
            for hit in scan(batch.tally(view), view, 1 / len(holed) / len(views), DOUBT)
            if hit.log_p < np.log(DOUBT)
        }


def _rows(event: Event) -> Array | slice:
    return slice(None) if event.at_risk.all() else np.flatnonzero(event.at_risk)


def _clustered_variance(
    units: Array, weights: Array, residuals: Array, second: Array, left: Array
) -> float:
    """The larger of a model's variance and the units' own."""
    parts = weights * np.sqrt(second) * left
    alike = unit_correlation(units, residuals)
    modelled = alike * (np.bincount(units, parts) ** 2).sum() + (1 - alike) * (parts**2).sum()
    observed = (np.bincount(units, weights * residuals * left) ** 2).sum()
    return float(max(modelled, observed))
