"""A column of Arrow or pandas in one of the few storage types that the rest can read."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from missingness.columns.nested import Fields, document_fields, stand_ins
from missingness.model.table import Array

VIEWS = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
# In microseconds, 146,000 years: the difference of two such times still fits 64 bits.
FARTHEST = 2**62 - 1


def fields_of(values: Any) -> Fields[Any]:
    """The fields of a pandas or Arrow column."""
    values = _as_arrow(values)
    if isinstance(values, pd.Series):
        return document_fields(values)
    if _is_json(values.type):
        return document_fields(to_series(values))
    if not pa.types.is_struct(values.type):
        return {}, True
    # Unlike `field`, `flatten` passes a null parent on to its fields.
    fields = dict(zip((each.name for each in values.type), values.flatten(), strict=True))
    return fields, len(fields) == values.type.num_fields


def to_series(values: Any) -> "pd.Series[Any]":
    """The column in pandas, with integers kept exact and text left in Arrow's memory."""
    values = _as_arrow(values)
    if isinstance(values, pd.Series):
        return _in_native_form(values)
    values = _unwrapped(values)
    if _is_json(values.type):
        texts = values.cast(values.type.storage_type).to_pylist()
        return pd.Series(np.fromiter(map(from_json, texts), object, len(texts)), dtype=object)
    if pa.types.is_nested(values.type):
        return stand_ins(values.is_null())
    series: pd.Series[Any] = values.to_pandas(types_mapper=_pandas_type, date_as_object=False)
    return series


def from_json(text: str | None) -> Any:
    """What is too deep to parse, or no JSON, becomes a list: present, and not opened."""
    try:
        return text and json.loads(text)
    except (ValueError, RecursionError):
        return []


def in_microseconds(times: Array) -> Array:
    """Times or spans. Any that are too far for this unit become the farthest."""
    unit = np.timedelta64(1, np.datetime_data(times.dtype)[0])  # type: ignore[call-overload]
    if step := int(unit // np.timedelta64(1, "us")):
        times = np.clip(times.view(np.int64), -(FARTHEST // step), FARTHEST // step).view(
            times.dtype
        )
    return times.astype(f"{times.dtype.kind}8[us]")


def _is_json(kind: Any) -> bool:
    return getattr(kind, "extension_name", "") == "arrow.json"


def _as_arrow(values: Any) -> Any:
    kind = getattr(getattr(values, "dtype", None), "pyarrow_dtype", None)
    # Decimals would each become an object, and pandas can count them where they are.
    if kind is None or (pa.types.is_decimal(kind) and kind.bit_width >= 128):
        return values
    return values.array.__arrow_array__()


def _unwrapped(values: Any) -> Any:
    """Arrow's layouts that pandas cannot take, as those that it can."""
    kind = values.type
    if pa.types.is_run_end_encoded(kind):
        return _unwrapped(pc.run_end_decode(values))
    if pa.types.is_dictionary(kind):
        plain = VIEWS.get(str(kind.value_type), kind.value_type)
        if plain != kind.value_type:
            values = values.cast(pa.dictionary(kind.index_type, plain))
        parts = getattr(values, "chunks", [values])
        # pandas refuses categories that repeat or are null.
        if plain in (pa.string(), pa.large_string()) and all(
            pc.count_distinct(each.dictionary).as_py() == len(each.dictionary) for each in parts
        ):
            return values
        return _unwrapped(pa.chunked_array([each.dictionary_decode() for each in parts], plain))
    if isinstance(kind, pa.BaseExtensionType) and pa.types.is_nested(kind.storage_type):
        is_interval = kind.extension_name == "pandas.interval"
        return values if is_interval else values.cast(kind.storage_type)
    if kind == pa.time64("ns"):
        return values.cast(pa.time64("us"), safe=False)
    return values.cast(VIEWS[str(kind)]) if str(kind) in VIEWS else values


def _in_native_form(values: "pd.Series[Any]") -> "pd.Series[Any]":
    dtype = values.dtype
    if not isinstance(dtype, np.dtype):
        return values
    if dtype.char in "gG":
        with np.errstate(over="ignore"):
            return values.astype(np.float64 if dtype.kind == "f" else np.complex128)
    return values if dtype.isnative else values.astype(dtype.newbyteorder("="))


def _pandas_type(kind: Any) -> Any:
    if pa.types.is_integer(kind):
        sign = "U" if pa.types.is_unsigned_integer(kind) else ""
        return pd.api.types.pandas_dtype(f"{sign}Int{kind.bit_width}")
    if pa.types.is_boolean(kind):
        return pd.BooleanDtype()
    return pd.StringDtype("pyarrow") if kind in (pa.string(), pa.large_string()) else None
