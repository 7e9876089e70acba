"""Bins and levels as the conditions of a segment, in the column's own values."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from missingness.columns.cells import label_key, label_text, numbers_of
from missingness.columns.matching import feature_of
from missingness.columns.personal import withholds
from missingness.engines.core.binning import Binning
from missingness.model.counts import Axis
from missingness.model.segment import Condition, Labels, Range, Segment, Value, Withheld
from missingness.model.table import DAY, HOUR, Array, Column, Kind, Table, as_written, clock_part

PYTHON_YEARS = np.array(["0001-01-02", "9999-12-31T23:59:59"], "M8[us]")
CLOCK_UNITS = (DAY, HOUR, HOUR // 6, HOUR // 60, 1_000_000, 1_000, 1)


def values_of(column: Column, values: Sequence[float] | Array, part: str = "") -> tuple[Value, ...]:
    """Levels of `column`, or values between them, in Python's types, unless they are personal."""
    plain: Sequence[Any]
    if column.kind is Kind.TIME:
        plain = _times(column, np.array(values, dtype="M8[us]"), part)
    elif column.kind is Kind.CATEGORY:
        plain = [*map(str, values)]
    else:
        plain = as_written(np.asarray(values)).tolist()
    return tuple(Withheld(value=x) if not part and withholds(column, x) else x for x in plain)


def shown(column: Column, value: Any) -> Any:
    return Withheld(value=value) if value is not None and withholds(column, value) else value


def segment_in(table: Table, axis: Axis, cells: Array) -> Segment:
    """Some labels of an axis, a run of its ranges, or a part of its clock."""
    assert axis.column is not None
    column, cell = table[axis.column], int(cells[0])
    feature = feature_of(column, axis.part)
    if axis.part:
        return Segment((Labels(feature, (cell,)),))
    if axis.cuts:
        low, high = (None, *axis.cuts)[cell], (*axis.cuts, None)[cells[-1]]
        below = int(np.searchsorted(numbers := np.sort(numbers_of(column)), high or 0))
        if high is not None and below:
            high = float(_end(replace(column, kind=Kind.NUMBER, levels=numbers), below - 1, 1))
        return Segment((Range(feature, shown(column, low), shown(column, high)),))
    own: dict[str, list[Any]] = {}
    for level in column.levels:
        own.setdefault(label_key(label_text(level)), []).append(level)
    read = (
        str if column.kind is Kind.CATEGORY else lambda text: column.levels.dtype.type(float(text))
    )
    labels = (axis.labels[at] for at in cells)
    levels = [x for label in labels for x in own.get(label_key(label)) or [read(label)]]
    return Segment((Labels(feature, values_of(column, levels)),))


def labels_at(column: Column, levels: Sequence[int] | Array, part: str = "") -> Labels:
    values = values_of(column, column.levels[np.asarray(levels, dtype=np.intp)], part)
    return Labels(feature_of(column, part), tuple(dict.fromkeys(values)) if part else values)


def labels_in(binning: Binning, bins: Sequence[int] | Array, negated: bool = False) -> Condition:
    """The values of some bins. Of a category, the last bin may hold all that occur once."""
    levels, rest = binning.first_levels[bins], np.zeros(0, dtype=np.intp)
    if not binning.part and binning.size - 1 in bins:
        rest = np.flatnonzero(binning.bin_of_level == binning.size - 1)[1:]
    labels = labels_at(binning.column, np.append(levels, rest), binning.part)
    return replace(labels, one_offs=bool(len(rest)), negated=negated)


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
    if isinstance(low, Withheld) and isinstance(high, Withheld):
        places = replace(low, place=start / count), replace(high, place=stop / count)
        return Range(feature, *places, outside)
    if stop - start == 1:
        return Labels(feature, (low,), negated=outside)
    if column.order is None:
        low, high = values_of(
            column, np.array([_end(column, start, -1), _end(column, stop - 1, 1)])
        )
    elif np.isfinite(column.order[start or stop - 1]):
        low, high = values_of(column.as_spelt(), column.order[[start or stop - 1, stop - 1]])
    else:
        return replace(labels_at(column, np.arange(start, stop)), negated=outside)
    return Range(
        feature, low if start else None, None if start and stop == count else high, outside
    )


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`."""
    if low <= 0 <= high:
        return 0.0
    rounded = (float(f"{x:.{digits}e}") for digits in range(17) for x in ((low + high) / 2, high))
    return next((number for number in rounded if low <= number <= high), high)


def _end(column: Column, level: int, side: int) -> Any:
    """The roundest value that takes in `level`, and not its neighbour on that `side`."""
    levels = column.levels
    if not 0 <= level + side < len(levels) or column.is_whole:
        return as_written(levels[[level]])[0]
    own, beside = as_written(levels[[level, level + side]])
    if levels.dtype.kind == "f":
        is_finite = math.isfinite(own) and math.isfinite(beside)
        return roundest(*sorted((own, math.nextafter(beside, own)))) if is_finite else own
    clock = int(column.clock[level].view(np.int64))
    room = abs(int(beside.view(np.int64)) - int(own.view(np.int64)))
    move = next(move for unit in CLOCK_UNITS if (move := -side * clock % unit) < room)
    return own + np.timedelta64(side * move, "us")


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
