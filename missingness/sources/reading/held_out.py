"""Held-out rows in the caller's own kind of frame, and copies of them with more holes."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from missingness.columns.encoding import encode
from missingness.columns.storage import to_series
from missingness.errors import MissingnessError, unknown_name
from missingness.model.limits import MOST_HOLED_COLUMNS
from missingness.model.plain import Name, as_name
from missingness.model.table import Array, Table
from missingness.sources.opening import is_a

# Each column takes one prediction of all columns, so a wide table is given fewer rows.
MOST_CELLS, FEWEST_SAMPLED, MOST_SAMPLED = 2e8, 2_000, 20_000


class HeldOut:
    """The `rows` whose `target` is known, without that column, or a sample of them."""

    def __init__(self, data: Any, target: Name) -> None:
        if not (isinstance(data, pd.DataFrame) or is_a(data, "polars", "DataFrame")):
            raise MissingnessError(
                f"data must be a pandas or polars frame, not {type(data).__name__}."
            )
        names = [*map(as_name, data.columns)]
        if not isinstance(target, Hashable):
            raise MissingnessError("target must be the name of a column in data, not its values.")
        if target not in names:
            raise unknown_name("column in target", target, names)
        if not 1 < len({*names}) == len(names) <= MOST_HOLED_COLUMNS:
            raise MissingnessError(
                f"data must have 2 to {MOST_HOLED_COLUMNS:,} columns, each with its own name."
            )
        values = pd.Series(np.asarray(data[target]))
        kept = np.flatnonzero(values.notna())
        most = int(np.clip(MOST_CELLS / len(names) ** 2, FEWEST_SAMPLED, MOST_SAMPLED))
        kept = np.sort(np.random.default_rng(0).permutation(kept)[:most])
        self.target = values[kept].infer_objects().to_numpy()
        self._is_pandas = isinstance(data, pd.DataFrame)
        inputs = data.drop(columns=target) if self._is_pandas else data.drop(target)
        self.rows, names = self._take(inputs, kept), [x for x in names if x != target]
        columns = (
            encode(x, self.rows[y] if self._is_pandas else to_series(self.rows[y].to_arrow()))
            for x, y in zip(names, inputs.columns, strict=True)
        )
        self.table = Table(tuple(columns), len(kept))
        # A last row keeps its values, so that no column is ever empty and of another type.
        fullest = np.argsort(np.sum([x.missing for x in self.table.columns], axis=0))[:1]
        self._padded = self._take(self.rows, np.append(np.arange(len(kept)), fullest))

    def blanked(self, holes: Mapping[int, Array]) -> Any:
        """By the place of a column, and with one more row."""
        lost = {self._padded.columns[at]: np.append(rows, False) for at, rows in holes.items()}
        if not self._is_pandas:
            pl = sys.modules["polars"]
            return self._padded.with_columns(
                pl.when(pl.Series(~y)).then(self._padded[x]).alias(x) for x, y in lost.items()
            )
        frame = self._padded.copy(deep=False)
        for name, rows in lost.items():
            frame[name] = frame[name].mask(rows)
        return frame

    def _take(self, frame: Any, rows: Array) -> Any:
        return frame.iloc[rows].reset_index(drop=True) if self._is_pandas else frame[rows]
