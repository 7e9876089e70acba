"""Dates as they are written: 2024-01-31, 31.01.2024, 1/31/24 2:05 PM and 31 Jan 2024."""

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from missingness.columns.text.numbers import any_match, matches
from missingness.model.table import Array

ISO = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*(Z|[+-][\d:]+)?)?$"
ZONE = r":\d\d[\d.]* ?(?i:[ap]m)? ?(?P<zone>Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?)$"
WRITTEN = (
    r"^(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    r"(?P<day>\d{4}[-/. ](?:\d\d?|[A-Za-z]{3})[-/. ]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    r"|\d\d?[-/. ]*[A-Za-z]{3,9}[-/., ]*(?:\d{4}|\d\d)|[A-Za-z]{3,9}[-/. ]+\d\d?[-/, ]+\d{4})"
    r"(?:(?:T|,? +)(?P<time>\d\d?:\d\d[\d:.]* ?(?i:[ap]m)? ?(?:Z|UTC|GMT|[+-][\d:]+)?))?$"
)
# Tue Jun 12 10:00:00 2018, as C writes it, and 2018-06-12T10, as a partition's name does.
RESPELLINGS = {
    r"^([A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$": r"\1 \3 \2",
    r"^(\d{4}-\d\d-\d\d[T ]\d\d)$": r"\1:00",
}
CLEAR_FORMATS = (
    "%Y %b %d",
    "%Y %m %d",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%d %b %y",
    "%d%b%Y",
)
BY_ORDER = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y")}
MIDNIGHT = "2000-01-01 "


@dataclass(frozen=True)
class Dates:
    """The moments in UTC that texts stand for, with the day first and with the month first.

    `zones` holds the offset that each text ends in, such as "+01:00", or null.
    """

    readings: dict[str, Array]
    zones: pa.Array

    @property
    def fits(self) -> dict[str, Array]:
        return {order: ~np.isnat(moments) for order, moments in self.readings.items()}

    @property
    def offsets(self) -> Array | None:
        """How far each text's clock is ahead of UTC, if any of them says."""
        if self.zones.null_count == len(self.zones):
            return None
        zones = pc.dictionary_encode(self.zones.fill_null("Z"))
        noons = _parse(f"{MIDNIGHT}12:00 " + zones.dictionary.to_pandas(), "mixed")
        return np.asarray((np.datetime64("2000-01-01T12") - noons)[np.asarray(zones.indices)])

    def values(self, order: str) -> Any:
        """A pandas array in which each moment keeps the offset, and so the hour, that it had."""
        moments, offsets = pd.DatetimeIndex(self.readings[order]), self.offsets
        if offsets is None:
            return moments.array
        clocks = np.empty(len(moments), dtype=object)
        for offset in np.unique(offsets):
            rows = offsets == offset
            zone = datetime.timezone(offset.item())
            local = moments[rows].tz_localize(datetime.UTC).tz_convert(zone)
            if rows.all():
                return local.array
            clocks[rows] = local.to_pydatetime()
        return pd.Series(clocks, dtype=object).array


def read_dates(texts: pa.Array) -> Dates | None:
    for pattern, usual in RESPELLINGS.items():
        if matches(texts[:100], pattern).any():
            texts = pc.replace_substring_regex(texts, pattern, usual)
    if not any_match(texts, WRITTEN):
        return None
    zones = pc.extract_regex(texts, ZONE).flatten()[0]
    if matches(texts, ISO).all():
        return Dates(dict.fromkeys(BY_ORDER, _parse(texts.to_pandas(), "ISO8601")), zones)
    days, times = (
        pc.dictionary_encode(part.fill_null(""))
        for part in pc.extract_regex(texts, WRITTEN).flatten()
    )
    clock = _parse(MIDNIGHT + times.dictionary.to_pandas(), "mixed") - np.datetime64("2000-01-01")
    words = pc.replace_substring_regex(days.dictionary, r"[-/., ]+", " ").to_pandas()
    # Where dots part a date, the day comes first.
    dotted = matches(days.dictionary, r"^\d\d?\.\d")
    readings = {}
    for order, formats in BY_ORDER.items():
        moments = np.full(len(words), "NaT", dtype="datetime64[us]")
        for spelling in (*formats, *CLEAR_FORMATS):
            moments = np.where(np.isnat(moments), _parse(words, spelling), moments)
        readings[order] = moments
    readings["mdy"] = np.where(dotted & ~np.isnat(readings["dmy"]).any(), *readings.values())
    return Dates(
        {
            order: moments[np.asarray(days.indices)] + clock[np.asarray(times.indices)]
            for order, moments in readings.items()
        },
        zones,
    )


def _parse(texts: "pd.Series[Any]", spelling: str) -> Array:
    moments = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
    return moments.dt.tz_localize(None).to_numpy(dtype="datetime64[us]")
