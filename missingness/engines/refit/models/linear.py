"""Linear and logistic regression, with the models of all masks fitted in one pass."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky
from scipy.linalg.lapack import dtrtri
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from missingness.engines.refit.models.learner import (
    Coins,
    Learner,
    Sampler,
    as_columns,
    is_masks,
    is_number,
)
from missingness.model.table import Array

# From the linear scores: the summed loss of each output, and its slope in each score.
Loss = Callable[[Array], tuple[Array, Array]]

TRACE_OF_RIDGE = 1e-3
SPREAD_PENALTY = 10.0
SMALLEST_VARIANCE = 1e-12
GAUSSIAN_CONSTANT = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Linear(Learner):
    """Least squares for a number; else logistic regression with scikit-learn's usual penalty."""

    penalty: float = 1.0

    def entropy(self, x: Array, outcome: Array, seed: int) -> Array:
        if is_number(outcome):
            variance = np.mean(residuals(x, outcome) ** 2) + SMALLEST_VARIANCE
            return np.array([GAUSSIAN_CONSTANT + 0.5 * (1 + np.log(variance))])
        return logistic(x, outcome, self.penalty)[0] / len(x)

    def sampler(self, x: Array, masks: Array, seed: int) -> Sampler:
        return Coins(expit(logistic(x, masks, self.penalty)[1]))


def residuals(x: Array, y: Array) -> Array:
    """What least squares on `x` and a constant leaves of `y`."""
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    if not x.shape[1]:
        return np.asarray(y)
    gram = x.T @ x + TRACE_OF_RIDGE * np.eye(x.shape[1])
    return np.asarray(y - x @ cho_solve(cho_factor(gram), x.T @ y))


def logistic(x: Array, outcome: Array, penalty: float) -> tuple[Array, Array]:
    """The summed log loss and the logits, for masks (each on its own) or for classes."""
    y = as_columns(outcome)
    rates = (y.sum(axis=0) + 0.5) / (len(y) + 1)
    curvature = float(np.mean(rates * (1 - rates)))

    def binary(logits: Array) -> tuple[Array, Array]:
        size = np.abs(logits)
        odds = 1 + np.exp(-size)
        chances = 0.5 + np.copysign(1 / odds - 0.5, logits)
        return (np.log(odds) + size / 2 + (0.5 - y) * logits).sum(axis=0), chances - y

    def multinomial(logits: Array) -> tuple[Array, Array]:
        log_chances = log_softmax(logits, axis=1)
        return np.array([-np.sum(y * log_chances)]), np.exp(log_chances) - y

    if is_masks(outcome) or y.shape[1] == 1:
        return _fit(x, binary, np.log(rates / (1 - rates)), curvature, penalty)
    return _fit(x, multinomial, np.log(rates), curvature, penalty)


def spread_entropy(x: Array, errors: Array) -> Array:
    """The log loss of Gaussian `errors` whose log variance is linear in `x`."""
    squares = errors[:, None] ** 2 + SMALLEST_VARIANCE

    def gaussian(log_variance: Array) -> tuple[Array, Array]:
        ratio = squares * np.exp(-np.maximum(log_variance, -100))
        return 0.5 * (log_variance + ratio).sum(axis=0), 0.5 * (1 - ratio)

    loss, _ = _fit(x, gaussian, np.log(squares.mean(axis=0)), 0.5, SPREAD_PENALTY)
    return np.asarray(GAUSSIAN_CONSTANT + loss / len(x))


def _fit(
    x: Array, loss: Loss, intercepts: Array, curvature: float, penalty: float
) -> tuple[Array, Array]:
    """Minimise `loss` with a ridge penalty. Gives the loss and the scores at the minimum.

    The search runs in coordinates where the Hessian at the start is the identity. That is close
    to the Hessian at the end for a resampled mask, so such a fit takes a few matrix products.
    """
    design = np.column_stack([np.ones(len(x)), x - x.mean(axis=0)])
    ridge = np.append(0.0, np.full(x.shape[1], penalty))
    whiten = dtrtri(cholesky(curvature * (design.T @ design) + np.diag(ridge)))[0]
    shape = (design.shape[1], len(intercepts))

    def objective(point: Array) -> tuple[float, Array]:
        weights = whiten @ point.reshape(shape)
        losses, slopes = loss(design @ weights + intercepts)
        pull = ridge[:, None] * weights
        gradient = whiten.T @ (design.T @ slopes + pull)
        return float(losses.sum() + 0.5 * np.sum(pull * weights)), gradient.ravel()

    start = np.zeros(shape[0] * shape[1])
    options = {"gtol": 1e-2, "ftol": 1e-10, "maxiter": 200, "maxcor": 6}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    scores = design @ (whiten @ best.reshape(shape)) + intercepts
    return loss(scores)[0], scores
