"""Trees, for what smooth terms miss: exact rules, and whatever is left over."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.table import Array

MOST_LEAVES = 24
RULE_EVIDENCE = 6.0
FEWEST_ROWS = 100
PROBE_TREES = 12
MOST_TREES = 150
PROBE_ROWS = 20_000
FEW_ROWS = 10_000
PROBE_Z = 2.5


def rule_leaves(binnings: Sequence[Binning], rows: Array | slice, missing: Array) -> Array:
    """Each row's leaf in a tree of the holes, cut at exact values and on clear evidence only."""
    from sklearn.tree import DecisionTreeClassifier

    inputs, evidence = _exact_inputs(binnings, rows)
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_leaf_nodes=MOST_LEAVES,
        min_samples_leaf=3,
        # A range needs two cuts, and the first alone may show little.
        min_impurity_decrease=evidence / 3 / len(missing) / np.log(2),
        ccp_alpha=evidence / len(missing) / np.log(2),
        random_state=0,
    )
    return np.asarray(tree.fit(inputs, missing).apply(inputs))


def step_leaves(binnings: Sequence[Binning], rows: Array | slice, values: Array) -> Array:
    """The same for a number."""
    from sklearn.tree import DecisionTreeRegressor

    inputs, evidence = _exact_inputs(binnings, rows)
    gain = 2 * evidence * values.var() / len(values)
    tree = DecisionTreeRegressor(
        max_leaf_nodes=MOST_LEAVES,
        min_samples_leaf=3,
        min_impurity_decrease=gain / 3,
        ccp_alpha=gain,
        random_state=0,
    )
    return np.asarray(tree.fit(inputs, values).apply(inputs))


def _exact_inputs(binnings: Sequence[Binning], rows: Array | slice) -> tuple[Array, float]:
    """And the evidence, in nats, that the best of so many cuts must have."""
    inputs = np.column_stack([binning.steps[0][rows] for binning in binnings]).astype(np.float32)
    return inputs, float(np.log(inputs.size) + RULE_EVIDENCE)


@dataclass(frozen=True, eq=False)
class Inputs:
    """Binned features in an order, and in folds, that do not depend on the order of the rows."""

    values: Array
    order: Array
    folds: Array

    @classmethod
    def of(cls, lines: Sequence[Array], order: Array, units: Array | None) -> "Inputs":
        count = 3 if len(order) < FEW_ROWS else 2
        folds = (
            np.arange(len(order))
            if units is None
            else np.unique(units[order], return_inverse=True)[1]
        ) % count
        return cls(np.array(lines, dtype=float).T[order], order, folds)


def predict_left_over(inputs: Inputs, residuals: Array, seed: int) -> Array | None:
    """Out-of-fold boosted predictions of `residuals`, or None if a quick probe finds nothing."""
    target = residuals[inputs.order]
    if len(target) < FEWEST_ROWS or target.std() < 1e-9:
        return None
    held = inputs.folds == 0
    if held.all() or not held.any():
        return None
    with _controller().limit(limits=1 if len(target) < FEW_ROWS else None, user_api="openmp"):
        train = np.flatnonzero(~held)[:PROBE_ROWS]
        probe = _booster(PROBE_TREES, 0.3, seed).fit(inputs.values[train], target[train])
        agreement = probe.predict(inputs.values[held]) * target[held]
        if agreement.sum() <= PROBE_Z * np.sqrt((agreement**2).sum()):
            return None
        predictions = np.zeros(len(target))
        for fold in np.unique(inputs.folds):
            held = inputs.folds == fold
            model = _booster(MOST_TREES, 0.15, seed).fit(inputs.values[~held], target[~held])
            predictions[inputs.order[held]] = model.predict(inputs.values[held])
    return predictions


def _booster(most_trees: int, rate: float, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingRegressor

    return HistGradientBoostingRegressor(
        learning_rate=rate,
        max_iter=most_trees,
        max_leaf_nodes=16,
        min_samples_leaf=15,
        early_stopping=most_trees > PROBE_TREES,
        n_iter_no_change=8,
        random_state=seed % 2**32,
    )


@cache
def _controller() -> Any:
    """Threads only slow trees down on a small table."""
    import sklearn.ensemble  # noqa: F401  (loads the OpenMP library that is to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
