"""Holes that come in unbroken stretches along a clock or a counter."""

import numpy as np

from missingness.columns.matching import feature_of
from missingness.engines.core.conditions import range_in
from missingness.engines.core.indicator import Indicator
from missingness.engines.scan.partitions import Partition
from missingness.model.evidence import Runs
from missingness.model.segment import Segment
from missingness.model.table import Role

FEWEST_RUNS = 3
SHORTEST_RUN = 4
# Runs are told if they hold this share of holes, and match them half as well again as a segment.
TELLING_SHARE, BEYOND_SEGMENT = 0.3, 1.5


def find_runs(indicator: Indicator, cause: Partition) -> Runs | None:
    """Along a column that `cause` names. Chance makes a run this long once in ten tables."""
    binning, missing = cause.binnings[0], indicator.missing
    column = binning.column
    if binning.part or not binning.ordered or column.role not in (Role.CLOCK, Role.ROW_ID):
        return None
    levels = column.codes[indicator.rows] + 1
    rows, holes = (np.bincount(levels, each)[1:] for each in (None, missing))
    present = np.flatnonzero(rows)
    is_lost = np.concatenate([[False], (holes == rows)[present], [False]])
    starts, stops = np.flatnonzero(np.diff(is_lost)).reshape(-1, 2).T
    running = np.append(0, np.cumsum(rows[present]))
    lengths = running[stops] - running[starts]
    long = lengths >= max(SHORTEST_RUN, np.log(10 * len(present)) / -np.log(missing.mean()))
    share = lengths[long].sum() / missing.sum()
    told = (cause.inside & missing).sum() / (cause.inside | missing).sum()
    if long.sum() < FEWEST_RUNS or share < max(TELLING_SHARE, BEYOND_SEGMENT * told):
        return None
    worst = int(lengths.argmax())
    longest = range_in(binning, int(present[starts[worst]]), int(present[stops[worst] - 1]) + 1)
    sizes = np.rint(lengths[long] * indicator.stands_for[missing].mean()).astype(int).tolist()
    return Runs(
        feature_of(column), len(sizes), min(sizes), max(sizes), float(share), Segment((longest,))
    )
