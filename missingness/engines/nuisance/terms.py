"""A design kept as blocks of features, each with the columns that it uses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from missingness.engines.core import basis
from missingness.engines.core.association import between, standard
from missingness.engines.core.binning import Binning
from missingness.engines.nuisance import glm
from missingness.engines.nuisance.glm import Design, Fit
from missingness.table import Array, Column

PROBABLE = np.log(0.05)
USED = 0.4
SPAN = 1 << 15


@dataclass(frozen=True, eq=False)
class Block:
    """Features that share a penalty, and the columns whose values or holes they use.

    With `bins`, the features are given by bin, which saves the memory of one per row.
    """

    features: Array
    owners: tuple[Column, ...]
    bins: Array | None = None
    is_line: bool = False
    is_mask: bool = False

    def on(self, rows: Array | slice) -> "Block":
        if self.bins is None:
            return replace(self, features=self.features[:, rows])
        return replace(self, bins=self.bins[rows])


class Terms:
    """A design on some `rows`. The holes of `masked` columns may be features too."""

    def __init__(
        self,
        binnings: Sequence[Binning],
        rows: Array | slice,
        units: Array | None,
        seed: int,
        masked: Sequence[Column] | None = None,
    ) -> None:
        self.binnings, self.rows, self.units, self.seed = binnings, rows, units, seed
        self.columns = list(dict.fromkeys(binning.column for binning in binnings))
        self.masked = self.columns if masked is None else masked
        self.blocks: list[Block] = []
        self.factor: Binning | None = None
        self.weights = np.ones(0)
        self._added: set[object] = set()
        self._one_offs_alone = False

    def fit(self, responses: Sequence[Array], starts: Sequence[Fit] = ()) -> list[Fit]:
        design = self.design()
        return [
            glm.fit(design, each, self.weights, starts[place] if starts else None)
            for place, each in enumerate(responses)
        ]

    @property
    def block_of_feature(self) -> Array:
        """Block 0 is the constant."""
        sizes = [1, *(len(block.features) for block in self.blocks)]
        return np.repeat(np.arange(len(sizes)), sizes)

    def features(self, span: slice = slice(None)) -> Array:
        lines = np.ones((len(self.block_of_feature), len(self.weights[span])), np.float32)
        start = 1
        for block in self.blocks:
            part = lines[start : start + len(block.features)]
            if block.bins is None:
                part[:] = block.features[:, span]
            else:
                block.features.take(block.bins[span], axis=1, out=part, mode="clip")
            start += len(part)
        return lines

    def design(self) -> Design:
        return Design(self.features(), self.block_of_feature, self.levels())

    def levels(self) -> Array | None:
        """Each row's level of the factor."""
        if self.factor is None:
            return None
        alone = self._one_offs_alone and not self.factor.part
        return (self.factor.column.codes + 1 if alone else self.factor.bins)[self.rows].astype(
            np.intp
        )

    def part_one_offs(self, missing: Array) -> None:
        """If the holes follow the factor too, a value that occurs once needs an effect of its own.

        Otherwise such values share one, since a row with its own level is lost to the test.
        """
        if self.factor is not None:
            self._one_offs_alone = (
                between(self._bins(self.factor), [standard(missing)])[0] < PROBABLE
            )

    def spans(self) -> list[slice]:
        return [slice(start, start + SPAN) for start in range(0, len(self.weights), SPAN)]

    def used(self, fits: Sequence[Fit]) -> tuple[Array, Array | None]:
        """The features, and the factor, that any of `fits` relies on."""
        design = self.design()
        used = np.zeros(len(self.blocks) + 1, dtype=bool)
        for fit in fits:
            used[: len(fit.edf)] |= fit.edf > USED
        used[0] = True
        factor = design.factor if max(fit.factor_edf for fit in fits) > 2 else None
        return design.features[used[design.blocks]], factor

    def subset(
        self, wanted: Array, columns: frozenset[Column], rows: Array | slice, weights: Array
    ) -> Self:
        """This design, which must be on all rows, on some: its `wanted` blocks, less `columns`."""
        units = None if self.units is None else self.units[rows]
        part = type(self)(self.binnings, rows, units, self.seed)
        part.weights = weights
        part.blocks = [
            block.on(rows)
            for block, keep in zip(self.blocks, wanted[1:], strict=True)
            if keep and columns.isdisjoint(block.owners)
        ]
        if self.factor is not None and self.factor.column not in columns:
            part.factor = self.factor
        return part

    def _add(self, key: object, block: Block) -> None:
        if key not in self._added:
            self._added.add(key)
            self.blocks.append(block)

    def _add_table(self, key: object, binning: Binning, table: Array) -> None:
        is_line = key is binning and binning.ordered
        self._add(key, Block(table, (binning.column,), self._bins(binning), is_line))

    def _bins(self, binning: Binning) -> Array:
        return np.asarray(binning.bins[self.rows])

    def groups(self, binning: Binning, most: int) -> Array:
        return np.append(binning.coarse(most), most).take(self._bins(binning))

    def line(self, binning: Binning) -> Array:
        """Each row's normal score in an ordered binning."""
        return np.asarray(basis.straight(binning)[0].take(self._bins(binning)))

    def _add_flags(self, key: object, cells: Array, *owners: Column) -> None:
        sizes = np.bincount(cells)
        present = np.flatnonzero(sizes)[:, None]
        if len(present) > 1:
            flags = (np.arange(len(sizes)) == present) - sizes[present] / len(cells)
            self._add(key, Block(flags.astype(np.float32), owners, cells))
