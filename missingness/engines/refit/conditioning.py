"""What method="refit" holds fixed while it redraws one column's holes."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from missingness.engines.mi_mcar.search import search
from missingness.engines.mi_us.events import Event
from missingness.engines.views import views_of
from missingness.settings import Settings
from missingness.table import Array, Column, Table
from missingness.verdict import FEWEST_HOLES

DOUBT = 0.05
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
    if chi_squares.max() < chdtri(1, DOUBT / len(rates)):
        return labels
    side = others[:, chi_squares.argmax()]
    for label, rows in enumerate((side, ~side)):
        labels[rows] = 2 * _split(missing[rows], others[rows], depth - 1) + label
    return labels


def ways_to_leave_out(table: Table, event: Event, settings: Settings) -> list[frozenset[Column]]:
    """The sets of columns that MI-US might fairly do without.

    A column whose holes follow this one's values opens a path to the target when it is held fixed.
    But it may also be a cause, and the data cannot tell which.
    """
    holed = [
        column
        for column in table.columns
        if column not in event.left_out
        and FEWEST_HOLES <= column.filled <= len(table) - FEWEST_HOLES
    ]
    followers = _followers(table, holed, event.left_out, settings)
    causes = {each for each in followers if _followers(table, [event.column], [each], settings)}
    doubted = (frozenset[Column](), followers - causes, followers)
    return list(dict.fromkeys(event.left_out | each for each in doubted))


def _followers(
    table: Table, holed: Sequence[Column], causes: Collection[Column], settings: Settings
) -> frozenset[Column]:
    """Those of `holed` whose holes follow the values of `causes`."""
    views = [view for column in table.columns if column in causes for view in views_of(column)]
    if not holed or not views:
        return frozenset()
    searches = search(table, holed, views, replace(settings, alpha=DOUBT), 1 / len(holed))
    return frozenset(
        found.holes.column
        for found in searches
        if any(hit.log_p < np.log(DOUBT) for hit in found.hits)
    )
