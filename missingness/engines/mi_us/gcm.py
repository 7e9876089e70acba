"""The generalised covariance measure: the sum of the products of two residuals.

One is a row's hole less its propensity, the other what the same columns leave of the target. The
sum is centred if either model is right, and its spread is that of holes drawn from P(R | X).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from missingness.engines.core.indicator import unit_correlation
from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.shifts import level_shift
from missingness.engines.core.tails import LOG_2, TINY, bernoulli_cumulants, normal_score, sum_tail
from missingness.engines.mi_us.responses import Response, spread_of
from missingness.engines.nuisance import glm
from missingness.engines.nuisance.glm import Fit
from missingness.engines.nuisance.model import Nuisance
from missingness.engines.nuisance.normal_equations import Projection
from missingness.engines.nuisance.terms import USED
from missingness.model.table import Array, Table

MOST_FACTORS = 4
ROWS_PER_LEVEL = 4


@dataclass(frozen=True, eq=False)
class Score:
    """One statistic, with its two-sided tail, its normal score and its standard deviation.

    `left` is the target's side of the product. Scores are correlated as their `parts` are.
    """

    residuals: "Residuals"
    log_tail: float
    z: float
    sd: float
    left: Array
    parts: Array


class Residuals:
    """What a design, fitted on a sample, leaves of the holes and of a response on all rows at risk.

    With a third fit, of `spread_of` the response, it is that spread which is tested.
    """

    errors: Array

    def __init__(
        self,
        table: Table,
        risk_set: RiskSet,
        response: Response,
        model: Nuisance,
        fits: Sequence[Fit],
    ) -> None:
        self.risk_set, self.response, self.of_spread = risk_set, response, len(fits) > 2
        self.indicator = indicator = risk_set.indicator(table).weighted_by_unit()
        rows, missing = risk_set.rows, indicator.missing
        self.weights = np.ones(len(missing)) if indicator.weights is None else indicator.weights
        self.values, is_sample = response.values[rows], model.is_sample
        log_odds, linear = (
            np.broadcast_to(model.linear(fit, rows), missing.shape) for fit in fits[:2]
        )
        if is_sample:
            log_odds = log_odds + level_shift(log_odds, missing, self.weights)
        self._leave(log_odds, linear)
        leverage = np.zeros(len(table))
        leverage[model.rows] = fits[0].leverage / model.weights
        leverage = leverage[rows]
        whole = self._what_fits_use(model, fits)
        further = self._further_factors(whole)
        factors = [each for each in (whole.levels(rows), *further) if each is not None]
        if further or model.defers_factor:
            (log_odds, of_levels), (linear, _) = (
                glm.backfit(model.predictor(fit.slopes)(rows), factors, each, self.weights)
                for fit, each in zip(fits, (missing, self.values), strict=False)
            )
            self._leave(log_odds, linear)
            leverage += of_levels / self.weights
        propensities = missing - self.hole_residuals
        # Firth's correction: a fit comes nearer to 0 and 1 than the truth where a row has much say.
        firth = propensities + np.minimum(leverage, 1) * (0.5 - propensities)
        self.cumulants = bernoulli_cumulants(firth)[0], *bernoulli_cumulants(propensities)[1:]
        # Under these weights, the errors of the fits cancel.
        weights = self.weights * (propensities * (1 - propensities) + 1e-6)
        self.project = Projection(whole.features(), factors, weights)
        if self.of_spread:
            # The rows of the sample would otherwise be fitted better than the rest.
            fitted = self.values - self.project(self.errors) if is_sample else self.fitted
            self.errors = spread_of(self.values, fitted) - model.linear(fits[2], rows)

    def _leave(self, log_odds: Array, linear: Array) -> None:
        self.log_odds, self.linear = log_odds, linear
        self.hole_residuals = self.indicator.missing - expit(log_odds)
        self.fitted = expit(linear) if self.values.dtype == bool else linear
        self.errors = self.values - self.fitted

    def _what_fits_use(self, model: Nuisance, fits: Sequence[Fit]) -> Nuisance:
        used = np.zeros(len(model.blocks) + 1, dtype=bool)
        for fit in fits:
            used[: len(fit.edf)] |= fit.edf > USED
        whole = model.on(self.risk_set.rows, self.indicator.units, self.weights)
        whole.keep(used, ())
        if max(fit.factor_edf for fit in fits) <= 2 and not model.defers_factor:
            whole.factor = None
        return whole

    def _further_factors(self, whole: Nuisance) -> list[Array]:
        codes = whole.confounding_codes([self.hole_residuals, self.errors])[: MOST_FACTORS - 1]
        room = max(len(self.weights) // ROWS_PER_LEVEL // max(len(codes), 1), 2)
        return [whole.groups(each, min(room, each.size)) for each in codes]

    def score(self, emphasis: Array | None = None, expected: Array | None = None) -> Score:
        """`emphasis` weighs each row of the table. The sum that `expected` gives is taken off."""
        rows, weights, units = self.risk_set.rows, self.weights, self.indicator.units
        by_row = 1.0 if emphasis is None else emphasis[rows]
        left = tested = self.project(self.errors * by_row)
        if expected is not None:
            tested = left - self.project(expected[rows] * by_row)
            # One column's own noise stands for the error in `expected`. A block's would drown all.
            left = tested if self.risk_set.fewest else left
        second, third, fourth = self.cumulants
        squares, parts = left**2, weights * self.hole_residuals * left
        variance = float(weights @ (second * squares))
        # The number of holes is fixed.
        fixed = 3 * (weights @ (third * squares)) ** 2 / max(float(weights @ second), TINY)
        k3, k4 = weights @ (third * squares * left), weights @ (fourth * squares**2) - fixed
        if units is not None:
            alike, spreads = (
                unit_correlation(units, self.hole_residuals),
                weights * np.sqrt(second) * left,
            )
            modelled = (
                alike * (np.bincount(units, spreads) ** 2).sum() + (1 - alike) * spreads @ spreads
            )
            ratio = max(modelled, (np.bincount(units, parts) ** 2).sum()) / max(variance, TINY)
            variance, k3, k4 = variance * ratio, k3 * ratio**1.5, k4 * ratio**2
        # Rounding alone must never look significant.
        variance += 1e-6 * float(squares.mean() + np.var(self.values) * (emphasis is None)) + TINY
        total = float((weights * self.hole_residuals) @ tested)
        log_tail = min(0.0, float(sum_tail(total, variance, k3, k4)) + LOG_2)
        if units is None:
            # The target's expected size gives steadier correlations than its actual one.
            size = np.sqrt(self.fitted * (1 - self.fitted)) if self.values.dtype == bool else 1.0
            parts = self.hole_residuals * size * by_row
        return Score(
            self, log_tail, normal_score(total, log_tail - LOG_2), variance**0.5, tested, parts
        )
