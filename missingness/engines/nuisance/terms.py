"""A design as blocks of features, which can be fitted on some rows and applied to any others."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from missingness.engines.core import basis
from missingness.engines.core.association import between, standard
from missingness.engines.core.binning import Binning
from missingness.engines.core.thresholds import PROBABLE
from missingness.engines.nuisance import glm
from missingness.engines.nuisance.glm import Fit
from missingness.model.table import Array, Column

Rows = Array | slice
# Something that every row of the table has, for the rows that are asked for.
ByRow = Callable[[Rows], Array]

# A convention: the effective degrees of freedom from which a block counts as used.
USED = 0.4
# Limits on work.
MOST_SAMPLED_LEVELS = 600
ROWS_AT_ONCE = 1 << 15


@dataclass(frozen=True, eq=False)
class Block:
    """`width` features that share a penalty, and the columns whose values or holes they use.

    `at` gives the features themselves or, with a `table` of features by cell, each row's cell.
    """

    owners: tuple[Column, ...]
    width: int
    at: ByRow
    table: Array | None = None
    is_line: bool = False
    is_mask: bool = False

    def write(self, at: Array, lines: Array) -> None:
        """Its features, into `lines`."""
        if self.table is None:
            lines[:] = at
        else:
            self.table.take(at, axis=1, mode="clip", out=lines)

    def times(self, slopes: Array, rows: Rows) -> Array:
        if self.table is None:
            return np.asarray(slopes.astype(np.float32) @ self.at(rows))
        return np.asarray((slopes @ self.table).take(self.at(rows), mode="clip"))


class Terms:
    """A design on some `rows`. The holes of `masked` columns may be features too."""

    def __init__(
        self,
        binnings: Sequence[Binning],
        rows: Rows,
        units: Array | None,
        weights: Array,
        seed: int,
        masked: Sequence[Column] | None = None,
    ) -> None:
        self.binnings, self.seed = binnings, seed
        self.rows, self.units, self.weights = rows, units, weights
        self.columns = list(dict.fromkeys(binning.column for binning in binnings))
        self.masked = self.columns if masked is None else masked
        self.blocks: list[Block] = []
        self.factor: Binning | None = None
        self._added: set[object] = set()
        self._at_rows: dict[Block, Array] = {}
        self._one_offs_alone = self.is_sample = False

    def on(self, rows: Rows, units: Array | None, weights: Array) -> Self:
        """The same design on other rows. Each can then grow by itself."""
        other = copy(self)
        other.rows, other.units, other.weights = rows, units, weights
        other.blocks, other._added, other._at_rows = [*self.blocks], {*self._added}, {}
        return other

    def keep(self, wanted: Array, without: Collection[Column]) -> None:
        """Only the `wanted` blocks, counted from the constant, and none that uses `without`."""
        pairs = zip(self.blocks, wanted[1:], strict=True)
        self.blocks = [b for b, keep in pairs if keep and set(b.owners).isdisjoint(without)]
        if self.factor is not None and self.factor.column in without:
            self.factor = None

    def fit(self, responses: Sequence[Array], starts: Sequence[Fit] = ()) -> list[Fit]:
        design = glm.Design(self.features(), self.block_of_feature, self._fitted_levels(self.rows))
        return [
            glm.fit(design, each, self.weights, starts[place] if starts else None)
            for place, each in enumerate(responses)
        ]

    def predictor(self, slopes: Array) -> ByRow:
        """The sum of the features with these slopes, which may stop before the latest blocks.

        If it is constant, it is one number.
        """
        parts = np.split(slopes, np.cumsum([1, *(block.width for block in self.blocks)]))[1:]
        terms = [pair for pair in zip(self.blocks, parts, strict=False) if pair[1].any()]
        return lambda rows: sum((b.times(own, rows) for b, own in terms), slopes[0] * np.ones(1))

    def linear(self, fit: Fit, rows: Rows) -> Array:
        """A fit's linear predictor on any rows. A level that it has not seen has no effect."""
        if rows is self.rows:
            return fit.linear
        linear, levels = self.predictor(fit.slopes)(rows), self._fitted_levels(rows)
        return (
            linear
            if levels is None
            else linear + np.append(fit.effects, 0).take(levels, mode="clip")
        )

    @property
    def block_of_feature(self) -> Array:
        """Block 0 is the constant."""
        sizes = [1, *(block.width for block in self.blocks)]
        return np.repeat(np.arange(len(sizes)), sizes)

    def features(self, span: slice | None = None) -> Array:
        """On its rows, or on a span of them."""
        rows = len(self.weights[span or slice(None)])
        lines = np.empty((len(self.block_of_feature), rows), np.float32)
        lines[0], start = 1, 1
        for block in self.blocks:
            if span is None and block not in self._at_rows:
                self._at_rows[block] = block.at(self.rows)
            at = self._at_rows[block] if span is None else block.at(self.rows_in(span))
            block.write(at, lines[start : start + block.width])
            start += block.width
        return lines

    def spans(self) -> list[slice]:
        return [slice(at, at + ROWS_AT_ONCE) for at in range(0, len(self.weights), ROWS_AT_ONCE)]

    def rows_in(self, span: slice) -> Rows:
        return self.rows[span] if isinstance(self.rows, np.ndarray) else span

    def levels(self, rows: Rows) -> Array | None:
        """Each row's level of the factor."""
        if self.factor is None:
            return None
        alone = self._one_offs_alone and not self.factor.part
        return (self.factor.column.codes + 1 if alone else self.factor.bins)[rows].astype(np.intp)

    @property
    def defers_factor(self) -> bool:
        """Whether it has too many levels for its rows to fit, and is left to all rows."""
        return self.is_sample and self.factor is not None and self.factor.size > MOST_SAMPLED_LEVELS

    def _fitted_levels(self, rows: Rows) -> Array | None:
        return None if self.defers_factor else self.levels(rows)

    def part_one_offs(self, missing: Array) -> None:
        """If the holes follow the factor too, a value that occurs once needs an effect of its own.

        Otherwise such values share one, since a row with its own level is lost to the test.
        """
        if self.factor is not None:
            log_p = between(self.factor.bins[self.rows], [standard(missing)])[0]
            self._one_offs_alone = log_p < PROBABLE

    def groups(self, binning: Binning, most: int) -> Array:
        return groups_of(binning, most)(self.rows)

    def _add(self, key: object, block: Block) -> None:
        if key not in self._added:
            self._added.add(key)
            self.blocks.append(block)

    def _add_table(self, key: object, binning: Binning, table: Array) -> None:
        is_line = key is binning and binning.ordered
        self._add(
            key, Block((binning.column,), len(table), binning.bins.__getitem__, table, is_line)
        )

    def _add_flags(self, key: object, cells: ByRow, *owners: Column) -> None:
        at = cells(self.rows)
        shares = np.bincount(at) / len(at)
        present = np.flatnonzero(shares)[:, None]
        if len(present) > 1:
            # The last cell stands for any that these rows lack.
            flags = (np.arange(len(shares) + 1) == present) - shares[present]
            self._add(key, block := Block(owners, len(flags), cells, flags.astype(np.float32)))
            self._at_rows[block] = at


def by_bin(binning: Binning, values: Array) -> ByRow:
    """`values` has one for each bin, and a last one for the holes."""
    return lambda rows: np.asarray(values.take(binning.bins[rows]))


def groups_of(binning: Binning, most: int) -> ByRow:
    return by_bin(binning, np.append(binning.coarse(most), most))


def line_of(binning: Binning) -> ByRow:
    """Each row's normal score in an ordered binning."""
    return by_bin(binning, basis.straight(binning)[0])
