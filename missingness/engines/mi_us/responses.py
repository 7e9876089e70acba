"""The target as responses that can be regressed: a normal score, or a flag for each class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from missingness.engines.core.binning import mid_ranks
from missingness.engines.core.thresholds import FEWEST_IN_CELL, NOTABLE_Z
from missingness.model.notes import Note, Refusal
from missingness.model.table import Array, Column, Kind

# Limits on work, and conventions for which numbers may be labels. Any choice keeps the level.
MOST_CLASSES = 1_000
MOST_CLASSES_TESTED = 30
FEW_NUMBERS = 12
MOST_NUMBERED_CLASSES = 60


@dataclass(frozen=True, eq=False)
class Response:
    """Booleans for the classes `levels` of the target; without them, its normal scores."""

    values: Array
    share: float
    levels: tuple[int, ...] = ()

    @cached_property
    def variance(self) -> float:
        return float(self.values.var()) + 1e-12


def responses_of(target: Column) -> list[Response]:
    counts = target.counts
    if len(counts) == 2:
        rarer_or_higher = 1 if target.kind is not Kind.CATEGORY else int(counts[1] <= counts[0])
        return [Response(target.codes == rarer_or_higher, 1.0, (rarer_or_higher,))]
    if target.kind is Kind.CATEGORY:
        return _classes(target, 1.0)
    scores = level_scores(target)[target.codes]
    few = len(counts) <= FEW_NUMBERS
    rows_needed = FEWEST_IN_CELL if few else FEW_NUMBERS
    if len(counts) > MOST_NUMBERED_CLASSES or counts.mean() < rows_needed:
        return [Response(scores, 1.0)]
    # A few numbers may be counts, or the labels of classes.
    share = 0.5 if few else 0.25
    return [Response(scores, 1 - share), *_classes(target, share)]


def level_scores(target: Column) -> Array:
    return np.asarray(ndtri(mid_ranks(target.counts)))


def spread_of(values: Array, fitted: Array) -> Array:
    """How badly each row is predicted: large where the target is far from its fitted value."""
    residuals = values - fitted
    if values.dtype == bool:
        return np.asarray(residuals * (fitted.mean() - fitted))
    return np.asarray(np.minimum(np.abs(residuals), NOTABLE_Z * residuals.std()))


def _classes(target: Column, share: float) -> list[Response]:
    counts = target.counts
    if len(counts) > MOST_CLASSES or counts.max() < FEWEST_IN_CELL:
        sizes = {"labels": len(counts), "rows": len(target.codes), "limit": MOST_CLASSES}
        raise Refusal(Note("too_many_classes", name=target.name, **sizes))
    order = [int(each) for each in np.argsort(-counts, kind="stable")]
    # Past the commonest classes, the rest are dealt into as many groups again.
    common, rest = order[:MOST_CLASSES_TESTED], order[MOST_CLASSES_TESTED:]
    groups: list[tuple[int, ...]] = [(each,) for each in common]
    groups += [
        tuple(rest[at::MOST_CLASSES_TESTED]) for at in range(min(len(rest), MOST_CLASSES_TESTED))
    ]
    groups = [each for each in groups if counts[list(each)].sum() >= FEWEST_IN_CELL]
    return [Response(np.isin(target.codes, each), share / len(groups), each) for each in groups]
