"""Spotting values that probably mean missing, but were not declared to."""

from collections.abc import Sequence

import numpy as np

from missingness.notes import Note
from missingness.options import ReadOptions
from missingness.plain import Name, to_json
from missingness.table import Column, Kind

WORDS = frozenset(
    {"n/a", "n.a.", "#n/a", "na", "<na>", "nan", "nat", "null", "(null)", "\\n", "missing", "?"}
)
NUMBERS = (-9999999, -999999, -99999, -9999, -999, -99, 999, 9999, 99999, 999999, 9999999)
FREQUENT_SHARE = 0.01
FREQUENT_COUNT = 3


def placeholder_warnings(columns: Sequence[Column], settings: ReadOptions) -> list[Note]:
    """One warning that lists the suspects, with the `missing_values` to pass."""
    found: dict[Name, list[object]] = {}
    sightings = []
    for column in columns:
        for level in _suspects(column):
            count = int(np.count_nonzero(column.codes == level))
            if count >= max(FREQUENT_COUNT, FREQUENT_SHARE * len(column.codes)):
                value = column.levels[level]
                value = value if isinstance(value, str) else int(value)
                found.setdefault(column.name, []).append(value)
                share = count / len(column.codes)
                sightings.append(Note("sighting", name=column.name, value=value, share=share))
    if not found:
        return []
    option = {
        column.name: to_json(values)
        for column in columns
        if (values := [*settings.missing_values_of(column.name), *found.get(column.name, ())])
    }
    return [Note("placeholders", sightings=sightings, missing_values=option)]


def _suspects(column: Column) -> list[int]:
    levels = column.levels
    if column.kind is Kind.CATEGORY:
        frequent = np.flatnonzero(column.counts >= FREQUENT_COUNT)
        return [int(level) for level in frequent if levels[level].strip().lower() in WORDS]
    if column.kind is not Kind.NUMBER or levels.dtype.kind == "m" or len(levels) < 2:
        return []
    # A code such as -999 lies well beyond the real values, unlike a price of 999.
    ends = ((0, 1), (len(levels) - 1, len(levels) - 2))
    return [
        end
        for end, next_in in ends
        if float(levels[end]) in NUMBERS and float(levels[next_in]) / float(levels[end]) < 0.5
    ]
