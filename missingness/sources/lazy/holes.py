"""Where a column has holes, as an expression that the frame's own engine evaluates."""

import datetime

import narwhals as nw
import numpy as np
from narwhals.dtypes import DType

from missingness.columns.holes import LARGEST_EXACT, Declared
from missingness.columns.text.labels import PLAIN_NUMBER
from missingness.sources.source import any_of

NUMBER_TEXT = "^(" + PLAIN_NUMBER.pattern.replace(r"\d", "[0-9]").replace(r"\s", " ") + ")$"
TO_THE_SECOND = "%Y-%m-%d %H:%M:%S"
WIDTHS = {"Float16": np.float16, "Float32": np.float32, "Float64": np.float64}
# The zone in which the engine writes a column's times, and that in which the user reads them.
Zones = tuple[datetime.tzinfo, datetime.tzinfo]


def is_hole(name: str, dtype: DType, declared: Declared, zones: Zones, by_row: bool) -> nw.Expr:
    """The counterpart of `encoding.find_holes`. It is never null.

    An engine that works `by_row` stops at the first test that settles one.
    """
    column = nw.col(name)
    signs = []
    # As floats, long whole numbers would match their neighbours.
    short = [each for each in declared.floats() if abs(each) < LARGEST_EXACT]
    if dtype.is_float():
        signs.append(column.is_nan())
        if declared.numbers:
            signs.append(column.cast(nw.Float64).is_in(declared.floats(WIDTHS[str(dtype)])))
    elif dtype.is_numeric():
        if short:
            signs.append(column.cast(nw.Float64).is_in(short))
        if len(short) < len(declared.floats()):
            signs.append(column.cast(nw.String).is_in(declared.spellings))
    elif dtype == nw.String:
        is_blank = column.str.contains(declared.pattern())
        if by_row and not declared.spellings:
            # Most values start with a visible character, and so skip the slow pattern.
            is_blank = ((column < nw.lit("!")) | (column > nw.lit("~"))) & is_blank
        signs.append(is_blank)
        if short:
            text = column.str.strip_chars()
            number = nw.when(column.str.contains(NUMBER_TEXT)).then(text).cast(nw.Float64)
            signs.append(number.is_in(short).fill_null(False))
    elif dtype in (nw.Date, nw.Datetime):
        if stamps := [each.isoformat(" ", "seconds") for each in declared.clocks_in(*zones)]:
            as_time = column.cast(nw.Datetime("us")) if dtype == nw.Date else column
            signs.append(as_time.dt.to_string(TO_THE_SECOND).is_in(stamps))
    elif dtype == nw.Boolean:
        signs += [column == each for each in declared.truths]
    elif dtype == nw.Binary:
        signs += [column == nw.lit(each) for each in declared.as_bytes]
    elif dtype == nw.Time:
        signs += [column == nw.lit(each) for each in declared.clock_times]
    return any_of([column.is_null(), *signs])
