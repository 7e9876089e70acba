"""What is never proposed, since it would accept every future outage, and what may be the group."""

from collections.abc import Sequence

import numpy as np

from missingness.columns.names import (
    DETAILS,
    HOLDINGS,
    PEOPLE,
    is_id_name,
    subject_of,
    words_of,
)
from missingness.engines.core.binning import Binning, cell_means, mid_ranks
from missingness.engines.core.indicator import Indicator, unit_correlation, varies_within
from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.model.limits import FEWEST_ROWS
from missingness.model.table import DAY, Array, Column, Kind, Role, Table

LOAD_WORDS = {"batch", "date", "day", "file", "load", "run", "time", "week"}
NEARLY_CONSTANT = 0.95
FEWEST_CYCLES = 3
FEWEST_PERIODS = 15
FOLLOWS_THE_CLOCK = 0.995
CLUSTERED = 0.1
WHOLE_UNITS = 0.9
FEWEST_HOLED_UNITS = 5
BROKEN_UNITS = 3
SMOOTH = 0.4


def barred_binnings(table: Table, binnings: Sequence[Binning]) -> dict[Binning, Role]:
    roles = _roles(table)
    return {
        binning: roles[binning.column]
        for binning in binnings
        if binning.column in roles and not _recurs(binning)
    }


def likely_group(table: Table, holed: Sequence[Column]) -> Column | None:
    """The column, if any, that names many small units in which the holes of `holed` cluster."""
    roles = _roles(table)
    best, best_merit = None, (0.0, False, 0)
    for column in table.columns:
        units = len(column.levels)
        if not (
            column.is_code and max(FEWEST_ROWS, np.sqrt(len(table))) <= units <= column.filled / 1.3
        ):
            continue
        alike = max(
            (_clustering(table, column, each) for each in holed if each is not column), default=0.0
        )
        named = subject_of(str(column.name)).noun in PEOPLE | DETAILS | HOLDINGS or is_id_name(
            column.name
        )
        is_unit = (named and alike > 0) or (
            alike >= CLUSTERED and (alike >= WHOLE_UNITS or _has_attributes(table, column))
        )
        merit = (round(alike, 1), named, units)
        if is_unit and merit > best_merit and roles.get(column) is not Role.CLOCK:
            best, best_merit = column, merit
    return best


def _roles(table: Table) -> dict[Column, Role]:
    roles = {column: column.role for column in table.columns if column.role}
    clocks = [column for column, role in roles.items() if role is not Role.UNIT_ID]
    for column in table.columns:
        if column not in roles and any(_keeps_time_with(column, clock) for clock in clocks):
            roles[column] = Role.CLOCK
    return roles


def _recurs(binning: Binning) -> bool:
    """An hour or a weekday is a cause only if it came round often enough to tell it from a date."""
    if not binning.part:
        return False
    ticks = binning.column.levels.view(np.int64)
    return bool(ticks[-1] - ticks[0] >= FEWEST_CYCLES * DAY * (1 if binning.part == "hour" else 7))


def _keeps_time_with(column: Column, clock: Column) -> bool:
    """A day counter or a batch number is a timestamp by another name."""
    if len(column.levels) < FEWEST_PERIODS or column.kind is Kind.OPAQUE:
        return False
    # A row id also follows whatever the table was sorted by, so there the name must tell.
    if clock.role is Role.ROW_ID and LOAD_WORDS.isdisjoint(words_of(column.name)):
        return False
    many = column.kind is Kind.NUMBER and len(column.levels) > 100
    cells = (column.codes + 1).astype(np.intp)
    return _tells_time(cells * 100 // len(column.levels) if many else cells, clock)


def _tells_time(cells: Array, clock: Column) -> bool:
    known = ~clock.missing
    if len(clock.levels) < 2:
        return False
    times, cells = mid_ranks(clock.counts)[clock.codes[known]], cells[known]
    left = times - cell_means(cells, times)
    spare = len(times) - np.count_nonzero(np.bincount(cells))
    return bool(spare > FEWEST_ROWS and left @ left / spare < (1 - FOLLOWS_THE_CLOCK) * times.var())


def _clustering(table: Table, unit: Column, column: Column) -> float:
    """How alike the holes of one unit are, or 0 if chance or a smooth trend could do as much."""
    indicator = Indicator.of(table, column)
    units = unit.codes[indicator.rows]
    units, missing = units[units >= 0], indicator.missing[units >= 0]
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
    return alike if alike > NOTABLE_Z * noise else 0.0


def _has_attributes(table: Table, unit: Column) -> bool:
    """Whether another column describes the unit, as after a join, rather than the row."""
    known = ~unit.missing
    return any(
        other is not unit
        and len(other.levels) > 1
        and other.counts.max() < NEARLY_CONSTANT * other.filled
        and not varies_within(unit.codes[known], other.codes[known])
        for other in table.columns
    )
