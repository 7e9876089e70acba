"""Many columns whose holes each shift the target a little: in any way, or as an echo.

An echo is a shift that the data leads one to expect. If holes follow a column's values where they
are known, and so does the target, both may go on following them where they are hidden. That fixes
the sign and the rows of the shift in every column at once, which makes one sharp test of many.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.tails import LOG_2, TINY, whitened_tail
from missingness.engines.mi_us.confirm import Score
from missingness.engines.mi_us.order import Order
from missingness.engines.mi_us.quick import QuickTest
from missingness.engines.mi_us.screen import Screening
from missingness.engines.nuisance.normal_equations import correlations
from missingness.table import Array

RIDGE = 0.1
ECHO_RIDGE = 0.3
SOURCE_RIDGE = 0.01
DOMINANT = 0.4
CROWD = 64
MODELLED_SHARE = 1 / 3
FIRST_LOOK = 16
HOPELESS = np.log(0.2)


@dataclass(frozen=True, eq=False)
class JointPart:
    """What a joint test keeps of one risk set's score."""

    z: float
    spread: float
    by_unit: Array

    @classmethod
    def of(cls, score: Score, units: Array | None) -> "JointPart":
        line = np.zeros(len(score.risk_set.missing), dtype=np.float32)
        line[score.risk_set.rows] = score.parts
        return cls(score.z, score.spread, line if units is None else np.bincount(units, line))


@dataclass(frozen=True)
class Joint:
    """A confirmed joint test, and the score of each risk set that took part."""

    log_p: float
    z: dict[RiskSet, float]


def screen_jointly(z: Array, correlation: Array, rows: int) -> Array:
    """A log p-value for each response, from the screen's scores by risk set and response."""
    return np.array([whitened_tail(each, correlation, _ridge(len(z), rows))[0] for each in z.T])


def screen_common_source(z: Array, correlation: Array, rows: int) -> Array:
    """The same, along the one blend of risk sets that the others predict best: what they share."""
    variances, axes = np.linalg.eigh(correlation)
    spread = np.sqrt(max(variances[0], 0) + SOURCE_RIDGE + len(z) / rows)
    return np.asarray(LOG_2 + log_ndtr(-np.abs(axes[:, 0] @ z) / spread))


def screen_echo(screening: Screening) -> Array:
    """A log p-value for each response."""
    spread = np.sqrt(np.einsum("ij,ij->i", screening.echo, screening.echo) + TINY)
    return np.asarray(log_ndtr(-screening.echo.sum(axis=1) / spread))


@dataclass(frozen=True, eq=False)
class JointTest:
    """The joint tests for the response at `place`. `z` has each risk set's best score so far."""

    quick: QuickTest
    place: int
    z: Array
    refuted: Mapping[RiskSet, JointPart]
    order: Order

    def confirm(self, places: Sequence[int], as_echo: bool, log_bar: float) -> Joint:
        """A result below `log_bar` must also stand with each risk set's later columns left out."""
        quick, units = self.quick, self.quick.confirmer.table.units
        says = quick.screening.echo_sizes[:, self.place] if as_echo else self.z**2
        ranked = sorted((at for at in places if says[at] or not as_echo), key=lambda at: -says[at])
        if not (modelled := self._model(ranked, says, as_echo)):
            return Joint(0.0, {})
        parts = modelled | ({} if as_echo else self._rest(ranked, modelled))
        log_p = _combine(parts, as_echo)
        if log_p <= log_bar:
            in_order = {
                at: JointPart.of(quick.score(at, self._emphasis(at, as_echo), later), units)
                for at in modelled
                if (later := self.order.later(quick.risk_sets[at]))
            }
            log_p = max(log_p, _combine(parts | in_order, as_echo))
        return Joint(log_p, {quick.risk_sets[at]: part.z for at, part in parts.items()})

    def _model(self, ranked: Sequence[int], says: Array, as_echo: bool) -> dict[int, JointPart]:
        """In a crowd of risk sets only the most telling get models, and only while they promise."""
        most = max(CROWD, int(MODELLED_SHARE * len(ranked)))
        crowded = len(ranked) > most
        parts: dict[int, JointPart] = {}
        for at in ranked[:most]:
            if part := self._part(at, as_echo, says[at] > DOMINANT * says.sum(), crowded):
                parts[at] = part
                if crowded and len(parts) == FIRST_LOOK and _combine(parts, as_echo) > HOPELESS:
                    return {}
        return parts

    def _rest(
        self, ranked: Sequence[int], modelled: Mapping[int, JointPart]
    ) -> dict[int, JointPart]:
        """The others keep the screen's score, as far as the models have borne the screen out."""
        screened = self.quick.screening.z[[*modelled], self.place]
        agreement = screened @ [part.z for part in modelled.values()] / (screened @ screened + TINY)
        trust = float(np.clip(agreement, 0, 1))
        return {at: self._screened(at, trust) for at in ranked if at not in modelled}

    def _part(self, at: int, as_echo: bool, dominant: bool, crowded: bool) -> JointPart | None:
        """A risk set that carries much of the result, or was a suspect, gets the full treatment."""
        quick = self.quick
        risk_set, units = quick.risk_sets[at], quick.confirmer.table.units
        emphasis = self._emphasis(at, as_echo)
        if emphasis is not None and not emphasis[risk_set.rows].any():
            return None
        if risk_set in self.refuted and not as_echo:
            return self.refuted[risk_set]
        if dominant or (risk_set in self.refuted and not crowded):
            score = quick.confirmer.confirm(risk_set, quick.response, False, 0.0, emphasis)
            return JointPart.of(score, units)
        if as_echo or quick.adds_to_screen(at):
            return JointPart.of(quick.score(at, emphasis), units)
        return self._screened(at, 1.0)

    def _screened(self, at: int, trust: float) -> JointPart:
        line, units = self.quick.screening.residuals[at], self.quick.confirmer.table.units
        by_unit = line if units is None else np.bincount(units, line)
        return JointPart(trust * float(self.z[at]), 1.0, by_unit)

    def _emphasis(self, at: int, as_echo: bool) -> Array | None:
        return self.quick.screening.emphasis(at, self.place) if as_echo else None


def _combine(parts: Mapping[int, JointPart], as_echo: bool) -> float:
    z = np.array([part.z for part in parts.values()])
    lines = np.array([part.by_unit for part in parts.values()], dtype=np.float32)
    correlation = correlations(lines)
    if not as_echo:
        return whitened_tail(z, correlation, _ridge(*lines.shape))[0]
    expected = [part.spread for part in parts.values()]
    weights = np.linalg.solve(correlation + ECHO_RIDGE * np.eye(len(z)), expected)
    return float(log_ndtr(-(weights @ z) / np.sqrt(weights @ correlation @ weights + TINY)))


def _ridge(risk_sets: int, rows: int) -> float:
    """The more risk sets per row, the less their correlations can be trusted."""
    return RIDGE + 4 * risk_sets / rows
