"""Format versions 1 to 3, and their migration: each cause's cells become counts along its axes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field

from missingness.columns.conventions import are_epochs
from missingness.columns.matching import as_number
from missingness.model.counts import Axis, Counts, History, Mark, Traits
from missingness.model.plain import Name
from missingness.model.table import CLOCK_PARTS, Array
from missingness.stored import EPOCH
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

# A hole without its companion is a mark if it was as rare as this, so that no cause matters to it.
RARELY_ALONE = 0.02
# The rows for which a label of an exact count stands, since only its rate was stored.
ROWS_OF_A_SPOT = 100
# The longest chain of columns in which each one's holes follow those of the next.
MOST_INHERITED = 5


def _seconds(point: Any) -> Any:
    if not isinstance(point, str):
        return point
    moment = datetime.fromisoformat(point)
    require(moment.tzinfo is None, "a time has a zone")
    return (moment - EPOCH).total_seconds()


LogOdds = Annotated[Number, Field(ge=-500, le=500)]
Spread = Annotated[Number, Field(ge=0, le=1e9)]
Worth = Annotated[Number, Field(ge=1e-15, le=1)]
Point = Annotated[Number, BeforeValidator(_seconds)]


@dataclass(frozen=True)
class _Cells:
    """The rows along an axis, the last cell included, and the share of each that was missing."""

    axis: Axis
    rows: Array
    rates: Array


class _Axis(BaseModel, defer_build=True):
    """Its own cells are followed by one for other values, and one for holes."""

    column: StoredName
    form: Literal["labels", "chosen", "steps", "curve", "presence"]
    reads: Literal["value", "time", "hour", "weekday"] = "value"
    labels: tuple[Label, ...] = ()
    points: tuple[Point, ...] = ()
    span: tuple[Point, ...] = ()

    @property
    def width(self) -> int:
        is_ordered = self.form in ("steps", "curve")
        require(
            bool(self.labels) == (self.form in ("labels", "chosen"))
            and bool(self.points) == is_ordered
            and len(self.span) == 2 * is_ordered
            and list(self.points) == sorted(set(self.points)),
            f"the labels or points of {self.column!r} do not fit its form",
        )
        return len(self.labels) + len(self.points) + (self.form in ("steps", "presence")) + 2

    def cells(self, rows: Array, holes: Array) -> _Cells | None:
        """None for a point in time, which no later batch has, and for a column's presence."""
        points = np.array(self.points)
        cuts = (points[1:] + points[:-1]) / 2 if self.form == "curve" else points
        if self.reads in CLOCK_PARTS and self.form != "presence":
            axis = Axis(self.column, part=self.reads)
            known = [*map(as_number, self.labels)]
            parts = range(axis.size - 1)
            old = np.searchsorted(cuts, parts, "right")
            if self.labels:
                old = np.array([known.index(x) if x in known else len(known) for x in parts])
            old = np.append(old, len(rows) - 1)
            return _Cells(axis, (rows / np.bincount(old).clip(1))[old], (holes / rows.clip(1))[old])
        if self.reads == "time" or not (self.labels or len(cuts)):
            return None
        rows, holes = (np.append(each[:-2], each[-2:].sum()) for each in (rows, holes))
        return _Cells(
            Axis(self.column, (*cuts.tolist(),), labels=self.labels), rows, holes / rows.clip(1)
        )


class _Margin(_Axis):
    rows: tuple[Whole, ...]


class _Cause(BaseModel, defer_build=True):
    by: Annotated[tuple[_Axis, ...], Field(min_length=1, max_length=2)]
    rows: tuple[Whole, ...]
    holes: tuple[Whole, ...]
    effects: tuple[LogOdds, ...]
    faint: Flag

    def margins(self) -> Iterator[tuple[_Axis, Array, Array]]:
        widths = [each.width for each in self.by]
        require(
            len(self.rows) == len(self.holes) == len(self.effects) == math.prod(widths),
            f"the cause {self.by[0].column!r} needs {math.prod(widths)} rows, counts and effects",
        )
        require(all(map(int.__le__, self.holes, self.rows)), "a cell lacks more than its rows")
        for at, axis in enumerate(self.by):
            grids = (np.reshape(each, widths).swapaxes(0, at) for each in (self.rows, self.holes))
            rows, holes = (each.reshape(widths[at], -1).sum(axis=1) * 1.0 for each in grids)
            yield axis, rows, holes

    def unevenness(self) -> float:
        rows, holes = np.array([self.rows, self.holes], dtype=float)
        rate = holes.sum() / max(rows.sum(), 1)
        between = (holes**2 / rows.clip(1)).sum() / max(rows.sum(), 1) - rate**2
        return float(np.clip(between / max(rate * (1 - rate), 1e-12), 0, 1))


