"""The careful test of one risk set: a conditional randomization test, with its tail in closed form.

The statistic is the sum of (hole - its chance) times what the other columns leave of the target.
It is centred if either model is right, and its spread is that of holes drawn from their
propensities.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.engines.core.indicator import unit_correlation, unit_weights
from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.tails import LOG_2, TINY, bernoulli_cumulants, normal_score, sum_tail
from missingness.engines.mi_us.responses import Response, spread_of
from missingness.engines.nuisance.glm import Fit
from missingness.engines.nuisance.model import Nuisance
from missingness.engines.nuisance.normal_equations import project_out
from missingness.engines.scan.colliders import colliders
from missingness.table import Array, Column, Table

LEVERAGE = 0.1


@dataclass(frozen=True, eq=False)
class Score:
    """One test, with its models. Scores are correlated as their `parts`, on the rows at risk."""

    risk_set: RiskSet
    response: Response
    of_spread: bool
    log_p: float
    z: float
    spread: float
    parts: Array
    nuisance: Nuisance
    holes: Fit
    target: Fit


@dataclass(frozen=True, eq=False)
class Confirmer:
    table: Table
    binnings: Sequence[Binning]
    seed: int

    def confirm(
        self,
        risk_set: RiskSet,
        response: Response,
        of_spread: bool,
        log_alpha: float,
        emphasis: Array | None = None,
        later: frozenset[Column] = frozenset(),
    ) -> Score:
        """The weakest result over the fair ways to explain the risk set, while it is below alpha.

        Those are with and without its colliders, and without the columns that come `later`.
        """
        score = self._thorough(risk_set, response, of_spread, risk_set.left_out, emphasis)
        if score.log_p > log_alpha:
            return score
        for doubted in dict.fromkeys([later, *colliders(self.table, risk_set, self.binnings)]):
            if doubted and score.log_p <= log_alpha:
                other = self._thorough(
                    risk_set, response, of_spread, risk_set.left_out | doubted, emphasis
                )
                score = max(score, other, key=lambda each: each.log_p)
        return score

    def quickly(
        self,
        risk_set: RiskSet,
        response: Response,
        shared: Nuisance,
        wanted: Array,
        emphasis: Array | None,
    ) -> Score:
        """The shift, on the `wanted` blocks of the shared design."""
        missing, values = risk_set.missing[risk_set.rows], response.values[risk_set.rows]
        nuisance = shared.subset(wanted, risk_set.left_out, risk_set.rows, self._weights(risk_set))
        nuisance.part_one_offs(missing)
        return _score(
            risk_set, response, nuisance, nuisance.fit([missing, values]), values, emphasis
        )

    def _thorough(
        self,
        risk_set: RiskSet,
        response: Response,
        of_spread: bool,
        left_out: frozenset[Column],
        emphasis: Array | None,
    ) -> Score:
        missing, values = risk_set.missing[risk_set.rows], response.values[risk_set.rows]
        binnings = [binning for binning in self.binnings if binning.column not in left_out]
        masked = [column for column in self.table.columns if column not in left_out]
        units = None if self.table.units is None else self.table.units[risk_set.rows]
        nuisance = Nuisance(binnings, risk_set.rows, units, self.seed, masked)
        fits = nuisance.fit_thoroughly([missing, values], self._weights(risk_set))
        if of_spread:
            values = spread_of(values, fits[1].mean)
            holes, spread = nuisance.fit_thoroughly([missing, values], nuisance.weights)
            fits = [holes, fits[1], spread]
        return _score(risk_set, response, nuisance, fits, values, emphasis)

    def _weights(self, risk_set: RiskSet) -> Array:
        missing = risk_set.missing[risk_set.rows]
        if self.table.units is None:
            return np.ones(len(missing))
        propensities = np.full(len(missing), missing.mean())
        return unit_weights(self.table.units[risk_set.rows], missing, propensities)


def _score(
    risk_set: RiskSet,
    response: Response,
    nuisance: Nuisance,
    fits: Sequence[Fit],
    values: Array,
    emphasis: Array | None,
) -> Score:
    """`fits` are of the holes, the target and, where that is what `values` holds, its spread."""
    holes, weights = fits[0], nuisance.weights
    residuals = risk_set.missing[risk_set.rows] - holes.mean
    second, third, fourth = bernoulli_cumulants(holes.mean)
    left = (values - fits[-1].mean) * (1.0 if emphasis is None else emphasis[risk_set.rows])
    # Weighted so, the errors of the fitted propensities cancel to first order.
    left = project_out(*nuisance.used(fits), weights * (second + 1e-6), left)
    squares, parts = left**2, weights * residuals * left
    # Fitted propensities are nearer to 0 and 1 than true ones, where a row has much say in its own.
    second = np.minimum(second + LEVERAGE * holes.leverage / weights * (1 - 4 * second), 0.25)
    variance = float(weights @ (second * squares))
    fixed = 3 * (weights @ (third * squares)) ** 2 / max(float(weights @ second), TINY)
    k3, k4 = weights @ (third * squares * left), weights @ (fourth * squares**2) - fixed
    if (units := nuisance.units) is not None:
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
        parts = residuals * size * (1.0 if emphasis is None else emphasis[risk_set.rows])
    return Score(
        risk_set, response, len(fits) > 2, log_p, z, spread, parts, nuisance, holes, fits[1]
    )
