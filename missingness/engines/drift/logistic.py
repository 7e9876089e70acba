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
MOST_SHIFT_STEPS = 30


@dataclass(frozen=True, eq=False)
class Fitted:
    """The effects of each term, and for each row its log odds and its share of the loss."""

    effects: list[Array]
    linear: Array
    losses: Array


def fit_effects(
    terms: Sequence[Placed],
    missing: Array,
    offset: Array,
    weights: Array,
    start: Sequence[Array] | None = None,
) -> Fitted:
    design = sparse.hstack([term.design() for term in terms], format="csr")
    across = design.T.tocsr()
    effects = np.zeros(design.shape[1]) if start is None else np.concatenate(start)
    ridge = RIDGE * sparse.identity(len(effects), format="csr")

    def measure(effects: Array) -> tuple[Array, Array, float]:
        linear = offset + design @ effects
        losses = weights * (np.log1p(np.exp(-np.abs(linear))) + np.maximum(signs * linear, 0))
        return linear, losses, float(losses.sum() + RIDGE * effects @ effects / 2)

    signs = 1.0 - 2 * missing
    linear, losses, loss = measure(effects)
    for _ in range(MOST_STEPS):
        chances = expit(linear)
        slope = across @ (weights * (missing - chances)) - RIDGE * effects
        scaled = across.copy()
        scaled.data *= (weights * chances * (1 - chances))[across.indices]
        step = np.atleast_1d(spsolve((scaled @ design + ridge).tocsc(), slope))
        if slope @ step < 0.02:
            break
        for _ in range(20):
            trial = measure(effects + step)
            if trial[2] < loss:
                break
            step /= 2
        effects = effects + step
        linear, losses, loss = trial
    ends = np.cumsum([term.width for term in terms])
    return Fitted(np.split(effects, ends[:-1]), linear, losses)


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
