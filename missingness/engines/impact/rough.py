"""Quick fits of one equation, which tell the sampler where to look. They are never reported."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from missingness.model.table import Array

NEWTON_STEPS = 12


@dataclass(frozen=True, eq=False)
class Rough:
    """Coefficients near `centre`, with a covariance near `root @ root.T`."""

    centre: Array
    root: Array
    sigma: float | None = None


def rough_normal(inputs: Array, outcomes: Array, prior_sd: float) -> Rough:
    def fit(variance: float) -> Rough:
        root = _root(inputs.T @ inputs / variance, prior_sd)
        return Rough(root @ root.T @ (inputs.T @ outcomes) / variance, root, variance**0.5)

    residuals = outcomes - inputs @ fit(1.0).centre
    return fit((residuals @ residuals + 1e-3) / max(len(inputs) - inputs.shape[1], 1))


def rough_logistic(inputs: Array, outcomes: Array, prior_sd: float) -> Rough:
    """By Newton's method, which needs no damping from zero."""
    centre = np.zeros(inputs.shape[1])
    for _ in range(NEWTON_STEPS):
        slope, curvature = expand_logistic(inputs, outcomes, centre)
        root = _root(curvature, prior_sd)
        centre = root @ (root.T @ slope)
    return Rough(centre, root)


def expand_logistic(inputs: Array, outcomes: Array, centre: Array) -> tuple[Array, Array]:
    """Near `centre`, the log likelihood of b is a constant + b @ (slope - curvature @ b / 2)."""
    chance = special.expit(inputs @ centre)
    curvature = inputs.T * (chance * (1 - chance)) @ inputs
    return inputs.T @ (outcomes - chance) + curvature @ centre, curvature


def _root(information: Array, prior_sd: float) -> Array:
    precision = information + np.eye(len(information)) / prior_sd**2
    return np.asarray(linalg.inv(linalg.cholesky(precision)))
