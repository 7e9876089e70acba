"""A logistic fit of effects by cell, all but unshrunk.

Shrinking would pull every rate towards the mean, and a batch with more rows from the extremes would
then look changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from missingness.engines.drift.axes import Placed
from missingness.engines.nuisance.glm import fit_ridge, log_loss
from missingness.model.table import Array

# A prior spread of about 7 in log odds, which only keeps an exact rule finite.
RIDGE = 0.02
CLOSE_NATS = 0.1
MOST_JOINT_CELLS, TURNS = 120, 2
MOST_NUDGES = 12
LONGEST_NUDGE = 2.5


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
    start: Sequence[Array],
) -> Fitted:
    """Terms of very many cells take turns with the others, which spares a large matrix."""
    effects = list(start)
    narrow = [at for at, term in enumerate(terms) if term.width <= MOST_JOINT_CELLS or not at]
    wide = [at for at in range(len(terms)) if at not in narrow]
    for _ in range(TURNS if wide else 1):
        others = offset + sum(terms[at].effect(effects[at]) for at in wide)
        own = [terms[at] for at in narrow], missing, others, weights, [effects[at] for at in narrow]
        fitted = _fit_jointly(*own)
        for at, each in zip(narrow, fitted.effects, strict=True):
            effects[at] = each
        for at in wide:
            fitted = fit_alone(terms[at], missing, fitted.linear, weights, effects[at])
            (effects[at],) = fitted.effects
    return Fitted(effects, fitted.linear, fitted.loss)


def _fit_jointly(
    terms: Sequence[Placed], missing: Array, offset: Array, weights: Array, start: Sequence[Array]
) -> Fitted:
    firsts = np.cumsum([0, *(term.width for term in terms)])
    cells = np.concatenate([term.corners + firsts[at] for at, term in enumerate(terms)])
    parts = np.concatenate([term.parts for term in terms])
    entries = parts.T.ravel(), cells.T.ravel(), np.arange(0, cells.size + 1, len(cells))
    features = sparse.csc_matrix(entries, shape=(firsts[-1], cells.shape[1]))
    fit = fit_ridge(features, missing, weights, RIDGE, offset, np.concatenate(start), CLOSE_NATS)
    return Fitted(
        np.split(fit.slopes, firsts[1:-1]),
        fit.linear,
        float(weights @ log_loss(missing, fit.linear)),
    )


def fit_alone(
    term: Placed, missing: Array, linear: Array, weights: Array, start: Array | None = None
) -> Fitted:
    """One term's effects while the others stay: it needs no matrix. `linear` includes `start`."""
    effects = np.zeros(term.width) if start is None else start
    cells = term.corners.ravel()
    for step in range(MOST_NUDGES):
        propensities = expit(linear)
        lines = weights * (missing - propensities), weights * propensities * (1 - propensities)
        sums = [np.bincount(cells, (term.parts * line).ravel(), term.width) for line in lines]
        score, curvature = sums[0] - RIDGE * effects, sums[1] + RIDGE
        if score @ (score / curvature) < CLOSE_NATS * np.count_nonzero(score):
            break
        reach = LONGEST_NUDGE * 0.85**step
        move = np.clip(score / curvature, -reach, reach)
        effects, linear = effects + move, linear + term.effect(move)
    return Fitted([effects], linear, float(weights @ log_loss(missing, linear)))
