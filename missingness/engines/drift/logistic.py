"""A logistic fit of effects by cell, all but unshrunk.

Shrinking would pull every rate towards the mean, and a batch with more rows from the extremes would
then look changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import expit

from missingness.engines.drift.axes import Placed
from missingness.table import Array

RIDGE = 0.02
MOST_STEPS = 25
MOST_DENSE_CELLS = 300
MOST_SHIFT_STEPS = 30


@dataclass(frozen=True, eq=False)
class Fitted:
    """The effects of each term, the log odds of each row, and minus the log-likelihood."""

    effects: list[Array]
    linear: Array
    loss: float


def fit_effects(
    terms: Sequence[Placed],
    missing: Array,
    offset: Array,
    weights: Array,
    start: Sequence[Array] | None = None,
) -> Fitted:
    design = _design(terms)
    across = design.T.tocsr()
    scaled = across.copy()
    effects = np.zeros(design.shape[1]) if start is None else np.concatenate(start)
    signs = 1.0 - 2 * missing

    def measure(effects: Array) -> tuple[Array, float]:
        linear = offset + design @ effects
        losses = np.log1p(np.exp(-np.abs(linear))) + np.maximum(signs * linear, 0)
        return linear, float(weights @ losses + RIDGE * effects @ effects / 2)

    linear, loss = measure(effects)
    for _ in range(MOST_STEPS):
        chances = expit(linear)
        slope = across @ (weights * (missing - chances)) - RIDGE * effects
        scaled.data = across.data * (weights * chances * (1 - chances))[across.indices]
        step = _solve(scaled @ design, slope)
        if slope @ step < 0.05:
            break
        for _ in range(20):
            trial = measure(effects + step)
            if trial[1] < loss:
                break
            step /= 2
        effects = effects + step
        linear, loss = trial
    ends = np.cumsum([term.width for term in terms])
    return Fitted(np.split(effects, ends[:-1]), linear, loss)


def _design(terms: Sequence[Placed]) -> sparse.csr_matrix:
    firsts = np.cumsum([0, *(term.width for term in terms)])
    cells = np.concatenate([term.corners + firsts[at] for at, term in enumerate(terms)])
    parts = np.concatenate([term.parts for term in terms])
    entries = parts.T.ravel(), cells.T.ravel(), np.arange(0, cells.size + 1, len(cells))
    return sparse.csr_matrix(entries, shape=(cells.shape[1], firsts[-1]))


def _solve(curvature: sparse.csr_matrix, slope: Array) -> Array:
    if len(slope) <= MOST_DENSE_CELLS:
        return np.linalg.solve(curvature.toarray() + RIDGE * np.eye(len(slope)), slope)
    return np.asarray(spsolve(curvature + RIDGE * sparse.identity(len(slope)), slope))


def matching_shifts(cells: Array, linear: Array, holes: Array, weights: Array) -> Array:
    """The shift in log odds that makes each cell expect its `holes`."""
    shifts, reach = np.zeros(len(holes)), 3.0
    for _ in range(MOST_SHIFT_STEPS):
        chances = expit(linear + shifts[cells])
        excess = holes - np.bincount(cells, weights * chances, len(holes))
        if np.abs(excess).max() < 0.01:
            break
        variance = np.bincount(cells, weights * chances * (1 - chances), len(holes))
        shifts += np.clip(excess / (variance + 1e-9), -reach, reach)
        reach *= 0.9
    return shifts
