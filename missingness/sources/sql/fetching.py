"""Fetching a query's rows into compact pandas columns."""

import datetime
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from missingness.columns.holes import LARGEST_EXACT
from missingness.columns.storage import from_json
from missingness.sources.sql.dialects.columns import Storage

CELLS_AT_ONCE = 500_000
# Few enough that the rows are freed before the garbage collector walks them.
ROWS_AT_ONCE = 200


def fetch(
    connection: sa.Connection, query: "sa.Select[Any]", storages: Sequence[Storage]
) -> pd.DataFrame:
    """The rows, in columns numbered from 0. Few are held as Python objects at any time."""
    width = len(storages)
    parts: list[list[pd.Series[Any]]] = [[] for _ in storages]
    with connection.execute(query) as result:
        cells = chain.from_iterable(chain.from_iterable(result.partitions(ROWS_AT_ONCE)))
        while block := list(islice(cells, CELLS_AT_ONCE // width * width)):
            for at, (part, storage) in enumerate(zip(parts, storages, strict=True)):
                part.append(_compact(_read(block[at::width], storage)))
    columns = [_join(part, storage) for part, storage in zip(parts, storages, strict=True)]
    return pd.DataFrame(dict(enumerate(columns)), copy=False)


def _read(values: list[Any], storage: Storage) -> list[Any]:
    if storage in (Storage.JSON, Storage.NESTED):
        return list(map(cache(from_json), values))
    if storage is Storage.ZONED:
        # Python takes the two passes of a repeated hour in one zone to be equal.
        return [
            each.replace(tzinfo=datetime.timezone(each.utcoffset())) if each and each.fold else each
            for each in values
        ]
    return values


def _compact(values: Sequence[Any]) -> "pd.Series[Any]":
    types = set(map(type, values)) - {type(None)}
    if types <= {int} and max(map(abs, filter(None, values)), default=0) < 2**63:
        # Not floats, which would merge long ids.
        return pd.Series(values, dtype="Int64")
    if types <= {int, float, Decimal}:
        floats = np.array(values, dtype=np.float64)
        if types == {float} or not (np.abs(floats) >= LARGEST_EXACT).any():
            return pd.Series(floats)
    if types == {str}:
        shared: dict[str, str] = {}
        values = list(map(shared.setdefault, values, values))
    elif memoryview in types:
        values = [each if each is None else bytes(each) for each in values]
    return pd.Series(np.fromiter(values, dtype=object, count=len(values)), dtype=object)


def _join(parts: Sequence["pd.Series[Any]"], storage: Storage) -> "pd.Series[Any]":
    dtypes = {str(part.dtype) for part in parts}
    dtype: Any = next((each for each in ("object", "float64") if each in dtypes), "Int64")
    if not parts:
        return pd.Series([], dtype=dtype)
    joined: pd.Series[Any] = pd.concat([part.astype(dtype) for part in parts], ignore_index=True)
    if storage is Storage.BOOLEAN and dtype == "Int64" and joined.dropna().isin((0, 1)).all():
        return joined.astype("boolean")
    return joined
