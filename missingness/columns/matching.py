"""Which rows of a table meet a segment's conditions, whatever type its columns have here."""

import datetime
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from missingness.errors import MissingnessError, unknown_name
from missingness.model.plain import Name
from missingness.model.segment import (
    Condition,
    Feature,
    Labels,
    Missing,
    Period,
    Segment,
    Value,
    revealed,
)
from missingness.model.table import Array, Column, Kind, Table, clock_part


def feature_of(column: Column, part: str = "") -> Feature:
    zone = column.zone
    if column.offsets is not None and not zone:
        zone = "local" if column.offsets.any() else "UTC"
    return Feature(column.name, part, zone, column.stored)


def holding(column: Column, value: Value | None) -> Condition:
    """The rows with a value that stands for a hole or, without one, the holes themselves."""
    feature = feature_of(column)
    return Missing(feature) if value is None else Labels(feature, (value,))


def column_named(table: Table, name: Name, where: str) -> Column:
    """By the text of its name, since stored suites turn 0 into "0"."""
    for column in table.every_column:
        if str(column.name) == str(name):
            return column
    raise unknown_name(f"column in {where}", name, (each.name for each in table.every_column))


def rows_in(segment: Segment, table: Table) -> Array:
    chosen = np.ones(len(table), dtype=bool)
    for condition in segment.conditions:
        chosen &= meets(condition, column_named(table, condition.feature.column, "a segment"))
    for other in segment.apart:
        chosen &= ~rows_in(other, table)
    return chosen


def meets(condition: Condition, column: Column) -> Array:
    if isinstance(condition, Missing):
        return ~column.missing if condition.negated else column.missing
    if column.kind is Kind.OPAQUE or not column.filled:
        return np.zeros(len(column.codes), dtype=bool)
    feature = condition.feature
    if isinstance(condition, Labels):
        values = [*map(revealed, condition.values)]
        holds = _among(column, feature, values) != condition.negated
    else:
        column = column.as_spelt() if column.in_order else column
        holds = np.ones(len(column.levels), dtype=bool)
        below = np.less if isinstance(condition, Period) else np.less_equal
        for end, side in ((condition.low, np.greater_equal), (condition.high, below)):
            if end is not None:
                holds &= side(*_on_scale(column, feature, [revealed(end)]))
        holds = holds != condition.negated
    return np.asarray(np.append(holds, False)[column.codes])


def is_same(value: Any, other: Any) -> bool:
    """Whether two values are one, though either may have been written as text."""
    first, second = (str(revealed(each)).removesuffix(" 00:00:00") for each in (value, other))
    return first == second or as_number(first) == as_number(second)


def is_among(value: Any, others: Iterable[Any]) -> bool:
    return any(is_same(value, other) for other in others)


def as_number(value: Any) -> float:
    """A duration in seconds, and NaN for what is no number."""
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    try:
        return float({"True": 1, "False": 0}.get(value, value))
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _among(column: Column, feature: Feature, values: list[Any]) -> Array:
    if column.kind is Kind.CATEGORY and not feature.part:
        texts = {str(each) for each in values}
        holds = np.array([each in texts for each in column.levels.tolist()], dtype=bool)
        if numbers := [each for each in values if isinstance(each, int | float)]:
            holds |= np.isin([*map(as_number, column.levels)], numbers)
        return holds
    if column.kind is Kind.TIME and not feature.part:
        values = [each for each in values if str(each)[:4].isdecimal() and "-" in str(each)]
    return np.isin(*_on_scale(column, feature, values))


def _on_scale(column: Column, feature: Feature, values: list[Any]) -> tuple[Array, Array]:
    """The column's levels and `values`, as numbers that can be compared."""
    levels = column.levels
    if feature.part:
        if column.kind is not Kind.TIME:
            raise MissingnessError(
                f"A segment names the {feature.part} of {column.name!r}, which is not a timestamp."
            )
        return clock_part(column.clock, feature.part), np.array([*map(as_number, values)])
    if column.kind is Kind.TIME:
        moments = [_moment(each, column) for each in values]
        if column.offsets is not None and all(each.tzinfo for each in moments):
            moments = [each.astimezone(datetime.UTC) for each in moments]
        else:
            levels = column.clock
        clocks = np.array([each.replace(tzinfo=None) for each in moments], "M8[us]")
        return levels.view(np.int64), clocks.view(np.int64)
    if levels.dtype.kind in "iu" and all(isinstance(each, int) for each in values):
        return levels, np.array(values)
    numbers = np.array([*map(as_number, values)])
    if column.kind is Kind.CATEGORY:
        return np.array([*map(as_number, levels)]), numbers
    if levels.dtype.kind == "m":
        return levels.view(np.int64) / 1e6, numbers
    with np.errstate(over="ignore"):
        return levels, numbers.astype(levels.dtype) if levels.dtype.kind == "f" else numbers


def _moment(value: Any, column: Column) -> datetime.datetime:
    try:
        return datetime.datetime.fromisoformat(str(value))
    except ValueError:
        raise MissingnessError(
            f"A segment compares the times in {column.name!r} with {value!r}. "
            "Write a time as 2024-01-31 or 2024-01-31 14:00."
        ) from None
