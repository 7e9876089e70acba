"""Conditions that select rows."""

import datetime
from dataclasses import dataclass, fields
from typing import Any

from missingness.plain import Name, to_json

# A result goes into logs and XCom, where a long list of values has no place.
MOST_VALUES_STORED = 20


@dataclass(frozen=True)
class Withheld:
    """In place of a value that identifies someone. A range's end has its `place`, from 0 to 1."""

    place: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"withheld": True, "place": self.place}


# An hour is from 0 to 23, and a weekday from 0, which is Monday.
Value = str | int | float | datetime.date | datetime.timedelta | Withheld


@dataclass(frozen=True)
class Feature:
    """A column, or the "hour" or "weekday" `part` of a timestamp on the clock of `zone`.

    The zone is "local" where each value came with an offset of its own.
    """

    column: Name
    part: str = ""
    zone: str = ""


@dataclass(frozen=True)
class Labels:
    """One of `values`, the most telling first, or with `one_offs` any value that occurs once."""

    feature: Feature
    values: tuple[Value, ...]
    one_offs: bool = False
    negated: bool = False


@dataclass(frozen=True)
class Range:
    """From `low` to `high`, both included. An end that is None is open."""

    feature: Feature
    low: Value | None
    high: Value | None
    negated: bool = False


@dataclass(frozen=True)
class Missing:
    feature: Feature
    negated: bool = False


Condition = Labels | Range | Missing


@dataclass(frozen=True)
class Segment:
    """The rows in which all `conditions` hold. A row that lacks a value meets only `Missing`."""

    conditions: tuple[Condition, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"conditions": [_plain(each) for each in self.conditions]}


@dataclass(frozen=True)
class Slope:
    feature: Feature
    rises: bool


@dataclass(frozen=True)
class LinearPredictor:
    """The rows that score highest on a sum of weak terms, which no few conditions describe."""

    terms: tuple[Slope | Labels, ...]


def _plain(condition: Condition) -> dict[str, Any]:
    own = {each.name: getattr(condition, each.name) for each in fields(condition)[1:]}
    if isinstance(condition, Labels) and (more := len(condition.values[MOST_VALUES_STORED:])):
        own |= {"values": condition.values[:MOST_VALUES_STORED], "more_values": more}
    kind = type(condition).__name__.lower()
    return dict(to_json({**vars(condition.feature), "kind": kind, **own}))
