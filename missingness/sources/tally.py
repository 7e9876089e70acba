"""What a source is asked to count, where the data lives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from missingness.columns.cells import Groups
from missingness.model.counts import Axis, Mark
from missingness.model.plain import Name
from missingness.model.table import Array

Expression = TypeVar("Expression")


@dataclass(frozen=True)
class Tally:
    """Rows and `marks`, by period and along each of `axes`. The `declared` values are holes.

    A row's period is the number of `edges` up to its `time` or, without edges, that time itself.
    A table in memory is told each row's, in `periods`.
    """

    axes: Sequence[Axis]
    marks: Sequence[Mark]
    declared: Mapping[Name, Sequence[Any]]
    time: Name | None = None
    edges: Sequence[Any] = ()
    periods: Array | None = None

    @property
    def names(self) -> list[Name]:
        marked = (name for each in self.marks for name in (each.column, each.without))
        every = (self.time, *(each.column for each in self.axes), *marked)
        return [name for name in dict.fromkeys(every) if name is not None]

    def flags(self, is_hole: Callable[[Name, tuple[Any, ...]], Any]) -> list[Any]:
        """Each mark's rows, from an engine's test for holes beside some declared values."""

        def holes(name: Name, *more: Any) -> Any:
            return is_hole(name, (*self.declared.get(name, ()), *more))

        def flag(mark: Mark) -> Any:
            if mark.beside is None:
                return holes(mark.column)
            return holes(mark.column, *[mark.value] * (mark.without is None)) & ~holes(
                mark.beside.column
            )

        return [*map(flag, self.marks)]

    def groups_in(self, found: pd.DataFrame) -> list[Groups]:
        """`found` has each group's axis, period and cell, and then its numbers.

        The first axis is only counted if it is alone, since any other adds up to it.
        """

        def along(place: int, axis: Axis) -> Groups:
            own = found[found[0].to_numpy(int) == place]
            periods, numbers = own[1].to_numpy(object), own.iloc[:, 3:].to_numpy(float)
            cells, labels = pd.factorize(own[2])
            if axis.is_labelled:
                return Groups(
                    periods,
                    cells,
                    numbers,
                    [
                        x.decode(errors="replace") if isinstance(x, bytes) else str(x)
                        for x in labels
                    ],
                )
            return Groups(periods, np.array([*map(int, labels), -1])[cells], numbers)

        first, *others = map(along, range(len(self.axes)), self.axes)
        whole = replace(others[0], cells=others[0].cells * 0 - 1, labels=()) if others else first
        return [whole, *others]


def place_among(
    edges: Sequence[Any],
    choose: Callable[[Any, Expression, Expression], Expression],
    number: Callable[[int], Expression],
    first: int = 0,
) -> Expression:
    """A binary search as an expression. `choose` takes the first if a value is below an edge."""
    if not edges:
        return number(first)
    half = len(edges) // 2
    below = place_among(edges[:half], choose, number, first)
    return choose(
        edges[half], below, place_among(edges[half + 1 :], choose, number, first + half + 1)
    )
