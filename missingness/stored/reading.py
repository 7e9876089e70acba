"""Checking a stored baseline of any version, and turning it into a mechanism."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    InstanceOf,
    Strict,
    StrictInt,
    ValidationError,
)

from missingness.errors import MissingnessError
from missingness.model.mechanism import (
    Axis,
    Cause,
    ColumnModel,
    Form,
    Margin,
    Mechanism,
    Reading,
    Variation,
)
from missingness.model.table import CLOCK_PARTS
from missingness.model.text import say
from missingness.options import BaselineOptions
from missingness.stored import EPOCH, FORMAT, STORED_OPTIONS, VERSION


def _seconds(point: Any) -> Any:
    if not isinstance(point, str):
        return point
    moment = datetime.fromisoformat(point)
    _require(moment.tzinfo is None, "a time has a zone")
    return (moment - EPOCH).total_seconds()


def _options(plain: dict[str, Any]) -> dict[str, Any]:
    _require(set(plain) <= set(STORED_OPTIONS), "unknown options")
    BaselineOptions.parse(plain)
    return dict(json.loads(json.dumps(plain, allow_nan=False, default=_refuse)))


def _refuse(value: object) -> None:
    raise ValueError(f"{type(value).__name__} is not JSON")


def _require(condition: object, why: str) -> None:
    if not condition:
        raise ValueError(why)


Number = Annotated[float, Strict(), Field(allow_inf_nan=False)]
Whole = Annotated[StrictInt, Field(ge=0, le=10**18)]
LogOdds = Annotated[Number, Field(ge=-500, le=500)]
Spread = Annotated[Number, Field(ge=0, le=1e9)]
Worth = Annotated[Number, Field(ge=1e-15, le=1)]
Point = Annotated[Number, BeforeValidator(_seconds)]
# pydantic's own `str` refuses half a surrogate pair, which a label from broken bytes may hold.
Label = InstanceOf[str]
StoredName = StrictInt | Label


class _Axis(BaseModel, defer_build=True):
    column: StoredName
    form: Form
    reads: Reading = "value"
    labels: tuple[Label, ...] = ()
    points: tuple[Point, ...] = ()
    span: tuple[Point, ...] = ()

    def axis(self) -> Axis:
        axis = Axis(self.column, self.form, self.reads, self.labels, self.points, self.span)
        _require(
            bool(axis.labels) == (axis.form in ("labels", "chosen"))
            and bool(axis.points) == axis.is_ordered
            and len(axis.span) == 2 * axis.is_ordered
            and list(axis.points) == sorted(set(axis.points)),
            f"the labels or points of {axis.column!r} do not fit its form",
        )
        return axis


class _Margin(_Axis):
    rows: tuple[Whole, ...]

    def margin(self) -> Margin:
        _require(len(self.rows) == self.axis().width, f"{self.column!r} lacks some counts")
        return Margin(self.axis(), self.rows)


class _Cause(BaseModel, defer_build=True):
    by: Annotated[tuple[_Axis, ...], Field(min_length=1, max_length=2)]
    rows: tuple[Whole, ...]
    holes: tuple[Whole, ...]
    effects: tuple[LogOdds, ...]
    faint: Annotated[bool, Strict()]

    def cause(self) -> Cause:
        axes = tuple(each.axis() for each in self.by)
        cells = math.prod(axis.width for axis in axes)
        _require(
            len(self.rows) == len(self.holes) == len(self.effects) == cells,
            f"the cause {axes[0].column!r} needs {cells} rows, holes and effects",
        )
        _require(all(map(int.__le__, self.holes, self.rows)), "a cell has more holes than rows")
        return Cause(axes, self.rows, self.holes, self.effects, self.faint)


class _Variation(BaseModel, defer_build=True):
    rise: Spread = Field(alias="rate")
    by_column: tuple[tuple[StoredName, Spread], ...]
    combined: Spread
    fall: Spread = 0.0
    highest: Spread = 0.0


class _Column(BaseModel, defer_build=True):
    name: StoredName
    rows: Whole | None = None
    holes: Whole
    intercept: LogOdds
    causes: tuple[_Cause, ...] = ()
    worth: tuple[Worth, Worth] = (1.0, 1.0)
    variation: _Variation = Field(
        default_factory=lambda: _Variation(rate=0, by_column=(), combined=0)
    )
    left_out: tuple[Whole, ...] = ()
    unit: StoredName | None = None
    zone: str = ""
    batches: Annotated[Whole, Field(ge=1)] | None = None
    clump: Annotated[Number, Field(ge=1, le=1e9)] = 1.0
    placeholders: tuple[StrictInt | Number | Label, ...] = ()
    defaults: tuple["_Column", ...] = ()
    commonest: Annotated[Number, Field(ge=0, le=1)] | None = None
    spots: dict[str, Annotated[Number, Field(ge=0, le=1)]] = {}
    withheld: Annotated[bool, Strict()] = False

    def model(self, whole: "_Baseline") -> ColumnModel:
        rows = whole.rows if self.rows is None else self.rows
        _require(max(self.holes, 1) <= rows, "it has more holes than rows")
        _options({"timezone": self.zone or None})
        causes = tuple(each.cause() for each in self.causes)
        variation = Variation(**dict(self.variation))
        defaults = ((str(x.name), replace(x.model(whole), column=self.name)) for x in self.defaults)
        return ColumnModel(
            *(self.name, rows, self.holes, self.intercept, causes, self.worth, variation),
            *(self.left_out, self.unit, self.zone, self.clump),
            batches=self.batches or max(whole.batches - len(self.left_out), 1),
            placeholders=self.placeholders,
            defaults=tuple(defaults),
            commonest=self.commonest,
            personal=self.withheld,
            spots=tuple(sorted(self.spots.items())),
        )


class _Baseline(BaseModel, defer_build=True):
    version: Annotated[StrictInt, Field(ge=1)]
    rows: Annotated[Whole, Field(ge=1)]
    batches: Annotated[Whole, Field(ge=1)]
    options: Annotated[dict[str, Any], AfterValidator(_options)]
    columns: Annotated[tuple[_Column, ...], Field(min_length=1)]
    mix: tuple[_Margin, ...]

    def mechanism(self) -> Mechanism:
        models = tuple(each.model(self) for each in self.columns)
        inputs = {str(each.column): {*map(str, each.inputs)} for each in models}
        _require(len(inputs) == len(models), "a column is listed twice")
        used = {str(each.column) for each in self.mix}.union(*inputs.values())
        for name in sorted(used - set(inputs)):
            raise ValueError(f"it refers to {name!r}, which is not among its columns")
        try:
            TopologicalSorter(inputs).prepare()
        except CycleError:
            raise ValueError("its columns explain each other in a circle") from None
        return Mechanism(self.rows, self.batches, models, tuple(each.margin() for each in self.mix))


def from_plain(plain: object, source: str) -> tuple[Mechanism, dict[str, Any]]:
    """The mechanism and the options. `source` names the file or object in an error."""
    if not isinstance(plain, Mapping) or plain.get("format") != FORMAT:
        template = "{source} is not a baseline. Make one with {baseline()}."
        raise MissingnessError(say(template, source=source))
    if isinstance(version := plain.get("version"), int) and version > VERSION:
        raise MissingnessError(
            f"{source} is a baseline of format version {version}, and this release reads up "
            f"to version {VERSION}. Upgrade gx-missingness."
        )
    try:
        stored = _Baseline.model_validate(dict(plain))
        mechanism = stored.mechanism()
    except ValueError as error:
        raise MissingnessError(
            f"{source} is a damaged baseline: {_fault(error)}. "
            "Restore it, or fit and save a new one."
        ) from None
    if stored.version > 1:
        return mechanism, stored.options
    # A declared time without a zone meant UTC too.
    zone = {"timezone": "UTC"} if "missing_values" in stored.options else {}
    return _from_version_1(mechanism), stored.options | zone


def _fault(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error).rstrip(".")
    first = error.errors()[0]
    return f"at {'.'.join(map(str, first['loc']))!r}, {first['msg'].rstrip('.').lower()}"


def _from_version_1(mechanism: Mechanism) -> Mechanism:
    """It read hours in UTC, had one spread for a rise and a fall, and kept no highest rise."""
    clocks = {str(axis.column) for axis in mechanism.axes if axis.reads in CLOCK_PARTS}

    def migrate(model: ColumnModel) -> ColumnModel:
        spread = model.variation.rise
        variation = replace(model.variation, fall=spread, highest=min(spread, math.log(2)))
        return replace(model, variation=variation, zone="UTC" * (str(model.column) in clocks))

    return replace(mechanism, models=tuple(map(migrate, mechanism.models)))
