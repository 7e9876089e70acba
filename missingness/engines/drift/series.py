"""One indicator's rate from batch to batch: in all rows, and in those with each common label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from missingness.engines.core.binning import Binning, renumber
from missingness.engines.core.indicator import Indicator
from missingness.engines.drift.pooling import Pool
from missingness.model.table import Array, Column, Role

MOST_LABELS = 200
ORDERED_CELLS = 6
MOST_CODES = 60
FEWEST_ROWS_A_BATCH = 5
ROWS_IN_A_CLUMP = (1.2, 15.0)


@dataclass(frozen=True)
class Series:
    """Arrays of (batches, series). `rows` counts those at hand, on which `rates` rest."""

    rates: Array
    rows: Array

    def __getitem__(self, where: tuple[Array | slice, Array | slice]) -> "Series":
        batches, series = where
        return Series(self.rates[batches][:, series], self.rows[batches][:, series])

    @cached_property
    def angles(self) -> Array:
        """The rates on a scale where chance gives them the variance 1 / `rows`."""
        return np.asarray(2 * np.arcsin(np.sqrt(self.rates)))


class BatchCells:
    """A few broad cells of each binning, in each batch of a pool."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self._cells = pool, dict[Binning, tuple[Array, int]]()

    def of(self, binning: Binning, rows: Array | slice) -> tuple[Array, int]:
        """For each of `rows`, its cell within its batch; and the cells that a batch has.

        The last is for the rows that lack a value.
        """
        if binning not in self._cells:
            column, groups = binning.column, self._groups[binning]
            if column.role in (Role.CLOCK, Role.ROW_ID) and binning.ordered and not binning.part:
                cells, width = self._stretches(column), ORDERED_CELLS + 1
            else:
                cells, width = groups.take(binning.bins), int(groups[-1]) + 1
            numbers = self.pool.batches * width + cells
            self._cells[binning] = numbers.astype(np.min_scalar_type(numbers.max())), width
        cells, width = self._cells[binning]
        return cells[rows], width

    def sums(self, binning: Binning, rows: Array | slice, *lines: Array) -> list[Array]:
        """Of each line, by batch and cell, where the binning's column is known."""
        cells, width = self.of(binning, rows)
        size = self.pool.count * width
        return [np.bincount(cells, line, size).reshape(-1, width)[:, :-1] for line in lines]

    def series(
        self, indicator: Indicator, by_label: bool = True, aside: Array | None = None
    ) -> Series:
        """The first is of all rows. Those that are set `aside` do not count."""
        pool, missing = self.pool, indicator.missing
        at_hand, weights = indicator.at_hand[missing], indicator.stands_for[missing]
        uniform = pool.uniform
        if aside is not None:
            weights, uniform = weights * ~aside[at_hand], uniform * ~aside
        holes = [np.bincount(pool.batches[at_hand], weights, pool.count)[:, None]]
        rows = [np.bincount(pool.batches, uniform, pool.count)[:, None]]
        for binning, (counts, common) in self._beside(indicator.column) if by_label else ():
            counts = counts if aside is None else self.sums(binning, slice(None), uniform)[0]
            holes.append(self.sums(binning, at_hand, weights)[0][:, common])
            rows.append(counts[:, common])
        whole = np.hstack(rows)
        seen = np.bincount(pool.batches, uniform > 0)[:, None] / np.maximum(rows[0], 1e-9)
        return Series(np.minimum(np.hstack(holes) / np.maximum(whole, 1e-9), 1), whole * seen)

    def rows_behind(self, column: Column, marked: Array) -> Array:
        """The rows of the labels and batches that are `marked` among a column's series."""
        rows, first = np.zeros(len(self.pool.batches), dtype=bool), 1
        for binning, (_, common) in self._beside(column):
            chosen = np.zeros((self.pool.count, len(common) + 1), dtype=bool)
            chosen[:, np.flatnonzero(common)] = marked[:, first : (first := first + common.sum())]
            if chosen.any():
                rows |= chosen.ravel()[self.of(binning, slice(None))[0]]
        return rows

    def _beside(self, column: Column) -> list[tuple[Binning, tuple[Array, Array]]]:
        return [each for each in self._labels.items() if each[0].column is not column]

    @cached_property
    def clumps(self) -> dict[Column, tuple[Array, Array]]:
        """Where a few rows of a batch share a column's value: each row's clump, and the sizes."""
        pool, found, (fewest, most) = self.pool, {}, ROWS_IN_A_CLUMP
        for column in pool.columns.values():
            if column.repeats and len(column.levels) * most * pool.count >= column.filled:
                keys = pool.batches * len(column.levels) + column.codes
                alone = pool.count * len(column.levels) + np.cumsum(column.missing)
                sizes = np.bincount(clumps := renumber(np.where(column.missing, alone, keys)))
                if fewest <= sizes @ sizes / len(keys) <= most:
                    found[column] = clumps, sizes
        return found

    def _stretches(self, column: Column) -> Array:
        """A column that moves on from batch to batch is cut within each."""
        batches, codes, known = self.pool.batches, column.codes, ~column.missing
        first, last = np.full(self.pool.count, len(column.levels)), np.zeros(self.pool.count, int)
        np.minimum.at(first, batches[known], codes[known].astype(int))
        np.maximum.at(last, batches[known], codes[known].astype(int))
        cells = (codes - first[batches]) * ORDERED_CELLS // np.maximum(last - first + 1, 1)[batches]
        return np.where(known, cells, ORDERED_CELLS)

    @cached_property
    def _groups(self) -> dict[Binning, Array]:
        def groups(binning: Binning) -> Array:
            is_coded = binning.is_named or (binning.discrete and binning.size <= MOST_CODES)
            cells = binning.coarse(
                MOST_LABELS if is_coded or not binning.ordered else ORDERED_CELLS
            )
            return np.append(cells, cells.max() + 1)

        return {each: groups(each) for each in self.pool.binnings}

    @cached_property
    def _labels(self) -> dict[Binning, tuple[Array, Array]]:
        """The rows in each cell, and the cells that most batches have."""
        found = {}
        for binning in (each for each in self.pool.binnings if each.discrete):
            (rows,) = self.sums(binning, slice(None), self.pool.uniform)
            if (common := np.median(rows, axis=0) >= FEWEST_ROWS_A_BATCH).any():
                found[binning] = rows, common
        return found