class _Variation(BaseModel, defer_build=True):
    rate: Spread
    by_column: tuple[tuple[StoredName, Spread], ...]
    combined: Spread
    fall: Spread | None = None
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
    zone: Zone = ""
    batches: Positive | None = None
    clump: Clump = 1.0
    placeholders: tuple[StoredValue, ...] = ()
    defaults: tuple["_Column", ...] = ()
    commonest: Share | None = None
    spots: dict[str, Share] = {}
    withheld: Flag = False

    @property
    def is_simple(self) -> bool:
        return sum(not each.faint for each in self.causes) <= 1

    def rate(self, rows: int) -> float:
        rows = rows if self.rows is None else self.rows
        require(max(self.holes, 1) <= rows, "it has more missing values than rows")
        return self.holes / rows

    def traits(self, rate: float, has_units: bool) -> Traits:
        """Spreads of the log odds become correlations. Sampling, unlike units, made no clumps."""
        own, calm = self.variation, 1.0
        for axis, rows, holes in (each for cause in self.causes for each in cause.margins()):
            if axis.reads == "time" and rate:
                calm = min(calm, holes[rows.argmax()] / rows.max() / rate)
        variance = own.rate**2 + max((each for _, each in own.by_column), default=0) ** 2
        return Traits(
            *(self.placeholders, self.zone, self.withheld, self.commonest),
            clump=round(max(self.clump, has_units / max(self.worth)), 2),
            unit=self.unit,
            spread=round(min(variance * rate * (1 - rate), 1), 6),
            unevenness=round(max((each.unevenness() for each in self.causes), default=0), 4),
            calm=round(calm * math.exp(-2 * (own.fall or 0)), 2),
            left_out=self.left_out,
            all_defaults=False,
        )

    def cells(self, rate: float, names: list[Name]) -> Iterator[_Cells]:
        margins = (each for cause in self.causes for each in cause.margins())
        yield from filter(None, (axis.cells(rows, holes) for axis, rows, holes in margins))
        for spot, own in self.spots.items():
            for name in (each for each in names if spot.startswith(f"{each}=")):
                axis = Axis(name, labels=(spot.removeprefix(f"{name}="),))
                yield _Cells(axis, np.array([ROWS_OF_A_SPOT, 0]), np.array([own, rate]))

    def inherited(self, known: dict[Name, list[_Cells]]) -> Iterator[_Cells]:
        """Holes that only follow those of another column lie along that one's axes too."""
        taken = [(each.axis, each.axis.labels) for each in known[self.name]]
        for axis, rows, holes in (each for cause in self.causes for each in cause.margins()):
            alone, together = holes[[0, -1]] / rows[[0, -1]].clip(1)
            for cells in known[axis.column] if axis.form == "presence" and self.is_simple else ():
                if (cells.axis, cells.axis.labels) not in taken and cells.axis.column != self.name:
                    yield replace(cells, rates=alone + (together - alone) * cells.rates)

    def other_marks(self, rows: int, rates: dict[Name, float]) -> Iterator[tuple[Mark, float]]:
        """With their shares of all rows."""
        for each in self.defaults:
            yield Mark(self.name, str(each.name)), each.rate(rows)
            # A time was written in seconds.
            if (
                0 <= abs(seconds := as_number(each.name)) < 1e12
                and self.zone + str(each.name) != "0"
            ):
                time = np.array([int(seconds)], "M8[s]").astype("M8[us]")
                if are_epochs(time)[0] and seconds != -1:
                    yield Mark(self.name, str(time[0])[:10]), each.rate(rows)
        for axis, sizes, holes in (
            x for each in self.causes if len(each.by) == 1 for x in each.margins()
        ):
            if axis.form == "presence" and holes[0] < RARELY_ALONE * sizes[0]:
                share = holes[0] / sizes[0] * (1 - rates[axis.column])
                yield Mark(self.name, without=axis.column), share


