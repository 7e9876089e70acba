"""Trees, for what smooth terms miss: exact rules, and whatever is left over."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from missingness.engines.core.binning import Binning, renumber
from missingness.engines.core.tails import TINY
from missingness.engines.nuisance.terms import ByRow, Rows
from missingness.model.table import Array

# In nats, beyond the log of the number of cuts: odds of 400 to 1.
RULE_EVIDENCE = 6.0
# Limits on work. A quick probe must reach a p-value of about 0.01.
MOST_LEAVES = 24
FEWEST_ROWS = 100
PROBE_TREES = 12
MOST_TREES = 60
FEW_ROWS, MANY_ROWS = 4_000, 20_000
PROBE_Z = 2.5


def leaves(binnings: Sequence[Binning], rows: Rows, values: Array) -> ByRow:
    """Each row's leaf in a tree of `values`, cut at exact values and on clear evidence only."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    steps = [binning.steps[0] for binning in binnings]

    def inputs(rows: Rows) -> Array:
        return np.column_stack([each[rows] for each in steps]).astype(np.float32)

    # In nats, for the best of so many cuts.
    evidence = np.log(len(values) * len(steps)) + RULE_EVIDENCE
    is_flag = values.dtype == bool
    gain = evidence / len(values) * (1 / np.log(2) if is_flag else 2 * values.var())
    grow = (
        partial(DecisionTreeClassifier, criterion="entropy") if is_flag else DecisionTreeRegressor
    )
    tree = grow(
        max_leaf_nodes=MOST_LEAVES,
        min_samples_leaf=3,
        # A range needs two cuts, and the first alone may show little.
        min_impurity_decrease=gain / 3,
        ccp_alpha=gain,
        random_state=0,
    ).fit(inputs(rows), values)
    return lambda rows: np.asarray(tree.apply(inputs(rows), check_input=False))


class Booster:
    """Boosted trees on some `rows`, in an `order` and in folds that follow from their contents."""

    def __init__(
        self, inputs: Sequence[ByRow], rows: Array, order: Array, units: Array | None, seed: int
    ) -> None:
        self.inputs, self.rows, self.order, self.seed = inputs, rows[order], order, seed
        self.values = self._values(self.rows)
        ranks = np.arange(len(order)) if units is None else renumber(units[order])
        self.folds = ranks % (3 if len(order) < FEW_ROWS else 2)

    def left_over(self, residuals: Array, table_rows: int) -> ByRow | None:
        """Predictions of `residuals` from other rows, or None if a quick probe finds nothing."""
        target, held = residuals[self.order], self.folds == 0
        if len(target) < FEWEST_ROWS or target.std() < 1e-9 or held.all() or not held.any():
            return None
        with _controller().limit(limits=1 if len(target) < MANY_ROWS else None, user_api="openmp"):
            train = np.flatnonzero(~held)[:MANY_ROWS]
            probe = _booster(PROBE_TREES, 0.3, self.seed).fit(self.values[train], target[train])
            agreement = probe.predict(self.values[held]) * target[held]
            if agreement.sum() <= PROBE_Z * np.sqrt((agreement**2).sum()):
                return None
            known = np.full(table_rows, np.nan, dtype=np.float32)
            for fold in np.unique(self.folds):
                held = self.folds == fold
                model = _booster(MOST_TREES, 0.2, self.seed).fit(self.values[~held], target[~held])
                known[self.rows[held]] = model.predict(self.values[held])
        scale = known[self.rows].std() + TINY

        def predict(rows: Rows) -> Array:
            if len(new := np.arange(table_rows)[rows][np.isnan(known[rows])]):
                with _controller().limit(limits=1, user_api="openmp"):
                    known[new] = model.predict(self._values(new))
            return np.asarray(known[rows][None] / scale)

        return predict

    def _values(self, rows: Array) -> Array:
        return np.column_stack([each(rows) for each in self.inputs]).astype(float)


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
