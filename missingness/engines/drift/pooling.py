"""One or more sampled tables as a single set of rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from missingness.engines.core.binning import Binning, all_binnings
from missingness.engines.core.indicator import Indicator
from missingness.engines.drift.axes import labels_of
from missingness.engines.drift.cutting import reading_of
from missingness.plain import Name
from missingness.table import Array, Column, Kind, Table


class Pool:
    """Tables with the same columns, end to end. Those of one period share a level of holes."""

    def __init__(self, tables: Sequence[Table], periods: Sequence[int] | None = None) -> None:
        self.tables = tables
        self.periods = np.unique(periods or range(len(tables)), return_inverse=True)[1]
        self.rows = sum(table.rows for table in tables)
        self.batches = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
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
    def group(self) -> Column | None:
        """A unit that comes back in another batch is the same unit."""
        groups = [table.group for table in self.tables if table.group is not None]
        return _join(groups) if groups else None

    def as_table(self) -> Table:
        """Of tables that are too short to have been sampled."""
        return Table(tuple(self.columns.values()), self.rows, group=self.group)

    def indicator(self, name: Name, unit: Name | None = None) -> Indicator:
        """With a stratum for each period. Without a group, the column `unit` names the units."""
        parts, column = self._parts[name], self.columns[name]
        group = self.group or next(
            (
                each
                for each in self.columns.values()
                if unit is not None and str(each.name) == str(unit)
            ),
            None,
        )
        units = Table((), self.rows, group=group).units
        rows: Array | slice = slice(None)
        if any(table.draws is not None for table in self.tables):
            pairs = zip(self.tables, parts, strict=True)
            rows = np.flatnonzero(np.concatenate([table.rows_for(part) for table, part in pairs]))
        batches = self.batches[rows]
        keeps = np.array([[part.keep_missing, part.keep_filled] for part in parts]).T
        keep_missing, keep_filled = keeps[:, batches] if len(parts) > 1 else keeps[:, 0]
        units = None if units is None else units[rows]
        missing, periods = column.missing[rows], self.periods[batches]
        return Indicator(column, rows, missing, keep_missing, keep_filled, units, strata=periods)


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
    if kind is not Kind.TIME or all(part.offsets is None for part in filled):
        return column
    offsets = np.zeros(len(joined), dtype="m8[us]")
    offsets[ranks] = np.concatenate([part.clock - part.levels for part in filled])
    return replace(column, zone=filled[0].zone, offsets=offsets)
