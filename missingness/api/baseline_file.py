"""The stored form of a baseline. Every version that was ever written must stay readable."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar, get_args

from missingness.engines.drift.mechanism import (
    Axis,
    Cause,
    Form,
    Margin,
    Mechanism,
    Model,
    Reading,
    Variation,
)
from missingness.errors import MissingnessError
from missingness.settings import Name, parse_settings
from missingness.table import CLOCK_PARTS

FORMAT = "gx-missingness baseline"
VERSION = 2
STORED_OPTIONS = ("columns", "exclude", "missing_values", "group", "timezone")
EPOCH = datetime(1970, 1, 1)
LINE = 100
Item = TypeVar("Item")


class _DamageError(Exception):
    """Says which part of a stored baseline is wrong."""


def to_plain(mechanism: Mechanism, options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "rows": mechanism.rows,
        "batches": mechanism.batches,
        "options": json.loads(json.dumps(options)),
        "columns": [_plain_model(model, mechanism.rows) for model in mechanism.models],
        "mix": [{**_plain_axis(each.axis), "rows": list(each.rows)} for each in mechanism.mix],
    }


def from_plain(plain: object, source: str) -> tuple[Mechanism, dict[str, Any]]:
    """The mechanism and the options. `source` names the file or object in an error."""
    if not isinstance(plain, Mapping) or plain.get("format") != FORMAT:
        raise MissingnessError(
            f"{source} is not a baseline. Make one with missingness.Baseline.fit(data).save(path)."
        )
    try:
        version = _field(plain, "version", _count)
        if version > VERSION:
            raise MissingnessError(
                f"{source} is a baseline of format version {version}, and this release reads up "
                f"to version {VERSION}. Upgrade gx-missingness."
            )
        _require(version > 0, "version is 0")
        mechanism, options = _mechanism(plain), _field(plain, "options", _options)
        if version == 1 and "missing_values" in options:
            # A declared time without a zone meant UTC too.
            options["timezone"] = "UTC"
        return _from_version_1(mechanism) if version == 1 else mechanism, options
    except _DamageError as error:
        raise damaged(source, str(error)) from None


def _from_version_1(mechanism: Mechanism) -> Mechanism:
    """It read hours in UTC, had one spread for a rise and a fall, and kept no highest rise."""
    clocks = {str(axis.column) for axis in mechanism.axes if axis.reads in CLOCK_PARTS}

    def migrate(model: Model) -> Model:
        spread = model.variation.rate
        variation = replace(model.variation, fall=spread, highest=min(spread, math.log(2)))
        return replace(model, variation=variation, zone="UTC" * (str(model.column) in clocks))

    return replace(mechanism, models=tuple(map(migrate, mechanism.models)))


def damaged(source: str, why: str) -> MissingnessError:
    return MissingnessError(
        f"{source} is a damaged baseline: {why}. Restore it, or fit and save a new one."
    )


def to_text(value: Any, depth: int = 0) -> str:
    """JSON in which whatever is short, and any list of plain values, takes one line."""
    flat = json.dumps(value, ensure_ascii=False, allow_nan=False)
    parts = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(value, dict | list) or len(flat) + 2 * depth <= LINE:
        return flat
    if isinstance(value, list) and not any(isinstance(each, dict | list) for each in parts):
        return flat
    keys = [f"{to_text(key)}: " for key in value] if isinstance(value, dict) else [""] * len(value)
    lines = [
        f"{'  ' * (depth + 1)}{key}{to_text(part, depth + 1)}"
        for key, part in zip(keys, parts, strict=True)
    ]
    return f"{flat[0]}\n" + ",\n".join(lines) + f"\n{'  ' * depth}{flat[-1]}"


def _plain_model(model: Model, rows: int) -> dict[str, Any]:
    plain: dict[str, Any] = {
        "name": model.column,
        "holes": model.holes,
        "intercept": model.intercept,
    }
    if model.rows != rows:
        plain["rows"] = model.rows
    if model.left_out:
        plain["left_out"] = list(model.left_out)
    if model.unit is not None:
        plain["unit"] = model.unit
    if model.zone:
        plain["zone"] = model.zone
    if model.causes:
        plain["causes"] = [
            {
                "by": [_plain_axis(axis) for axis in cause.axes],
                "faint": cause.faint,
                "rows": list(cause.rows),
                "holes": list(cause.holes),
                "effects": list(cause.effects),
            }
            for cause in model.causes
        ]
    if model.worth != (1, 1):
        plain["worth"] = list(model.worth)
    if (variation := model.variation) != Variation():
        plain["variation"] = {
            "rate": variation.rate,
            "fall": variation.fall,
            "highest": variation.highest,
            "by_column": [list(each) for each in variation.by_column],
            "combined": variation.combined,
        }
    return plain


def _plain_axis(axis: Axis) -> dict[str, Any]:
    write = _write_time if axis.reads == "time" else _write_number
    plain: dict[str, Any] = {"column": axis.column, "form": axis.form}
    if axis.reads != "value":
        plain["reads"] = axis.reads
    if axis.labels:
        plain["labels"] = list(axis.labels)
    if axis.is_ordered:
        plain |= {"points": [*map(write, axis.points)], "span": [*map(write, axis.span)]}
    return plain


def _write_number(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _write_time(seconds: float) -> str | int | float:
    """As a date where that loses nothing, and else as seconds since 1970."""
    try:
        text = (EPOCH + timedelta(seconds=seconds)).isoformat()
    except OverflowError:
        return _write_number(seconds)
    return text if _point(text) == seconds else _write_number(seconds)


def _require(condition: object, why: str) -> None:
    if not condition:
        raise _DamageError(why)


def _field(
    plain: object, key: str, read: Callable[[Any], Item], default: Item | None = None
) -> Item:
    if not isinstance(plain, Mapping):
        raise _DamageError(f"expected an object with {key!r}")
    if key not in plain:
        if default is None:
            raise _DamageError(f"{key!r} is absent")
        return default
    try:
        return read(plain[key])
    except _DamageError as error:
        raise _DamageError(f"in {key!r}, {error}") from None


def _list_of(read: Callable[[Any], Item]) -> Callable[[Any], tuple[Item, ...]]:
    def read_all(value: Any) -> tuple[Item, ...]:
        _require(isinstance(value, list | tuple), "expected a list")
        return tuple(map(read, value))

    return read_all


def _number(value: Any) -> float:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    _require(is_number and abs(value) < 1.7e308, f"{value!r:.40} is not a finite number")
    return float(value)


def _within(low: float, high: float) -> Callable[[Any], float]:
    def read(value: Any) -> float:
        _require(low <= _number(value) <= high, f"{value!r:.40} is not from {low:g} to {high:g}")
        return float(value)

    return read


def _count(value: Any) -> int:
    _require(_within(0, 1e18)(value).is_integer(), f"{value!r} is not a count")
    return int(value)


def _text(value: Any) -> str:
    _require(isinstance(value, str), f"{value!r:.40} is not text")
    return str(value)


def _name(value: Any) -> Name:
    return value if isinstance(value, int) and not isinstance(value, bool) else _text(value)


def _one_of(*choices: Any) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        _require(value in choices, f"{value!r:.40} is not one of {choices}")
        return value

    return read


def _point(value: Any) -> float:
    if not isinstance(value, str):
        return _number(value)
    try:
        return (datetime.fromisoformat(value) - EPOCH).total_seconds()
    except (TypeError, ValueError):
        raise _DamageError(f"{value!r:.40} is not a time") from None


def _options(plain: Any) -> dict[str, Any]:
    _require(isinstance(plain, Mapping) and set(plain) <= set(STORED_OPTIONS), "unknown options")
    try:
        parse_settings("drift", plain)
        return dict(json.loads(json.dumps(dict(plain), allow_nan=False)))
    except (TypeError, ValueError) as error:
        raise _DamageError(str(error).rstrip(".")) from None


def _axis(plain: Any) -> Axis:
    axis = Axis(
        _field(plain, "column", _name),
        _field(plain, "form", _one_of(*get_args(Form))),
        _field(plain, "reads", _one_of(*get_args(Reading)), "value"),
        _field(plain, "labels", _list_of(_text), ()),
        _field(plain, "points", _list_of(_point), ()),
        _field(plain, "span", _list_of(_point), ()),
    )
    _require(
        bool(axis.labels) == (axis.form in ("labels", "chosen"))
        and bool(axis.points) == axis.is_ordered
        and len(axis.span) == 2 * axis.is_ordered
        and list(axis.points) == sorted(set(axis.points)),
        f"the labels or points of {axis.column!r} do not fit its form",
    )
    return axis


def _cause(plain: Any) -> Cause:
    cause = Cause(
        _field(plain, "by", _list_of(_axis)),
        _field(plain, "rows", _list_of(_count)),
        _field(plain, "holes", _list_of(_count)),
        _field(plain, "effects", _list_of(_within(-500, 500))),
        _field(plain, "faint", _one_of(False, True)),
    )
    cells = math.prod(axis.width for axis in cause.axes)
    _require(len(cause.axes) in (1, 2), "a cause needs one axis or two")
    _require(
        len(cause.rows) == len(cause.holes) == len(cause.effects) == cells,
        f"the cause {cause.columns[0]!r} needs {cells} rows, holes and effects",
    )
    _require(all(map(int.__le__, cause.holes, cause.rows)), "a cell has more holes than rows")
    return cause


def _variation(plain: Any) -> Variation:
    spread = _within(0, 1e9)

    def pair(value: Any) -> tuple[Name, float]:
        _require(
            isinstance(value, list | tuple) and len(value) == 2, "expected a name and a number"
        )
        return _name(value[0]), spread(value[1])

    return Variation(
        _field(plain, "rate", spread),
        _field(plain, "by_column", _list_of(pair)),
        _field(plain, "combined", spread),
        _field(plain, "fall", spread, 0.0),
        _field(plain, "highest", spread, 0.0),
    )


def _zone(value: Any) -> str:
    return str(_options({"timezone": _text(value)})["timezone"])


def _model(plain: Any, rows: int) -> Model:
    unsampled: tuple[float, ...] = (1.0, 1.0)
    worth = _field(plain, "worth", _list_of(_within(1e-15, 1)), unsampled)
    _require(len(worth) == 2, "'worth' needs two numbers")
    return Model(
        _field(plain, "name", _name),
        _field(plain, "rows", _count, rows),
        _field(plain, "holes", _count),
        _field(plain, "intercept", _within(-500, 500)),
        _field(plain, "causes", _list_of(_cause), ()),
        (worth[0], worth[1]),
        _field(plain, "variation", _variation, Variation()),
        _field(plain, "left_out", _list_of(_count), ()),
        _field(plain, "unit", _name) if "unit" in plain else None,
        _field(plain, "zone", _zone, ""),
    )


def _margin(plain: Any) -> Margin:
    margin = Margin(_axis(plain), _field(plain, "rows", _list_of(_count)))
    _require(len(margin.rows) == margin.axis.width, f"{margin.axis.column!r} lacks some counts")
    return margin


def _mechanism(plain: Any) -> Mechanism:
    rows = _field(plain, "rows", _count)
    mechanism = Mechanism(
        rows,
        _field(plain, "batches", _count),
        _field(plain, "columns", _list_of(lambda each: _model(each, rows))),
        _field(plain, "mix", _list_of(_margin)),
    )
    models = mechanism.models
    _require(mechanism.rows and mechanism.batches and models, "it has no rows or no columns")
    _require(all(max(each.holes, 1) <= each.rows for each in models), "it has more holes than rows")
    inputs = {str(each.column): {*map(str, each.inputs)} for each in models}
    _require(len(inputs) == len(models), "a column is listed twice")
    used = {str(each.axis.column) for each in mechanism.mix}.union(*inputs.values())
    for name in sorted(used - set(inputs)):
        raise _DamageError(f"it refers to {name!r}, which is not among its columns")
    try:
        TopologicalSorter(inputs).prepare()
    except CycleError:
        raise _DamageError("its columns explain each other in a circle") from None
    return mechanism
