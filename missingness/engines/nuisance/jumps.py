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
from missingness.engines.core.thresholds import CLEAR, LIKELY, SURE_Z
from missingness.engines.nuisance import trees
from missingness.engines.nuisance.glm import Fit
from missingness.engines.nuisance.single_index import Edge, fit_edge
from missingness.engines.nuisance.terms import ByRow, Terms, line_of
from missingness.model.table import Array, Column, Kind

# Limits on work.
MOST_BINNINGS = 5
MOST_CANDIDATES = 24
GROUPS = 8
# The cuts were chosen on the target, so each cell explains some of it by chance.
NATS_PER_CELL = 2.0
# In interquartile ranges of the linear predictor. Set on the scenarios of the benchmarks.
NEAR_EDGE = (-0.08, -0.02, 0.0, 0.02, 0.08)


@dataclass(frozen=True, eq=False)
class Jump:
    """Each row's cell, under a rule on `binnings`."""

    cells: ByRow
    binnings: Sequence[Binning]


def find_jumps(
    design: Terms, binnings: Sequence[Binning], holes: Array, target: Array, fit: Fit
) -> list[Jump]:
    """By a tree of conditions, and by the distance from an edge. `fit` is the target's."""
    numbers = _candidates(design, binnings, fit)
    if not (shared := _shared(design, numbers, holes, target)):
        return []
    values = _left_to(design, shared, target, fit)
    found = [Jump(trees.leaves(shared, design.rows, values), shared)]
    edge = _best_edge(design, shared, values)
    # A column with a small weight in a score shows in the target, but hardly in the holes.
    while edge and len(shared) < MOST_BINNINGS:
        others = [binning for binning in numbers if binning not in shared]
        tilts = [edge.tilt(line_of(binning)(design.rows)) for binning in others]
        if max(tilts, default=0.0) < SURE_Z:
            break
        wider = [*shared, others[np.argmax(tilts)]]
        if not (tilted := _best_edge(design, wider, _left_to(design, wider, target, fit))):
            break
        shared, edge = wider, tilted
    if edge:
        found.append(Jump(lambda rows: np.searchsorted(NEAR_EDGE, edge.beyond(rows)), shared))
    return found


def is_better(cells: int, target: Array, before: Fit, after: Fit) -> bool:
    losses = [np.sum((target - fit.mean) ** 2) + TINY for fit in (before, after)]
    gain = len(target) / 2 * np.log(losses[0] / losses[1])
    return bool(gain > trees.RULE_EVIDENCE + NATS_PER_CELL * cells)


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
            binning
            for binning, each in log_ps.items()
            if max(each) < LIKELY and sum(each) < LIKELY + CLEAR
        ]
        if not shared:
            break
        chosen.append(min(shared, key=lambda binning: max(log_ps[binning])))
        cells = groups.pop(chosen[-1])
        left -= [cell_means(cells, each) for each in left]
    return chosen


def _best_edge(design: Terms, binnings: Sequence[Binning], values: Array) -> Edge | None:
    edges = [fit_edge(lines, design.rows, standard(values)) for lines in _scales(binnings)]
    return min(filter(None, edges), key=lambda edge: edge.misfit @ edge.misfit, default=None)


def _relation(cells: Array, responses: Array) -> list[float]:
    filled = cells < GROUPS
    return between(cells[filled], [standard(each[filled]) for each in responses])


def _left_to(design: Terms, binnings: Sequence[Binning], target: Array, fit: Fit) -> Array:
    """The target, less what `fit` credits to the values of other columns."""
    columns = {binning.column for binning in binnings}
    # Other holes that follow the same rule have taken some of its credit.
    own = [False, *(each.is_mask or columns.issuperset(each.owners) for each in design.blocks)]
    part = design.predictor(np.array(own)[design.block_of_feature] * fit.slopes)(design.rows)
    if target.dtype == bool:
        part = part * fit.mean * (1 - fit.mean)
    return np.asarray(target - fit.mean + part)


def _scales(binnings: Sequence[Binning]) -> Iterator[list[ByRow]]:
    """The binnings as they would add up in a rule on their ranks, their sum or their ratio."""
    if len(binnings) < 2:
        return
    scores = [*map(line_of, binnings)]
    yield scores
    for in_logs in (False, True):
        lines = [_as_written(binning.column, in_logs) for binning in binnings]
        if any(lines):
            yield [line or score for line, score in zip(lines, scores, strict=True)]


def _as_written(column: Column, in_logs: bool) -> ByRow | None:
    """A number's own values, standardised, with its holes at zero. None if it has no such scale."""
    if column.kind is not Kind.NUMBER:
        return None
    levels, counts = column.levels.astype(float), column.counts
    if not np.isfinite(levels).all() or (in_logs and levels[0] <= 0):
        return None
    levels = np.log(levels) if in_logs else levels / np.abs(levels).max()
    levels -= np.average(levels, weights=counts)
    scaled = np.append(levels / (np.sqrt(np.average(levels**2, weights=counts)) + TINY), 0)
    return lambda rows: np.asarray(scaled[column.codes[rows]])
