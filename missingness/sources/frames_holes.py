"""Where a column has holes, as an expression that the frame's own engine evaluates."""

import re
from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from narwhals.dtypes import DType

from missingness.sources.encoding import declared_numbers
from missingness.sources.text_values import ISO_DATE, PLAIN_NUMBER

# Spelt out, since each engine has its own idea of \s and \d.
SPACES = "[" + "".join(filter(str.isspace, map(chr, range(0x3001)))) + "]*"
NUMBER_TEXT = "^(" + PLAIN_NUMBER.pattern.replace(r"\d", "[0-9]").replace(r"\s", " ") + ")$"
TO_THE_SECOND = "%Y-%m-%d %H:%M:%S"


def is_hole(name: str, dtype: DType, missing_values: Sequence[Any]) -> nw.Expr:
    """The counterpart of `encoding.find_holes`. It is never null."""
    column = nw.col(name)
    texts = sorted({str(value).strip() for value in missing_values})
    numbers = declared_numbers(missing_values)
    moments = _moments(texts)
    signs = []
    if dtype.is_float():
        signs.append(column.is_nan())
    if dtype == nw.Float32:
        with np.errstate(over="ignore"):
            numbers = [float(np.float32(number)) for number in numbers]
    if dtype.is_numeric() and numbers:
        signs.append(column.cast(nw.Float64).is_in(numbers))
    elif dtype == nw.String:
        spellings = [spelling for moment in moments for spelling in _spellings(moment)]
        words = "|".join(re.escape(text) for text in (*texts, *spellings) if text)
        pattern = f"^{SPACES}(({words}){SPACES})?$" if words else f"^{SPACES}$"
        signs.append(column.str.contains(pattern))
        if numbers:
            text = column.str.strip_chars()
            number = nw.when(column.str.contains(NUMBER_TEXT)).then(text).cast(nw.Float64)
            signs.append(number.is_in(numbers).fill_null(False))
    elif dtype == nw.Boolean:
        signs += [column == flag for flag in (False, True) if str(flag) in texts]
    elif dtype in (nw.Date, nw.Datetime) and moments:
        zone = getattr(dtype, "time_zone", None) or "UTC"
        stamps = [moment.tz_convert(zone).strftime(TO_THE_SECOND) for moment in moments]
        as_time = column.cast(nw.Datetime("us")) if dtype == nw.Date else column
        signs.append(as_time.dt.to_string(TO_THE_SECOND).is_in(stamps))
    hole = column.is_null()
    for sign in signs:
        hole = hole | sign
    return hole


def _moments(texts: Sequence[str]) -> list[pd.Timestamp]:
    dates = filter(ISO_DATE.fullmatch, texts)
    moments = [pd.to_datetime(text, utc=True, errors="coerce") for text in dates]
    return [moment for moment in moments if not pd.isna(moment)]


def _spellings(moment: pd.Timestamp) -> list[str]:
    """The usual ways to write a moment in a column of text."""
    naive = moment.tz_localize(None)
    times = [naive.isoformat(sep) + zone for sep in "T " for zone in ("", "Z", "+00:00")]
    return [*times, naive.date().isoformat()] if naive == naive.normalize() else times
