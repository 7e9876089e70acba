"""The GCM with least squares, for every risk set from one Gram matrix, to find the suspects."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import chdtri

from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.tails import LOG_2, TINY, normal_score, sum_tail
from missingness.engines.core.thresholds import CLEAR
from missingness.engines.mi_us.least_squares import CAUSE_Z, LeastSquares, Solution
from missingness.engines.mi_us.responses import Response, spread_of
from missingness.engines.nuisance.model import Nuisance
from missingness.model.table import Array, Column


@dataclass(frozen=True)
class Screening:
    """By risk set, shift or spread, and response: two-sided log p-values. The shifts have `z`.

    `residuals` is what the other columns leave of each risk set, and `unexplained` the share of
    each response's variance.
    `causes` marks, for a risk set that they predict, the blocks of the design that may do so.
    `expected_shifts` is, by risk set, column of `hidden` and response, the shift expected where
    that column is missing. `weighted_parts` has each row's part in the test of that, by response.
    """

    log_p: Array
    z: Array
    residuals: Array
    unexplained: Array
    causes: Array
    hidden: Sequence[Column]
    expected_shifts: Array
    weighted_parts: Array

    @property
    def expected_sizes(self) -> Array:
        return np.asarray((self.expected_shifts**2).sum(axis=1))

    def emphasis(self, at: int, place: int) -> Array:
        """The shift expected in each row, for one risk set and response."""
        expected = np.zeros(self.weighted_parts.shape[1], dtype=np.float32)
        for source in np.flatnonzero(self.expected_shifts[at, :, place]).tolist():
            expected += self.expected_shifts[at, source, place] * self.hidden[source].missing
        return expected


def screen(
    nuisance: Nuisance, risk_sets: Sequence[RiskSet], responses: Sequence[Response]
) -> Screening:
    count, rows = len(responses), len(nuisance.weights)
    holed = [at for at, each in enumerate(nuisance.blocks) if each.is_line and each.owners[0].holes]
    sources = np.searchsorted(nuisance.block_of_feature, np.array(holed, dtype=int) + 1)
    shape = len(risk_sets), count
    found = Screening(
        log_p=np.zeros((len(risk_sets), 2, count)),
        z=np.zeros(shape),
        residuals=np.zeros((len(risk_sets), rows), dtype=np.float32),
        unexplained=np.ones(shape),
        causes=np.zeros((len(risk_sets), len(nuisance.blocks) + 1), dtype=bool),
        hidden=[nuisance.blocks[at].owners[0] for at in holed],
        expected_shifts=np.zeros((len(risk_sets), len(holed), count), dtype=np.float32),
        weighted_parts=np.zeros((count, rows), dtype=np.float32),
    )
    for at, solution, left, causes in _regressions(nuisance, risk_sets, responses):
        risk_set = risk_sets[at]
        holes = found.residuals[at] = left[-1]
        found.causes[at] = causes
        slopes = solution.scores[sources]
        t = slopes / np.sqrt(np.einsum("ij,ij->i", left, left) / solution.spare + TINY)
        found.expected_shifts[at] = _expected_shifts(slopes, t, found.hidden)
        variances = np.clip(risk_set.missing - holes, 0, 1) * risk_set.at_risk
        variances *= 1 - variances
        noise = float(holes @ holes) / solution.spare
        variances *= noise * rows / max(float(variances.sum()), TINY)
        test = partial(_tail, holes, noise, variances, 1 - 2 * float(risk_set.missing.mean()))
        for place, response in enumerate(responses):
            if found.expected_shifts[at, :, place].any():
                found.weighted_parts[place] += (
                    holes * left[place] * found.emphasis(at, place) * risk_set.at_risk
                )
            wide = spread_of(response.values, response.values - left[place])
            wide = (wide - wide.mean()).astype(np.float32)
            found.log_p[at, 0, place], found.z[at, place] = test(left[place])
            found.log_p[at, 1, place] = test(wide, solution.spare / rows)[0]
            found.unexplained[at, place] = left[place] @ left[place] / rows / response.variance
    return found


def _regressions(
    nuisance: Nuisance, risk_sets: Sequence[RiskSet], responses: Sequence[Response]
) -> Iterator[tuple[int, Solution, Array, Array]]:
    """For each risk set: the responses and then its holes, regressed on the columns it may use."""
    count = len(responses)
    lines = [*(each.values for each in responses), *(each.missing for each in risk_sets)]
    owned = defaultdict(list)
    for number, block in enumerate(nuisance.blocks, start=1):
        for owner in block.owners:
            owned[owner].append(number)
    dropped = np.zeros((len(risk_sets), len(nuisance.blocks) + 1), dtype=bool)
    for line, risk_set in zip(dropped, risk_sets, strict=True):
        line[[number for column in risk_set.left_out for number in owned[column]]] = True
    factor = nuisance.factor and nuisance.factor.column
    for with_factor in (True, False):
        mine = [at for at, each in enumerate(risk_sets) if (factor in each.left_out) != with_factor]
        if mine:
            system = LeastSquares(nuisance, lines, with_factor)
            solutions = [system.solve([*range(count), count + at], dropped[at]) for at in mine]
            for at, solution, left in zip(
                mine, solutions, system.residuals(solutions), strict=True
            ):
                yield at, solution, left, system.causes(count + at, dropped[at])


def _expected_shifts(slopes: Array, t: Array, hidden: Sequence[Column]) -> Array:
    """How much each holed column makes the holes and each response vary together, where known."""
    if not len(t) or (t[:, -1] ** 2).sum() < chdtri(len(t), np.exp(CLEAR)):
        return np.zeros_like(t[:, :-1])
    known = np.array([column.filled for column in hidden])
    clear = (np.abs(t[:, -1:]) > CAUSE_Z) & (np.abs(t[:, :-1]) > CAUSE_Z)
    return np.asarray(clear * slopes[:, -1:] * slopes[:, :-1] / known[:, None])


def _tail(
    holes: Array, noise: float, variances: Array, lean: float, left: Array, scale: float = 1.0
) -> tuple[float, float]:
    """Lenient, since a suspect is confirmed anyway: the smaller of two variances counts."""
    total, squares = float(holes @ left), left * left
    even = noise * float(squares.sum()) + TINY
    second = scale * min(even, float(variances @ squares))
    lenient, plain = sum_tail(total, [second, even], noise * lean * float(squares @ left), 0.0)
    return min(0.0, float(lenient) + LOG_2), normal_score(total, plain)
