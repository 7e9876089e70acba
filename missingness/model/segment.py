"""Conditions that select rows."""

import datetime
from dataclasses import dataclass, field, fields
from typing import Any

from missingness.model.plain import Name, to_json
from missingness.model.table import Stored

# A result goes into logs and XCom, where a long list of values has no place.
MOST_VALUES_STORED = 20


@dataclass(frozen=True)
class Withheld:
    """In place of a value that identifies someone. A range's end has its `place`, from 0 to 1.

    The `value` serves only to select rows.
    """

    place: float | None = None
    value: Any = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {"withheld": True, "place": self.place}


# An hour is from 0 to 23, and a weekday from 0, which is Monday.
Value = str | int | float | datetime.date | datetime.timedelta | Withheld


def revealed(value: Value | None) -> Any:
    return value.value if isinstance(value, Withheld) else value


@dataclass(frozen=True)
class Feature:
    """A column, or the "hour" or "weekday" `part` of a timestamp on the clock of `zone`.

    The zone is "local" where each value came with an offset of its own.
    """

    column: Name
    part: str = ""
    zone: str = ""
    stored: Stored = field(default_factory=Stored, repr=False, compare=False)


@dataclass(frozen=True)
class Labels:
    """One of `values`, the most telling first. With `one_offs`, all that occur once are listed."""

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
class Period(Range):
    """From `low` up to `high`, which starts the next one."""


@dataclass(frozen=True)
class Missing:
    feature: Feature
    negated: bool = False


Condition = Labels | Range | Missing


@dataclass(frozen=True)
class Segment:
    """The rows in which all `conditions` hold, `apart` from those of some accepted segments.

    A row that lacks a value meets only `Missing`.
    """

    conditions: tuple[Condition, ...]
    apart: tuple["Segment", ...] = field(default=(), repr=False)

    @property
    def features(self) -> list[Feature]:
        own = (each.feature for each in self.conditions)
        return [*own, *(feature for each in self.apart for feature in each.features)]

    @property
    def is_personal(self) -> bool:
        values = (
            each.values if isinstance(each, Labels) else vars(each).values()
            for each in self.conditions
        )
        return any(isinstance(value, Withheld) for each in values for value in each)

    def to_dict(self) -> dict[str, Any]:
        apart = {"apart": to_json(self.apart)} if self.apart else {}
        return {"conditions": [_plain(each) for each in self.conditions], **apart}


@dataclass(frozen=True)
class Slope:
    feature: Feature
    rises: bool


@dataclass(frozen=True)
class LinearPredictor:
    """The rows that score highest on a sum of weak terms, which no few conditions describe."""

    terms: tuple[Slope | Condition, ...]


def _plain(condition: Condition) -> dict[str, Any]:
    own = {each.name: getattr(condition, each.name) for each in fields(condition)[1:]}
    if isinstance(condition, Labels) and (more := len(condition.values[MOST_VALUES_STORED:])):
        own |= {"values": condition.values[:MOST_VALUES_STORED], "more_values": more}
    feature, kind = condition.feature, type(condition).__name__.lower()
    subject = {"column": feature.column, "part": feature.part, "zone": feature.zone}
    return dict(to_json({**subject, "kind": kind, **own}))
