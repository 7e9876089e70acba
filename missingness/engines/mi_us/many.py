"""Many indicators that each shift the target a little: in any way, or as the data would suggest.

The first is a quadratic form of their scores. The second is a weighted GCM. If holes follow a
column's values where they are known, and so does the target, both may go on following them where
they are hidden. That fixes the sign and the rows of every shift at once.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.tails import TINY, whitened_tail
from missingness.engines.core.thresholds import POSSIBLE, SCORE_RIDGE
from missingness.engines.mi_us.gcm import gcm
from missingness.engines.mi_us.models import Models
from missingness.engines.mi_us.screen import Screening
from missingness.engines.nuisance.normal_equations import correlations
from missingness.engines.scan.search import SUSPECT
from missingness.model.table import Array

# Any weights keep the level. These are steadier for a larger ridge.
WEIGHTED_RIDGE = 0.3
# Limits on work. They can only raise a p-value.
MOST_MODELLED = 64
MOST_FLEXIBLE = 8
DOMINANT, STRONG_Z = 0.4, 6.0
FIRST_LOOK = 16


def quadratic_screen(screening: Screening) -> Array:
    """A score that needs no company is left to its own test: it is often the screen's error."""
    weak = screening.z * (np.abs(screening.z) < STRONG_Z)
    return quadratic_log_p(weak, correlations(screening.residuals), screening.residuals.shape[1])


def quadratic_log_p(z: Array, correlation: Array, rows: int) -> Array:
    """For each response, from scores by risk set and response."""
    return np.array([whitened_tail(each, correlation, _ridge(len(z), rows))[0] for each in z.T])


def weighted_screen(screening: Screening) -> Array:
    spread = np.sqrt(
        np.einsum("ij,ij->i", screening.weighted_parts, screening.weighted_parts) + TINY
    )
    return np.asarray(log_ndtr(-screening.weighted_parts.sum(axis=1) / spread))


@dataclass(frozen=True, eq=False)
class JointPart:
    """What is kept of one risk set's score: as it is, and less what MAR would give."""

    z: float
    z_beyond_mar: float
    sd: float
    by_unit: Array


@dataclass(frozen=True, eq=False)
class JointTest:
    """For the response at `place`. `suspects` are the risk sets that the screen suspects alone."""

    models: Models
    screening: Screening
    risk_sets: Sequence[RiskSet]
    suspects: Collection[int]
    place: int
    is_weighted: bool

    def confirm(self) -> tuple[float, dict[int, float]]:
        """The log p-value with logistic or flexible models, and the score of each risk set."""
        screening, place = self.screening, self.place
        says = (
            screening.expected_sizes[:, place] if self.is_weighted else screening.z[:, place] ** 2
        )
        ranked = [int(at) for at in np.argsort(-says, kind="stable") if says[at]]
        modelled = ranked[: max(MOST_MODELLED, len(ranked) // 3)]
        parts: dict[int, JointPart] = {}
        for rank, at in enumerate(modelled):
            is_suspect = at in self.suspects and rank < MOST_FLEXIBLE
            parts[at] = self._part(at, is_suspect or says[at] > DOMINANT * says.sum())
            if len(parts) == FIRST_LOOK < len(ranked) / 2 and self._combine(parts, 0) > POSSIBLE:
                return 0.0, {}
        unmodelled = len(ranked) - len(modelled)
        log_p = self._combine(parts, unmodelled) if parts else 0.0
        return log_p, {at: part.z for at, part in parts.items()}

    def _part(self, at: int, is_flexible: bool) -> JointPart:
        models, risk_set = self.models, self.risk_sets[at]
        response, units = models.responses[self.place], models.table.units
        emphasis = self.screening.emphasis(at, self.place) if self.is_weighted else None
        if is_flexible:
            residuals = models.fairly(risk_set, response, False, np.log(SUSPECT)).residuals
        else:
            residuals = models.logistic(risk_set, response, self.screening.causes[at])
        score = gcm(residuals, emphasis)
        beyond = gcm(residuals, emphasis, models.expected(risk_set, response))
        line = np.zeros(len(risk_set.missing), dtype=np.float32)
        line[risk_set.rows] = score.parts
        by_unit = line if units is None else np.bincount(units, line)
        return JointPart(score.z, beyond.z, score.sd, by_unit)

    def _combine(self, parts: Mapping[int, JointPart], unmodelled: int) -> float:
        """The weaker of the two ways. The `unmodelled` add degrees of freedom and no evidence."""
        lines = np.array([part.by_unit for part in parts.values()], dtype=np.float32)
        correlation = correlations(lines)
        ways = np.array([(part.z, part.z_beyond_mar) for part in parts.values()]).T
        if not self.is_weighted:
            ridge = _ridge(*lines.shape)
            return max(whitened_tail(z, correlation, ridge, unmodelled)[0] for z in ways)
        expected = [part.sd for part in parts.values()]
        weights = np.linalg.solve(correlation + WEIGHTED_RIDGE * np.eye(len(lines)), expected)
        spread = np.sqrt(weights @ correlation @ weights + TINY)
        return float(log_ndtr(-(ways @ weights).min() / spread))


def _ridge(risk_sets: int, rows: int) -> float:
    """The more scores per row, the less their correlations can be trusted."""
    return SCORE_RIDGE + 4 * risk_sets / rows