class EarlierBaseline(BaseModel, defer_build=True):
    version: Positive
    rows: Positive
    batches: Positive
    options: StoredOptions
    columns: Annotated[tuple[_Column, ...], Field(min_length=1)]
    mix: tuple[_Margin, ...]

    def migrated(self) -> tuple[History, dict[str, Any]]:
        """All of its batches become one. What it did not count stays unknown."""
        rates = {each.name: each.rate(self.rows) for each in self.columns}
        require(len({*map(str, rates)}) == len(self.columns), "a column is listed twice")
        used = [*self.mix, *(x for each in self.columns for cause in each.causes for x in cause.by)]
        for name in (each.column for each in used if each.column not in rates):
            raise ValueError(f"it refers to {name!r}, which is not among its columns")
        for each in self.mix:
            require(len(each.rows) == each.width, f"{each.column!r} lacks some counts")
        own = {x.name: [*x.cells(rates[x.name], [*rates])] for x in self.columns}
        for _ in range(MOST_INHERITED):
            own = {x.name: [*own[x.name], *x.inherited(own)] for x in self.columns}
        # Cuts that are finer than a cause's would show what its cells hold as if it were new.
        cut = {x.axis.column for each in own.values() for x in each if x.axis.cuts}
        mix = (each for each in self.mix if each.column not in cut)
        margins = (x.cells(np.array(x.rows) * 1.0, np.zeros(x.width)) for x in mix)
        axes = self._axes([*(x for each in own.values() for x in each), *filter(None, margins)])
        rows = np.concatenate([[self.rows], *axes.values()])

        simple = {each.name for each in self.columns if each.is_simple}

        def holes(name: Name) -> Array:
            known = (
                _rates_on(x, [y for y in own[name] if y.axis == x], name in simple) for x in axes
            )
            return np.concatenate([[rates[name]], *known]) if own[name] else np.array([rates[name]])

        shares = {Mark(name): holes(name) for name in rates}
        shares |= {
            x: np.array([y]) for each in self.columns for x, y in each.other_marks(self.rows, rates)
        }
        hits = {mark: (each * rows[: len(each)]).round(2)[None] for mark, each in shares.items()}
        has_group = self.options.get("group") is not None
        traits = {
            x.name: x.traits(rates[x.name], has_group or x.unit is not None) for x in self.columns
        }
        for cause in (cause for each in self.columns for cause in each.causes):
            # Of two columns whose holes go together, only one has the other as its cause.
            for name in (each.column for each in cause.by if each.form == "presence"):
                uneven = max(traits[name].unevenness, round(cause.unevenness(), 4))
                traits[name] = replace(traits[name], unevenness=uneven)
        options = self.options
        if self.version == 1:
            # It read hours in UTC, and so it did a declared time without a zone.
            clocks = (each.column for each in used if each.reads in CLOCK_PARTS)
            traits |= {name: replace(traits[name], zone="UTC") for name in clocks}
            options = options | ({"timezone": "UTC"} if "missing_values" in options else {})
        counts = Counts(np.array([1]), (Axis(), *axes), rows[None], hits)
        return History(counts, traits, self.batches), options

    def _axes(self, found: list[_Cells]) -> dict[Axis, Array]:
        """With the rows of their cells. One column's lists of labels become one."""
        axes = {}
        for axis in dict.fromkeys(each.axis for each in found):
            own = [each for each in found if each.axis == axis]
            sizes = {
                x: y
                for each in reversed(own)
                for x, y in zip(each.axis.labels, each.rows, strict=False)
            }
            rows = (
                np.array([*sizes.values(), max(self.rows - sum(sizes.values()), 0)])
                if sizes
                else own[0].rows
            )
            axes[replace(axis, labels=(*sizes,))] = rows.round(2)
        return axes


def _rates_on(axis: Axis, own: list[_Cells], is_simple: bool) -> Array:
    """A label that none of them lists has the rate of the other values, if no other cause acts."""
    if not (own and axis.labels):
        return own[0].rates if own else np.full(axis.size, np.nan)
    known = {
        x: y for each in reversed(own) for x, y in zip(each.axis.labels, each.rates, strict=False)
    }
    first = own[0]
    other = (
        first.rates[-1] if first.rows[-1] else np.average(first.rates, weights=first.rows + 1e-9)
    )
    return np.array(
        [*(known.get(each, other if is_simple else np.nan) for each in axis.labels), other]
    )
