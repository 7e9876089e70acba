"""How a batch's mix of rows differs from the baseline's.

A cause too faint for the baseline to show still moves the rate when its mix changes. So every
column's margin is kept, and rows of a kind that the baseline had few of count for less.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from missingness.engines.core.tails import chi_square_tail
from missingness.engines.drift.axes import place_one
from missingness.engines.drift.cutting import Ruler, label_axis
from missingness.engines.drift.pooling import Pool
from missingness.model.mechanism import Margin
from missingness.model.table import Array, Column

SHARES = (0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97)
MOST_LABELS = 12
RAREST_LABEL = 0.02
FEWEST_ROWS_PER_LABEL = 20
COMMON_OTHERS = 0.1
MOST_SHIFTS = 4
SHIFTED = np.log(0.01)
LARGEST_RATIO = 8.0


def learn_mix(pool: Pool, weights: Array) -> tuple[Margin, ...]:
    margins = []
    for binning in pool.binnings:
        if binning.column.personal:
            continue
        if binning.is_named:
            fewest = max(FEWEST_ROWS_PER_LABEL, RAREST_LABEL * binning.column.filled)
            axis = label_axis(binning, MOST_LABELS, fewest)
        elif binning.ordered:
            axis = Ruler(binning).quantiles(SHARES)
        else:
            continue
        if axis is not None:
            cells = place_one(axis, binning.column, slice(None), exactly=True).cells
            rows = np.bincount(cells, weights, axis.width)
            margins.append(Margin(axis, tuple(round(each) for each in rows.tolist())))
    return tuple(margins)


def crowding(
    mix: Sequence[Margin], columns: Mapping[str, Column], uniform: Array, seen: float
) -> Array:
    """For each row, how many times commoner its kind is now. The baseline saw `seen` rows."""
    placed = []
    for margin in mix:
        if (column := columns.get(str(margin.axis.column))) is not None:
            before = np.array(margin.rows, dtype=float)
            # Holes and new values say nothing of the mix: they are what is being tested.
            others_are_common = before[margin.axis.size] >= COMMON_OTHERS * before.sum()
            before[margin.axis.size + others_are_common :] = 0
            if np.count_nonzero(before) > 1:
                cells = place_one(margin.axis, column, slice(None)).cells.astype(np.int16)
                placed.append((cells, before / before.sum()))
    ratios = np.ones(len(uniform))
    for step in range(min(MOST_SHIFTS, len(placed))):
        weights = (uniform > 0) / ratios
        rows = weights.sum() ** 2 / (weights @ weights)
        shifts = [_shift(cells, before, weights, rows, seen) for cells, before in placed]
        best = min(range(len(shifts)), key=lambda each: shifts[each][0])
        if shifts[best][0] > SHIFTED - np.log(len(shifts)):
            break
        ratios *= shifts[best][1][placed.pop(best)[0]]
        ratios = np.clip(ratios, 1 / LARGEST_RATIO**2, LARGEST_RATIO)
        if step:
            # A column that merely follows the first must not win back rows that the batch lacks.
            ratios *= max(((uniform > 0) / ratios).sum() / weights.sum(), 1.0)
    return np.asarray(np.minimum(ratios, LARGEST_RATIO))


def _shift(
    cells: Array, before: Array, weights: Array, rows: float, seen: float
) -> tuple[float, Array]:
    """The log p-value of any change in these shares, and the ratio in each cell."""
    known = before > 0
    now: Array = np.bincount(cells, weights, len(before)) * known
    if not now.any():
        return 0.0, np.ones(len(before))
    rows *= now.sum() / weights.sum()
    now /= now.sum()
    pooled = (rows * now + seen * before)[known] / (rows + seen)
    distance = ((now - before)[known] ** 2 / pooled).sum() / (1 / rows + 1 / seen)
    ratios = np.where(known & (now > 0), now / np.maximum(before, 1e-12), 1.0)
    return float(chi_square_tail(distance, known.sum() - 1)), ratios
