"""Telling the columns that may be accepted from those that only say which row, or when."""

import re
from collections.abc import Sequence
from enum import Enum

import numpy as np

from missingness.engines.holes import Holes, unit_correlation, varies_within
from missingness.engines.views import DAY, View, mid_ranks
from missingness.personal import DETAILS, HOLDINGS, LOADS, PEOPLE, is_thing, subject_of, words_of
from missingness.table import Array, Column, Kind, Table
from missingness.verdict import FEWEST_ROWS

ID_WORDS = {
    *("id", "idx", "index", "key", "no", "nr", "number", "ref", "serial", "uuid", "guid"),
    *("row", "rowid", "rownames", "seq", "unnamed"),
}
LOAD_WORDS = {"batch", "date", "day", "file", "load", "run", "time", "week"}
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
FEWEST_CYCLES = 3
FEWEST_PERIODS = 15
FOLLOWS_THE_CLOCK = 0.995
CLUSTER_Z = 3.0
CLUSTERED = 0.1
WHOLE_UNITS = 0.9
FEWEST_HOLED_UNITS = 5
BROKEN_UNITS = 3
SMOOTH = 0.4


class Role(Enum):
    """Why a view is never proposed: to accept it would accept every future outage."""

    CLOCK = "clock"
    ROW_ID = "row id"
    UNIT_ID = "unit id"


def barred_views(table: Table, views: Sequence[View]) -> dict[View, Role]:
    roles = _roles(table)
    return {
        view: roles[view.column] for view in views if view.column in roles and not _recurs(view)
    }


def names_the_date(columns: Sequence[Column], clock: Column) -> bool:
    """Whether these columns together, as a month and a day do, all but give the time."""
    cells = np.unique([column.codes for column in columns], axis=1, return_inverse=True)[1].ravel()
    return _tells_time(cells, clock)


def likely_group(table: Table, holed: Sequence[Column]) -> Column | None:
    """The column, if any, that names many small units in which the holes of `holed` cluster."""
    roles = _roles(table)
    best, best_merit = None, (0.0, False, 0)
    for column in table.columns:
        units = len(column.levels)
        if not (
            (column.kind is Kind.CATEGORY or column.is_whole)
            and max(FEWEST_ROWS, np.sqrt(len(table))) <= units <= column.filled / 1.3
        ):
            continue
        alike = max(
            (_clustering(table, column, each) for each in holed if each is not column), default=0.0
        )
        named = subject_of(str(column.name)).noun in PEOPLE | DETAILS | HOLDINGS or _is_named_id(
            column
        )
        is_unit = (named and alike > 0) or (
            alike >= CLUSTERED and (alike >= WHOLE_UNITS or _has_attributes(table, column))
        )
        merit = (round(alike, 1), named, units)
        if is_unit and merit > best_merit and roles.get(column) is not Role.CLOCK:
            best, best_merit = column, merit
    return best


def _roles(table: Table) -> dict[Column, Role]:
    roles = {column: role for column in table.columns if (role := _own_role(column, table))}
    clocks = [column for column, role in roles.items() if role is not Role.UNIT_ID]
    for column in table.columns:
        if column not in roles and any(_keeps_time_with(column, clock) for clock in clocks):
            roles[column] = Role.CLOCK
    return roles


def _own_role(column: Column, table: Table) -> Role | None:
    levels = column.levels
    if column.kind is Kind.TIME or _is_written_time(column):
        return Role.CLOCK
    if subject_of(str(column.name)).noun in LOADS and _is_named_id(column):
        return Role.CLOCK
    if column.personal and len(levels) < NEARLY_UNIQUE * column.filled:
        return Role.UNIT_ID
    if len(levels) < FEWEST_ROWS:
        return None
    if column.kind is Kind.CATEGORY and len(levels) * 2 > column.filled:
        return Role.UNIT_ID
    if column.is_whole and len(levels) >= NEARLY_UNIQUE * column.filled:
        dense = float(levels[-1]) - float(levels[0]) < WIDEST_ID_SPACING * table.rows
        if dense or _is_named_id(column) or _avoids_ties(column):
            return Role.ROW_ID
    is_id = column.personal or (_is_named_id(column) and not is_thing(column.name))
    return Role.UNIT_ID if is_id else None


def _words(column: Column) -> set[str]:
    return set(words_of(column.name))


