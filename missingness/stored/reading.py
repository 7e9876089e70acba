"""Checking a stored baseline of any version, and turning it into a history."""

import datetime
import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from missingness.errors import MissingnessError
from missingness.model.counts import Axis, Counts, History, Mark, Traits
from missingness.model.table import Array
from missingness.model.text import say
from missingness.stored import FORMAT, VERSION
from missingness.stored.earlier import EarlierBaseline
from missingness.stored.fields import (
    Clump,
    Flag,
    Label,
    Number,
    Positive,
    Share,
    StoredName,
    StoredOptions,
    StoredValue,
    Whole,
    Zone,
    require,
)

Count = Annotated[Number, Field(ge=0, le=1e18)]


class _Axis(BaseModel, defer_build=True):
    column: StoredName
    labels: tuple[Label, ...] = ()
    cuts: tuple[Number, ...] = ()
    part: Literal["", "hour", "weekday"] = ""
    rows: list[list[Count]]

    def axis(self) -> Axis:
        is_sorted = [*self.cuts] == sorted(set(self.cuts))
        kinds = sum(map(bool, (self.labels, self.cuts, self.part)))
        require(is_sorted and kinds == 1, f"{self.column!r} needs labels, cuts in order, or a part")
        return Axis(self.column, self.cuts, self.part, self.labels)


class _Mark(BaseModel, defer_build=True):
    value: StoredValue | None = None
    without: StoredName | None = None
    is_default: Flag = False
    count: list[Count | None]
    by: dict[Label, list[list[Count | None]]] = {}


class _Column(BaseModel, defer_build=True):
    name: StoredName
    placeholders: tuple[StoredValue, ...] = ()
    zone: Zone = ""
    withheld: Flag = False
    commonest: Share | None = None
    clump: Clump = 1.0
    unit: StoredName | None = None
    spread: Share = 0.0
    unevenness: Share = 0.0
    calm: Share = 1.0
    left_out: tuple[Whole, ...] = ()
    all_defaults: Flag = True
    marks: tuple[_Mark, ...] = ()


class _Time(BaseModel, defer_build=True):
    column: StoredName
    period: Literal["hour", "day", "week", "month"]
    starts: tuple[datetime.datetime, ...]


class _Baseline(BaseModel, defer_build=True):
    version: Positive
    rows: Positive
    batches: Positive
    options: StoredOptions
    numbers: Annotated[tuple[Whole, ...], Field(min_length=1)]
    sizes: list[Count]
    time: _Time | None = None
    axes: dict[Label, _Axis]
    columns: Annotated[tuple[_Column, ...], Field(min_length=1)]

    def history(self) -> History:
        axes = {name: each.axis() for name, each in self.axes.items()}
        count = len(self.numbers)

        def lines(whole: Sequence[float | None], by: Mapping[str, Any], owner: object) -> Array:
            require(set(by) <= set(axes), f"{owner!r} is counted along an unknown axis")
            blocks = [np.array(whole, dtype=float)[:, None]]
            for name, axis in axes.items() if by else ():
                own = by.get(name, [[None] * axis.size] * count)
                require(
                    {*map(len, own)} == {axis.size},
                    f"{owner!r} needs {axis.size} counts by {name!r}",
                )
                blocks.append(np.array(own, dtype=float))
            require({*map(len, blocks)} == {count}, f"{owner!r} needs counts for {count} batches")
            return np.hstack(blocks)

        rows = lines(self.sizes, {name: each.rows for name, each in self.axes.items()}, "axes")
        require(
            rows[:, 0].all() and len({*axes.values()}) == len(axes),
            "a batch is empty, or an axis repeats",
        )
        hits = {Mark(each.name): np.zeros((count, 1)) for each in self.columns}
        for column, mark in ((each, x) for each in self.columns for x in each.marks):
            own = hits[Mark(column.name, mark.value, mark.without, mark.is_default)] = lines(
                mark.count, mark.by, column.name
            )
            require(
                not (own > rows[:, : own.shape[1]]).any(),
                f"{column.name!r} has more marks than rows",
            )
        traits = {
            x.name: Traits(**{k: v for k, v in x if k not in ("name", "marks")})
            for x in self.columns
        }
        require(len({*map(str, traits)}) == len(self.columns), "a column is listed twice")
        for name in {*(x.column for x in axes.values()), *(x.without for x in hits)} - {
            None,
            *traits,
        }:
            raise ValueError(f"it refers to {name!r}, which is not among its columns")
        counts = Counts(np.array(self.numbers), (Axis(), *axes.values()), rows, hits)
        if (time := self.time) is None:
            return History(counts, traits, self.batches)
        require(len(time.starts) == count, f"time needs starts for {count} batches")
        starts = np.array([each.replace(tzinfo=None) for each in time.starts], "M8[us]")
        return History(counts, traits, self.batches, time.column, time.period, starts)


def parsed(content: bytes, name: str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise MissingnessError(
            f"{name} is damaged or is not a baseline: it is not JSON ({error}). "
            "Restore it, or make a new one."
        ) from error


def from_plain(plain: object, source: str) -> tuple[History, dict[str, Any]]:
    """The history and the options. `source` names the file or object in an error."""
    if not isinstance(plain, Mapping) or plain.get("format") != FORMAT:
        template = "{source} is not a baseline. Make one with {baseline()}."
        raise MissingnessError(say(template, source=source))
    if isinstance(version := plain.get("version"), int) and version > VERSION:
        raise MissingnessError(
            f"{source} is a baseline of format version {version}, and this release reads up "
            f"to version {VERSION}. Upgrade gx-missingness."
        )
    try:
        if version != VERSION:
            return EarlierBaseline.model_validate(dict(plain)).migrated()
        stored = _Baseline.model_validate(dict(plain))
        return stored.history(), stored.options
    except ValueError as error:
        raise MissingnessError(
            f"{source} is a damaged baseline: {_fault(error)}. "
            "Restore it, or fit and save a new one."
        ) from None


def _fault(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error).rstrip(".")
    first = error.errors()[0]
    return f"at {'.'.join(map(str, first['loc']))!r}, {first['msg'].rstrip('.').lower()}"
