"""A regression on splines, the strongest products and the prediction of boosted trees."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from missingness.engines.refit.models.estimators import FOLDS, SMALLEST_CHANCE, Boosting
from missingness.engines.refit.models.learner import as_columns, is_number
from missingness.engines.refit.models.linear import Linear, residuals, spread_entropy
from missingness.model.table import Array

KNOTS = (-1.0, 0.0, 1.0)
ROWS_PER_TERM = 20
MOST_CURVES = 15
MOST_PRODUCTS = 10


@dataclass(frozen=True)
class Stacked(Linear):
    """Trees follow steps and splines follow curves; each leaves a bias where the other does not.

    The penalty is light, because shrunken effects leave confounding behind.
    """

    penalty: float = 0.1

    def features(self, x: Array, outcome: Array, seed: int) -> Array:
        if not x.shape[1]:
            return x
        y = as_columns(outcome)
        room = len(x) // ROWS_PER_TERM
        terms = np.hstack([x, _curves(x, residuals(x, y), room // 2)])
        terms = np.hstack([terms, _products(x, residuals(terms, y), room // 2)])
        boosted = Boosting(len(x), len(x)).predict(x, outcome, seed, FOLDS)
        if not is_number(outcome):
            boosted = logit(np.clip(boosted, SMALLEST_CHANCE, 1 - SMALLEST_CHANCE))
        return np.hstack([terms, boosted[:, -y.shape[1] :]])

    def entropy(self, x: Array, outcome: Array, seed: int) -> Array:
        if is_number(outcome):
            return spread_entropy(x, residuals(x, outcome))
        return super().entropy(x, outcome, seed)


def _curves(x: Array, errors: Array, room: int) -> Array:
    """Quadratic splines of the standardised columns that `errors` follows most."""
    curves = [
        np.column_stack([column**2, *(np.maximum(column - knot, 0) ** 2 for knot in KNOTS)])
        for column in x.T
        if len(np.unique(column)) > 2
    ]
    unexplained = [np.sum(residuals(curve, errors) ** 2) for curve in curves]
    best = np.argsort(unexplained)[: min(MOST_CURVES, room // (len(KNOTS) + 1))]
    return np.hstack([x[:, :0], *(curves[place] for place in best)])


def _products(x: Array, errors: Array, room: int) -> Array:
    """The products of two columns that `errors` follows most."""
    x = x - x.mean(axis=0)
    squares = x**2
    follows = sum(((x * error[:, None]).T @ x) ** 2 for error in errors.T)
    variance = (squares * np.sum(errors**2, axis=1)[:, None]).T @ squares
    first, second = np.triu_indices(x.shape[1], k=1)
    strength = (follows / (variance + 1e-12))[first, second]
    best = np.argsort(-strength)[: min(MOST_PRODUCTS, room)]
    return np.asarray(x[:, first[best]] * x[:, second[best]])
