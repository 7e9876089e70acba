"""A model's score with holes in any rows, from one prediction with holes in all of them."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import get_tags

from missingness.model.table import Array

METHODS = "predict_proba", "decision_function", "predict"
Predictions = Callable[[str], Array]


def predictions(model: Any, rows: Any, count: int) -> Predictions:
    """For the first `count` rows, by the name of a method. Each is called once."""

    @cache
    def by(method: str) -> Array:
        found = np.asarray(getattr(model, method)(rows))[:count]
        if found.dtype.kind == "f" and np.isnan(found).any():
            raise FloatingPointError("it predicts NaN")
        return found

    return by


class Mixed:
    """Stands for `model`, with the `damaged` predictions in some `rows`, and else the `sound`."""

    def __init__(self, model: Any, sound: Predictions, damaged: Predictions, rows: Array) -> None:
        self._parts = model, sound, damaged, rows

    def __sklearn_tags__(self) -> Any:
        return get_tags(self._parts[0])

    def __getattr__(self, name: str) -> Any:
        model, sound, damaged, rows = self._parts
        own = getattr(model, name)
        if callable(own) and name not in METHODS:
            # It would see the sound rows, and so find no loss.
            raise TypeError(f"a scorer may call {', '.join(METHODS)}, but not {name}")

        def mixed(_: Any) -> Array:
            return np.where(rows, damaged(name).T, sound(name).T).T

        mixed.__name__ = name
        return mixed if name in METHODS else own


def outputs(model: Any, rows: Any) -> Array:
    """For each row: a score for each class, or the one predicted number."""
    method = next(each for each in METHODS if hasattr(model, each))
    found = np.asarray(getattr(model, method)(rows))
    if found.ndim > 1 or not is_classifier(model):
        return found.reshape(len(found), -1).astype(float)
    if method == "predict":
        return np.asarray(np.equal.outer(found, model.classes_) * 1.0)
    return np.column_stack([-found, found])


def area_under_curve(members: Array, scores: Array) -> float:
    """The mean over the classes that occur, each against the rest, with ties counted half."""
    areas = []
    for at in np.flatnonzero(members.any(axis=0)):
        own, others = (np.sort(scores[rows, at]) for rows in (members[:, at], ~members[:, at]))
        below = others.searchsorted(own, "left") + others.searchsorted(own, "right")
        areas.append(below.mean() / 2 / len(others))
    return float(np.mean(areas))
