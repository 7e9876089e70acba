"""Linear and logistic fits that decide for themselves which blocks of features matter."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.special import expit, logit

from missingness.engines.tails import TINY
from missingness.table import Array

BLOCK = 1 << 13
MOST_STEPS = 15
MOST_HALVINGS = 12
PENALTY_ROUNDS = 2
FIRST_PENALTY = 4.0
PENALTY_RANGE = (0.01, 1e12)
NEGLIGIBLE_USAGE = 0.02
SETTLED_NATS = 0.5
FARTHEST_CROSSING = 6.0
# The relative error of sums in single precision, which is all that tells collinear features apart.
ROUNDING = 2e-5


@dataclass(frozen=True, eq=False)
class Design:
    """Features by rows, the first being the constant, and the block of each.

    `factor` gives each row a level with an effect of its own; thousands cost next to nothing.
    """

    features: Array
    blocks: Array
    factor: Array | None = None


def gram(features: Array, weights: Array | None = None) -> Array:
    """Summed in blocks: single precision is fast, and exact enough within one."""
    total = np.zeros((len(features), len(features)))
    roots = None if weights is None else np.sqrt(weights, dtype=np.float32)
    for start in range(0, features.shape[1], BLOCK):
        block = features[:, start : start + BLOCK]
        block = block if roots is None else block * roots[start : start + BLOCK]
        total += block @ block.T
    return total


def inverse_root(matrix: Array) -> Array:
    """R with R'R the inverse of a Gram matrix, even one that rounding has left indefinite."""
    lower, failed = lapack.dpotrf(matrix, lower=True)
    if not failed:
        return np.asarray(lapack.dtrtri(lower, lower=True)[0])
    scale = np.sqrt(np.abs(np.diag(matrix))) + TINY
    variances, axes = np.linalg.eigh(matrix / np.outer(scale, scale))
    return np.asarray((axes / np.sqrt(np.maximum(np.abs(variances), ROUNDING))).T / scale)


def correlation(lines: Array) -> Array:
    """Of lines that are centred already."""
    products = gram(lines)
    scale = np.sqrt(np.diag(products)) + TINY
    return np.asarray(products / np.outer(scale, scale))


def sums_by_level(features: Array, factor: Array, weights: Array, levels: int) -> Array:
    total = np.zeros((len(features), levels))
    for start in range(0, len(factor), BLOCK):
        span = slice(start, start + BLOCK)
        entries = weights[span].astype(np.float32)
        rows = np.arange(len(entries) + 1)
        member = sparse.csc_array(
            (entries, factor[span].astype(np.intp), rows), (levels, len(entries))
        )
        total += (member @ features[:, span].T).T
    return total


class _Equations:
    """The weighted normal equations, with the factor eliminated."""

    def __init__(self, features: Array, factor: Array | None, weights: Array) -> None:
        self.features, self.factor, self.weights = features, factor, weights
        self.gram = gram(features, weights)
        self.level_mass = np.zeros(0) if factor is None else np.bincount(factor, weights)
        self.level_sums = np.zeros((len(features), len(self.level_mass)))
        if factor is not None:
            self.level_sums = sums_by_level(features, factor, weights, len(self.level_mass))

    def penalise(self, penalties: Array, level_penalty: float) -> None:
        self.level_scale = 1 / (self.level_mass + level_penalty)
        shared = self.level_sums * np.sqrt(self.level_scale)
        reduced = self.gram - shared @ shared.T
        reduced[np.diag_indices_from(reduced)] += penalties + ROUNDING * np.diag(self.gram) + 1e-9
        self.root = inverse_root(reduced)

    @property
    def variances(self) -> Array:
        return np.asarray(np.einsum("ij,ij->j", self.root, self.root))

    def moments(self, weighted: Array) -> tuple[Array, Array]:
        by_level = np.zeros(0) if self.factor is None else np.bincount(self.factor, weighted)
        return (self.features @ weighted.astype(np.float32)).astype(float), by_level

    def solve(self, by_feature: Array, by_level: Array) -> tuple[Array, Array]:
        reduced = by_feature - self.level_sums @ (self.level_scale * by_level)
        slopes = self.root.T @ (self.root @ reduced)
        return slopes, self.level_scale * (by_level - slopes @ self.level_sums)

    def leverage(self) -> Array:
        root = self.root.astype(np.float32)
        means = (self.level_sums * self.level_scale).astype(np.float32)
        spread = np.empty(len(self.weights))
        for start in range(0, len(spread), BLOCK):
            span = slice(start, start + BLOCK)
            block = self.features[:, span]
            block = root @ (block if self.factor is None else block - means[:, self.factor[span]])
            spread[span] = np.einsum("ij,ij->j", block, block)
        if self.factor is not None:
            spread += self.level_scale[self.factor]
        return np.asarray(np.clip(spread * self.weights, 0, 1))


