"""The one generalised linear model: logistic for booleans, else linear, with ridge penalties."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from missingness.engines.core.association import standard
from missingness.engines.nuisance.normal_equations import NormalEquations, predict
from missingness.model.table import Array

# Limits on work, and the solver's start and tolerances. A fit need only be within its own noise.
MOST_STEPS = 15
MOST_SWEEPS = 2
MOST_HALVINGS = 12
PENALTY_ROUNDS = 2
FIRST_PENALTY = 4.0
PENALTY_RANGE = (0.01, 1e12)
NEGLIGIBLE_EDF = 0.02
SETTLED_NATS = 1.5
FARTHEST_CROSSING = 6.0


@dataclass(frozen=True, eq=False)
class Design:
    """Features by rows, the first being the constant, and the block of each.

    `factor` gives each row a level with an effect of its own; thousands cost next to nothing.
    """

    features: Array
    blocks: Array
    factor: Array | None = None
    offset: Array | float = 0.0


@dataclass(frozen=True, eq=False)
class Fit:
    """`edf` has each block's effective degrees of freedom, and `factor_edf` the factor's."""

    linear: Array
    mean: Array
    edf: Array
    factor_edf: float
    slopes: Array
    effects: Array
    penalties: Array
    level_penalty: float
    equations: NormalEquations = field(repr=False)

    @cached_property
    def leverage(self) -> Array:
        return self.equations.leverage()


def fit(design: Design, values: Array, weights: Array, start: Fit | None = None) -> Fit:
    """Each block's penalty maximises the evidence (MacKay).

    Terms that take no degrees of freedom drop out on the way, so wide designs stay quick.
    `start` is a fit of the same values on the first blocks of this design.
    """
    search = _Newton(design, values, weights, start)
    for _ in range(MOST_STEPS):
        search.drop_unused()
        fall = search.step()
        search.renew_noise(search.edf.sum() + search.level_edf)
        if fall < SETTLED_NATS * search.noise:
            break
    assert search.equations is not None
    slopes = np.zeros(len(design.features))
    slopes[search.live], effects = search.parts(search.point)
    return Fit(
        linear=search.linear,
        mean=search.mean,
        edf=search.edf,
        factor_edf=search.level_edf,
        slopes=slopes,
        effects=effects,
        penalties=search.penalties,
        level_penalty=search.level_penalty,
        equations=search.equations,
    )


def backfit(
    linear: Array, factors: Sequence[Array], values: Array, weights: Array
) -> tuple[Array, Array]:
    """`linear` with a shrunk effect for each level of several factors, and the rows' leverage.

    It gets a new slope, since log odds that left out a factor are too near to zero.
    """
    line = np.broadcast_to(linear, values.shape)
    features = np.array([np.ones(len(values)), standard(line)], dtype=np.float32)
    effects = np.zeros((len(factors), len(values)))
    fits: dict[int, Fit] = {}
    for at in [*range(len(factors))] * min(len(factors), MOST_SWEEPS):
        design = Design(features, np.arange(2), factors[at], effects.sum(axis=0) - effects[at])
        start = fits.get(at)
        if start is not None:
            own = predict(features, factors[at], start.slopes, start.effects)
            start = replace(start, linear=own + design.offset)
        fits[at] = fit(design, values, weights, start)
        effects[at] = fits[at].effects[factors[at]]
    return fits[at].linear, np.sum([each.leverage for each in fits.values()], axis=0)


class _Newton:
    """Damped steps on a `point`: the slopes and the factor's effects. Each renews the penalties."""

    def __init__(self, design: Design, values: Array, weights: Array, start: Fit | None) -> None:
        self.values, self.weights = values, weights
        self.features, self.blocks, self.factor = design.features, design.blocks, design.factor
        self.offset, self.live = design.offset, np.arange(len(self.blocks))
        self.equations: NormalEquations | None = None
        count = int(self.blocks.max()) + 1
        self.edf: Array = np.ones(count)
        self.level_edf = 0.0
        self.penalties, self.level_penalty = np.full(count, FIRST_PENALTY), FIRST_PENALTY
        self.penalties[0] = 1e-6
        slopes = np.zeros(len(self.blocks))
        effects = np.zeros(0 if self.factor is None else int(self.factor.max()) + 1)
        average = float(np.average(values, weights=weights))
        slopes[0] = logit(np.clip(average, 1e-6, 1 - 1e-6)) if self.is_binary else average
        self.linear = np.full(len(values), slopes[0]) + self.offset
        self.least_noise = 1e-6 * float(np.var(values)) + 1e-12
        if start is not None:
            self.edf[: len(start.edf)] = start.edf
            self.penalties[: len(start.edf)] = start.penalties
            slopes[: len(start.slopes)] = start.slopes
            self.linear, effects = start.linear, start.effects
            self.level_penalty = start.level_penalty
        self.point = np.concatenate([slopes, effects])
        self.renew_noise(0.0)

    @property
    def is_binary(self) -> bool:
        return bool(self.values.dtype == bool)

    @property
    def mean(self) -> Array:
        return np.asarray(expit(self.linear)) if self.is_binary else self.linear

    def loss(self, point: Array, linear: Array) -> float:
        values = self.values
        misfit = log_loss(values, linear) if self.is_binary else (values - linear) ** 2 / 2
        return float(self.weights @ misfit + self.penalty(point) / 2)

    def step(self) -> float:
        """Move once, and return the fall in the penalised loss."""
        mean = self.mean
        point, linear = self.propose(mean)
        # A rare flag can be thrown so far that it has no curvature left, and looks useless.
        crossed = self.is_binary & (np.where(mean < 0.5, linear, -linear) > FARTHEST_CROSSING)
        if crossed.any():
            moved = np.abs(linear - self.linear)[crossed]
            part = float(((np.abs(self.linear[crossed]) + FARTHEST_CROSSING) / moved).min())
            point = self.point + part * (point - self.point)
            linear = self.linear + part * (linear - self.linear)
        before = self.loss(self.point, self.linear)
        for _ in range(MOST_HALVINGS):
            if (fall := before - self.loss(point, linear)) > -1e-6 * abs(before):
                break
            point, linear = (point + self.point) / 2, (linear + self.linear) / 2
        self.point, self.linear = point, linear
        return fall

    def parts(self, point: Array) -> tuple[Array, Array]:
        return point[: len(self.blocks)], point[len(self.blocks) :]

    def drop_unused(self) -> None:
        live = (self.edf[self.blocks] > NEGLIGIBLE_EDF) | (self.blocks == 0)
        if self.is_binary and live.mean() < 0.85:
            self.point = np.delete(self.point, np.flatnonzero(~live))
            self.live, self.blocks = self.live[live], self.blocks[live]
            self.features = self.features[live]
            self.linear = self._linear(*self.parts(self.point))

    def propose(self, mean: Array) -> tuple[Array, Array]:
        if self.is_binary or self.equations is None:
            curvature = mean * (1 - mean) + 1e-7 if self.is_binary else 1.0
            self.equations = NormalEquations(self.features, self.factor, self.weights * curvature)
        own = self.linear - self.offset
        working = self.equations.weights * own + self.weights * (self.values - mean)
        moments = self.equations.moments(working)
        slopes, effects = self._solve(self.equations, moments)
        self.level_penalty = float(self._best_penalty(self.level_edf, effects @ effects))
        for _ in range(PENALTY_ROUNDS):
            sizes = np.bincount(self.blocks, slopes**2, len(self.edf))
            self.penalties[1:] = self._best_penalty(self.edf, sizes)[1:]
            slopes, effects = self._solve(self.equations, moments)
        return np.concatenate([slopes, effects]), self._linear(slopes, effects)

    def penalty(self, point: Array) -> float:
        slopes, effects = self.parts(point)
        return float(
            self.penalties[self.blocks] @ slopes**2 + self.level_penalty * effects @ effects
        )

    def renew_noise(self, edf: float) -> None:
        self.noise = 1.0
        if not self.is_binary:
            squares = float(self.weights @ (self.values - self.linear) ** 2)
            self.noise = max(squares / max(float(self.weights.sum()) - edf, 1.0), self.least_noise)

    def _linear(self, slopes: Array, effects: Array) -> Array:
        return np.asarray(predict(self.features, self.factor, slopes, effects) + self.offset)

    def _solve(
        self, equations: NormalEquations, moments: tuple[Array, Array]
    ) -> tuple[Array, Array]:
        penalties = self.penalties[self.blocks]
        equations.penalise(penalties, self.level_penalty)
        taken = np.clip(1 - penalties * equations.variances, 0, 1)
        self.edf = np.bincount(self.blocks, taken, len(self.edf))
        self.level_edf = float(equations.level_mass @ equations.level_scale)
        return equations.solve(*moments)

    def _best_penalty(self, edf: Array | float, size: Array | float) -> Array:
        return np.asarray(np.clip((self.noise * edf + 1e-9) / (size + 1e-18), *PENALTY_RANGE))


def log_loss(values: Array, linear: Array) -> Array:
    return np.asarray(np.log1p(np.exp(-np.abs(linear))) + np.maximum(linear, 0) - values * linear)
