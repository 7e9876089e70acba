"""The series that are worth testing: one mark in one cell, period by period."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.model.counts import Axis, Counts, Mark, Traits
from missingness.model.limits import OUTAGE_GAP
from missingness.model.table import Array

WEEK = 7
# Another mix of rows excuses at most this factor in the odds.
MOST_MIX = 3.0
# A label starts from the others' rate, which counts for at most so many rows.
MOST_PRIOR_ROWS = 200


@dataclass(frozen=True, eq=False)
class Series:
    """Each field has a line for each period, and a place for each series.

    `others` are the rows of the axis outside the cell. The mix of rows would move the odds by up to
    `mix_up` and `mix_down`. Without a past of its own, the cell would have the `prior_rate`, as if
    `prior_rows` showed it. It has this `share` of its mark's alpha, and is only tested where it
    `stands_out`, in the period or in its week. Its history starts at `restart`, unless that is -1.
    """

    mark: Array
    cell: Array
    rows: Array
    hits: Array
    other_rows: Array
    other_hits: Array
    mix_up: Array
    mix_down: Array
    prior_rate: Array
    prior_rows: Array
    share: Array
    stands_out: Array
    week_stands_out: Array
    restart: Array

    def __getitem__(self, places: Any) -> "Series":
        return Series(*(getattr(self, each.name)[:, places] for each in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence["Series"]) -> "Series":
        return cls(*(np.hstack([getattr(x, each.name) for x in parts]) for each in fields(cls)))


def odds(rate: Array) -> Array:
    return np.asarray((rate + 1e-9) / (1 - rate + 1e-9))


def lifted(rate: Array, factor: Array | float) -> Array:
    """With its odds times `factor`."""
    return np.asarray(rate * factor / (1 - rate + rate * factor))


def median(values: Array, present: Array) -> Array:
    """The lower one of each line, and 0 of nothing."""
    middle = np.maximum(present.sum(axis=1, keepdims=True) - 1, 0) // 2
    found = np.take_along_axis(np.sort(np.where(present, values, np.inf), axis=1), middle, axis=1)
    return np.where(np.isinf(found), 0, found)


def trailing(values: Array, length: int, lag: int = 0) -> Array:
    """For each period, the sum over so many periods that end `lag` before it."""
    sums = np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0)])
    ends = np.maximum(np.arange(1, len(values) + 1) - lag, 0)
    return np.asarray(sums[ends] - sums[np.maximum(ends - length, 0)])


def unevenness(
    counts: Counts, rows: Array, hits: Array, apart: bool = False
) -> tuple[Array, Array]:
    """For each cell: the rate of its axis, and the correlation of rows within the axis's cells.

    With `apart`, both are those of the other cells.
    """

    def total(values: Array) -> Array:
        return np.asarray(_by_axis(counts, values) - values * apart)

    size, cells = np.maximum(total(rows), 1), total(1.0 * (rows > 0))
    rate = total(hits) / size
    variance = rate * (1 - rate) + 1e-12
    chi_square = (total(hits**2 / np.maximum(rows, 1)) - size * rate**2) / variance
    room = np.maximum(size - total(rows**2) / size - (cells - 1), 1)
    return rate, np.clip((chi_square - (cells - 1)) / room, 0, 1) * (cells > 1)


def series_of(
    counts: Counts, mark: Mark, own: Traits, judged: Array, window: int, with_falls: bool
) -> Series:
    """All rows, and the cells that stand out in a `judged` period. `with_falls`, a low one does.

    The mark's place, and its cells' share of all axes, are left to the caller.
    """
    is_labelled = np.array([axis.is_labelled for axis in counts.axes])[counts.axis_of]
    is_clock = np.array([bool(axis.part) for axis in counts.axes])[counts.axis_of]
    usable = ~are_last(counts) & ~np.isin(counts.axis_of, own_axes(counts, mark))
    # A value that gathers in a range of another measure follows that measure.
    usable &= is_labelled | (mark.value is None)
    counted = counts.trials(mark)
    rows, hits = (_in_tails(counts, each) for each in counted)
    totals = [_by_axis(counts, each) for each in counted]
    now, week = _standing_out(rows, hits, window)
    if mark.is_hole:
        # What an hour had may have been one outage.
        cells = slice(None if with_falls else 1)
        now[:, cells] |= (
            _standing_out(rows[:, cells], (rows - hits)[:, cells], window)[0] & ~is_clock[cells]
        )
    may_fail = (usable & (rows < totals[0])) | (counts.axis_of == 0)
    if ((now | week) & may_fail & is_labelled)[judged].any():
        may_fail &= rows > totals[0] * _usually_lost(counts, rows * is_labelled * usable, hits)
    # The past of a series matters only if it could fail.
    # Those of the periods before tell which incidents have ended.
    seen = judged if with_falls else np.union1d(judged, (judged[:, None] - np.arange(1, 4)).clip(0))
    is_tested = ((now | week) & may_fail)[judged].any(axis=0) | (now & may_fail)[seen].any(axis=0)
    may_fail, chosen = may_fail & is_tested, np.union1d(0, np.flatnonzero(is_tested))
    # Of the other marks, nothing says how they gathered where they were not counted.
    uneven = own.unevenness if mark.is_hole else float(counted[1][: judged[0], 0].any())
    expected = (
        _from_others(counts, *counted, usable, window, uneven) if is_tested.any() else [0.0] * 4
    )
    lines: tuple[Any, ...] = (
        0,
        np.arange(rows.shape[1]),
        rows,
        hits,
        totals[0] - rows,
        totals[1] - hits,
        *expected,
    )
    lines += (rows / totals[0].clip(1), now & may_fail, week & may_fail, -1)
    return Series(*(np.broadcast_to(each, rows.shape)[:, chosen] for each in lines))


def _from_others(
    counts: Counts, rows: Array, hits: Array, usable: Array, window: int, least_uneven: float
) -> list[Any]:
    """What the other cells' past says: the mix upwards and downwards, and a prior with its rows."""
    past = trailing(rows, window, 1), trailing(hits, window, 1)
    rate, uneven = unevenness(counts, *past, apart=True)
    whole = past[1][:, :1] / past[0][:, :1].clip(1)
    # An axis may lack many of its labels, since a file holds no rare ones.
    labelled = _by_axis(counts, past[0] * usable)
    is_counted = (labelled > past[0]) & (labelled > 0.9 * past[0][:, :1])
    prior_rows = 1 / np.maximum(uneven, least_uneven * ~is_counted).clip(1 / MOST_PRIOR_ROWS)
    mix = _mix(counts, rows * usable, past[0] * usable, past[1] * usable, whole)
    ends = mix.max(axis=1, keepdims=True), mix.min(axis=1, keepdims=True)
    return [*ends, np.where(is_counted, rate, whole), prior_rows * (counts.axis_of > 0)]


