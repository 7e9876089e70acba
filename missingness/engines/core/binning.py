"""A column as a binned feature: by its order, by its categories, or by its clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from missingness.engines.core.thresholds import FEWEST_IN_CELL
from missingness.model.table import DAY, Array, Column, Kind, clock_part, row_keys
from missingness.parallel import map_threads

# A limit on work: finer bins would only add ranges that are too short to show anything.
FEWEST_BINS = 64
MOST_BINS = 4096
ROWS_PER_BIN = 16


@dataclass(frozen=True, eq=False)
class Binning:
    """A column's rows in bins. Bin number `size`, one past the last, holds its holes.

    `bin_of_level` gives the bin of each of the column's levels. A binning is `discrete` where each
    bin is a value that repeats, and so may be a code with an effect of its own.
    """

    column: Column
    bin_of_level: Array
    size: int
    ordered: bool
    discrete: bool
    counts: Array
    part: str = ""
    weight: float = 1.0

    @property
    def is_named(self) -> bool:
        """True of categories and weekdays; false of numbers, also when taken one by one."""
        labels = self.column.kind is Kind.CATEGORY and not self.column.in_order
        return labels or self.part == "weekday"

    @cached_property
    def bins(self) -> Array:
        small = np.uint16 if self.size < 2**16 else np.int32
        return np.append(self.bin_of_level, self.size).astype(small).take(self.column.codes)

    @cached_property
    def ranks(self) -> Array:
        """The middle of each bin, as a share of the values."""
        return mid_ranks(self.counts)

    @cached_property
    def scores(self) -> Array:
        """A centred normal score for each bin."""
        scores = ndtri(self.ranks)
        return np.asarray(scores - np.average(scores, weights=self.counts))

    @cached_property
    def first_levels(self) -> Array:
        """The lowest level in each bin."""
        return np.unique(self.bin_of_level, return_index=True)[1]

    @property
    def steps(self) -> tuple[Array, int]:
        """The finest order: each row's level, or its hour (-1 for a hole), and their number."""
        if self.part:
            return np.where(self.column.missing, -1, self.bins.astype(np.intp)), self.size
        return self.column.codes, len(self.column.levels)

    @property
    def first_steps(self) -> Array:
        """The step at which each bin of an ordered binning starts, and then their number."""
        edges = np.arange(self.size + 1)
        return edges if self.part else np.searchsorted(self.bin_of_level, edges)

    def coarse(self, most: int) -> Array:
        """For each bin, one of at most `most` groups: quantiles, or the commonest and the rest."""
        if self.size <= most:
            return np.arange(self.size)
        if self.ordered:
            return renumber((self.ranks * most).astype(np.intp))
        place = np.argsort(np.argsort(-self.counts, kind="stable"))
        return np.minimum(place, most - 1)


def mid_ranks(counts: Array) -> Array:
    ends = np.cumsum(counts)
    return np.asarray((ends - counts / 2) / ends[-1])


def all_binnings(columns: Sequence[Column]) -> list[Binning]:
    def with_bins(column: Column) -> list[Binning]:
        return [binning for binning in binnings_of(column) if len(binning.bins)]

    rows = len(columns[0].codes)
    return [binning for binnings in map_threads(with_bins, columns, rows) for binning in binnings]


def binnings_of(column: Column) -> list[Binning]:
    """No binning at all for what can explain nothing: constants, ids, free text and lists."""
    levels = len(column.levels)
    if column.kind is Kind.OPAQUE or levels < 2:
        return []
    counts = column.counts

    def binning(
        bin_of_level: Array, ordered: bool, discrete: bool, part: str = "", weight: float = 1.0
    ) -> Binning:
        sizes = np.bincount(bin_of_level, counts)
        return Binning(column, bin_of_level, len(sizes), ordered, discrete, sizes, part, weight)

    def by_value(weight: float) -> list[Binning]:
        # Values that occur once share the last bin: alone, each could show nothing.
        repeats = counts > 1
        if not repeats.any():
            return []
        return [
            binning(
                np.where(repeats, np.cumsum(repeats) - 1, repeats.sum()), False, True, "", weight
            )
        ]

    if column.kind is Kind.CATEGORY and not column.in_order:
        return by_value(1.0)
    repeated = levels * FEWEST_IN_CELL <= column.filled
    most = int(np.clip(column.filled // ROWS_PER_BIN, FEWEST_BINS, MOST_BINS))
    if levels <= most:
        binnings = [binning(np.arange(levels), True, repeated)]
    elif levels == column.filled:
        sizes = np.diff(np.arange(most + 1) * levels // most)
        bin_of_level = np.repeat(np.arange(most, dtype=np.uint16), sizes)
        binnings = [Binning(column, bin_of_level, most, True, False, sizes.astype(float))]
    else:
        binnings = [binning(renumber((mid_ranks(counts) * most).astype(np.intp)), True, False)]
        binnings += by_value(0.5) if repeated else []
    if column.kind is Kind.TIME:
        ticks = column.levels.view(np.int64)
        for part, cycle in (("hour", DAY), ("weekday", 7 * DAY)):
            # A cycle that comes round only once says no more than the time itself.
            values = clock_part(column.clock, part)
            if ticks[-1] - ticks[0] > cycle and values.min() < values.max():
                binnings.append(binning(renumber(values), part == "hour", True, part, 0.5))
    return binnings


def in_content_order(binnings: Sequence[Binning], keys: Array | None = None) -> list[Binning]:
    """An order that ignores the names and places of columns, for steps that must break ties."""
    if keys is None:
        keys = row_keys(list(dict.fromkeys(binning.column for binning in binnings)))
    return sorted(
        binnings,
        key=lambda binning: (-binning.column.filled, int(keys @ binning.bins.astype(np.uint64))),
    )


def renumber(keys: Array) -> Array:
    """Whole numbers from 0, in the same order and without gaps."""
    keys = np.asarray(keys, dtype=np.intp)
    if keys.max() > 8 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    return np.asarray((np.cumsum(np.bincount(keys) > 0) - 1)[keys])


def cell_means(cells: Array, values: Array) -> Array:
    """For each row, the mean of `values` in its cell."""
    return np.asarray((np.bincount(cells, values) / np.maximum(np.bincount(cells), 1))[cells])


def evenly(rows: Array, most: int) -> Array:
    """At most `most` of `rows`, at equal steps."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]
