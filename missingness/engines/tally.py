"""Counting holes by bin, for many columns at once or for one under a fitted null."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from missingness.engines.holes import Holes
from missingness.engines.tails import TINY, bernoulli_cumulants
from missingness.engines.views import View
from missingness.table import Array, Column, Table


@dataclass(frozen=True)
class Tally:
    """Arrays of (tested columns, bins), on the rows where the view's own column is known.

    `excess` is holes less expected holes. Its second, third and fourth cumulants are
    `scales[i] * masses[i]`; a mass that all columns share has one line. `rates` is given where
    every row has the same chance, and then exact tests apply.
    """

    excess: Array
    rows: Array
    masses: tuple[Array, Array, Array]
    scales: tuple[Array, Array, Array]
    rates: Array | None = None


class EvenHoles:
    """Columns whose holes, under the null hypothesis, fall on any row alike."""

    def __init__(self, table: Table, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.uniform = None if table.draws is None else np.flatnonzero(table.uniform)
        # Only the rarer of holes and values need be visited.
        self.mostly_missing = np.array([column.holes * 2 > table.rows for column in columns])
        self.marked = [
            np.flatnonzero((column.missing != flip) & table.rows_for(column))
            for column, flip in zip(columns, self.mostly_missing, strict=True)
        ]
        self.extra = [
            rows[~table.uniform[rows]] if table.draws is not None else rows[:0]
            for rows in self.marked
        ]
        self._marked, self._extra = _Stack(self.marked), _Stack(self.extra)

    def tally(self, view: View) -> Tally:
        if self.uniform is None:
            rows = view.counts[None]
        else:
            rows = np.bincount(view.bins[self.uniform], minlength=view.size + 1)[None, :-1] * 1.0
            if len(self._extra.rows):
                rows = rows + self._extra.count(view)
        marked = self._marked.count(view)
        total = np.maximum(rows.sum(axis=1), 2)
        share = marked.sum(axis=1) / total
        excess = marked - share[:, None] * rows
        excess[self.mostly_missing] *= -1
        rates = np.where(self.mostly_missing, 1 - share, share)
        second, third, fourth = bernoulli_cumulants(rates)
        scales = (second * total / (total - 1), third, fourth)
        return Tally(excess, rows, (rows, rows, rows), scales, rates)


class _Stack:
    """Several lists of rows, counted by bin in one pass."""

    def __init__(self, lists: Sequence[Array]) -> None:
        self.lists = lists
        self.rows = np.concatenate(lists)
        self.owners = np.repeat(np.arange(len(lists)), [len(rows) for rows in lists])

    def count(self, view: View) -> Array:
        width = view.size + 1
        cells = self.owners * width
        cells += view.bins.take(self.rows)
        return np.bincount(cells, minlength=len(self.lists) * width).reshape(-1, width)[:, :-1]


class FittedHoles:
    """One column whose null hypothesis has accepted causes, or units."""

    def __init__(self, holes: Holes) -> None:
        self.holes = holes
        self.columns = [holes.column]

    def chances_beside(self, view: View) -> Array:
        if view.column.filled == len(view.bins):
            return self.holes.chances
        return self.holes.chances_within(view.column.missing[self.holes.rows])

    def cumulants(self, chances: Array) -> tuple[Array, Array, Array]:
        second, third, fourth = bernoulli_cumulants(chances)
        if self.holes.weights is None:
            return second, third, fourth
        skew, kurtosis = self._unit_shape
        return second, third * skew, np.maximum(fourth, second * kurtosis)

    def tally(self, view: View) -> Tally:
        bins = view.bins[self.holes.rows].astype(np.intp)
        chances = self.chances_beside(view)
        shared = chances is self.holes.chances

        def total(values: Array | None) -> Array:
            return self.holes.total(bins, values, view.size + 1)[None, :-1]

        second, third, fourth = self._cumulants if shared else self.cumulants(chances)
        one = np.ones(1)
        masses = (total(second), total(third), total(fourth))
        return Tally(total(self.holes.missing - chances), total(None), masses, (one, one, one))

    @cached_property
    def _cumulants(self) -> tuple[Array, Array, Array]:
        return self.cumulants(self.holes.chances)

    @cached_property
    def _unit_shape(self) -> tuple[float, float]:
        """How lopsided whole units are: a few may lose everything, and that is no coincidence."""
        holes = self.holes
        assert holes.units is not None
        sums = holes.total(holes.units, holes.missing - holes.chances)
        second, third, _ = (holes.total(holes.units, k) for k in bernoulli_cumulants(holes.chances))
        skew = abs((sums**3).sum()) / max(abs(third.sum()), 0.1 * second.sum(), TINY)
        kurtosis = ((sums**4).sum() - 3 * (second**2).sum()) / max(second.sum(), TINY)
        return max(1.0, float(skew)), float(kurtosis)
