"""Weighted least squares with a ridge, and with one large factor solved level by level."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from missingness.engines.core.tails import TINY
from missingness.engines.core.thresholds import ROWS_AT_ONCE
from missingness.model.table import Array

# The relative error of sums in single precision, which is all that tells collinear features apart.
ROUNDING = 2e-5
# Enough to solve a singular design, and too little to shrink anything.
FAINT_RIDGE = 1e-4
# A limit on work.
MOST_ITERATIONS = 12


def gram(features: Array, weights: Array | None = None) -> Array:
    """Summed in blocks: single precision is fast, and exact enough within one."""
    total = np.zeros((len(features), len(features)))
    roots = None if weights is None else np.sqrt(weights, dtype=np.float32)
    for start in range(0, features.shape[1], ROWS_AT_ONCE):
        block = features[:, start : start + ROWS_AT_ONCE]
        block = block if roots is None else block * roots[start : start + ROWS_AT_ONCE]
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


def correlations(lines: Array) -> Array:
    """Of lines that are centred already."""
    products = gram(lines)
    scale = np.sqrt(np.diag(products)) + TINY
    return np.asarray(products / np.outer(scale, scale))


def sums_by_level(features: Array, factor: Array, weights: Array, levels: int) -> Array:
    total = np.zeros((len(features), levels))
    for start in range(0, len(factor), ROWS_AT_ONCE):
        span = slice(start, start + ROWS_AT_ONCE)
        entries = weights[span].astype(np.float32)
        rows = np.arange(len(entries) + 1)
        member = sparse.csc_array(
            (entries, factor[span].astype(np.intp), rows), (levels, len(entries))
        )
        total += (member @ features[:, span].T).T
    return total


class NormalEquations:
    """The weighted normal equations, with the factor eliminated."""

    def __init__(self, features: Array, factor: Array | None, weights: Array) -> None:
        self.features, self.factor, self.weights = features, factor, weights
        self.gram, self._level_penalty = gram(features, weights), -1.0
        self.level_mass = np.zeros(0) if factor is None else np.bincount(factor, weights)
        self.level_sums = np.zeros((len(features), len(self.level_mass)))
        if factor is not None:
            self.level_sums = sums_by_level(features, factor, weights, len(self.level_mass))

    def penalise(self, penalties: Array, level_penalty: float) -> None:
        if level_penalty != self._level_penalty:
            self.level_scale = 1 / (self.level_mass + level_penalty)
            shared = self.level_sums * np.sqrt(self.level_scale)
            self._reduced, self._level_penalty = self.gram - shared @ shared.T, level_penalty
        reduced = self._reduced.copy()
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
        for start in range(0, len(spread), ROWS_AT_ONCE):
            span = slice(start, start + ROWS_AT_ONCE)
            block = self.features[:, span]
            block = root @ (block if self.factor is None else block - means[:, self.factor[span]])
            spread[span] = np.einsum("ij,ij->j", block, block)
        if self.factor is not None:
            spread += self.level_scale[self.factor]
        return np.asarray(np.clip(spread * self.weights, 0, 1))


def predict(features: Array, factor: Array | None, slopes: Array, effects: Array) -> Array:
    linear = (slopes.astype(np.float32) @ features).astype(float)
    return np.asarray(linear if factor is None else linear + effects[factor])


class Projection:
    """What an unshrunk weighted regression on features and on large categories leaves of a line.

    The first factor is solved exactly with the features, and the others by conjugate gradients,
    so that no category is ever a dense matrix.
    """

    def __init__(self, features: Array, factors: Sequence[Array], weights: Array) -> None:
        self.equations = NormalEquations(features, factors[0] if factors else None, weights)
        self.equations.penalise(np.full(len(features), FAINT_RIDGE), FAINT_RIDGE)
        self.cells, self.flags = features.size + 20 * len(weights), None
        if others := factors[1:]:
            rows = np.arange(len(weights))
            ones = np.ones(len(rows))
            self.flags = sparse.hstack([sparse.csr_array((ones, (rows, f))) for f in others], "csr")

    def __call__(self, values: Array) -> Array:
        left, flags, weights = self._exactly(values), self.flags, self.equations.weights
        if flags is None:
            return left

        def moments(effects: Array) -> Array:
            return np.asarray(
                flags.T @ (weights * self._exactly(flags @ effects)) + FAINT_RIDGE * effects
            )

        effects, _ = cg(
            LinearOperator((flags.shape[1],) * 2, moments, dtype=float),
            flags.T @ (weights * left),
            M=sparse.diags(1 / (flags.T @ weights + FAINT_RIDGE)),
            # What is left then moves a score by a fraction of its standard error.
            rtol=0.3 / np.sqrt(len(weights)),
            maxiter=MOST_ITERATIONS,
        )
        return np.asarray(left - self._exactly(flags @ effects))

    def _exactly(self, values: Array) -> Array:
        equations = self.equations
        solution = equations.solve(*equations.moments(equations.weights * values))
        return np.asarray(values - predict(equations.features, equations.factor, *solution))