def own_axes(counts: Counts, mark: Mark) -> list[int]:
    """Those of its column, and for holes of its companion, along which they are all without it."""
    companions = (x.without for x in counts.hits if mark.is_hole and x.column == mark.column)
    names = {mark.column, *companions} - {None}
    return [at for at, axis in enumerate(counts.axes) if axis.column in names]


def tail_of(axis: Axis, cell: int) -> range:
    """A range of a measure is tested with those beyond it, so that a trend adds up."""
    if not axis.cuts:
        return range(cell, cell + 1)
    return range(cell + 1) if 2 * cell < len(axis.cuts) else range(cell, len(axis.cuts) + 1)


def _in_tails(counts: Counts, values: Array) -> Array:
    values = values.copy()
    for axis, first in zip(counts.axes, counts.starts, strict=False):
        if axis.cuts:
            middle, end = first + (len(axis.cuts) + 1) // 2, first + len(axis.cuts) + 1
            for part in (values[:, first:middle], values[:, middle:end][:, ::-1]):
                np.cumsum(part, axis=1, out=part)
    return values


def are_last(counts: Counts) -> Array:
    return np.isin(np.arange(counts.starts[-1]), counts.starts[1:] - 1)


def _by_axis(counts: Counts, values: Array) -> Array:
    """For each cell, the sum over its axis."""
    return np.asarray(np.add.reduceat(values, counts.starts[:-1], axis=-1)[..., counts.axis_of])


def _standing_out(rows: Array, hits: Array, window: int) -> tuple[Array, Array]:
    """Whether a period, and its week, lie clearly above the lowest stretch before them."""
    length = max(window // 2, 1)
    past_rows, past_hits = trailing(rows, length, 1), trailing(hits, length, 1)
    rates = np.where(past_rows > 0, past_hits / np.maximum(past_rows, 1), np.nan)
    lowest = np.fmin.accumulate(rates)
    # A cell's first rows may be those of an outage.
    is_young = np.cumsum(rows > 0, axis=0) < np.cumsum(rows[:, :1] > 0)[:, None] - length
    lowest = np.nan_to_num(
        np.where(is_young | np.isnan(lowest), np.fmin(lowest, lowest[:, :1]), lowest)
    )

    def is_above(rows: Array, hits: Array) -> Array:
        return np.asarray(
            hits - rows * lowest > NOTABLE_Z * np.sqrt(rows * lowest * (1 - lowest) + 0.1)
        )

    week_rows, week_hits = trailing(rows, WEEK), trailing(hits, WEEK)
    is_wide = week_hits >= week_rows * (lowest + 2 * OUTAGE_GAP * (np.arange(rows.shape[1]) > 0))
    return is_above(rows, hits), is_above(week_rows, week_hits) & is_wide & (hits > 0)


def _usually_lost(counts: Counts, rows: Array, hits: Array) -> Array:
    """For each cell, the share of the rows whose labels stop in a middling period on its axis.

    Where some site stops in most periods, it is no news that one of that size does.
    """
    shares = []
    for span in (1, WEEK):
        size, before = (trailing(rows, span, lag) for lag in (0, span))
        rate, old = (trailing(hits, span, x) / y.clip(1) for x, y in ((0, size), (span, before)))
        is_sure = (rate - old) ** 2 * np.minimum(size, before) > NOTABLE_Z**2 / 2
        stopped = np.add.reduceat(
            rows * (is_sure & (rate - old >= 2 * OUTAGE_GAP)), counts.starts[:-1], axis=1
        )
        shares.append(stopped / np.add.reduceat(rows, counts.starts[:-1], axis=1).clip(1))
    earlier = np.arange(len(rows))[:, None] - 1 - np.arange(4 * WEEK)
    lines = np.maximum(*shares)[earlier.clip(0)]
    return median(lines, (earlier >= 0)[..., None] & (lines >= 0))[:, 0, counts.axis_of]


def _mix(counts: Counts, rows: Array, past_rows: Array, past_hits: Array, whole: Array) -> Array:
    """For each period and axis, the factor by which its mix of rows would move the odds."""
    rates = (past_hits + whole) / (past_rows + 1)
    sums = (
        np.add.reduceat(x, counts.starts[:-1], axis=1)
        for x in (rows, rows * rates, past_rows, past_rows * rates)
    )
    size, expected, past_size, past_expected = sums
    factors = odds(expected / np.maximum(size, 1)) / odds(past_expected / np.maximum(past_size, 1))
    return np.where((size > 0) & (past_size > 0), factors, 1.0)
