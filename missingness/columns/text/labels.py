"""Whether a column of labels holds numbers or dates."""

import re

import numpy as np
import pyarrow as pa

from missingness.columns.text.dates import Dates, read_dates
from missingness.model.table import Array

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
# A leading zero marks a code, such as a postcode.
PLAIN_NUMBER = re.compile(r"\s*[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?\s*")
DATE_LIKE = re.compile(r"(?=.*\d{4})\w+,?[-/. ]\w+[-/., ]+\w+")
LONGEST_NUMBER = 24
FEWEST_TO_ORDER = 20
MOSTLY = 0.9
PROBES = 50


def is_number(text: str) -> bool:
    return len(text) < LONGEST_NUMBER and bool(PLAIN_NUMBER.fullmatch(text))


def as_dates(labels: Array) -> tuple[Dates, list[str]] | None:
    """With the orders of day and month under which most are dates, the best first."""
    if not any(map(DATE_LIKE.match, _probes(labels))):
        return None
    # Arrow refuses half a surrogate pair, and no date holds one.
    dates = read_dates(pa.array([text.strip() if text.isascii() else "" for text in labels]))
    if dates is None:
        return None
    fits, readings = dates.fits, dates.readings
    orders = [order for order in fits if fits[order].mean() >= MOSTLY]
    if len(orders) > 1 and readings["dmy"].tobytes() == readings["mdy"].tobytes():
        orders.pop()
    # Of 01/02 and 02/01, the reading that keeps a batch together is the likelier.
    orders.sort(key=lambda order: (-fits[order].sum(), np.ptp(readings[order][fits[order]])))
    return (dates, orders) if orders else None


def text_order(labels: Array) -> Array | None:
    """A sort key for labels that are nearly all numbers or dates; the strays come first."""
    if len(labels) < FEWEST_TO_ORDER:
        return None
    if sum(map(is_number, _probes(labels))) > PROBES / 4:
        numbers = np.array([float(text) if is_number(text) else -np.inf for text in labels])
        return numbers if np.isfinite(numbers).mean() >= MOSTLY else None
    found = as_dates(labels)
    return found and found[0].readings[found[1][0]]


def _probes(labels: Array) -> list[str]:
    return list(labels[:: max(1, len(labels) // PROBES)])
