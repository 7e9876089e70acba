"""Text that holds numbers or dates."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from missingness.table import Array

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
# A leading zero marks a code, such as a postcode.
PLAIN_NUMBER = re.compile(r"\s*[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?\s*")
DATE_LIKE = re.compile(r"(?=.*\d{4})\w+[-/. ]\w+[-/., ]+\w+")
LONGEST_NUMBER = 24
FEWEST_TO_ORDER = 20
MOSTLY = 0.9
PROBES = 50


def is_number(text: str) -> bool:
    return len(text) < LONGEST_NUMBER and bool(PLAIN_NUMBER.fullmatch(text))


def date_readings(labels: Array) -> list["pd.DatetimeIndex"]:
    """The ways in which most of `labels` read as dates, the best first. What does not is NaT."""
    probes = [text for text in _probes(labels) if DATE_LIKE.match(text)]
    if not probes:
        return []
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        spellings = {
            "ISO8601"
            if ISO_DATE.fullmatch(text) and "UTC" not in text
            else guess_datetime_format(text, first)
            for text in probes[:: max(1, len(probes) // 5)]
            for first in (False, not text[:4].isdigit())
        }
    readings = [
        pd.to_datetime(
            pd.Index(labels),
            format=spelling,
            errors="coerce",
            utc="%z" in spelling.lower() or spelling == "ISO8601",
        )
        for spelling in sorted(
            each for each in spellings if each and ("%d" in each or each == "ISO8601")
        )
    ]
    readings = [each for each in readings if np.mean(each.notna()) >= MOSTLY]
    # Of 01/02 and 02/01, the reading that keeps a batch together is the likelier.
    return sorted(readings, key=lambda each: (np.sum(each.isna()), each.max() - each.min()))


def text_order(labels: Array) -> Array | None:
    """A sort key for labels that are nearly all numbers or dates; the strays come first."""
    if len(labels) < FEWEST_TO_ORDER:
        return None
    if sum(map(is_number, _probes(labels))) > PROBES / 4:
        numbers = np.array([float(text) if is_number(text) else -np.inf for text in labels])
        return numbers if np.isfinite(numbers).mean() >= MOSTLY else None
    readings = date_readings(labels)
    return readings[0].to_numpy("M8[us]").view(np.int64) if readings else None


def _probes(labels: Array) -> list[str]:
    return list(labels[:: max(1, len(labels) // PROBES)])
