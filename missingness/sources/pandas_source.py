"""A pandas frame as a source."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from missingness.settings import Name, Settings, as_name
from missingness.sources.encoding import as_numbers, find_holes
from missingness.sources.source import Census, Sample, Source, draw_with_units, plan_sample
from missingness.table import Array, scramble

BLOCK = 1 << 16
NULL_BITS = np.uint64(0x9E3779B97F4A7C15)


class PandasSource(Source):
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = _with_index(frame)

    def names(self) -> Sequence[Name]:
        return [as_name(label) for label in self._frame.columns]

    def sample(self, names: Sequence[Name], settings: Settings) -> Sample:
        places = {name: place for place, name in enumerate(self.names())}
        series = {name: self._frame.iloc[:, places[name]] for name in names}

        def holes_of(name: Name) -> Array:
            return find_holes(series[name], settings.missing_values_of(name))

        def rows_of(chosen: Array | None) -> pd.DataFrame:
            frame = self._frame if chosen is None else self._frame.iloc[chosen]
            whole = len(names) == frame.shape[1]
            return frame if whole else frame.iloc[:, [places[name] for name in names]]

        known = None if settings.target is None else ~holes_of(settings.target)
        rows = len(self._frame) if known is None else int(known.sum())
        without_target = len(self._frame) - rows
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


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A named or dated index holds data, such as the store or the time, that can explain a hole."""
    index = frame.index
    if index.name is None and isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        index = index.rename("index")
    taken = {str(label) for label in frame.columns}
    levels = {
        name: index.get_level_values(at).array
        for at, name in enumerate(index.names)
        if name is not None and str(name) not in taken
    }
    if not levels:
        return frame
    parts = [frame.reset_index(drop=True), pd.DataFrame(levels)]
    return pd.concat(parts, axis=1)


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
    except (TypeError, NotImplementedError):
        return values.isna().to_numpy()
