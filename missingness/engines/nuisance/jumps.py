"""Where the target jumps, on the columns that the holes follow too.

Holes are too noisy to place the edge of a rule, such as "over 30, employed and without debt" or
"a score above 600". A target that jumps there places it well, and what smooth terms leave of that
jump would pass for something that only the holes know.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.core.association import between, standard
from missingness.engines.core.binning import Binning, cell_means
from missingness.engines.core.tails import TINY
from missingness.engines.nuisance import trees
from missingness.engines.nuisance.glm import Fit
from missingness.engines.nuisance.single_index import Edge, fit_edge
from missingness.engines.nuisance.terms import Terms
from missingness.table import Array, Kind

MOST_BINNINGS = 5
MOST_CANDIDATES = 24
GROUPS = 8
TILT_Z = 4.0
EACH, BOTH = np.log([0.01, 1e-6])
# The cuts were chosen on the target, so each cell explains some of it by chance.
NATS_PER_CELL = 2.0
# In interquartile ranges of the linear predictor.
NEAR_EDGE = (-0.08, -0.02, 0.0, 0.02, 0.08)


@dataclass(frozen=True, eq=False)
class Jump:
    """Each row's cell, under a rule on `binnings`."""

    cells: Array
    binnings: Sequence[Binning]


def find_jumps(
    design: Terms, binnings: Sequence[Binning], holes: Array, target: Array, fit: Fit
) -> list[Jump]:
    """By a tree of conditions, and by the distance from an edge. `fit` is the target's."""
    numbers = _candidates(design, binnings, fit)
    if not (shared := _shared(design, numbers, holes, target)):
        return []
    values = _left_to(design, shared, target, fit)
    found = [Jump(trees.step_leaves(shared, design.rows, values), shared)]
    edge = _best_edge(design, shared, values)
    # A column with a small weight in a score shows in the target, but hardly in the holes.
    while edge and len(shared) < MOST_BINNINGS:
        others = [binning for binning in numbers if binning not in shared]
        tilts = [edge.tilt(design.line(binning)) for binning in others]
        if max(tilts, default=0.0) < TILT_Z:
            break
        wider = [*shared, others[np.argmax(tilts)]]
        if not (tilted := _best_edge(design, wider, _left_to(design, wider, target, fit))):
            break
        shared, edge = wider, tilted
    if edge:
        found.append(Jump(np.searchsorted(NEAR_EDGE, edge.beyond), shared))
    return found


def is_better(cells: Array, target: Array, before: Fit, after: Fit) -> bool:
    losses = [np.sum((target - fit.mean) ** 2) + TINY for fit in (before, after)]
    gain = len(target) / 2 * np.log(losses[0] / losses[1])
    return bool(gain > trees.RULE_EVIDENCE + NATS_PER_CELL * np.count_nonzero(np.bincount(cells)))


def _candidates(design: Terms, binnings: Sequence[Binning], fit: Fit) -> list[Binning]:
    blocks = zip(design.blocks, fit.edf[1:], strict=True)
    edf = {block.owners[0]: used for block, used in blocks if block.is_line}
    numbers = [
        binning
        for binning in binnings
        if binning.ordered and not binning.column.missing[design.rows].all()
    ]
    return sorted(numbers, key=lambda binning: -edf.get(binning.column, 0.0))[:MOST_CANDIDATES]


def _shared(
    design: Terms, binnings: Sequence[Binning], holes: Array, target: Array
) -> list[Binning]:
    """The binnings whose values, and not merely whose holes, both responses follow.

    They are chosen one by one, since a column that counts against the others in a rule may show
    nothing alone.
    """
    groups = {binning: design.groups(binning, GROUPS) for binning in binnings}
    left, chosen = np.array([standard(holes), standard(target)]), list[Binning]()
    while groups and len(chosen) < MOST_BINNINGS:
        log_ps = {binning: _relation(cells, left) for binning, cells in groups.items()}
        shared = [
            binning for binning, each in log_ps.items() if max(each) < EACH and sum(each) < BOTH
        ]
        if not shared:
            break
        chosen.append(min(shared, key=lambda binning: max(log_ps[binning])))
        cells = groups.pop(chosen[-1])
        left -= [cell_means(cells, each) for each in left]
    return chosen


def _best_edge(design: Terms, binnings: Sequence[Binning], values: Array) -> Edge | None:
    edges = [fit_edge(lines, standard(values)) for lines in _scales(design, binnings)]
    return min(filter(None, edges), key=lambda edge: edge.misfit @ edge.misfit, default=None)


def _relation(cells: Array, responses: Array) -> list[float]:
    filled = cells < GROUPS
    return between(cells[filled], [standard(each[filled]) for each in responses])


def _left_to(design: Terms, binnings: Sequence[Binning], target: Array, fit: Fit) -> Array:
    """The target, less what `fit` credits to the values of other columns."""
    columns = {binning.column for binning in binnings}
    # Other holes that follow the same rule have taken some of its credit.
    own = [False, *(each.is_mask or columns.issuperset(each.owners) for each in design.blocks)]
    slopes = np.where(np.array(own)[design.block_of_feature], fit.slopes, 0).astype(np.float32)
    part = np.concatenate([slopes @ design.features(span) for span in design.spans()])
    if target.dtype == bool:
        part = part * fit.mean * (1 - fit.mean)
    return np.asarray(target - fit.mean + part)


def _scales(design: Terms, binnings: Sequence[Binning]) -> Iterator[Array]:
    """The binnings as they would add up in a rule on their ranks, their sum or their ratio."""
    if len(binnings) < 2:
        return
    scores = [design.line(binning) for binning in binnings]
    yield np.array(scores)
    for in_logs in (False, True):
        lines = [_as_written(binning, design.rows, in_logs) for binning in binnings]
        if any(line is not None for line in lines):
            pairs = zip(lines, scores, strict=True)
            yield np.array([score if line is None else line for line, score in pairs])


def _as_written(binning: Binning, rows: Array | slice, in_logs: bool) -> Array | None:
    """A number's own values, with its holes at their mean. None if it has no such scale."""
    column = binning.column
    if column.kind is not Kind.NUMBER:
        return None
    levels, codes = column.levels.astype(float), column.codes[rows]
    if not np.isfinite(levels).all() or (in_logs and levels[0] <= 0):
        return None
    values = (np.log(levels) if in_logs else levels / np.abs(levels).max())[codes]
    return standard(np.where(codes < 0, values[codes >= 0].mean(), values))
