"""A quick test of every event at once, from one Gram matrix, to find the suspects."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri, ndtri

from missingness.engines import regression
from missingness.engines.learning import Learner
from missingness.engines.mi_us.events import Event
from missingness.engines.mi_us.responses import Response, spread_of
from missingness.engines.tails import LOG_2, TINY, normal_score, sum_tail
from missingness.table import Array

MOST_FEATURES = 1_500
RIDGE = 1e-4
RESPONSES_THAT_SHAPE = 4
CAUSE_Z = 1.0
ECHO_P = 1e-4
MOST_CAUSES = 120


@dataclass(frozen=True)
class Screening:
    """`shift` and `spread` are two-sided log p-values, and `z` scores, by event and response.

    `residuals` is what the other columns leave of each event, and `left` of each response.
    `causes` marks, for an event that they predict, the blocks of the design that may do so.
    `echoes` is, by event, holed column and response, the shift expected where that column is one of
    `hidden`; `echo` is each row's part in the test of that, by response.
    """

    shift: Array
    spread: Array
    z: Array
    residuals: Array
    left: Array
    causes: Array
    hidden: Array
    echoes: Array
    echo: Array

    @property
    def echo_sizes(self) -> Array:
        return np.asarray((self.echoes**2).sum(axis=1))

    def emphasis(self, at: int, place: int) -> Array:
        """The shift expected in each row, for one event and response."""
        sources = np.flatnonzero(self.echoes[at, :, place])
        return np.asarray(self.echoes[at, sources, place] @ self.hidden[sources])


def shape_design(learner: Learner, responses: Sequence[Response]) -> None:
    """Grow the shared design by what the target needs; what it does not need cannot confound."""
    values = [each.values for each in responses]
    learner.start(values, most=MOST_FEATURES)
    leading = values[:RESPONSES_THAT_SHAPE]
    learner.choose_factor(leading)
    residuals = list(_LeastSquares(learner, leading).residuals)
    learner.add_curves(leading, residuals)
    learner.add_products(residuals)


def screen(learner: Learner, events: Sequence[Event], responses: Sequence[Response]) -> Screening:
    count = len(responses)
    lines = [*(each.values for each in responses), *(each.missing for each in events)]
    whole = _LeastSquares(learner, lines)
    factor = None if learner.factor is None else learner.factor.column
    unfactored = None
    if any(factor in event.left_out for event in events):
        unfactored = _LeastSquares(learner, lines, with_factor=False)
    owned = defaultdict(list)
    for number, block in enumerate(learner.blocks, start=1):
        for owner in block.owners:
            owned[owner].append(number)
    shape = len(events), count
    holed = [at for at, each in enumerate(learner.blocks) if each.is_line and each.owners[0].holes]
    sources = np.searchsorted(whole.blocks, np.array(holed, dtype=int) + 1)
    hidden = np.array([learner.blocks[at].owners[0].missing for at in holed], dtype=bool).reshape(
        len(holed), len(lines[0])
    )
    found = Screening(
        shift=np.zeros(shape),
        spread=np.zeros(shape),
        z=np.zeros(shape),
        residuals=np.zeros((len(events), len(lines[0])), dtype=np.float32),
        left=whole.residuals[:count],
        causes=np.zeros((len(events), len(learner.blocks) + 1), dtype=bool),
        hidden=hidden,
        echoes=np.zeros((len(events), len(holed), count), dtype=np.float32),
        echo=np.zeros((count, len(lines[0])), dtype=np.float32),
    )
    for at, event in enumerate(events):
        system = unfactored if unfactored and factor in event.left_out else whole
        dropped = np.zeros(len(learner.blocks) + 1, dtype=bool)
        dropped[[number for column in event.left_out for number in owned[column]]] = True
        left, spare, slopes = system.without(dropped, [*range(count), count + at])
        holes = found.residuals[at] = left[-1]
        found.causes[at] = system.causes(count + at, dropped)
        chances = np.clip(event.missing - holes, 0, 1) * event.at_risk
        variances = chances * (1 - chances)
        noise = float(holes @ holes) / spare
        variances *= noise * len(holes) / max(float(variances.sum()), TINY)
        found.echoes[at] = _echoes(slopes[sources], left, spare, hidden)
        lean = 1 - 2 * float(event.missing.mean())
        for place, response in enumerate(responses):
            if found.echoes[at, :, place].any():
                found.echo[place] += holes * left[place] * found.emphasis(at, place) * event.at_risk
            wide = spread_of(response.values, response.values - left[place])
            wide = (wide - wide.mean()).astype(np.float32)
            found.shift[at, place], found.z[at, place] = _tail(
                holes, left[place], noise, variances, lean
            )
            found.spread[at, place] = _tail(
                holes, wide, noise, variances, lean, spare / len(holes)
            )[0]
    return found


def _echoes(slopes: Array, left: Array, spare: float, hidden: Array) -> Array:
    """How much each holed column makes the holes and each response vary together, where known."""
    t = slopes / np.sqrt(np.einsum("ij,ij->i", left, left) / spare + TINY)
    if not len(t) or (t[:, -1] ** 2).sum() < chdtri(len(t), ECHO_P):
        return np.zeros((len(t), len(left) - 1))
    known = np.maximum(hidden.shape[1] - hidden.sum(axis=1), 1)
    clear = (np.abs(t[:, -1:]) > CAUSE_Z) & (np.abs(t[:, :-1]) > CAUSE_Z)
    return np.asarray(clear * slopes[:, -1:] * slopes[:, :-1] / known[:, None])


def _tail(
    holes: Array, left: Array, noise: float, variances: Array, lean: float, scale: float = 1.0
) -> tuple[float, float]:
    """Lenient, since a suspect is confirmed anyway: the smaller of two variances counts."""
    total, squares = float(holes @ left), left * left
    even = noise * float(squares.sum()) + TINY
    second = scale * min(even, float(variances @ squares))
    lenient, plain = sum_tail(total, [second, even], noise * lean * float(squares @ left), 0.0)
    return min(0.0, float(lenient) + LOG_2), normal_score(total, plain)


class _LeastSquares:
    """Regressions on one design. The factor's effects are removed unshrunk, level by level."""

    def __init__(self, learner: Learner, lines: Sequence[Array], with_factor: bool = True) -> None:
        design = learner.design()
        self.blocks = design.blocks
        self.factor = design.factor if with_factor else None
        self.features = self._within_levels(design.features)
        self.gram = regression.gram(self.features)
        self.inverse = np.linalg.inv(self.gram + np.diag(RIDGE * np.diag(self.gram) + 1e-3))
        levels = 0 if self.factor is None else np.count_nonzero(np.bincount(self.factor))
        self.spare = len(lines[0]) - levels - float((self.inverse * self.gram).sum())
        values = np.array(lines, dtype=np.float32)
        values -= values.mean(axis=1, keepdims=True)
        self.variances = np.einsum("ij,ij->i", values, values) / len(lines[0])
        self.moments = self.features @ self._within_levels(values).T
        self.slopes = self.inverse @ self.moments
        values -= self.slopes.T.astype(np.float32) @ self.features
        self.residuals = values

    def without(self, dropped: Array, lines: Sequence[int]) -> tuple[Array, float, Array]:
        """Residuals, their degrees of freedom and slopes without some blocks, with no refit.

        Slopes are scaled to be t-scores but for the size of the residuals.
        """
        features = np.flatnonzero(dropped[self.blocks])
        inverse = self.inverse[np.ix_(features, features)]
        pull = np.linalg.solve(inverse, self.slopes[features][:, lines]).astype(np.float32)
        left = self.residuals[lines] + pull.T @ self._own_parts[features]
        across = self.inverse[:, features]
        slopes = self.slopes[:, lines] - across @ pull
        variances = np.diag(self.inverse) - (across * np.linalg.solve(inverse, across.T).T).sum(
            axis=1
        )
        slopes /= np.sqrt(np.maximum(variances, TINY))[:, None]
        slopes[features] = 0
        return left, max(self.spare + len(features), 1.0), slopes

    def causes(self, line: int, dropped: Array) -> Array:
        """The blocks that may predict a line; none, if it looks unrelated to them all."""
        squares = self.moments[:, line] ** 2 / (np.diag(self.gram) * self.variances[line] + TINY)
        squares[dropped[self.blocks]] = 0
        count = len(squares)
        related = squares.max() > ndtri(0.01 / count) ** 2 or squares.sum() > count + 4 * np.sqrt(
            count
        )
        bar = max(CAUSE_Z**2, np.sort(squares)[-MOST_CAUSES:][0]) if count > 20 else 0.0
        return np.asarray((np.bincount(self.blocks, squares >= bar) > 0) & related)

    @cached_property
    def _own_parts(self) -> Array:
        """What each feature has that the others lack, up to a scale."""
        return np.asarray(self.inverse.astype(np.float32) @ self.features)

    def _within_levels(self, lines: Array) -> Array:
        if self.factor is not None:
            sizes = np.maximum(np.bincount(self.factor), 1)
            for line in lines:
                line -= (np.bincount(self.factor, line) / sizes)[self.factor]
        return lines
