"""What a baseline knows: for each column, a small additive model of the log odds of a hole."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from missingness.model.plain import Name
from missingness.model.table import Array

Form = Literal["labels", "chosen", "steps", "curve", "presence"]
Reading = Literal["value", "time", "hour", "weekday"]


@dataclass(frozen=True)
class Axis:
    """A way to put the rows in cells by one column: `size` cells, then other values, then holes.

    "labels" lists every common value, and "chosen" only those that stand out. "steps" cuts at
    `points`. "curve" interpolates between `points`, and has a cell around each. "presence" has one
    cell for all values. `span` is the range that the baseline covered. Times are in seconds.
    """

    column: Name
    form: Form
    reads: Reading = "value"
    labels: tuple[str, ...] = ()
    points: tuple[float, ...] = ()
    span: tuple[float, ...] = ()

    @property
    def size(self) -> int:
        return len(self.labels) + len(self.points) + (self.form in ("steps", "presence"))

    @property
    def width(self) -> int:
        return self.size + 2

    @property
    def is_ordered(self) -> bool:
        return self.form in ("steps", "curve")

    def is_beyond(self, numbers: Array) -> Array:
        return (numbers < self.span[0]) | (numbers > self.span[1])


@dataclass(frozen=True)
class Cause:
    """One term of a model, over the cells of one axis or of two crossed.

    A `faint` cause may be a fluke of the search, so a batch that lacks it has not changed.
    """

    axes: tuple[Axis, ...]
    rows: tuple[int, ...]
    holes: tuple[int, ...]
    effects: tuple[float, ...]
    faint: bool = False

    @property
    def columns(self) -> tuple[Name, ...]:
        return tuple(dict.fromkeys(axis.column for axis in self.axes))

    def on_axes(self, cells: Array) -> tuple[Array, ...]:
        """The place of each of these cells on each axis."""
        return np.unravel_index(cells, [axis.width for axis in self.axes])


@dataclass(frozen=True)
class Variation:
    """How far accepted batches stray from the model, beyond chance.

    All are in log odds. `highest` is the largest rise that a batch had. The others are standard
    deviations: of a `rise` in the overall rate, of a `fall`, along one column, or along several.
    """

    rise: float = 0.0
    by_column: tuple[tuple[Name, float], ...] = ()
    combined: float = 0.0
    fall: float = 0.0
    highest: float = 0.0


@dataclass(frozen=True)
class ColumnModel:
    """How one column's holes arise. `worth` is what a hole and a value counted for as evidence.

    `rows`, `holes` and `batches` do not count those `left_out` as outlying, by their numbers.
    `unit` is a personal column in which the holes cluster, and `clump` the number of rows that tend
    to lose a value at once. A timestamp's hours were read in `zone`.

    `placeholders` counted as holes. `defaults` has a model of the rows that hold each value which
    only looked like one. No other value filled more than the share `commonest` of a batch; that is
    None if the values are not known. `spots` has the rates of the labels that stood out in exact
    counts, where the accepted rows were sampled.
    """

    column: Name
    rows: int
    holes: int
    intercept: float
    causes: tuple[Cause, ...] = ()
    worth: tuple[float, float] = (1.0, 1.0)
    variation: Variation = Variation()
    left_out: tuple[int, ...] = ()
    unit: Name | None = None
    zone: str = ""
    clump: float = 1.0
    batches: int = 1
    placeholders: tuple[str | int | float, ...] = ()
    defaults: tuple[tuple[str, "ColumnModel"], ...] = ()
    commonest: float | None = None
    spots: tuple[tuple[str, float], ...] = ()
    personal: bool = False

    @property
    def rate(self) -> float:
        return self.holes / self.rows

    @property
    def inputs(self) -> tuple[Name, ...]:
        return tuple(dict.fromkeys(name for cause in self.causes for name in cause.columns))


@dataclass(frozen=True)
class Margin:
    """How the baseline's rows were spread along one axis."""

    axis: Axis
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Mechanism:
    """A model for every column. No model depends, through its inputs' models, on itself."""

    rows: int
    batches: int
    models: tuple[ColumnModel, ...]
    mix: tuple[Margin, ...]

    @property
    def axes(self) -> list[Axis]:
        causes = [cause for model in self.models for cause in model.causes]
        return [*(each.axis for each in self.mix), *(axis for each in causes for axis in each.axes)]
