"""The cells of a stored cause, in the batch's own words."""

from collections.abc import Sequence

import numpy as np

from missingness.engines.drift.axes import numbers_of
from missingness.engines.drift.mechanism import Axis, Model
from missingness.engines.phrases import (
    WEEKDAYS,
    WITHHELD,
    clock_subject,
    percents,
    write_values,
    zone_of,
)
from missingness.settings import Name
from missingness.table import CLOCK_PARTS, Array, Column, Kind
from missingness.verdict import join_names

LISTED_VALUES = 3


def write_cells(axes: Sequence[Axis], columns: Sequence[Column], cells: Array, rows: Array) -> str:
    """The condition that neighbouring `cells` stand for. `rows` are those that lie in them."""
    on_axes = np.unravel_index(cells, [axis.width for axis in axes])
    return " and ".join(
        f"{_subject(axis, zone_of(column))} is {_condition(axis, column, on_axis, rows)}"
        for axis, column, on_axis in zip(axes, columns, on_axes, strict=True)
    )


def _subject(axis: Axis, zone: str = "") -> str:
    return clock_subject(axis.column, axis.reads if axis.reads in CLOCK_PARTS else "", zone)


def _condition(axis: Axis, column: Column, cells: Array, rows: Array) -> str:
    if cells[0] > axis.size:
        return "missing"
    if axis.form == "presence":
        return "filled"
    if column.personal:
        return f"one of some values {WITHHELD}"
    levels, counts = np.unique(column.codes[rows], return_counts=True)
    if cells[0] == axis.size:
        if axis.is_ordered or column.kind is Kind.OPAQUE:
            return "outside the baseline's range"
        examples = _values(axis, column, levels[np.argsort(-counts, kind="stable")])
        if len(examples) <= LISTED_VALUES:
            return " or ".join(examples)
        kind = "another value" if axis.form == "chosen" else "a new or rare value"
        return f"{kind} (such as {join_names(examples[:LISTED_VALUES])})"
    if not axis.is_ordered:
        return _values(axis, column, levels[:1])[0]
    numbers = numbers_of(column, axis.reads)[levels]
    low, *higher = _values(axis, column, levels[[numbers.argmin(), numbers.argmax()]])
    if not higher:
        return low
    if axis.reads == "hour":
        return f"from {low} to {higher[0][:2]}:59"
    less, more = ("earlier", "later") if axis.reads == "time" else ("less", "more")
    if cells[0] == 0:
        return f"{higher[0]} or {less}"
    return f"{low} or {more}" if cells[-1] == axis.size - 1 else f"from {low} to {higher[0]}"


def _values(axis: Axis, column: Column, levels: Array) -> list[str]:
    """The first few distinct values of these levels."""
    if axis.reads in ("hour", "weekday"):
        parts = dict.fromkeys(numbers_of(column, axis.reads)[levels].astype(int).tolist())
        return [WEEKDAYS[each] if axis.reads == "weekday" else f"{each:02d}:00" for each in parts]
    distinct = [*dict.fromkeys(levels[: LISTED_VALUES + 1].tolist())]
    return write_values(column, column.levels[distinct])


def write_model(model: Model) -> str:
    """What a baseline accepts of one column."""
    causes = dict.fromkeys(
        f"the holes of {axis.column}" if axis.form == "presence" else _subject(axis)
        for cause in model.causes
        if not cause.faint
        for axis in cause.axes
    )
    depending = f", depending on {join_names(causes)}" if causes else ""
    return f"{model.column} is missing in {percents(model.rate)[0]} of rows{depending}."


def write_cautions(models: Sequence[Model]) -> list[str]:
    """What a baseline has not learnt from."""
    by_batches: dict[tuple[int, ...], list[Name]] = {}
    by_unit: dict[Name, list[Name]] = {}
    for model in models:
        if model.left_out:
            by_batches.setdefault(model.left_out, []).append(model.column)
        if model.unit is not None:
            by_unit.setdefault(model.unit, []).append(model.column)
    return [
        *(
            f"Left out of the history of {join_names(names)}, as unlike the other batches: "
            f"{write_batches(batches)}. A batch like that will fail."
            for batches, names in by_batches.items()
        ),
        *(
            f"The holes of {join_names(names)} cluster in {unit}, whose values identify a person "
            f"or a unit and are not stored. Each counts as one unit; group={unit!r} does that for "
            "every column."
            for unit, names in by_unit.items()
        ),
    ]


def write_batches(numbers: Sequence[int]) -> str:
    return join_names((f"batch {number}" for number in numbers), most=20)
