"""The two null hypotheses that a scan can take, each of which counts holes by bin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.engines.core.indicator import Indicator
from missingness.engines.core.tails import TINY, bernoulli_cumulants
from missingness.model.table import Array, Column, Table


@dataclass(frozen=True)
class Tally:
    """Arrays of (tested columns, bins), on the rows where a binning's own column is known.

    `excess` is holes less expected holes. Its second, third and fourth cumulants are
    `scales[i] * masses[i]`, with a scale for each binning; a mass that all columns share has one
    line. `rates` is given where every row has the same chance, and then exact tests apply.
    """

    excess: Array
    rows: Array
    masses: tuple[Array, ...]
    scales: tuple[Array, ...]
    rates: Array | None = None

    @classmethod
    def of(cls, null: "UniformNull | FittedNull", binnings: Sequence[Binning]) -> "Tally":
        """The bins of all `binnings` side by side."""
        first, *_ = tallies = [null.beside(each).tally(each) for each in binnings]
        if len(tallies) == 1:
            return first
        lines = ((each.excess, each.rows, *each.masses, *each.scales) for each in tallies)
        excess, rows, *rest = (np.concatenate(each, axis=1) for each in zip(*lines, strict=True))
        rates = [each.rates for each in tallies if each.rates is not None]
        return cls(
            excess, rows, tuple(rest[:3]), tuple(rest[3:]), np.hstack(rates) if rates else None
        )


class UniformNull:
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

    def beside(self, binning: Binning | None) -> Self:
        return self

    def tally(self, binning: Binning) -> Tally:
        if self.uniform is None:
            rows = binning.counts[None]
        else:
            rows = (
                np.bincount(binning.bins[self.uniform], minlength=binning.size + 1)[None, :-1] * 1.0
            )
            if len(self._extra.rows):
                rows = rows + self._extra.count(binning)
        marked = self._marked.count(binning)
        total = np.maximum(rows.sum(axis=1, keepdims=True), 2)
        share = marked.sum(axis=1, keepdims=True) / total
        excess = marked - share * rows
        excess[self.mostly_missing] *= -1
        rates = np.where(self.mostly_missing[:, None], 1 - share, share)
        second, third, fourth = bernoulli_cumulants(rates)
        scales = (second * total / (total - 1), third, fourth)
        return Tally(excess, rows, (rows, rows, rows), scales, rates)


class _Stack:
    """Several lists of rows, counted by bin in one pass."""

    def __init__(self, lists: Sequence[Array]) -> None:
        self.lists = lists
        self.rows = np.concatenate(lists)
        self.owners = np.repeat(np.arange(len(lists)), [len(rows) for rows in lists])

    def count(self, binning: Binning) -> Array:
        width = binning.size + 1
        cells = self.owners * width
        cells += binning.bins.take(self.rows)
        return np.bincount(cells, minlength=len(self.lists) * width).reshape(-1, width)[:, :-1]


class FittedNull:
    """One column with fitted propensities, or with units.

    Beside a binning, the rows that lack one of its `unseen` columns count for nothing.
    """

    def __init__(
        self, indicator: Indicator, unseen: Mapping[Binning, frozenset[Column]] | None = None
    ) -> None:
        self.indicator, self.columns, self.unseen = indicator, [indicator.column], unseen or {}
        self._without: dict[frozenset[Column], FittedNull] = {}

    def beside(self, binning: Binning | None) -> "FittedNull":
        """The null for one binning or, without one, for combinations of them all."""
        sets = self.unseen.values() if binning is None else [self.unseen.get(binning, frozenset())]
        if not (columns := frozenset[Column]().union(*sets)):
            return self
        if columns not in self._without:
            lost = np.any([column.missing[self.indicator.rows] for column in columns], axis=0)
            self._without[columns] = FittedNull(self.indicator.setting_aside(lost))
        return self._without[columns]

    def propensities_beside(self, binning: Binning) -> Array:
        if binning.column.filled == len(binning.bins):
            return self.indicator.propensities
        return self.indicator.propensities_within(binning.column.missing[self.indicator.rows])

    def cumulants(self, propensities: Array) -> tuple[Array, Array, Array]:
        second, third, fourth = bernoulli_cumulants(propensities)
        if self.indicator.weights is None:
            return second, third, fourth
        skew, kurtosis = self._unit_shape
        return second, third * skew, np.maximum(fourth, second * kurtosis)

    def tally(self, binning: Binning) -> Tally:
        bins = binning.bins[self.indicator.rows].astype(np.intp)
        propensities = self.propensities_beside(binning)
        is_shared = propensities is self.indicator.propensities
        excess, rows, *masses = (
            np.bincount(bins, line, binning.size + 1)[None, :-1]
            for line in (self._shared_lines if is_shared else self._lines(propensities))
        )
        return Tally(excess, rows, tuple(masses), (np.ones((1, 1)),) * 3)

    def _lines(self, propensities: Array) -> Array:
        residuals, weights = self.indicator.missing - propensities, self.indicator.weights
        lines = np.array([residuals, np.ones(len(residuals)), *self.cumulants(propensities)])
        return lines if weights is None else lines * weights

    @cached_property
    def _shared_lines(self) -> Array:
        return self._lines(self.indicator.propensities)

    @cached_property
    def _unit_shape(self) -> tuple[float, float]:
        """How lopsided whole units are: a few may lose everything, and that is no coincidence."""
        indicator = self.indicator
        assert indicator.units is not None
        sums = indicator.total(indicator.units, indicator.missing - indicator.propensities)
        second, third, _ = (
            indicator.total(indicator.units, k) for k in bernoulli_cumulants(indicator.propensities)
        )
        skew = abs((sums**3).sum()) / max(abs(third.sum()), 0.1 * second.sum(), TINY)
        kurtosis = ((sums**4).sum() - 3 * (second**2).sum()) / max(second.sum(), TINY)
        return max(1.0, float(skew)), float(kurtosis)
