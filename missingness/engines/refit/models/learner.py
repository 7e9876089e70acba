"""What the resampling asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from missingness.model.table import Array

Rng = np.random.Generator
Sampler = Callable[[Rng], Array]


class Learner(ABC):
    """A model of an outcome given a complete matrix `x`.

    The outcome's dtype says what it is: masks are boolean with a column each, classes are
    integers from 0, and a number is a float.
    """

    def features(self, x: Array, outcome: Array, seed: int) -> Array:
        """The inputs of the model. Those of a target are made once, before masks are added."""
        return x

    def with_masks(self, x: Array, masks: Array) -> Array:
        """The inputs of P(Y | X, R)."""
        return np.hstack([x, masks])

    @abstractmethod
    def entropy(self, x: Array, outcome: Array, seed: int) -> Array:
        """Fit afresh, and give the mean log loss: one for each mask, or one for a target."""

    def sampler(self, x: Array, masks: Array, seed: int) -> Sampler:
        """Fit P(R | X), and give a way to draw masks from it for the same rows."""
        raise NotImplementedError(f"{type(self).__name__} does not model masks.")


@dataclass(frozen=True)
class Coins:
    """Draws each cell on its own, with its chance of being missing."""

    chances: Array

    def __call__(self, rng: Rng) -> Array:
        return rng.random(self.chances.shape) < self.chances


def is_masks(outcome: Array) -> bool:
    return outcome.dtype.kind == "b"


def is_number(outcome: Array) -> bool:
    return outcome.dtype.kind == "f"


def as_columns(outcome: Array) -> Array:
    """The outcome as a matrix of floats. Two classes need only one column."""
    if outcome.dtype.kind in "bf" or outcome.max() < 2:
        return outcome.reshape(len(outcome), -1).astype(float)
    return np.equal.outer(outcome, np.arange(outcome.max() + 1)).astype(float)


def new_seed(rng: Rng) -> int:
    return int(rng.integers(2**31))
