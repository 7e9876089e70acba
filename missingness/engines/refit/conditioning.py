"""What method="refit" holds fixed while it redraws one column's holes."""

import numpy as np
from scipy.special import chdtri

from missingness.engines.core.binning import all_binnings
from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.scan.colliders import colliders
from missingness.engines.scan.search import SUSPECT
from missingness.model.table import Array, Column, Table

DEEPEST_SPLIT = 4


def strata(missing: Array, others: Array) -> Array:
    """Split the rows by the masks in `others` for as long as `missing` depends on them.

    Holes may depend on each other under MCAR, and a model can tell an imputed value from a real
    one. Within these strata that tells it nothing. Where some rows skip more than others, no few
    masks show it, and the number of holes in a row does.
    """
    counts = others.sum(axis=1)
    more_than = counts[:, None] > np.unique(counts)[:-1]
    return _split(missing, np.hstack([others, more_than]), DEEPEST_SPLIT)


def _split(missing: Array, others: Array, depth: int) -> Array:
    labels = np.zeros(len(missing), dtype=np.intp)
    if not depth or not others.shape[1]:
        return labels
    rate, rates = missing.mean(), others.mean(axis=0)
    variance = len(missing) * rate * (1 - rate) * rates * (1 - rates)
    chi_squares = ((missing - rate) @ others) ** 2 / (variance + 1e-9)
    if chi_squares.max() < chdtri(1, SUSPECT / len(rates)):
        return labels
    side = others[:, chi_squares.argmax()]
    for label, rows in enumerate((side, ~side)):
        labels[rows] = 2 * _split(missing[rows], others[rows], depth - 1) + label
    return labels


def ways_to_leave_out(table: Table, risk_set: RiskSet) -> list[frozenset[Column]]:
    doubted = colliders(table, risk_set, all_binnings(table.columns))
    return list(dict.fromkeys(risk_set.left_out | each for each in (frozenset(), *doubted)))
