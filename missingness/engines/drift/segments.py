"""The cells of a stored cause as a segment, in the batch's own values."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from missingness.engines.core.conditions import feature_of, labels_at, values_of
from missingness.engines.drift.axes import numbers_of
from missingness.results.mechanism import Axis
from missingness.results.segment import Condition, Missing, Range, Segment
from missingness.table import CLOCK_PARTS, Array, Column, Kind


def segment_of(
    axes: Sequence[Axis], columns: Sequence[Column], cells: Array, rows: Array
) -> Segment:
    """What neighbouring `cells` stand for. `rows` are those that lie in them."""
    on_axes = np.unravel_index(cells, [axis.width for axis in axes])
    return Segment(tuple(map(partial(_condition, rows), axes, columns, on_axes)))


def _condition(rows: Array, axis: Axis, column: Column, cells: Array) -> Condition:
    part = axis.reads if axis.reads in CLOCK_PARTS and column.kind is Kind.TIME else ""
    feature = feature_of(column, part)
    if cells[0] > axis.size or axis.form == "presence" or column.kind is Kind.OPAQUE:
        return Missing(feature, negated=bool(cells[0] <= axis.size))
    counts = np.bincount(column.codes[rows])
    levels = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    if not axis.is_ordered:
        return labels_at(column, levels, part)
    numbers = numbers_of(column, axis.reads)[levels]
    low, high = values_of(column, column.levels[levels[[numbers.argmin(), numbers.argmax()]]], part)
    is_lowest, is_highest = cells[0] == 0, cells[-1] == axis.size - 1
    if cells[0] == axis.size:
        is_lowest, is_highest = (numbers < axis.span[0]).all(), (numbers > axis.span[1]).all()
    if numbers.min() == numbers.max() or (cells[0] == axis.size and is_lowest == is_highest):
        return labels_at(column, levels, part)
    if part:
        return Range(feature, low, high)
    return Range(
        feature, None if is_lowest else low, None if is_highest and not is_lowest else high
    )
