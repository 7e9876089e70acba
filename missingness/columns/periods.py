"""Which period a time is in, and how a source writes the start of one.

Every source selects a period by comparing its bare column with two such bounds.
"""

import datetime
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from missingness.model.segment import Feature
from missingness.model.table import Array, Column, Form, Kind

UNITS = {"hour": "h", "day": "D", "week": "W", "month": "M"}
# numpy's weeks start on a Thursday.
TO_MONDAY = np.timedelta64(3, "D")
LAST_TIME = np.datetime64(datetime.datetime.max, "us")
# Where the numbers lie that are taken for times: 20250303, and Unix times from 1979 to 2033.
NUMBERED = {"date": (1e7, 1e8), "s": (3e8, 2e9), "ms": (3e11, 2e12)}


def period_numbers(clock: Array, period: str) -> Array:
    """The next period has the next number."""
    moved = clock + TO_MONDAY * (period == "week")
    return np.asarray(moved.astype(f"M8[{UNITS[period]}]").view(np.int64))


def period_starts(numbers: Array, period: str) -> Array:
    starts = numbers.view(f"M8[{UNITS[period]}]") - TO_MONDAY * (period == "week")
    return np.asarray(np.minimum(starts.astype("M8[us]"), LAST_TIME))


def period_start(number: int, period: str) -> datetime.datetime:
    moment: datetime.datetime = period_starts(np.array(number), period).item()
    return moment


def phases_of(starts: Array | None, count: int) -> list[Array]:
    """For each cycle in which a rhythm may come round, the place in it of each of some periods.

    Batches that are no times, or whose times have no regular step, may come round in seven.
    """
    if starts is None or (starts != starts.astype("M8[h]")).any():
        return [np.arange(count) % 7]
    hours, days, months = (starts.astype(f"M8[{unit}]") for unit in "hDM")
    if (hours != days).any():
        return [hours.view(np.int64) % 24, hours.view(np.int64) % 168]
    if (days == months).all():
        return [months.view(np.int64) % 12]
    weekdays = days.view(np.int64) % 7
    if len(set(weekdays)) == 1:
        return [np.round((days - starts.astype("M8[Y]")).view(np.int64) / 7) % 52]
    return [weekdays, (days - months).view(np.int64), (days - (months + 1)).view(np.int64)]


def as_times(column: Column) -> Column:
    """Text and numbers that spell times, as those. What spells none becomes a hole."""
    column = column.as_spelt() if column.in_order else column
    if column.kind is not Kind.NUMBER or column.levels.dtype.kind == "m" or not column.filled:
        return column
    numbers = column.levels.astype(float)
    typical = numbers[np.searchsorted(np.cumsum(column.counts), column.filled / 2)]
    unit = next((unit for unit, (low, high) in NUMBERED.items() if low <= typical < high), None)
    if unit is None:
        return column
    if unit == "date":
        digits = np.where((numbers > 1e7) & (numbers < 1e8), numbers, 0).astype(int)
        year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
        months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
        times = (months.astype("M8[D]") + (day - 1)).astype("M8[us]")
        times[(month < 1) | (month > 12) | (times.astype("M8[M]") != months)] = np.datetime64("NaT")
    else:
        ticks = np.where(np.abs(numbers) < 100 * NUMBERED[unit][1], numbers, np.nan)
        times = np.round(ticks * (1e6 if unit == "s" else 1e3)).astype("M8[us]")
    known = ~np.isnat(times)
    codes = np.append(np.where(known, np.cumsum(known) - 1, -1), -1).astype(np.int32)[column.codes]
    stored = replace(column.stored, unit=unit)
    return replace(column, kind=Kind.TIME, levels=times[known], codes=codes, stored=stored)


def as_stored(feature: Feature, time: Any) -> datetime.datetime:
    """A time on the feature's clock: as an instant if its column holds those, else with no zone."""
    moment, stored = datetime.datetime.fromisoformat(str(time)), feature.stored
    if feature.zone in ("", "local") and not (feature.zone and moment.tzinfo):
        return moment.replace(tzinfo=None)
    instant = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(feature.zone))
    try:
        instant = instant.astimezone(datetime.UTC)
    except OverflowError:
        instant = instant.replace(tzinfo=datetime.UTC)
    is_instant = stored.form is Form.ZONED or stored.has_offsets
    return instant if is_instant else instant.replace(tzinfo=None)


def bound(feature: Feature, start: Any) -> Any:
    """The start of a period, as the feature's column writes its times."""
    stored = feature.stored
    if not isinstance(start, datetime.date):
        return start
    moment = as_stored(feature, start)
    if stored.unit == "date":
        return int(f"{first_day(moment):%Y%m%d}")
    if stored.unit:
        return int(np.datetime64(moment).astype(f"M8[{stored.unit}]").astype(np.int64))
    if stored.form is not Form.ISO:
        return moment
    if moment.tzinfo:
        moment = moment.astimezone(datetime.datetime.fromisoformat(stored.example).tzinfo)
    # A prefix sorts before every spelling of the same time.
    text = moment.isoformat(stored.example[10:11] or " ")[:16]
    return text[:10] if text.endswith("00:00") else text


def first_day(moment: datetime.datetime) -> datetime.date:
    """The first that starts at or after a moment."""
    is_within_day = moment.time() > datetime.time() and moment.date() < datetime.date.max
    return moment.date() + datetime.timedelta(days=is_within_day)
