"""What systems and people write where they have no value."""

import re
from typing import Any

import numpy as np

from missingness.model.table import DAY, Array, Column, Kind

# Only a program writes these, in just this letter case, so they are never somebody's name.
CERTAIN = frozenset(
    {"NULL", "null", "NaN", "nan", "NaT", "\\N", "<NA>"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!"}
)
# These are no label either, except that NA is also Namibia and North America.
USUAL = frozenset({"NA", "N/A", "n/a", "?", "(null)", "[null]", "<null>", "(blank)"})
# In lower case, from here on. These say that a value is lacking, and may be meant as a label.
DOUBTFUL = frozenset(
    {word.lower() for word in CERTAIN | USUAL}
    | {"missing", "(missing)", "unknown", "unk", "undefined", "not available", "unavailable"}
    | {"n.a.", "n.a", "n/d", "n.d.", "k.a.", "-nan", "??", "???", "--", "\u2013", "\u2014"}
    | {".", "..", "...", "0000-00-00", "0000-00-00 00:00:00", "no data", "no answer", "refused"}
    | {"unspecified", "not specified", "not reported", "not recorded", "not stated", "not known"}
)
# These cannot be a number or a date, but are often a label: None is a plan.
WORDS = DOUBTFUL | {"none", "nil", "-"}
FILLERS = frozenset({"default", "tbd", "xx", "xxx", "0", "-1", "not set", "unset", "empty"})
# All nines, or the codes just below them; and the limits of the usual types.
NINES = re.compile(r"9+[5-9]?(\.9+)?|(7{3,}|8{3,})(\.[78]+)?")
TYPE_LIMITS = frozenset(2.0**bits - less for bits in (15, 16, 31, 32, 63) for less in (0, 1))
FILL_VALUE = 1e19
EPOCHS = np.array(
    [
        *("0001-01-01", "1753-01-01", "1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01"),
        *("1970-01-01", "2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31"),
    ],
    "M8[us]",
)


def is_missing_word(text: str) -> bool:
    return text.strip().lower() in WORDS


def is_default_word(text: str) -> bool:
    """Also in the brackets and underscores in which programs write one."""
    bare = text.lower().strip("()[]<>{}_ ").replace("_", " ")
    return is_missing_word(text) or bare in WORDS or bare in FILLERS


def is_code(number: float) -> bool:
    """Whether it has the form of a code such as -9, 98, 999.9 or -32768."""
    size = abs(float(number))
    return (
        size >= FILL_VALUE
        or size in TYPE_LIMITS
        or bool(NINES.fullmatch(f"{size:.6f}".rstrip("0").rstrip(".")))
    )


def may_be_true(value: Any, is_default: bool) -> bool:
    """Whether data could well hold a value, as it does a zero, and not a word or a far code."""
    return value is not None and (not is_default or str(value).removesuffix(".0") in ("0", "-1"))


def are_epochs(times: Array) -> Array:
    """Within a day, for the zone in which they were written."""
    ticks = np.subtract.outer(times.view(np.int64), EPOCHS.view(np.int64))
    return np.asarray((np.abs(ticks) < DAY).any(axis=1))


def default_levels(column: Column, among: Array) -> list[int]:
    """Those of some levels that have the form of a default, wherever they lie."""
    values = column.levels[among]
    if column.kind is Kind.TIME:
        chosen: Any = are_epochs(values)
    elif column.kind is Kind.CATEGORY:
        chosen = [*map(is_default_word, values.tolist())]
    elif column.kind is Kind.NUMBER and values.dtype.kind != "m":
        chosen = (values == 0) | (values == -1) | (np.abs(values.astype(float)) >= FILL_VALUE)
        far = np.flatnonzero(values <= -99)[:3]
        chosen[far] |= np.array([is_code(each) for each in values[far]], dtype=bool)
    else:
        return []
    return [int(level) for level in among[np.array(chosen, dtype=bool)]]
