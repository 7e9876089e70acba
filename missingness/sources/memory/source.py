"""A table in memory, of pandas or Arrow, as a source."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from missingness.columns.cells import Groups, along
from missingness.columns.encoding import as_numbers, encode, factorize, find_holes
from missingness.columns.nested import Layout, lay_out
from missingness.columns.storage import fields_of, to_series
from missingness.model.plain import Name, as_name
from missingness.model.table import HOUR, Array, scramble
from missingness.options import ReadOptions
from missingness.sources.source import (
    MOST_OUTLIERS,
    Census,
    OutlierTest,
    Sample,
    Source,
    draw_with_units,
    plan_sample,
)
from missingness.sources.tally import Tally

PANDAS_INDEX = re.compile(r"__index_level_\d+__")
BLOCK = 1 << 16
NULL_BITS = np.uint64(0x9E3779B97F4A7C15)


class PandasSource(Source):
    def __init__(self, table: Any) -> None:
        self._table = table

    def _lay_out(self) -> Layout[Any]:
        return lay_out(_columns(self._table), fields_of)

    def sample(self, names: Sequence[Name], settings: ReadOptions) -> Sample:
        stored = self.layout.by_name
        series = {name: to_series(stored[name]) for name in names}
        frame = pd.DataFrame(dict(enumerate(series.values())), copy=False)

        def holes_of(name: Name) -> Array:
            return find_holes(series[name], settings.missing_values_of(name))

        def rows_of(chosen: Array | None) -> pd.DataFrame:
            return frame if chosen is None else frame.iloc[chosen]

        known = None if settings.target is None else ~holes_of(settings.target)
        rows = len(frame) if known is None else int(known.sum())
        without_target = len(frame) - rows
        if not without_target:
            known = None
        if settings.max_rows == "all" or rows <= settings.max_rows:
            return Sample(rows_of(known), without_target=without_target)

        holes = {}
        for name in names:
            missing = holes_of(name)
            holes[name] = int(np.count_nonzero(missing if known is None else missing & known))
        draws = _row_draws(list(series.values()), settings.random_state)
        if settings.group is None:
            census = Census(rows, holes)
            plan = plan_sample(census, settings.max_rows)
        else:
            alone = holes_of(settings.group)
            units = _hash([series[settings.group]], settings.random_state)
            largest = np.unique(units[~alone], return_counts=True)[1].max(initial=1)
            census = Census(rows, holes, largest_unit=int(largest))
            plan = plan_sample(census, settings.max_rows)
            draws = np.where(alone, draws, draw_with_units(draws, units / 2.0**64, plan))
        chosen = draws < plan.keep
        for name, share in plan.missing.items():
            chosen |= holes_of(name) & (draws < share)
        for name, share in plan.filled.items():
            chosen |= ~holes_of(name) & (draws < share)
        kept = np.flatnonzero(chosen if known is None else chosen & known)
        return Sample(rows_of(kept), census, plan, draws[kept], without_target)

    def count(self, tally: Tally) -> list[Groups]:
        stored = self.layout.by_name
        series = {name: to_series(stored[name]) for name in tally.names}
        is_hole = cache(lambda name, declared: find_holes(series[name], declared))
        marks = [*map(np.flatnonzero, tally.flags(is_hole))]
        columns = [
            None if name is None else encode(name, series[name], tally.declared.get(name, ()))
            for name in (each.column for each in tally.axes)
        ]
        rows = len(self.layout.columns[0][1])
        periods = np.zeros(rows, int) if tally.periods is None else tally.periods
        return along(tally.axes, columns, marks, periods)

    def peek(self, parts: Sequence[tuple[Any, int]], names: Sequence[Name], seed: int) -> Sample:
        def frame_of(part: Source) -> pd.DataFrame:
            return part.sample(names, ReadOptions(max_rows="all")).frame

        def drawn(part: Rows, most: int) -> Array:
            if len(part.rows) <= most:
                return part.rows
            draws = _row_draws([each for _, each in frame_of(part).items()], seed)
            return part.rows[np.sort(np.argpartition(draws, most)[:most])]

        return Sample(frame_of(Rows(self.layout, np.concatenate([drawn(*x) for x in parts]))))

    def outliers(
        self, by: Name, hourly: bool, test: OutlierTest, settings: ReadOptions
    ) -> pd.DataFrame:
        stored = self.layout.by_name
        values = to_series(stored[by])
        if hourly:
            times = encode(by, values)
            keys = np.append(times.levels.view(np.int64) // HOUR, 0)[times.codes]
            groups = np.where(times.missing, -1, pd.factorize(keys)[0]) + 1
        else:
            groups = factorize(values)[0] + 1
        rows = np.bincount(groups)
        lost = (self._rows_lacking(name, settings.missing_values_of(name)) for name in test.rates)
        holes = [np.bincount(groups.take(each), minlength=len(rows)) for each in lost]
        chosen = np.flatnonzero(test(rows, holes)[1:]) + 1
        chosen = chosen[np.argsort(-rows[chosen], kind="stable")[:MOST_OUTLIERS]]
        members = np.flatnonzero(np.isin(groups, chosen))
        members = members[
            np.lexsort([times.codes[members] if hourly else members, groups[members]])
        ]
        ends = (
            np.searchsorted(groups[members], chosen, side) - (side == "right")
            for side in ("left", "right")
        )
        extremes = (values.iloc[members[each]].reset_index(drop=True) for each in ends)
        return pd.DataFrame(dict(enumerate([*extremes, rows[chosen], *(x[chosen] for x in holes)])))

    def _rows_lacking(self, name: Name, declared: Sequence[Any]) -> Array:
        """Kept, since each grouping asks for them."""
        if (key := (name, repr(declared))) not in self._holes:
            values = to_series(self.layout.by_name[name])
            self._holes[key] = np.flatnonzero(find_holes(values, declared)).astype(np.uint32)
        return self._holes[key]

    @cached_property
    def _holes(self) -> dict[object, Array]:
        return {}


class Rows(PandasSource):
    """Some rows of a table in memory, with the fields that were found in all of it."""

    def __init__(self, whole: Layout[Any], rows: Array) -> None:
        self._whole, self.rows = whole, rows

    def _lay_out(self) -> Layout[Any]:
        taken = ((name, values.take(self.rows)) for name, values in self._whole.columns)
        columns = [(name, to_series(each).reset_index(drop=True)) for name, each in taken]
        return replace(self._whole, columns=columns)


class Fetched(PandasSource):
    """The rows that a source gave for a `peek`. They are read as that source's."""

    def __init__(self, source: Source, names: Sequence[Name], sample: Sample) -> None:
        self._source, self._names, self._zoneless = source, names, sample.zoneless
        self._values = dict(zip(names, (each for _, each in sample.frame.items()), strict=True))

    def _lay_out(self) -> Layout[Any]:
        # Those that were not fetched keep their names, since options may hold them.
        columns = [(name, self._values.get(name)) for name in self._source.names()]
        return replace(self._source.layout, columns=columns)

    def sample(self, names: Sequence[Name], settings: ReadOptions) -> Sample:
        return replace(super().sample(names, settings), zoneless=self._zoneless)

    def place_of(self, name: Name) -> Any:
        return self._source.place_of(name)

    def part(self, rows: Array) -> "Fetched":
        frame = pd.DataFrame({at: x.iloc[rows] for at, x in enumerate(self._values.values())})
        return Fetched(self._source, self._names, Sample(frame, zoneless=self._zoneless))


