"""The rules and outages that a column's holes follow, as flags for MI-US's models.

Models that bin a column, or are fitted out of fold, blur a threshold. Where the target steps at
the same place, the real mask then tells more about it than any drawn one.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from missingness.engines.core.binning import Binning, binnings_of, renumber
from missingness.engines.nuisance import trees
from missingness.engines.nuisance.trees import RULE_EVIDENCE
from missingness.model.table import Array, Column, Kind

MOST_OUTAGES = 20
MOST_PAIRS = 50
SHARES_LOST = (0.5, 0.95)


def rule_flags(columns: Sequence[Column], rows: Array, missing: Array) -> Array:
    """A flag for each set of `rows` with a rate of holes of its own, on clear evidence only."""
    binnings = [binning for column in columns for binning in binnings_of(column)]
    if not binnings:
        return np.empty((len(rows), 0), dtype=bool)
    steps = [binning.steps[0][rows] for binning in binnings if binning.ordered]
    steps += islice(_within_groups(binnings, rows), MOST_PAIRS)
    leaves = renumber(trees.leaves(binnings, rows, missing)(rows))
    flags = [leaves == leaf for leaf in range(leaves.max() + 1)] if leaves.any() else []
    # Against one rate, a rule can hide an outage. Against the leaves' rates, its ends can blur.
    whole = np.zeros_like(leaves)
    for cells in [whole, leaves] if leaves.any() else [whole]:
        propensities = ((np.bincount(cells, missing) + 0.5) / (np.bincount(cells) + 1))[cells]
        flags += [
            *_outages(steps, missing, propensities),
            *_outages(steps, ~missing, 1 - propensities),
        ]
    distinct = {flag.tobytes(): flag for flag in flags}
    return np.array(list(distinct.values()), dtype=bool).reshape(-1, len(rows)).T


def _within_groups(binnings: Sequence[Binning], rows: Array) -> Iterator[Array]:
    """Steps by group and then by value, in which one shop's bad week is a range. Times go first."""
    groups = sorted(
        (binning for binning in binnings if binning.discrete), key=lambda binning: binning.ordered
    )
    lines = [binning for binning in binnings if binning.ordered and binning.size > 2]
    for line in sorted(lines, key=lambda binning: binning.column.kind is not Kind.TIME):
        steps, count = line.steps
        for group in groups:
            if (group.column, group.part) != (line.column, line.part):
                keys = group.bins[rows].astype(np.int64) * (count + 1) + steps[rows] + 1
                yield renumber(keys)


def _outages(steps: Sequence[Array], lost: Array, propensities: Array) -> Iterator[Array]:
    """Ranges where far more is `lost` than `propensities` say.

    A tree misses a short range among random holes, as neither of its two cuts shows much alone.
    """
    for _ in range(MOST_OUTAGES if steps else 0):
        ratios = [
            np.log(np.where(lost, 1 + share * (1 - propensities) / propensities, 1 - share))
            for share in SHARES_LOST
        ]
        evidence, inside = max(
            (_likeliest_range(each, ratio) for each in steps for ratio in ratios),
            key=lambda found: found[0],
        )
        if evidence < np.log(len(lost) * len(steps)) + RULE_EVIDENCE:
            return
        yield inside
        propensities = np.where(inside, np.maximum(propensities, lost[inside].mean()), propensities)


def _likeliest_range(steps: Array, log_ratios: Array) -> tuple[float, Array]:
    """The largest sum of `log_ratios` over a range of steps, and its rows. Step -1 is a hole."""
    sums = np.append(0.0, np.cumsum(np.bincount(steps + 1, log_ratios)[1:]))
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    start = int(np.argmin(sums[: stop + 1]))
    return float(sums[stop] - sums[start]), (steps >= start) & (steps < stop)
