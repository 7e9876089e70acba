"""One or more sampled tables as a single set of rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from missingness.engines.core.binning import Binning, all_binnings
from missingness.engines.core.indicator import Indicator
from missingness.engines.drift.axes import labels_of
from missingness.engines.drift.cutting import reading_of
from missingness.model.limits import FEWEST_ROWS
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Kind, Table, row_keys


class Pool:
    """Tables of one layout, end to end. Each is a batch, unless `batches` numbers the rows."""

    def __init__(self, tables: Sequence[Table], batches: Array | None = None) -> None:
        self.tables, self.rows = tables, sum(table.rows for table in tables)
        self._owners = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        self.batches = self._owners if batches is None else batches
        self.count = int(self.batches.max(initial=0)) + 1
        by_text = [{str(each.name): each for each in table.columns} for table in tables]
        self._parts = {
            each.name: [by[str(each.name)] for by in by_text] for each in tables[0].columns
        }
        self.columns = {name: _join(parts) for name, parts in self._parts.items()}

    @cached_property
    def binnings(self) -> list[Binning]:
        binnings = all_binnings(list(self.columns.values()))
        return sorted(binnings, key=lambda binning: (str(binning.column.name), reading_of(binning)))

    @cached_property
    def uniform(self) -> Array:
        """The rows that each row stands for in the uniform sample, or 0 outside it."""
        return np.concatenate(
            [table.uniform * table.rows / max(table.uniform.sum(), 1) for table in self.tables]
        )

    @cached_property
    def order(self) -> Array:
        """A key for each row that does not depend on where it stood."""
        return row_keys(list(self.columns.values()))

    @cached_property
    def group(self) -> Column | None:
        """A unit that comes back in another batch is the same unit."""
        groups = [table.group for table in self.tables if table.group is not None]
        return _join(groups) if groups else None

    def as_table(self) -> Table:
        """Of tables that were not sampled."""
        return Table(
            tuple(self.columns.values()),
            self.rows,
            group=self.group,
            counted=self.tables[0].counted,
        )

    def indicator(self, name: Name, unit: Name | None = None) -> Indicator:
        """With a stratum for each batch. Without a group, the column `unit` names the units."""
        return self._indicator(self.columns[name], self._parts[name], unit)

    def holding(self, name: Name, chosen: Array) -> Indicator:
        """The indicator of the rows `chosen`, which hold some value of a column."""
        parts = zip(self._parts[name], self.tables, strict=True)
        even = [replace(part, keep_missing=by.keep, keep_filled=by.keep) for part, by in parts]
        found = self._indicator(self.columns[name], even, None)
        return replace(found, missing=chosen[found.rows])

    def _indicator(self, column: Column, parts: Sequence[Column], unit: Name | None) -> Indicator:
        named = (each for each in self.columns.values() if str(each.name) == str(unit))
        # A few units would leave the test no power.
        named = (each for each in named if len(each.levels) >= FEWEST_ROWS)
        group = self.group or (None if unit is None else next(named, None))
        units = Table((), self.rows, group=group).units
        rows: Array | slice = slice(None)
        if any(table.draws is not None for table in self.tables):
            pairs = zip(self.tables, parts, strict=True)
            rows = np.flatnonzero(np.concatenate([table.rows_for(part) for table, part in pairs]))
        keeps = np.array([[part.keep_missing, part.keep_filled] for part in parts]).T
        keep_missing, keep_filled = keeps[:, self._owners[rows]] if len(parts) > 1 else keeps[:, 0]
        units = None if units is None else units[rows]
        missing, batches = column.missing[rows], self.batches[rows]
        return Indicator(column, rows, missing, keep_missing, keep_filled, units, strata=batches)


def _join(parts: Sequence[Column]) -> Column:
    if len(parts) == 1:
        return parts[0]
    filled = [part for part in parts if part.filled] or [parts[0]]
    kinds = {(part.kind, part.levels.dtype.kind == "m") for part in filled}
    kind, levels = filled[0].kind, [part.levels for part in filled]
    if any(part.kind is Kind.OPAQUE for part in filled):
        kind, levels = Kind.OPAQUE, [np.zeros(len(each)) for each in levels]
    elif len(kinds) > 1:
        kind = Kind.CATEGORY
        texts = (labels_of(part, "time" if part.kind is Kind.TIME else "value") for part in filled)
        levels = [np.array(labels, dtype=object)[places] for labels, places in texts]
    joined, ranks = np.unique(np.concatenate(levels), return_inverse=True)
    recodes = dict(zip(filled, np.split(ranks, np.cumsum([*map(len, levels)])[:-1]), strict=True))
    codes = [np.append(recodes.get(part, []), -1).astype(np.int32)[part.codes] for part in parts]
    holes = sum(part.holes for part in parts)
    personal = any(part.personal for part in parts)
    column = Column(parts[0].name, kind, np.concatenate(codes), joined, holes, personal=personal)
    column = replace(column, role=filled[0].role, public=filled[0].public, stored=filled[0].stored)
    if kind is not Kind.TIME or all(part.offsets is None for part in filled):
        return column
    offsets = np.zeros(len(joined), dtype="m8[us]")
    offsets[ranks] = np.concatenate([part.clock - part.levels for part in filled])
    return replace(column, zone=filled[0].zone, offsets=offsets)
