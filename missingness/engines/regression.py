"""Linear and logistic fits that decide for themselves which blocks of features matter."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, logit

from missingness.table import Array

BLOCK = 1 << 13
MOST_STEPS = 12
PENALTY_ROUNDS = 3
WEAKEST_PENALTY = 0.01
NEGLIGIBLE = 0.02


@dataclass(frozen=True, eq=False)
class Design:
    """Features by rows, the first being the constant, and the block of each.

    `factor` gives each row a level with an effect of its own; thousands cost next to nothing.
    """

    features: Array
    blocks: Array
    factor: Array | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    """`usage` is the degrees of freedom that each block took; `leverage` is per row."""

    linear: Array
    mean: Array
    usage: Array
    factor_usage: float
    leverage: Array | None = None


def gram(features: Array, weights: Array | None = None) -> Array:
    """Summed in blocks: single precision is fast, and exact enough within one."""
    total = np.zeros((len(features), len(features)))
    roots = None if weights is None else np.sqrt(weights, dtype=np.float32)
    for start in range(0, features.shape[1], BLOCK):
        block = features[:, start : start + BLOCK]
        block = block if roots is None else block * roots[start : start + BLOCK]
        total += block @ block.T
    return total


class _Equations:
    """The weighted normal equations, with the factor eliminated."""

    def __init__(self, features: Array, factor: Array | None, weights: Array) -> None:
        self.features, self.factor, self.weights = features, factor, weights
        self.gram = gram(features, weights)
        self.level_mass = np.zeros(0)
        self.level_sums = np.zeros((len(features), 0))
        if factor is not None:
            self.level_mass = np.bincount(factor, weights)
            self.level_sums = np.array([np.bincount(factor, line * weights) for line in features])

    def penalise(self, penalties: Array, level_penalty: float) -> None:
        self.level_scale = 1 / (self.level_mass + level_penalty)
        reduced = self.gram - (self.level_sums * self.level_scale) @ self.level_sums.T
        # The floor covers the rounding of single precision where features are collinear.
        reduced[np.diag_indices_from(reduced)] += penalties + 1e-5 * np.diag(self.gram) + 1e-9
        self.inverse = cho_solve(
            cho_factor(reduced, check_finite=False), np.eye(len(reduced)), check_finite=False
        )

    def moments(self, weighted: Array) -> tuple[Array, Array]:
        by_level = np.zeros(0) if self.factor is None else np.bincount(self.factor, weighted)
        return (self.features @ weighted.astype(np.float32)).astype(float), by_level

    def solve(self, by_feature: Array, by_level: Array) -> tuple[Array, Array]:
        slopes = self.inverse @ (by_feature - self.level_sums @ (self.level_scale * by_level))
        return slopes, self.level_scale * (by_level - slopes @ self.level_sums)

    def predict(self, slopes: Array, effects: Array) -> Array:
        linear = (slopes.astype(np.float32) @ self.features).astype(float)
        return linear if self.factor is None else linear + effects[self.factor]

    def leverage(self) -> Array:
        inverse = self.inverse.astype(np.float32)
        means = (self.level_sums * self.level_scale).astype(np.float32)
        spread = np.empty(len(self.weights))
        for start in range(0, len(spread), BLOCK):
            span = slice(start, start + BLOCK)
            block = self.features[:, span]
            block = block if self.factor is None else block - means[:, self.factor[span]]
            spread[span] = np.einsum("ij,ij->j", inverse @ block, block)
        if self.factor is not None:
            spread += self.level_scale[self.factor]
        return np.asarray(np.clip(spread * self.weights, 0, 1))


def fit(design: Design, values: Array, weights: Array, leverage: bool = False) -> Fit:
    """Logistic for booleans, else linear. Each block's penalty maximises the evidence (MacKay).

    Blocks that take no degrees of freedom drop out on the way, so wide designs stay quick.
    """
    binary = values.dtype == bool
    average = (
        float(np.clip(np.average(values, weights=weights), 1e-6, 1 - 1e-6))
        if binary
        else float(np.average(values, weights=weights))
    )
    noise = (
        1.0 if binary else max(float(np.average((values - average) ** 2, weights=weights)), 1e-12)
    )
    start_noise = noise
    count = int(design.blocks.max()) + 1
    features, blocks = design.features, design.blocks
    penalties, level_penalty = np.full(count, 4.0), 4.0
    penalties[0] = 1e-6
    slopes = np.zeros(len(features))
    slopes[0] = logit(average) if binary else average
    effects = np.zeros(0 if design.factor is None else int(design.factor.max()) + 1)
    linear = np.full(len(values), slopes[0])

    def loss(linear: Array, slopes: Array, effects: Array) -> float:
        misfit = np.logaddexp(0, linear) - values * linear if binary else (values - linear) ** 2 / 2
        return float(
            weights @ misfit
            + (penalties[blocks] @ slopes**2 + level_penalty * effects @ effects) / 2
        )

    equations = None
    for _ in range(MOST_STEPS):
        mean = expit(linear) if binary else linear
        if binary or equations is None:
            equations = _Equations(
                features, design.factor, weights * (mean * (1 - mean) + 1e-7) if binary else weights
            )
        moments = equations.moments(equations.weights * linear + weights * (values - mean))
        for round_ in range(PENALTY_ROUNDS + 1):
            equations.penalise(penalties[blocks], level_penalty)
            new_slopes, new_effects = equations.solve(*moments)
            usage = np.bincount(
                blocks, np.clip(1 - penalties[blocks] * np.diag(equations.inverse), 0, 1), count
            )
            level_usage = float(equations.level_mass @ equations.level_scale)
            if round_ < PENALTY_ROUNDS:
                sizes = np.bincount(blocks, new_slopes**2, count)
                penalties[1:] = np.clip(
                    (noise * usage + 1e-9) / (sizes + 1e-18), WEAKEST_PENALTY, 1e12
                )[1:]
                level_penalty = float(
                    np.clip(
                        noise * level_usage / (new_effects @ new_effects + 1e-18),
                        WEAKEST_PENALTY,
                        1e12,
                    )
                )
        new_linear = equations.predict(new_slopes, new_effects)
        before = loss(linear, slopes, effects)
        for _ in range(12):
            if (gain := before - loss(new_linear, new_slopes, new_effects)) > -1e-6 * abs(before):
                break
            new_linear, new_slopes, new_effects = (
                (new_linear + linear) / 2,
                (new_slopes + slopes) / 2,
                (new_effects + effects) / 2,
            )
        linear, slopes, effects = new_linear, new_slopes, new_effects
        if not binary:
            spare = max(weights.sum() - usage.sum() - level_usage, 1.0)
            noise = max(float(weights @ (values - linear) ** 2) / spare, 1e-6 * start_noise)
        if gain < 0.25 * noise:
            break
        live = usage[blocks] > NEGLIGIBLE
        live[0] = True
        if live.mean() < 0.8:
            features, blocks, slopes, equations = features[live], blocks[live], slopes[live], None
            linear = slopes.astype(np.float32) @ features + (
                0.0 if design.factor is None else effects[design.factor]
            )
            linear = linear.astype(float)
    mean = expit(linear) if binary else linear
    if not leverage:
        return Fit(linear, mean, usage, level_usage)
    if equations is None:
        equations = _Equations(
            features, design.factor, weights * (mean * (1 - mean) + 1e-7) if binary else weights
        )
        equations.penalise(penalties[blocks], level_penalty)
    return Fit(linear, mean, usage, level_usage, equations.leverage())


def project_out(features: Array, factor: Array | None, values: Array, weights: Array) -> Array:
    """What is left of `values` after an unshrunk weighted regression."""
    equations = _Equations(features, factor, weights)
    equations.penalise(np.full(len(features), 1e-4), 1e-4)
    return np.asarray(
        values - equations.predict(*equations.solve(*equations.moments(weights * values)))
    )
