"""From the `learner` and `mask_learner` options to models."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from missingness.engines.refit.matrix import MOST_CLASSES, as_outcome, is_classes
from missingness.engines.refit.models.estimators import Boosting, OwnEstimator
from missingness.engines.refit.models.learner import Learner
from missingness.engines.refit.models.linear import Linear
from missingness.engines.refit.models.stacked import Stacked
from missingness.errors import import_extra
from missingness.model.notes import Note, Refusal
from missingness.model.table import Array, Column, Kind
from missingness.options import MethodOptions

# A built-in name, or the caller's scikit-learn estimator.
Choice = Any

NETWORKS = ("mdn", "made", "cnn")
LOWEST_POSITIVE = 0.1


def make_learner(
    choice: Choice, masks: Array, side: int = 0, pixels: tuple[int, ...] = ()
) -> Learner:
    """A model for an experiment on `masks`.

    The CNN needs the `side` of the image, and the `pixels` whose holes are tested.
    """
    if not isinstance(choice, str):
        return OwnEstimator(choice, choice)
    if choice in ("linear", "logistic"):
        return Linear()
    if choice == "stacked":
        return Stacked()
    if choice == "boosting":
        rarest = min(masks.sum(axis=0).min(), (~masks).sum(axis=0).min())
        return Boosting(len(masks), int(rarest))
    import_extra("torch", "neural")
    from missingness.engines.refit.models import neural

    if choice == "cnn":
        return neural.Convolutional(side, pixels)
    return neural.Made() if choice == "made" else neural.Mixture()


def keeping_torch_threads(settings: MethodOptions) -> AbstractContextManager[None]:
    """Enter this before threads are limited, or PyTorch takes the limit for the caller's choice."""
    if settings.learner not in NETWORKS and settings.mask_learner not in NETWORKS:
        return nullcontext()
    import_extra("torch", "neural")
    from missingness.engines.refit.models import neural

    return neural.one_thread()


def outcome_for(choice: Choice, target: Column, rows: Array, ranked: bool) -> Array:
    """The target on `rows`, as `choice` is to predict it.

    The caller's regressor may be one for counts or amounts, so those stay positive for it.
    """
    classes = predicts_classes(choice, target)
    y = as_outcome(target.take(rows), classes, ranked)
    if classes or isinstance(choice, str) or (target.kind is Kind.NUMBER and target.levels[0] < 0):
        return y
    return np.asarray(y - y.min() + LOWEST_POSITIVE)


def predicts_classes(choice: Choice, target: Column) -> bool:
    """A built-in model follows the target. The caller's own is taken for what it is."""
    if isinstance(choice, str):
        return is_classes(target)
    name, numeric = type(choice).__name__, target.kind in (Kind.NUMBER, Kind.TIME)
    if hasattr(choice, "predict_proba"):
        if numeric and len(target.levels) > MOST_CLASSES:
            count = len(target.levels)
            raise Refusal(Note("needs_regressor", model=name, name=target.name, count=count))
        return True
    if is_classifier(choice) or (not numeric and len(target.levels) > 2):
        raise Refusal(Note("needs_probabilities", model=name, name=target.name))
    return False