def _is_named_id(column: Column) -> bool:
    """As order_no, PID and famid are, and as number_of_rooms and valid are not."""
    *_, last = "", *words_of(column.name)
    is_code = column.is_whole or column.kind is Kind.CATEGORY
    return is_code and (last in ID_WORDS or last.endswith("id"))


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
    ends = np.cumsum(column.counts)
    typical = levels[np.searchsorted(ends, np.linspace(STRAYS, 1 - STRAYS, PROBES) * ends[-1])]
    if column.kind is Kind.CATEGORY:
        if np.mean([bool(WRITTEN_DATE.search(text[:80])) for text in typical]) > 0.5:
            return True
        typical = np.sort([float(text) for text in typical if text.isdecimal()])
    elif not column.is_whole and len(levels) > column.filled / 2 and typical[0] > 1e5:
        # Seconds since 1970 may have a fraction, but so may coordinates.
        return bool(typical[0] > 0.9e9 and typical[-1] < 2.2e9)
    if len(typical) <= PROBES / 2:
        return False
    years = typical % 10_000
    if typical[0] > 1e6 and typical[-1] < 3.2e7 and ((years >= 1900) & (years <= 2100)).all():
        return True
    low, high = float(typical[0]), float(typical[-1])
    return (low >= FAR_FROM_ZERO and 0 < high - low < NARROW * low) or 0.9e9 < low < high < 2.2e9


def _recurs(view: View) -> bool:
    """An hour or a weekday is a cause only if it came round often enough to tell it from a date."""
    if not view.part:
        return False
    ticks = view.column.levels.view(np.int64)
    return bool(ticks[-1] - ticks[0] >= FEWEST_CYCLES * DAY * (1 if view.part == "hour" else 7))


def _keeps_time_with(column: Column, clock: Column) -> bool:
    """A day counter or a batch number is a timestamp by another name."""
    if len(column.levels) < FEWEST_PERIODS or column.kind is Kind.OPAQUE:
        return False
    # A row id also follows whatever the table was sorted by, so there the name must tell.
    is_row_id = clock.kind is not Kind.TIME and not _is_written_time(clock)
    if is_row_id and not _words(column) & LOAD_WORDS:
        return False
    many = column.kind is Kind.NUMBER and len(column.levels) > 100
    cells = (column.codes + 1).astype(np.intp)
    return _tells_time(cells * 100 // len(column.levels) if many else cells, clock)


def _tells_time(cells: Array, clock: Column) -> bool:
    known = ~clock.missing
    if len(clock.levels) < 2:
        return False
    times, cells = mid_ranks(clock.counts)[clock.codes[known]], cells[known]
    sizes = np.bincount(cells)
    left = times - (np.bincount(cells, times) / np.maximum(sizes, 1))[cells]
    spare = len(times) - np.count_nonzero(sizes)
    return bool(spare > FEWEST_ROWS and left @ left / spare < (1 - FOLLOWS_THE_CLOCK) * times.var())


def _clustering(table: Table, unit: Column, column: Column) -> float:
    """How alike the holes of one unit are, or 0 if chance or a smooth trend could do as much."""
    holes = Holes.of(table, column)
    units = unit.codes[holes.rows]
    units, missing = units[units >= 0], holes.missing[units >= 0]
    if not missing.any():
        return 0.0
    # A few broken units are an outage, which a group would hide.
    excess = np.abs(np.bincount(units, missing - missing.mean()))
    ordinary = ~np.isin(units, np.argsort(-excess, kind="stable")[:BROKEN_UNITS])
    units, missing = units[ordinary], missing[ordinary]
    sizes = np.bincount(units)
    rates = np.bincount(units, missing)[sizes > 0] / sizes[sizes > 0]
    if min(np.count_nonzero(rates), np.count_nonzero(rates < 1)) < FEWEST_HOLED_UNITS:
        return 0.0
    rates -= rates.mean()
    if rates[1:] @ rates[:-1] > SMOOTH * (rates @ rates):
        return 0.0
    alike = unit_correlation(units, missing - missing.mean())
    noise = np.sqrt(2 * len(rates)) / max(len(units) - len(rates), 1)
    return alike if alike > CLUSTER_Z * noise else 0.0


def _has_attributes(table: Table, unit: Column) -> bool:
    """Whether another column describes the unit, as after a join, rather than the row."""
    known = ~unit.missing
    return any(
        other is not unit
        and len(other.levels) > 1
        and other.counts.max() < NEARLY_UNIQUE * other.filled
        and not varies_within(unit.codes[known], other.codes[known])
        for other in table.columns
    )