class ArrowSource(PandasSource):
    """A `Table` or `RecordBatch`."""

    def _lay_out(self) -> Layout[Any]:
        columns = zip(self._table.schema.names, self._table.columns, strict=True)
        return lay_out((each for each in columns if not PANDAS_INDEX.fullmatch(each[0])), fields_of)


def _columns(frame: pd.DataFrame) -> list[tuple[Name, "pd.Series[Any]"]]:
    """A named or dated index holds data, such as the store or the time, that can explain a hole."""
    index, frame = frame.index, frame.copy(deep=False)
    frame.index = pd.RangeIndex(len(index))
    if index.name is None and isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        index = index.rename("index")
    taken = {str(label) for label in frame.columns}
    levels = {
        name: pd.Series(index.get_level_values(at))
        for at, name in enumerate(index.names)
        if name is not None and str(name) not in taken
    }
    return [(as_name(label), values) for label, values in (*frame.items(), *levels.items())]


def _row_draws(columns: Sequence["pd.Series[Any]"], seed: int) -> Array:
    """A draw per row that ignores row order, and differs between identical rows."""
    keys = _hash(columns, seed)
    ascending = np.sort(keys)
    repeated = np.unique(ascending[1:][ascending[1:] == ascending[:-1]])
    if len(repeated):
        copies = np.flatnonzero(pd.Index(keys).isin(repeated))
        number = pd.Series(copies).groupby(keys[copies], sort=False).cumcount()
        keys[copies] += number.to_numpy(dtype=np.uint64)
        keys[copies] = scramble(keys[copies])
    return np.asarray(keys / 2.0**64)


def _hash(columns: Sequence["pd.Series[Any]"], seed: int) -> Array:
    keys = np.full(len(columns[0]), (seed + 1) % 2**64, dtype=np.uint64)
    for values in columns:
        bits = _bits(values)
        # Blocks stay in the processor's cache through the steps of the hash.
        for start in range(0, len(keys), BLOCK):
            block = keys[start : start + BLOCK]
            block += bits[start : start + BLOCK]
            scramble(block)
    return keys


def _bits(values: "pd.Series[Any]") -> Array:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiumM":
        return values.to_numpy().view(f"u{values.dtype.itemsize}")
    if pd.api.types.is_integer_dtype(values.dtype):
        # With a null among them, pandas would hash large ids as floats, and so merge them.
        return np.asarray(
            as_numbers(values).astype(np.uint64) + values.isna().to_numpy() * NULL_BITS
        )
    try:
        return pd.util.hash_pandas_object(values, index=False).to_numpy()
    except UnicodeError:
        # Half a surrogate pair, or bytes that are no text.
        return _bits(values.astype(object).map(ascii))
    except (TypeError, NotImplementedError, OverflowError):
        return values.isna().to_numpy()
