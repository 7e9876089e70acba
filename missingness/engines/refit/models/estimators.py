"""Any scikit-learn estimator as a density model, and gradient boosting as one of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from missingness.engines.refit.models.learner import Coins, Learner, Sampler, is_masks, is_number
from missingness.engines.refit.models.linear import spread_entropy
from missingness.errors import MissingnessError
from missingness.model.notes import Note, Refusal
from missingness.model.table import Array

FOLDS = 3
SAMPLER_FOLDS = 5
SMALLEST_CHANCE = 1e-4
SMALLEST_LEAF = 3
USUAL_LEAF = 20


@dataclass(frozen=True)
class Estimators(Learner):
    """Scored on rows that it has not seen, since an unknown model may learn its rows by heart."""

    classifier: Any
    regressor: Any
    folds: int = FOLDS

    def entropy(self, x: Array, outcome: Array, seed: int) -> Array:
        predicted = self.predict(x, outcome, seed, self.folds)
        if is_number(outcome):
            return spread_entropy(x, outcome - predicted[:, 0])
        if is_masks(outcome):
            chances = np.where(outcome, predicted, 1 - predicted)
        else:
            chances = np.take_along_axis(predicted, outcome[:, None], axis=1)
        return np.asarray(-np.log(np.maximum(chances, SMALLEST_CHANCE)).mean(axis=0))

    def sampler(self, x: Array, masks: Array, seed: int) -> Sampler:
        return Coins(self.predict(x, masks, seed, SAMPLER_FOLDS))

    def predict(self, x: Array, outcome: Array, seed: int, folds: int) -> Array:
        """The mean, or the chance of each mask or class. One fold predicts the rows it fits."""
        if is_masks(outcome):
            each = [self.predict(x, mask.astype(int), seed, folds)[:, 1] for mask in outcome.T]
            return np.column_stack(each)
        fold = np.random.default_rng(seed).permutation(len(x)) % folds
        predicted = np.zeros((len(x), 1 if is_number(outcome) else max(outcome.max() + 1, 2)))
        for held_out in range(folds):
            test = np.flatnonzero(fold == held_out)
            train = np.flatnonzero(fold != held_out) if folds > 1 else test
            seen = outcome[train]
            informative = x.shape[1] > 0 and np.ptp(seen) > 0
            if is_number(outcome) and informative:
                model = seeded_clone(self.regressor, seed).fit(x[train], seen)
                predicted[test, 0] = np.ravel(model.predict(x[test]))
            elif is_number(outcome):
                predicted[test] = seen.mean()
            elif informative:
                classes, codes = np.unique(seen, return_inverse=True)
                model = seeded_clone(self.classifier, seed).fit(x[train], codes)
                predicted[np.ix_(test, classes)] = model.predict_proba(x[test])
            else:
                predicted[test] = np.bincount(seen, minlength=predicted.shape[1]) / len(seen)
        return predicted


class OwnEstimator(Estimators):
    """The caller's, which may expect the table as the caller knows it."""

    def predict(self, x: Array, outcome: Array, seed: int, folds: int) -> Array:
        with explaining_failure(self.classifier, Note("learner_input")):
            return super().predict(x, outcome, seed, folds)


class Boosting(Estimators):
    """Few and shallow trees, which can be scored on their own rows: that has more power.

    `rarest` counts the rows on the rarer side of a mask. A leaf must fit within them, also in a
    fold or a draw that has fewer.
    """

    def __init__(self, rows: int, rarest: int) -> None:
        options = {
            "max_iter": 30,
            "learning_rate": 0.2,
            "max_depth": 3,
            "min_samples_leaf": int(
                np.clip(min(rows // 10, rarest // 2), SMALLEST_LEAF, USUAL_LEAF)
            ),
            "l2_regularization": 5.0,
            "early_stopping": False,
        }
        classifier = HistGradientBoostingClassifier(**options)
        super().__init__(classifier, HistGradientBoostingRegressor(**options), folds=1)

    def entropy(self, x: Array, outcome: Array, seed: int) -> Array:
        if not is_masks(outcome):
            return super().entropy(x, outcome, seed)
        # MI-MCAR needs no close fit, and whatever a model finds in noise widens its null.
        smaller = {"max_iter": 12, "learning_rate": 0.4, "max_depth": 2, "max_bins": 64}
        # An outage may fill a few rows, however many holes there are elsewhere.
        classifier = clone(self.classifier).set_params(**smaller, min_samples_leaf=SMALLEST_LEAF)
        return Estimators(classifier, None, folds=1).entropy(x, outcome, seed)


@contextmanager
def explaining_failure(estimator: Any, given: Note) -> Iterator[None]:
    """Turn an error of the caller's estimator into one that says what it is `given`."""
    try:
        yield
    except MissingnessError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        model, cause = type(estimator).__name__, str(error).rstrip(".")
        raise Refusal(Note("estimator_failed", model=model, cause=cause, given=given)) from error


def seeded_clone(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with every seed that the caller left open set to `seed`."""
    copy = clone(estimator)
    unset = [
        name
        for name, value in copy.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return copy.set_params(**dict.fromkeys(unset, seed))
