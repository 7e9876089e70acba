"""The terms by which a column's model could take in a hit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.engines.core.indicator import Indicator
from missingness.engines.drift.axes import place
from missingness.engines.drift.cutting import Ruler, label_axis, reading_of
from missingness.engines.scan.partitions import partition
from missingness.engines.scan.shapes import Hit
from missingness.model.mechanism import Axis
from missingness.model.table import Column

FEW_VALUES = 6
STEP_COST = 3.0


class Extension(NamedTuple):
    """A term, and what it costs in nats beyond its cells."""

    axes: tuple[Axis, ...]
    cost: float = 0.0


def by_presence(column: Column) -> Extension:
    return Extension((Axis(column.name, "presence"),))


@dataclass(frozen=True)
class Extensions:
    """For a model that has terms on the axes `in_use`, and so many `events` to learn from."""

    indicator: Indicator
    hit: Hit
    in_use: Sequence[tuple[Axis, ...]]
    events: int

    @property
    def binnings(self) -> tuple[Binning, ...]:
        """Of a linear predictor, the leading binning that the model lacks."""
        if self.hit.shape != "linear":
            return self.hit.binnings
        used = {axis.column for axes in self.in_use for axis in axes}
        unused = (each for each in self.hit.binnings if each.column.name not in used)
        return (next(unused, self.hit.binnings[0]),)

    def __iter__(self) -> Iterator[Extension]:
        if len(self.binnings) == 1:
            yield from (Extension((x,), cost) for x, cost in self._along(*self.binnings) if x)
            return
        knots = int(np.clip(self.events**0.25, 2, 7))
        first, second = (_plain_axis(each, knots) for each in self.binnings)
        if first and second:
            yield Extension((first, second))

    def _along(self, binning: Binning) -> Iterator[tuple[Axis | None, float]]:
        if binning.size <= FEW_VALUES:
            yield _plain_axis(binning, 2), 0.0
            return
        if binning.discrete:
            yield label_axis(binning), 0.0
        if binning.ordered:
            ruler, knots = Ruler(binning), int(np.clip(self.events**0.25 + 2, 3, 12))
            curve = self._axis_in_use(binning, "curve")
            yield ruler.curve(min(2 * curve.size - 1, 48) if curve else knots), 0.0
            if self.hit.shape != "linear":
                yield self._step_axis(ruler), STEP_COST
        elif self.hit.span and not self._axis_in_use(binning, "labels"):
            yield self._chosen_axis(binning)

    def _axis_in_use(self, binning: Binning, form: str) -> Axis | None:
        wanted = binning.column.name, reading_of(binning), form
        single = (axes[0] for axes in self.in_use if len(axes) == 1)
        return next((x for x in single if (x.column, x.reads, x.form) == wanted), None)

    def _step_axis(self, ruler: Ruler) -> Axis | None:
        found = partition(self.indicator, self.hit)
        numbers = ruler.of_level[ruler.binning.column.codes[self.indicator.rows][found.known]]
        values, firsts = np.unique(numbers, return_index=True)
        inside = found.inside[found.known][firsts]
        earlier = self._axis_in_use(ruler.binning, "steps")
        starts = values[1:][inside[1:] != inside[:-1]].tolist()
        return ruler.steps(starts, earlier.points if earlier else ())

    def _chosen_axis(self, binning: Binning) -> tuple[Axis | None, float]:
        column, inside = binning.column, partition(self.indicator, self.hit).inside
        chosen = np.isin(np.arange(len(column.levels)), column.codes[self.indicator.rows][inside])
        # Whichever side has fewer labels is listed.
        chosen = ~chosen if 2 * chosen.sum() > len(chosen) else chosen
        if earlier := self._axis_in_use(binning, "chosen"):
            cells = place([earlier], [column], slice(None), exactly=True).cells
            chosen[column.codes[cells < earlier.size]] = True
        axis = label_axis(binning, chosen=chosen)
        added = (axis.size if axis else 0) - (earlier.size if earlier else 0)
        return axis, added * float(np.log(binning.size))


def _plain_axis(binning: Binning, knots: int) -> Axis | None:
    if not binning.ordered:
        return label_axis(binning, FEW_VALUES)
    ruler = Ruler(binning)
    if binning.size > FEW_VALUES:
        return ruler.curve(knots)
    return ruler.steps(ruler.values[1:].tolist())
