"""A quick test of every event at once, from one Gram matrix, to find the suspects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from missingness.engines import regression
from missingness.engines.learning import Learner
from missingness.engines.mi_us.events import Event
from missingness.engines.mi_us.responses import Response, spread_of
from missingness.engines.tails import LOG_2, TINY, sum_tail
from missingness.table import Array

MOST_FEATURES = 1_500
RIDGE = 1e-4
RESPONSES_THAT_SHAPE = 4


@dataclass(frozen=True)
class Screening:
    """Arrays of (events, responses): two-sided log p-values, and the shift's normal score.

    `residuals` holds what the other columns leave of each event.
    """

    shift: Array
    spread: Array
    z: Array
    residuals: Array


def shape_design(learner: Learner, responses: Sequence[Response]) -> None:
    """Grow the shared design by what the target needs; what it does not need cannot confound."""
    values = [each.values for each in responses]
    learner.start(values, most=MOST_FEATURES)
    learner.choose_factor(values)
    leading = values[:RESPONSES_THAT_SHAPE]
    residuals = list(_LeastSquares(learner).residuals(np.array(leading, dtype=np.float32))[0])
    learner.add_curves(leading, residuals)
    learner.add_products(residuals)


def screen(learner: Learner, events: Sequence[Event], responses: Sequence[Response]) -> Screening:
    shape = len(events), len(responses)
    shift, spread, z = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    holes_left = np.zeros((len(events), len(responses[0].values)), dtype=np.float32)
    for at, holes, targets, spare in _residuals(learner, events, responses):
        event = events[at]
        chances = np.clip(event.missing - holes, 0, 1) * event.at_risk
        variances = chances * (1 - chances)
        noise = float(holes @ holes) / spare
        variances *= noise * len(holes) / max(float(variances.sum()), TINY)
        rate = float(event.missing.mean())
        holes_left[at] = holes
        for place, (response, left) in enumerate(zip(responses, targets, strict=True)):
            shift[at, place], z[at, place] = _tail(holes, left, noise, variances, rate)
            wide = spread_of(response.values, response.values - left)
            spread[at, place] = _tail(
                holes,
                wide - wide.mean(),
                noise * spare / len(holes),
                variances * spare / len(holes),
                rate,
            )[0]
    return Screening(shift, spread, z, holes_left)


def _tail(
    holes: Array, left: Array, noise: float, variances: Array, rate: float
) -> tuple[float, float]:
    """Lenient, since a suspect is confirmed anyway: the smaller of two variances counts."""
    total, squares = float(holes @ left), left * left
    second = max(min(noise * float(squares.sum()), float(variances @ squares)), TINY)
    z = total / np.sqrt(noise * float(squares.sum()) + TINY)
    third = noise * (1 - 2 * rate) * float(squares @ left)
    return min(0.0, float(sum_tail(total, second, third, 0.0)) + LOG_2), z


def _residuals(
    learner: Learner, events: Sequence[Event], responses: Sequence[Response]
) -> Iterator[tuple[int, Array, Array, float]]:
    """For each event, what the other columns leave of its holes and of each response."""
    lines = [*(each.values for each in responses), *(each.missing for each in events)]
    values = np.array(lines, dtype=np.float32)
    owners = [frozenset(block.owners) for block in learner.blocks]
    factor = None if learner.factor is None else learner.factor.column
    for with_factor in (True, False):
        mine = [
            at for at, event in enumerate(events) if (factor not in event.left_out) == with_factor
        ]
        if not mine:
            continue
        system = _LeastSquares(learner, with_factor)
        residuals, slopes = system.residuals(values)
        for at in mine:
            wanted = [*range(len(responses)), len(responses) + at]
            dropped = np.array([False, *(bool(each & events[at].left_out) for each in owners)])
            features = np.flatnonzero(dropped[system.blocks])
            # Leaving features out needs no new fit: their part is put back.
            inverse = system.inverse[features]
            pull = np.linalg.solve(inverse[:, features], slopes[np.ix_(features, wanted)])
            left = residuals[wanted] + pull.T.astype(np.float32) @ system.own_parts[features]
            yield at, left[-1], left[:-1], max(system.spare + len(features), 1.0)


class _LeastSquares:
    """Regressions on one design. The factor's effects are removed unshrunk, level by level."""

    def __init__(self, learner: Learner, with_factor: bool = True) -> None:
        design = learner.design()
        self.blocks = design.blocks
        self.factor = design.factor if with_factor else None
        self.features = self._within_levels(design.features)
        gram = regression.gram(self.features)
        rows = self.features.shape[1]
        self.inverse = np.linalg.inv(gram + np.diag(RIDGE * np.diag(gram) + 1e-3))
        levels = 0 if self.factor is None else np.count_nonzero(np.bincount(self.factor))
        self.spare = rows - levels - float((self.inverse * gram).sum())

    @cached_property
    def own_parts(self) -> Array:
        """What each feature has that the others lack, up to a scale."""
        return np.asarray(self.inverse.astype(np.float32) @ self.features)

    def residuals(self, values: Array) -> tuple[Array, Array]:
        values = self._within_levels(values - values.mean(axis=1, keepdims=True))
        slopes = self.inverse @ (self.features @ values.T)
        return values - slopes.T.astype(np.float32) @ self.features, slopes

    def _within_levels(self, lines: Array) -> Array:
        if self.factor is None:
            return lines
        sizes = np.maximum(np.bincount(self.factor), 1)
        for line in lines:
            line -= (np.bincount(self.factor, line) / sizes)[self.factor]
        return lines
