"""The two resampling experiments. The methods differ in the rows and inputs that they give them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.refit.models.learner import Learner, Rng, as_columns
from missingness.engines.refit.models.linear import residuals
from missingness.engines.refit.resampling import all_tie
from missingness.model.notes import Note
from missingness.model.table import Array

BLIND = Note("blind_model")


class Experiment:
    """Some masks, a way to draw others under the null, and the model that is refitted for each.

    Entropies are averaged over the completed tables, for the real masks and the drawn ones alike.
    Every fit has the same seed, so that the masks are all that differs.
    """

    masks: Array
    entropy: Array

    def draw(self, rng: Rng) -> Array:
        raise NotImplementedError

    def conditional_entropy(self, masks: Array) -> Array:
        raise NotImplementedError

    def information(self, rng: Rng | None = None) -> Array:
        """The mutual information of the real masks or, given `rng`, of drawn ones."""
        masks = self.masks if rng is None else self.draw(rng)
        return np.asarray(self.entropy - self.conditional_entropy(masks))

    def is_blind(self, observed: float, null: Array) -> bool:
        """Whether the model could not have raised an alarm, given these summed informations.

        Ties alone do not show it: trees and the lasso rightly ignore a mask that says nothing.
        So the holes are also planted where they would say most.
        """
        raise NotImplementedError

    def _planted(self, values: Array) -> Array:
        """The same numbers of holes, in the rows with the highest `values`."""
        return np.sort(self.masks, axis=0)[np.argsort(np.argsort(values, kind="stable"))]


@dataclass(eq=False)
class MaskExperiment(Experiment):
    """MI-MCAR (equation 5): H(R) - H(R | X), for each mask.

    Shuffling whole rows of masks draws from their empirical p(R), and leaves H(R) as it is.
    Rows are shuffled only within their stratum.
    """

    masks: Array
    completed: Sequence[Array]
    strata: Array
    learner: Learner
    seed: int

    def __post_init__(self) -> None:
        self.known = np.equal.outer(self.strata, np.unique(self.strata)[1:]).astype(float)
        self.entropy = self._fit(self.known, self.masks)

    def draw(self, rng: Rng) -> Array:
        drawn = np.empty_like(self.masks)
        shuffled = np.lexsort((rng.random(len(drawn)), self.strata))
        drawn[np.argsort(self.strata, kind="stable")] = self.masks[shuffled]
        return drawn

    def conditional_entropy(self, masks: Array) -> Array:
        each = [self._fit(np.hstack([x, self.known]), masks) for x in self.completed]
        return np.asarray(np.mean(each, axis=0))

    def is_blind(self, observed: float, null: Array) -> bool:
        if not all_tie(observed, null) and not all_tie(observed, np.zeros(1)):
            return False
        x = self.completed[0]
        planted = self._planted(x[:, x.std(axis=0).argmax()])
        unaided = float(self._fit(self.known, planted).sum())
        return all_tie(unaided, self.conditional_entropy(planted).sum())

    def _fit(self, x: Array, masks: Array) -> Array:
        return self.learner.entropy(self.learner.features(x, masks, self.seed), masks, self.seed)


class TargetExperiment(Experiment):
    """MI-US (equations 8 and 9): H(Y | X) - H(Y | X, R), with masks drawn from P(R | X)."""

    def __init__(
        self,
        masks: Array,
        completed: Sequence[Array],
        y: Array,
        learner: Learner,
        mask_learner: Learner,
        seed: int,
    ) -> None:
        self.masks, self.y, self.learner, self.seed = masks, y, learner, seed
        self.inputs = [learner.features(x, y, seed) for x in completed]
        self.samplers = [
            mask_learner.sampler(mask_learner.features(x, masks, seed), masks, seed)
            for x in completed
        ]
        self.entropy = self.conditional_entropy(masks[:, :0])

    def draw(self, rng: Rng) -> Array:
        """Each row follows one of the completed tables, which averages P(R | X) over them."""
        drawn = np.array([sampler(rng) for sampler in self.samplers])
        rows = len(self.masks)
        return np.asarray(drawn[rng.integers(len(drawn), size=rows), np.arange(rows)])

    def conditional_entropy(self, masks: Array) -> Array:
        learner = self.learner
        each = [
            learner.entropy(learner.with_masks(x, masks), self.y, self.seed) for x in self.inputs
        ]
        return np.asarray(np.mean(each, axis=0))

    def is_blind(self, observed: float, null: Array) -> bool:
        if not all_tie(observed, null):
            return False
        errors = residuals(self.inputs[0], as_columns(self.y))[:, 0]
        planted = [self.conditional_entropy(self._planted(each)) for each in (errors, -errors)]
        return all_tie(observed, self.entropy - np.array(planted))
