"""An entry of the option `accept`, and the few lines of JSON in which it is written."""

import datetime
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from missingness.errors import MissingnessError, unknown_name
from missingness.model.plain import Name, as_name, to_json
from missingness.model.segment import Condition, Feature, Labels, Missing, Range, Segment, Value
from missingness.model.table import without_clock_part

EXAMPLE = '{"column": "income", "segment": {"job": ["freelance"]}, "max_rate": 0.4}'
STATES = ("missing", "filled")


@dataclass(frozen=True)
class Entry:
    """Accepts the holes of `column` and those `missing_with` it, or else the rows with `value`.

    Outside its segment, the holes may still follow the features `given`. In `monitor` it holds for
    the incident under way in the period `since`, or starts a history in the period `normal_since`.
    With `only` "added", it excuses added nulls: no blank text, vanished holes or absent column.
    """

    column: Name | None = None
    missing_with: tuple[Name, ...] = ()
    value: Value | None = None
    segment: Segment | None = None
    given: tuple[Name, ...] = ()
    max_rate: float | None = None
    max_effect: float | None = None
    only: str | None = None
    since: Value | None = None
    normal_since: Value | None = None
    reason: str | None = None
    until: datetime.date | None = None

    @property
    def period(self) -> Value | None:
        return self.since if self.normal_since is None else self.normal_since

    def covers(self, name: Name) -> bool:
        return self.column is None or str(name) in map(str, (self.column, *self.missing_with))

    def to_dict(self) -> dict[str, Any]:
        """Without true, false or null, so that it reads as Python too."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        if self.segment is not None:
            own["segment"] = {cause_name(x.feature): _written(x) for x in self.segment.conditions}
        return {key: to_json(each) for key, each in own.items() if each is not None and each != ()}


def cause_name(feature: Feature) -> Name:
    """As `given` names it."""
    return f"{feature.column}:{feature.part}" if feature.part else feature.column


def read_entry(plain: Any) -> Entry:
    if isinstance(plain, Entry):
        return plain
    if isinstance(plain, str) and plain.lstrip().startswith("{"):
        plain = _from_json(plain)
    if not isinstance(plain, Mapping):
        raise MissingnessError(f"accept must be a list of entries, such as [{EXAMPLE}].")
    keys = [each.name for each in fields(Entry)]
    for key in plain.keys() - keys:
        raise unknown_name("key of an entry in accept", key, keys)
    own = {key: each for key, each in plain.items() if each is not None}
    entry = Entry(**{key: READERS[key](key, each) for key, each in own.items()})
    if entry.segment is None and entry.max_rate is None and entry.max_effect is None:
        raise MissingnessError(
            f"An entry in accept needs a max_rate or a max_effect, as in {EXAMPLE}."
        )
    if entry.segment is not None and entry.max_effect is not None:
        raise MissingnessError(
            "An entry in accept has both a segment and a max_effect. Choose one."
        )
    if entry.period is not None and entry.column is None:
        raise MissingnessError("An entry in accept that names a period needs a column.")
    return entry


def parted(entries: Iterable[Any]) -> tuple[list[Entry], list[Entry]]:
    """Where two tests run at once: those with only a max_effect, for MI-US, and the others."""
    read = [*map(read_entry, entries)]
    own = [each for each in read if each.max_rate is None and each.segment is None]
    return own, [each for each in read if each not in own]


def _from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise MissingnessError(
            f"An entry in accept is not JSON ({error}). Write {EXAMPLE}."
        ) from error


def _written(condition: Condition) -> Any:
    def plain(value: Any) -> Any:
        return value.total_seconds() if isinstance(value, datetime.timedelta) else value

    if isinstance(condition, Missing):
        return {"is": STATES[condition.negated]}
    if isinstance(condition, Labels):
        written: Any = [*map(plain, condition.values)]
    else:
        ends = {"from": condition.low, "to": condition.high}
        written = {key: plain(end) for key, end in ends.items() if end is not None}
    return {"not": written} if condition.negated else written


def _segment(key: str, plain: Any) -> Segment | None:
    """In its own short form, or as a result's `to_dict()` gives it."""
    if isinstance(plain, Segment):
        plain = {cause_name(each.feature): _written(each) for each in plain.conditions}
    if not isinstance(plain, Mapping):
        raise _wrong(key, f"a condition for each column, as in {EXAMPLE}", plain)
    listed = plain.get("conditions")
    if isinstance(listed, list) and all(isinstance(x, Mapping) and "kind" in x for x in listed):
        plain = dict(map(_in_short, listed))
    return Segment(tuple(map(_condition, plain, plain.values()))) if plain else None


def _in_short(stored: Mapping[str, Any]) -> tuple[Name, Any]:
    if stored.get("more_values"):
        raise MissingnessError("This segment lists only some of its values. Use finding.accept().")
    ends = {"from": stored.get("low"), "to": stored.get("high")}
    kinds = {"labels": stored.get("values"), "range": ends, "missing": {"is": "missing"}}
    written = kinds.get(stored["kind"])
    name = cause_name(Feature(stored.get("column", ""), stored.get("part", "")))
    return name, {"not": written} if stored.get("negated") else written


def _condition(name: Name, written: Any, negated: bool = False) -> Condition:
    feature = Feature(*without_clock_part(as_name(name)))
    key = f"the condition on {name!r}"
    if not isinstance(written, Mapping):
        values = written if isinstance(written, list | tuple) else [written]
        return Labels(feature, tuple(_value(key, each) for each in values), negated=negated)
    if written.keys() == {"not"}:
        return _condition(name, written["not"], not negated)
    if written.keys() == {"is"} and written["is"] in STATES:
        return Missing(feature, negated != (written["is"] == "filled"))
    low, high = (
        each if each is None else _value(key, each) for each in map(written.get, ("from", "to"))
    )
    if written.keys() - {"from", "to"} or (low is None and high is None):
        wanted = 'a list of values, {"from": 1, "to": 9}, {"is": "missing"} or {"not": ...}'
        raise _wrong(key, wanted, written)
    return Range(feature, low, high, negated)


def _value(key: str, value: Any) -> Value:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | datetime.date):
        raise _wrong(key, "a label, a number or a time", value)
    return str(value) if isinstance(value, bool | datetime.date) else value


def _share(key: str, value: Any) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float | np.number)
        or not 0 <= value <= 1
    ):
        raise _wrong(key, "a number from 0 to 1", value)
    return float(value)


def _only(key: str, value: Any) -> str:
    if value != "added":
        raise _wrong(key, '"added"', value)
    return "added"


def _day(key: str, value: Any) -> datetime.date:
    try:
        return datetime.datetime.fromisoformat(str(value)).date()
    except ValueError:
        raise _wrong(key, "a date such as '2027-03-01'", value) from None


def _name(key: str, value: Any) -> Name:
    if not isinstance(value, str | int | np.integer):
        raise _wrong(key, "the name of a column", value)
    return as_name(value)


def _names(key: str, value: Any) -> tuple[Name, ...]:
    return tuple(
        _name(key, each) for each in (value if isinstance(value, list | tuple) else [value])
    )


def _wrong(key: str, wanted: str, value: Any) -> MissingnessError:
    return MissingnessError(f"In accept, {key} must be {wanted}, not {value!r:.80}.")


READERS: dict[str, Any] = {
    "column": _name,
    "missing_with": _names,
    "value": _value,
    "segment": _segment,
    "given": _names,
    "max_rate": _share,
    "max_effect": _share,
    "only": _only,
    "since": _value,
    "normal_since": _value,
    "reason": lambda _, text: str(text),
    "until": _day,
}
