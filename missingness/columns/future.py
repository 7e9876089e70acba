"""Times that are still to come: honest ones, as bookings have, and mistakes or placeholders."""

import datetime
import re

import numpy as np

from missingness.model.table import DAY, HOUR, Array, Column, Kind

# Every zone's clock is less than this ahead of UTC.
AHEAD_OF_UTC = 15 * HOUR
LONG_WEEKEND = 4 * DAY
RECENT_STEPS = 28
DATE_KEY = re.compile(r"((?:19|[2-9]\d)\d\d)(0[1-9]|1[0-2])([0-3]\d)(\.0)?")


def ahead(column: Column) -> tuple[Array, Array]:
    """For each level: whether it is in the future, and whether it lies past a break there."""
    ticks = _ticks(column.as_spelt() if column.in_order else column)
    now = np.datetime64(datetime.datetime.now(datetime.UTC).replace(tzinfo=None), "us")
    is_future = ticks > now.view(np.int64) + AHEAD_OF_UTC
    if is_future.all() or not is_future.any():
        return is_future, np.zeros_like(is_future)
    steps = np.diff(ticks.astype(float), prepend=ticks[0])
    usual = np.quantile(steps[~is_future][-RECENT_STEPS:], 0.8, method="lower")
    return is_future, np.cumsum(is_future & (steps > max(LONG_WEEKEND, 1.5 * usual))) > 0


def _ticks(column: Column) -> Array:
    """The levels as times, if they are that or dates such as 20240131, and else as long past."""
    if column.kind is Kind.TIME:
        return column.levels.view(np.int64)
    latest = [DATE_KEY.fullmatch(str(each)) for each in column.levels[-RECENT_STEPS * 2 :]]
    ticks = np.zeros(len(column.levels), dtype=np.int64)
    if latest and all(latest):
        days = [np.datetime64(f"{x[1]}-{x[2]}-01") + int(x[3]) - 1 for x in latest if x]
        ticks[-len(days) :] = np.array(days, "M8[us]").view(np.int64)
    return ticks
