"""A baseline as JSON that people can read and compare."""

import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from missingness.model.mechanism import Axis, ColumnModel, Mechanism, Variation
from missingness.stored import EPOCH, FORMAT, VERSION

LINE = 100


def to_plain(mechanism: Mechanism, options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "rows": mechanism.rows,
        "batches": mechanism.batches,
        "options": json.loads(json.dumps(options)),
        "columns": [_plain_model(model, mechanism) for model in mechanism.models],
        "mix": [{**_plain_axis(each.axis), "rows": list(each.rows)} for each in mechanism.mix],
    }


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


def _plain_model(model: ColumnModel, whole: Mechanism) -> dict[str, Any]:
    plain: dict[str, Any] = {
        "name": model.column,
        "holes": model.holes,
        "intercept": model.intercept,
    }
    if model.rows != whole.rows:
        plain["rows"] = model.rows
    if model.batches != max(whole.batches - len(model.left_out), 1):
        plain["batches"] = model.batches
    if model.clump != 1:
        plain["clump"] = model.clump
    if model.placeholders:
        plain["placeholders"] = list(model.placeholders)
    if model.commonest is not None:
        plain["commonest"] = model.commonest
    if model.spots:
        plain["spots"] = dict(model.spots)
    if model.defaults:
        plain["defaults"] = [
            _plain_model(each, whole) | {"name": text} for text, each in model.defaults
        ]
    if model.left_out:
        plain["left_out"] = list(model.left_out)
    if model.unit is not None:
        plain["unit"] = model.unit
    if model.personal:
        plain["withheld"] = True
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
            "rate": variation.rise,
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
        moment = EPOCH + timedelta(seconds=seconds)
    except OverflowError:
        return _write_number(seconds)
    return (
        moment.isoformat()
        if (moment - EPOCH).total_seconds() == seconds
        else _write_number(seconds)
    )
