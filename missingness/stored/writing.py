"""A baseline as JSON that people can read and compare."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from missingness.model.counts import Axis, History
from missingness.model.plain import Name, to_json
from missingness.model.table import Array
from missingness.options import ReadOptions
from missingness.stored import FORMAT, STORED_OPTIONS, VERSION

LINE = 100


def to_plain(history: History, options: Mapping[str, Any]) -> dict[str, Any]:
    counts = history.counts
    names = dict(enumerate(_names_of(counts.axes[1:]), start=1))
    marks: dict[Name, list[Any]] = {name: [] for name in history.columns}
    for mark, hits in counts.hits.items():
        if hits[:, 0].any():
            blocks = ((name, hits[:, counts.cells(at)]) for at, name in names.items())
            by = {name: _numbers(each) for name, each in blocks if not np.isnan(each).all()}
            kind = {x: y for x, y in _set_fields(mark).items() if x != "column"}
            marks[mark.column].append(
                kind | {"count": _numbers(hits[:, 0])} | ({"by": by} if by else {})
            )
        elif mark.without is not None:
            marks[mark.column].append({"without": mark.without, "count": _numbers(hits[:, 0])})
    time = {}
    if history.starts is not None:
        starts = np.datetime_as_string(history.starts, "m" if history.period == "hour" else "D")
        time = {
            "time": {"column": history.time, "period": history.period, "starts": starts.tolist()}
        }
    return {
        "format": FORMAT,
        "version": VERSION,
        "rows": round(counts.rows[:, 0].sum()),
        "batches": history.batches,
        "options": json.loads(json.dumps(options)),
        "numbers": counts.periods.tolist(),
        "sizes": _numbers(counts.rows[:, 0]),
        **time,
        "axes": {
            name: to_json(_set_fields(counts.axes[at]))
            | {"rows": _numbers(counts.rows[:, counts.cells(at)])}
            for at, name in names.items()
        },
        "columns": [
            {"name": name, **to_json(_set_fields(own))}
            | ({"marks": marks[name]} if marks[name] else {})
            for name, own in history.columns.items()
        ],
    }


def stored_options(settings: ReadOptions) -> dict[str, Any]:
    plain = settings.to_dict()
    return {name: plain[name] for name in STORED_OPTIONS if plain[name] not in (None, [], {})}


def to_file(plain: dict[str, Any]) -> str:
    # A label read from broken bytes holds characters that only an escape can write.
    return to_text(plain).encode(errors="backslashreplace").decode() + "\n"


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


def _names_of(axes: Sequence[Axis]) -> list[str]:
    names: list[str] = []
    for axis in axes:
        name = f"{axis.column}:{axis.part}" if axis.part else str(axis.column)
        while name in names:
            name += "'"
        names.append(name)
    return names


def _set_fields(owner: Any) -> dict[str, Any]:
    """Those that differ from their defaults."""
    own = ((each, getattr(owner, each.name)) for each in fields(owner))
    return {each.name: value for each, value in own if value != each.default}


def _numbers(counts: Array) -> Any:
    """Whole ones as such, and null for what was not counted."""
    if counts.ndim > 1:
        return [*map(_numbers, counts)]
    return [None if x != x else int(x) if x.is_integer() else x for x in (counts * 1.0).tolist()]
