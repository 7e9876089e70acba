"""Completing a matrix of numbers and category codes. The target never takes part."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression

from missingness.engines.refit.matrix import Matrix, one_hot
from missingness.engines.refit.models.estimators import explaining_failure, seeded_clone
from missingness.engines.refit.models.learner import Rng, new_seed
from missingness.model.notes import Note, Refusal
from missingness.model.table import Array

ROUNDS = 3
RIDGE = 0.1
DONORS = 10


def impute(matrix: Matrix, imputer: Any, rng: Rng, matched: bool = False) -> Array:
    """One completed copy of `matrix`, with its categories as indicators.

    With `matched`, chained equations fill a column only with values that were observed in it.
    """
    values, levels = matrix.values, matrix.levels
    if not np.isnan(values).any():
        completed = values
    elif imputer == "chained":
        completed = chained(values, levels, MatchedDraw if matched else PosteriorDraw, rng)
    elif imputer == "missforest" or isinstance(imputer, MissForest):
        forest = seeded_clone(MissForest() if imputer == "missforest" else imputer, new_seed(rng))
        completed = forest.fit_transform(values, levels=levels)
    else:
        return _by_transformer(one_hot(values, levels), seeded_clone(imputer, new_seed(rng)))
    return one_hot(completed, levels)


def chained(values: Array, levels: Sequence[int], draw: type["PosteriorDraw"], rng: Rng) -> Array:
    """Chained equations, with a number from `draw` and a category from a multinomial model."""
    holes = np.isnan(values)
    completed = _random_start(values, rng)
    numbers = np.flatnonzero(np.equal(levels, 0))
    categories = [place for place, count in enumerate(levels) if count]
    holed_categories = [place for place in categories if holes[:, place].any()]
    for _ in range(2 if holed_categories else 1):
        indicators = one_hot(completed[:, categories], [levels[place] for place in categories])
        known = np.hstack([values[:, numbers], indicators])
        if known.shape[1] > 1 and holes[:, numbers].any():
            chain = IterativeImputer(draw(rng), max_iter=ROUNDS, tol=0, skip_complete=True)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                completed[:, numbers] = chain.fit_transform(known)[:, : len(numbers)]
        for place in holed_categories:
            others, hidden = _others(completed, levels, place), holes[:, place]
            if others.shape[1]:
                completed[hidden, place] = _draw_category(others, values[:, place], hidden, rng)
    return completed


class PosteriorDraw(BaseEstimator):  # type: ignore[misc]
    """A Bayesian linear regression that predicts by drawing: parameters first, then noise.

    It does the work of `BayesianRidge` with `sample_posterior=True`, in a fifth of the time.
    """

    def __init__(self, rng: Rng) -> None:
        self.rng = rng

    def __sklearn_clone__(self) -> Self:
        # A copied generator would give every column the same noise.
        return type(self)(self.rng)

    def fit(self, x: Array, y: Array) -> Self:
        rows, width = x.shape
        self.centre_ = x.mean(axis=0)
        x, centred = x - self.centre_, y - y.mean()
        # Past one column for two rows, the prior has to take over from the data.
        root = cholesky(x.T @ x + max(RIDGE, width - rows / 2) * np.eye(width))
        weights = cho_solve((root, False), x.T @ centred)
        freedom = max(rows - width - 1, rows / 2)
        self.scale_ = np.sqrt(np.sum((centred - x @ weights) ** 2) / self.rng.chisquare(freedom))
        self.weights_ = weights + self.scale_ * solve_triangular(root, self.rng.normal(size=width))
        self.mean_ = self.rng.normal(y.mean(), self.scale_ / np.sqrt(rows))
        return self

    def predict(self, x: Array) -> Array:
        means: Array = self.mean_ + (x - self.centre_) @ self.weights_
        return np.asarray(self.rng.normal(means, self.scale_))


class MatchedDraw(PosteriorDraw):
    """Predictive mean matching: the value of an observed row with about the same prediction.

    A Gaussian draw is a value that a flag, a rating or a count never takes, and trees notice.
    """

    def fit(self, x: Array, y: Array) -> Self:
        means = x @ super().fit(x, y).weights_
        order = np.lexsort((self.rng.random(len(y)), means))
        self.means_, self.donors_ = means[order], y[order]
        return self

    def predict(self, x: Array) -> Array:
        means = x @ self.weights_
        # Rows with equal inputs may differ by rounding, and are all equally near.
        first = np.searchsorted(self.means_, means - 1e-9) - DONORS // 2
        stop = np.searchsorted(self.means_, means + 1e-9) + DONORS // 2
        chosen = self.rng.integers(np.maximum(first, 0), np.minimum(stop, len(self.donors_)))
        return np.asarray(self.donors_[chosen])


class MissForest(BaseEstimator):  # type: ignore[misc]
    """MissForest (Stekhoven and Bühlmann 2012), as `imputer="missforest"` or with other sizes.

    Each forest sees at most `max_rows` rows. Rounds stop when the changes no longer shrink.
    """

    def __init__(
        self,
        n_estimators: int = 30,
        max_iter: int = 5,
        max_rows: int = 5000,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_iter = max_iter
        self.max_rows = max_rows
        self.random_state = random_state

    def fit_transform(self, values: Array, levels: Sequence[int] | None = None) -> Array:
        """`levels` counts the codes of each categorical column, and is 0 for a number."""
        levels = [0] * values.shape[1] if levels is None else levels
        rng = np.random.default_rng(self.random_state)
        holes = np.isnan(values)
        completed = _random_start(values, rng)
        if values.shape[1] < 2:
            return completed
        last_change = np.inf
        for _ in range(self.max_iter):
            before = completed.copy()
            for place in np.argsort(holes.sum(axis=0), kind="stable"):
                if (hidden := holes[:, place]).any():
                    completed[hidden, place] = self._predict(completed, levels, place, hidden, rng)
            steps = completed - before
            change = np.sum(np.where(np.equal(levels, 0), steps**2, steps != 0))
            if change >= last_change:
                return before
            last_change = change
        return completed

    def _predict(
        self, completed: Array, levels: Sequence[int], place: int, hidden: Array, rng: Rng
    ) -> Array:
        train = rng.permutation(np.flatnonzero(~hidden))[: self.max_rows]
        y = completed[train, place]
        discrete = levels[place] > 0 or len(np.unique(y)) <= 2
        classes, codes = np.unique(y, return_inverse=True)
        forest = (RandomForestClassifier if discrete else RandomForestRegressor)(
            self.n_estimators, max_features="sqrt", min_samples_leaf=5, random_state=new_seed(rng)
        )
        forest.fit(_others(completed[train], levels, place), codes if discrete else y)
        predicted = forest.predict(_others(completed[hidden], levels, place))
        return np.asarray(classes[predicted] if discrete else predicted)


def _random_start(values: Array, rng: Rng) -> Array:
    completed = values.copy()
    for column in completed.T:
        hidden = np.isnan(column)
        column[hidden] = rng.choice(column[~hidden], size=int(hidden.sum()))
    return completed


def _others(completed: Array, levels: Sequence[int], place: int) -> Array:
    return one_hot(np.delete(completed, place, axis=1), [*levels[:place], *levels[place + 1 :]])


def _draw_category(x: Array, codes: Array, hidden: Array, rng: Rng) -> Array:
    """A draw from a multinomial model; random row weights stand for a draw of its parameters."""
    known = codes[~hidden].astype(int)
    with warnings.catch_warnings(action="ignore"):
        model = LogisticRegression(max_iter=30)
        model.fit(x[~hidden], known, sample_weight=rng.exponential(size=len(known)))
    chances = model.predict_proba(x[hidden])
    return np.asarray(
        model.classes_[(chances / rng.exponential(size=chances.shape)).argmax(axis=1)]
    )


def _by_transformer(values: Array, transformer: Any) -> Array:
    with explaining_failure(transformer, Note("imputer_input")):
        completed = np.asarray(transformer.fit_transform(values), dtype=float)
    if completed.shape != values.shape or not np.isfinite(completed).all():
        raise Refusal(Note("imputer_left_holes", model=type(transformer).__name__))
    return completed
