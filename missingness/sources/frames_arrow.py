"""An Arrow table as a source, and Arrow columns as pandas ones."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from missingness.settings import Name, Settings
from missingness.sources.pandas_source import PandasSource
from missingness.sources.source import Sample, Source

PANDAS_INDEX = re.compile(r"__index_level_\d+__")


class ArrowSource(Source):
    """A `Table` or `RecordBatch`. It is in memory already, so it is sampled as pandas is."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def names(self) -> Sequence[Name]:
        return [name for name in self._table.schema.names if not PANDAS_INDEX.fullmatch(name)]

    def sample(self, names: Sequence[Name], settings: Settings) -> Sample:
        columns = {name: to_series(self._table.column(name)) for name in names}
        return PandasSource(pd.DataFrame(columns, copy=False)).sample(names, settings)


def to_series(values: Any) -> "pd.Series[Any]":
    """The column in pandas, with integers kept exact and text left in Arrow's memory."""
    kind = values.type
    if pa.types.is_dictionary(kind) and kind.value_type == pa.string_view():
        values = values.cast(pa.dictionary(kind.index_type, pa.large_string()))
    if kind == pa.string_view():
        values = values.cast(pa.large_string())
    series: pd.Series[Any] = values.to_pandas(types_mapper=_pandas_type, date_as_object=False)
    return series


def _pandas_type(kind: Any) -> Any:
    if pa.types.is_integer(kind):
        sign = "U" if pa.types.is_unsigned_integer(kind) else ""
        return pd.api.types.pandas_dtype(f"{sign}Int{kind.bit_width}")
    if pa.types.is_boolean(kind):
        return pd.BooleanDtype()
    return pd.StringDtype("pyarrow") if kind in (pa.string(), pa.large_string()) else None
