"""Bins and levels as the conditions of a segment, in the column's own values."""

import datetime
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.core.binning import DAY, Binning, clock_part
from missingness.personal import is_contact
from missingness.results.segment import Condition, Feature, Labels, Range, Value, Withheld
from missingness.table import Array, Column, Kind

PYTHON_YEARS = np.array(["0001-01-02", "9999-12-31T23:59:59"], "M8[us]")


def feature_of(column: Column, part: str = "") -> Feature:
    if column.offsets is None:
        return Feature(column.name, part)
    return Feature(column.name, part, column.zone or ("local" if column.offsets.any() else "UTC"))


def values_of(column: Column, values: Sequence[float] | Array, part: str = "") -> tuple[Value, ...]:
    """Levels of `column`, or values between them, in Python's types, unless they are personal."""
    if column.kind is Kind.TIME:
        return _times(column, np.array(values, dtype="M8[us]"), part)
    if column.personal:
        return (Withheld(),) * len(values)
    if column.kind is Kind.CATEGORY:
        labels = map(str, values)
        return tuple(Withheld() if is_contact(each, column.name) else each for each in labels)
    numbers = np.asarray(values)
    # As it was written: widened, a float32 of 0.7 would show as 0.699999988.
    return tuple((numbers.astype(str).astype(float) if _is_odd(numbers) else numbers).tolist())


def labels_at(column: Column, levels: Sequence[int] | Array, part: str = "") -> Labels:
    values = values_of(column, column.levels[np.asarray(levels, dtype=np.intp)], part)
    return Labels(feature_of(column, part), tuple(dict.fromkeys(values)) if part else values)


def labels_in(binning: Binning, bins: Sequence[int] | Array, negated: bool = False) -> Labels:
    """The values of some bins. Of a category, the last bin may hold all that occur once."""
    bins, pooled = np.asarray(bins), np.zeros(len(bins), dtype=bool)
    if not binning.part:
        pooled = np.bincount(binning.bin_of_level)[bins] > 1
    labels = labels_at(binning.column, binning.first_levels[bins[~pooled]], binning.part)
    return replace(labels, one_offs=bool(pooled.any()), negated=negated)


def range_in(binning: Binning, start: int, stop: int, outside: bool = False) -> Condition:
    """The steps from `start` up to `stop`, or those outside them."""
    column, part = binning.column, binning.part
    count = binning.size if part else len(column.levels)
    if outside and (start == 0 or stop == count):
        return range_in(binning, *((stop, count) if start == 0 else (0, start)))
    ends = binning.first_levels[[start, stop - 1]] if part else np.array([start, stop - 1])
    feature, (low, high) = feature_of(column, part), values_of(column, column.levels[ends], part)
    if part:
        return Range(feature, low, high, outside)
    if column.personal:
        return Range(feature, Withheld(start / count), Withheld(stop / count), outside)
    if stop - start == 1:
        return Labels(feature, (low,), negated=outside)
    return Range(
        feature, low if start else None, None if start and stop == count else high, outside
    )


def _is_odd(numbers: Array) -> bool:
    return numbers.dtype.kind == "f" and numbers.dtype != np.float64


def _times(column: Column, instants: Array, part: str) -> tuple[Value, ...]:
    """On the column's own clock, and as dates if it has no time of day."""
    offsets = np.zeros(len(instants), dtype="m8[us]")
    if column.offsets is not None:
        offsets = column.offsets.take(np.searchsorted(column.levels, instants), mode="clip")
    if part:
        return tuple(clock_part(instants + offsets, part).tolist())
    clocks = np.clip(instants + offsets, *PYTHON_YEARS).tolist()
    if not (column.clock.view(np.int64) % DAY).any():
        return tuple(each.date() for each in clocks)
    if column.offsets is None:
        return tuple(clocks)
    zones = map(datetime.timezone, offsets.tolist())
    return tuple(each.replace(tzinfo=zone) for each, zone in zip(clocks, zones, strict=True))
