"""The clock by which a timestamp's hour and weekday are read."""

import datetime
from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from missingness.model.table import Array, Column, Kind

# Zones have rules only for these years, and "no end" is often written as the year 9999.
RULED = (np.datetime64("1800-01-01", "us"), np.datetime64("2200-01-01", "us"))


def zone_name(zone: datetime.tzinfo | None) -> str:
    """Its name in the tz database. A bare offset has none: it may be another next month."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return str(name) if name else "UTC" if zone == datetime.UTC else ""


def offsets_in(zone: datetime.tzinfo, instants: Array) -> Array:
    """How far the zone's clock is ahead of UTC at each instant."""
    utc = pd.DatetimeIndex(np.clip(instants, *RULED))
    ahead = utc.tz_localize("UTC").tz_convert(zone).tz_localize(None) - utc
    return np.asarray(ahead.to_numpy(), dtype="m8[us]")


def in_zone(column: Column, zone: str | None) -> Column:
    """The column on the clock of `zone`. Times with no zone are taken as UTC; dates stay dates."""
    if not zone or column.kind is not Kind.TIME:
        return column
    if column.offsets is None and (column.levels.astype("M8[D]") == column.levels).all():
        return column
    stored = replace(column.stored, rezoned=True) if zone != column.zone else column.stored
    return replace(
        column, zone=zone, offsets=offsets_in(ZoneInfo(zone), column.levels), stored=stored
    )
