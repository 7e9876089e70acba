"""What two models, fitted on a sample, leave of the holes and of the target on all rows at risk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from missingness.engines.core.indicator import Indicator
from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.shifts import level_shift
from missingness.engines.mi_us.responses import Response, spread_of
from missingness.engines.nuisance import glm
from missingness.engines.nuisance.glm import Fit
from missingness.engines.nuisance.model import Nuisance
from missingness.engines.nuisance.normal_equations import Projection
from missingness.engines.nuisance.terms import USED
from missingness.model.table import Array, Table

# Limits on work: the large categories that get an effect for each level, and the rows for each.
MOST_FACTORS, ROWS_PER_LEVEL = 4, 4


@dataclass(frozen=True, eq=False)
class Residuals:
    """`log_odds` predicts the holes and `linear` the response, from the `terms` and `factors`.

    `leverage` is each row's say in its own propensity. With `spreads`, what is tested is how badly
    each row is predicted, beyond what the columns say of that.
    """

    risk_set: RiskSet
    response: Response
    indicator: Indicator
    weights: Array
    terms: Nuisance
    factors: Sequence[Array]
    log_odds: Array
    linear: Array
    leverage: Array
    spreads: Array | None = None

    @cached_property
    def values(self) -> Array:
        return self.response.values[self.risk_set.rows]

    @cached_property
    def propensities(self) -> Array:
        return np.asarray(expit(self.log_odds))

    @cached_property
    def fitted(self) -> Array:
        return expit(self.linear) if self.values.dtype == bool else self.linear

    @cached_property
    def hole_residuals(self) -> Array:
        return np.asarray(self.indicator.missing - self.propensities)

    @cached_property
    def errors(self) -> Array:
        return self.values - self.fitted if self.spreads is None else self.spreads

    @cached_property
    def project(self) -> Projection:
        """Under these weights, the errors of the fits cancel."""
        weights = self.weights * (self.propensities * (1 - self.propensities) + 1e-6)
        return Projection(self.terms.features(), self.factors, weights)


def residuals_of(
    table: Table, risk_set: RiskSet, response: Response, model: Nuisance, fits: Sequence[Fit]
) -> Residuals:
    """`fits` are those of the holes, of the response and perhaps of its spread."""
    indicator, rows = risk_set.indicator(table).weighted_by_unit(), risk_set.rows
    missing = indicator.missing
    weights = np.ones(len(missing)) if indicator.weights is None else indicator.weights
    log_odds, linear, *spread = (np.broadcast_to(model.linear(x, rows), len(missing)) for x in fits)
    if model.is_sample:
        log_odds = log_odds + level_shift(log_odds, missing, weights)
    leverage = np.zeros(len(table))
    leverage[model.rows] = fits[0].leverage / model.weights
    terms = _used(model.on(rows, indicator.units, weights), fits, model.defers_factor)
    factors = [each for each in [terms.levels(rows)] if each is not None]
    found = Residuals(
        risk_set, response, indicator, weights, terms, factors, log_odds, linear, leverage[rows]
    )
    found = _with_large_categories(found, model, fits)
    if not spread:
        return found
    # The rows of a sample would otherwise be fitted better than the rest.
    fitted = found.values - found.project(found.errors) if model.is_sample else found.fitted
    return replace(found, spreads=spread_of(found.values, fitted) - spread[0])


def _used(terms: Nuisance, fits: Sequence[Fit], keeps_factor: bool) -> Nuisance:
    """Only the terms that one of the fits uses."""
    used = np.zeros(len(terms.blocks) + 1, dtype=bool)
    for fit in fits:
        used[: len(fit.edf)] |= fit.edf > USED
    terms.keep(used, ())
    if max(fit.factor_edf for fit in fits) <= 2 and not keeps_factor:
        terms.factor = None
    return terms


def _with_large_categories(found: Residuals, model: Nuisance, fits: Sequence[Fit]) -> Residuals:
    """Those that both residuals still follow, or that no sample can fit, take all rows."""
    codes = found.terms.confounding_codes([found.hole_residuals, found.errors])[: MOST_FACTORS - 1]
    if not codes and not model.defers_factor:
        return found
    room = max(len(found.weights) // ROWS_PER_LEVEL // max(len(codes), 1), 2)
    factors = [*found.factors, *(found.terms.groups(x, min(room, x.size)) for x in codes)]
    (log_odds, of_levels), (linear, _) = (
        glm.backfit(model.predictor(fit.slopes)(found.risk_set.rows), factors, each, found.weights)
        for fit, each in zip(fits, (found.indicator.missing, found.values), strict=False)
    )
    leverage = found.leverage + of_levels / found.weights
    return replace(found, factors=factors, log_odds=log_odds, linear=linear, leverage=leverage)