def _predict(features: Array, factor: Array | None, slopes: Array, effects: Array) -> Array:
    linear = (slopes.astype(np.float32) @ features).astype(float)
    return np.asarray(linear if factor is None else linear + effects[factor])


@dataclass(frozen=True, eq=False)
class Fit:
    """`usage` is the degrees of freedom that each block took, and `factor_usage` the factor's."""

    linear: Array
    mean: Array
    usage: Array
    factor_usage: float
    slopes: Array
    effects: Array
    penalties: Array
    level_penalty: float
    equations: _Equations = field(repr=False)

    @cached_property
    def leverage(self) -> Array:
        return self.equations.leverage()


def fit(design: Design, values: Array, weights: Array, start: Fit | None = None) -> Fit:
    """Logistic for booleans, else linear. Each block's penalty maximises the evidence (MacKay).

    Blocks that take no degrees of freedom drop out on the way, so wide designs stay quick.
    `start` is a fit of the same values on the first blocks of this design.
    """
    search = _Search(design, values, weights, start)
    for _ in range(MOST_STEPS):
        search.drop_unused()
        if search.step() < SETTLED_NATS * search.noise:
            break
    assert search.equations is not None
    slopes = np.zeros(len(design.features))
    slopes[search.live] = search.slopes
    return Fit(
        linear=search.linear,
        mean=search.mean,
        usage=search.usage,
        factor_usage=search.level_usage,
        slopes=slopes,
        effects=search.effects,
        penalties=search.penalties,
        level_penalty=search.level_penalty,
        equations=search.equations,
    )


