"""The null hypothesis under `given`: holes may follow the accepted causes in any way.

Two guards work together. A flexible model gives each row its chance of a hole, and rows are then
compared only within small strata that are alike in the accepted causes. A column that is merely
correlated with a cause can raise an alarm only where both fail.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.holes import Holes
from missingness.engines.learning import Learner
from missingness.engines.trees import rule_leaves
from missingness.engines.views import View, in_content_order
from missingness.settings import Settings
from missingness.table import Array, Column

SMALLEST_STRATUM = 10
CROWDED_SHARE = 0.8
CROWD = 4
FEW_VALUES = 8


def accepted_views(column: Column, views: Sequence[View], settings: Settings) -> list[View]:
    """A timestamp is accepted whole, or only as "name:hour" or "name:weekday"."""
    given = settings.given_for(column.name)
    return [
        view
        for view in views
        if view.column is not column
        and (
            view.column.name in given or (view.part and f"{view.column.name}:{view.part}" in given)
        )
    ]


def given_causes(holes: Holes, accepted: Sequence[View], seed: int) -> Holes:
    if not accepted:
        return holes
    views = in_content_order(accepted)
    learner = Learner(views, holes.rows, holes.units, seed)
    codes = [
        view
        for view in views
        if view.is_named
        or (view.discrete and (view.size <= FEW_VALUES or learner.is_rough(view, holes.missing)))
    ]
    strata, crossed = _cross(codes, holes)
    ordered = [view for view in views if view.ordered and view not in crossed]
    if len(crossed) == len(views):
        return replace(holes, strata=strata)
    if ordered:
        strata = _renumber(strata * len(strata) + rule_leaves(ordered, holes.rows, holes.missing))
        coordinates = [view.bins[holes.rows] for view in ordered]
        strata = _halve(strata, coordinates, max(SMALLEST_STRATUM, np.sqrt(len(strata)) / 2))
    (fit,) = learner.fit_thoroughly([holes.missing])
    return replace(holes, strata=strata, offset=fit.linear)


def _renumber(keys: Array) -> Array:
    return np.unique(keys, return_inverse=True)[1]


def _cross(codes: Sequence[View], holes: Holes) -> tuple[Array, list[View]]:
    """Cross the categories, the largest first, for as long as most rows keep company."""
    strata = np.zeros(len(holes.missing), dtype=np.intp)
    crossed: list[View] = []
    for view in sorted(codes, key=lambda each: -each.size):
        finer = _renumber(strata * (view.size + 1) + view.bins[holes.rows])
        sizes = np.bincount(finer)
        if not crossed or sizes[sizes >= CROWD].sum() >= CROWDED_SHARE * len(finer):
            strata = finer
            crossed.append(view)
    return strata, crossed


def _halve(strata: Array, coordinates: Sequence[Array], smallest: float) -> Array:
    """Split every stratum at its median on each coordinate in turn, down to `smallest` rows."""
    while True:
        before = int(strata.max())
        for values in coordinates:
            width = int(values.max()) + 1
            keys = strata * width + values
            ascending = np.sort(keys)
            sizes = np.bincount(strata)
            starts = np.cumsum(sizes) - sizes
            medians = ascending[starts + sizes // 2]
            # Equal values stay together, on whichever side leaves the halves more even.
            below = np.searchsorted(ascending, medians) - starts
            above = starts + sizes - np.searchsorted(ascending, medians, side="right")
            splits = np.maximum(below, above) >= smallest
            splits &= sizes - np.maximum(below, above) >= smallest
            halves = strata * 2 + (splits[strata] & (keys >= (medians + (above > below))[strata]))
            strata = (np.cumsum(np.bincount(halves) > 0) - 1)[halves]
        if int(strata.max()) == before:
            return strata
