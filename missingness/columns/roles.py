"""Which columns only say which row, whose, or when. It is settled here, as a table is read."""

import re
from dataclasses import replace

import numpy as np

from missingness.columns.names import ID_WORDS, LOADS, is_id_name, is_thing, subject_of, words_of
from missingness.columns.personal import is_personal
from missingness.model.limits import FEWEST_ROWS
from missingness.model.table import Column, Kind, Role
from missingness.options import ReadOptions

DATE_WORDS = {
    *("date", "day", "doy", "dt", "month", "period", "quarter", "timestamp", "ts", "week"),
    *("year", "yr", "created", "ingested", "loaded", "updated"),
}
MONTH = (
    r"(jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])"
    r"(r?uary?|ch|z|il|[eiy]|ust|t|t?ember|ober)?(?![a-z])"
)
WRITTEN_DATE = re.compile(
    "|".join(
        (
            r"\d{1,4}[/._-]\d{1,2}[/._-]\d{1,4}(?![\d.])",
            r"(?<!\d)\d\d?\.? [^\W\d]+\.?( [^\W\d]+){0,2} (19|20)\d\d(?!\d)",
            r"^(19|20)\d\d-[0-3]\d\d$|\d\d\W?[qw]\d\d?$",
            rf"(?<![a-z]){MONTH}(\W{{0,2}}\d|$)|\d\W{{0,2}}(st|nd|rd|th)? ?(of )?{MONTH}",
            r"(?<!\d)(19|20)\d\d(\W?([01]\d([0-3]\d)?|[qwhm]\d\d?)(?!\d)|年)",
            r"(?<![\w.])([qwh]\d\d?\W?|\d\d?[/.-])(19|20)\d\d(?!\d)",
            r"^\d\d?/\d\d?$|^\d\d\.\d\d\.$|^(0\d|1[0-2])-[0-3]\d$",
        )
    ),
    re.IGNORECASE,
)
# Years, a spreadsheet's days and seconds since 1970 all lie far from zero, and close together.
FAR_FROM_ZERO = 1800
NARROW = 0.25
STRAYS = 0.05
PROBES = 50
DAYS_IN_WEEK = 7
FEWEST_TIES_EXPECTED = 6
NEARLY_UNIQUE = 0.95
WIDEST_ID_SPACING = 4


def with_role(column: Column, rows: int, settings: ReadOptions) -> Column:
    """`rows` counts the whole table. What a user lets us show changes no role."""
    column = replace(column, personal=is_personal(column))
    is_declared = column.name in settings.personal
    is_public = column.name in settings.not_personal and not is_declared
    personal = is_declared or (column.personal and not is_public)
    return replace(column, role=_role(column, rows), personal=personal, public=is_public)


def _role(column: Column, rows: int) -> Role | None:
    levels, is_named_id = column.levels, is_id_name(column.name) and column.is_code
    if column.kind is Kind.TIME or _is_written_time(column):
        return Role.CLOCK
    if subject_of(str(column.name)).noun in LOADS and is_named_id:
        return Role.CLOCK
    if column.personal and len(levels) < NEARLY_UNIQUE * column.filled:
        return Role.UNIT_ID
    if len(levels) < FEWEST_ROWS:
        return None
    if column.kind is Kind.CATEGORY and len(levels) * 2 > column.filled:
        return Role.UNIT_ID
    if column.is_whole and len(levels) >= NEARLY_UNIQUE * column.filled:
        dense = float(levels[-1]) - float(levels[0]) < WIDEST_ID_SPACING * rows
        if dense or is_named_id or _avoids_ties(column):
            return Role.ROW_ID
    is_id = column.personal or (is_named_id and not is_thing(column.name))
    return Role.UNIT_ID if is_id else None


def _is_named_date(column: Column) -> bool:
    """As load_date, week_no and day_of_year are, and as day_of_week and cups_per_day are not."""
    words = [word for word in words_of(column.name) if word not in (*ID_WORDS, "num", "of")]
    if (
        not words
        or len(column.levels) <= 2
        or ("day" in words and len(column.levels) <= DAYS_IN_WEEK)
    ):
        return False
    return words[-1] == "date" or (len(words) <= 2 and words[-1] in DATE_WORDS)


def _avoids_ties(column: Column) -> bool:
    """Measurements this close together would sometimes be equal, and these never are."""
    gaps = np.diff(column.levels.astype(float))
    expected = len(gaps) / (3 * max(float(np.median(gaps)), 1.0))
    return len(column.levels) == column.filled and expected >= FEWEST_TIES_EXPECTED


def _is_written_time(column: Column) -> bool:
    """Dates as text in any spelling, or as a number on any calendar. A few strays do not count."""
    levels = column.levels
    if len(levels) < 2 or column.kind is Kind.OPAQUE or levels.dtype.kind == "m":
        return False
    if _is_named_date(column):
        return True
    if is_thing(column.name) and subject_of(str(column.name)).noun not in LOADS:
        return False
    ranks = np.linspace(STRAYS, 1 - STRAYS, PROBES) * column.filled
    places = np.searchsorted(np.cumsum(column.counts), ranks) if column.repeats else ranks
    typical = levels[places.astype(np.intp)]
    if column.kind is Kind.CATEGORY:
        if np.mean([bool(WRITTEN_DATE.search(text[:80])) for text in typical]) > 0.5:
            return True
        typical = np.sort([float(text) for text in typical if text.isdecimal()])
    elif not column.is_whole and len(levels) > column.filled / 2 and float(typical[0]) > 1e5:
        # Seconds since 1970 may have a fraction, but so may coordinates.
        return bool(typical[0] > 0.9e9 and typical[-1] < 2.2e9)
    if len(typical) <= PROBES / 2:
        return False
    typical = np.nan_to_num(typical.astype(float))
    years = typical % 10_000
    if typical[0] > 1e6 and typical[-1] < 3.2e7 and ((years >= 1900) & (years <= 2100)).all():
        return True
    low, high = float(typical[0]), float(typical[-1])
    return (low >= FAR_FROM_ZERO and 0 < high - low < NARROW * low) or 0.9e9 < low < high < 2.2e9