class _Search:
    """Newton's steps on the coefficients, with the penalties renewed at each."""

    def __init__(self, design: Design, values: Array, weights: Array, start: Fit | None) -> None:
        self.values, self.weights, self.binary = values, weights, values.dtype == bool
        self.features, self.blocks, self.factor = design.features, design.blocks, design.factor
        self.live = np.arange(len(self.blocks))
        self.equations: _Equations | None = None
        count = int(self.blocks.max()) + 1
        self.usage: Array = np.ones(count)
        self.level_usage = 0.0
        self.penalties, self.level_penalty = np.full(count, FIRST_PENALTY), FIRST_PENALTY
        self.penalties[0] = 1e-6
        self.slopes = np.zeros(len(self.blocks))
        self.effects = np.zeros(0 if self.factor is None else int(self.factor.max()) + 1)
        average = float(np.average(values, weights=weights))
        self.slopes[0] = logit(np.clip(average, 1e-6, 1 - 1e-6)) if self.binary else average
        self.linear = np.full(len(values), self.slopes[0])
        self.least_noise = 1e-6 * float(np.var(values)) + 1e-12
        if start is not None:
            self.usage[: len(start.usage)] = start.usage
            self.penalties[: len(start.usage)] = start.penalties
            self.slopes[: len(start.slopes)] = start.slopes
            self.linear, self.effects = start.linear, start.effects
            self.level_penalty = start.level_penalty
        self.noise = self._noise(0.0)

    @property
    def mean(self) -> Array:
        return np.asarray(expit(self.linear)) if self.binary else self.linear

    def drop_unused(self) -> None:
        live = (self.usage[self.blocks] > NEGLIGIBLE_USAGE) | (self.blocks == 0)
        if self.binary and live.mean() < 0.85:
            self.live, self.blocks = self.live[live], self.blocks[live]
            self.features, self.slopes = self.features[live], self.slopes[live]
            self.linear = _predict(self.features, self.factor, self.slopes, self.effects)

    def step(self) -> float:
        """Move once, and return the fall in the penalised loss."""
        mean = self.mean
        if self.binary or self.equations is None:
            curvature = mean * (1 - mean) + 1e-7 if self.binary else 1.0
            self.equations = _Equations(self.features, self.factor, self.weights * curvature)
        working = self.equations.weights * self.linear + self.weights * (self.values - mean)
        moments = self.equations.moments(working)
        slopes, effects = self._solve(self.equations, moments)
        for _ in range(PENALTY_ROUNDS):
            sizes = np.bincount(self.blocks, slopes**2, len(self.usage))
            self.penalties[1:] = self._penalty(self.usage, sizes)[1:]
            self.level_penalty = float(self._penalty(self.level_usage, effects @ effects))
            slopes, effects = self._solve(self.equations, moments)
        linear = _predict(self.features, self.factor, slopes, effects)
        # A rare flag can be thrown so far that it has no curvature left, and looks useless.
        if (
            self.binary
            and (crossed := np.where(mean < 0.5, linear, -linear) > FARTHEST_CROSSING).any()
        ):
            moved = np.abs(linear - self.linear)[crossed]
            part = float(((np.abs(self.linear[crossed]) + FARTHEST_CROSSING) / moved).min())
            linear = self.linear + part * (linear - self.linear)
            slopes = self.slopes + part * (slopes - self.slopes)
            effects = self.effects + part * (effects - self.effects)
        before = self._loss(self.linear, self.slopes, self.effects)
        for _ in range(MOST_HALVINGS):
            if (fall := before - self._loss(linear, slopes, effects)) > -1e-6 * abs(before):
                break
            linear, slopes = (linear + self.linear) / 2, (slopes + self.slopes) / 2
            effects = (effects + self.effects) / 2
        self.linear, self.slopes, self.effects = linear, slopes, effects
        self.noise = self._noise(self.usage.sum() + self.level_usage)
        return fall

    def _solve(self, equations: _Equations, moments: tuple[Array, Array]) -> tuple[Array, Array]:
        penalties = self.penalties[self.blocks]
        equations.penalise(penalties, self.level_penalty)
        taken = np.clip(1 - penalties * equations.variances, 0, 1)
        self.usage = np.bincount(self.blocks, taken, len(self.usage))
        self.level_usage = float(equations.level_mass @ equations.level_scale)
        return equations.solve(*moments)

    def _penalty(self, usage: Array | float, size: Array | float) -> Array:
        return np.asarray(np.clip((self.noise * usage + 1e-9) / (size + 1e-18), *PENALTY_RANGE))

    def _noise(self, usage: float) -> float:
        if self.binary:
            return 1.0
        squares = float(self.weights @ (self.values - self.linear) ** 2)
        return max(squares / max(float(self.weights.sum()) - usage, 1.0), self.least_noise)

    def _loss(self, linear: Array, slopes: Array, effects: Array) -> float:
        misfit = log_loss(self.values, linear) if self.binary else (self.values - linear) ** 2 / 2
        size = self.penalties[self.blocks] @ slopes**2 + self.level_penalty * effects @ effects
        return float(self.weights @ misfit + size / 2)


def log_loss(values: Array, linear: Array) -> Array:
    return np.asarray(np.log1p(np.exp(-np.abs(linear))) + np.maximum(linear, 0) - values * linear)


def project_out(features: Array, factor: Array | None, weights: Array, values: Array) -> Array:
    """What is left of `values` after an unshrunk weighted regression."""
    equations = _Equations(features, factor, weights)
    equations.penalise(np.full(len(features), 1e-4), 1e-4)
    solution = equations.solve(*equations.moments(weights * values))
    return np.asarray(values - _predict(features, factor, *solution))
