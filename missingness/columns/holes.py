"""Which values the option `missing_values` stands for, in Python and in every engine."""

import datetime
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from missingness.columns.storage import in_microseconds
from missingness.columns.text.labels import ISO_DATE, PLAIN_NUMBER
from missingness.model.table import Array

EPOCHS = (datetime.datetime(1970, 1, 1), datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC))
YEARS = np.array(["0001-01-03", "9999-12-29"], "M8[us]")
MICROSECOND = datetime.timedelta(microseconds=1)
# Spelt out, since each engine has its own idea of \s.
WHITESPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))
# The same for RE2 and PCRE, where a person has to read it.
SPACE_CODES = r"\s\x0b\x1c-\x1f\x{85}\p{Z}"
INFINITE = ("inf", "-inf", "Infinity", "-Infinity")
UNSENDABLE = re.compile("[\0\ud800-\udfff]")
LARGEST_EXACT = 2**53


class Declared:
    """Each value is read from its text, since that is what flags, suites and baselines hold."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.values = tuple(values)
        texts = {str(value).strip() for value in self.values}
        texts |= {_decoded(each).strip() for each in self.values if isinstance(each, bytes)}
        # MySQL's 0000-00-00 is no date, so it can match only as text.
        self.texts = texts | {f"{text} 00:00:00" for text in texts if text == "0000-00-00"}

    def __bool__(self) -> bool:
        return bool(self.values)

    def matches(self, value: Any) -> bool:
        if isinstance(value, bool | np.bool_):
            return value in self.truths
        if isinstance(value, datetime.timedelta):
            return value in self.spans
        if isinstance(value, datetime.time) and value.replace(tzinfo=None) in self.clock_times:
            return True
        if isinstance(value, bytes) and self.matches(_decoded(value)):
            return True
        text = str(value).strip()
        if text in self.texts or (self.numbers and _number(text) in self.numbers):
            return True
        moment = as_datetime(value) if self.moments else None
        if moment is None or pd.isna(moment):
            return False
        return ticks(moment) in self._instants or ticks(moment.replace(tzinfo=None)) in self._walls

    def among_numbers(self, numbers: Array) -> Array:
        if numbers.dtype.kind != "f":
            limits = np.iinfo(numbers.dtype)
            wholes = [each for each in self.wholes if limits.min <= each <= limits.max]
            return np.isin(numbers, np.array(wholes, dtype=numbers.dtype))
        wanted = self.floats(numbers.dtype)
        for width in (np.float32, np.float16):
            narrow = self.floats(width)
            if not set(narrow) <= set(wanted) and _were_widened(numbers, width):
                wanted += narrow
        return np.isin(numbers.astype(np.float64, copy=False), wanted)

    def among_times(self, times: pd.DatetimeIndex) -> Array:
        if not self.moments:
            return np.zeros(len(times), dtype=bool)
        instants = in_microseconds(
            (times if times.tz is None else times.tz_convert(None)).to_numpy()
        )
        walls = instants
        if times.tz is not None:
            # A zone has rules only for the years that Python knows.
            near = pd.DatetimeIndex(np.clip(instants, *YEARS)).tz_localize("UTC")
            walls = (
                instants
                + (near.tz_convert(times.tz).tz_localize(None) - near.tz_localize(None)).to_numpy()
            )
        instants, walls = instants.view(np.int64), walls.view(np.int64)
        return np.isin(instants, list(self._instants)) | np.isin(walls, list(self._walls))

    @cached_property
    def numbers(self) -> set[Decimal]:
        """With what each becomes in or out of a float32, unless a true value could be that."""
        numbers = {number for number in map(_number, self.texts) if number is not None}
        floats = [float(each) for each in self.values if isinstance(each, float | np.floating)]
        numbers |= {Decimal(each) for each in floats if each.is_integer()}
        for wide in [float(number) for number in numbers if number.is_finite()]:
            single = _rounded(wide, np.float32)
            if not _is_round(single):
                with np.errstate(over="ignore"):
                    is_widened = float(np.float32(wide)) == wide
                numbers.add(Decimal(str(np.float32(wide) if is_widened else single)))
        return numbers

    @property
    def wholes(self) -> list[int]:
        finite = sorted(filter(Decimal.is_finite, self.numbers))
        return [int(each) for each in finite if each == int(each)]

    def floats(self, width: Any = np.float64) -> list[float]:
        """The numbers as a column of that width stores them."""
        return sorted({_rounded(float(number), width) for number in self.numbers})

    @cached_property
    def truths(self) -> list[bool]:
        return [each for each in (False, True) if str(each).lower() in map(str.lower, self.texts)]

    @property
    def as_bytes(self) -> list[bytes]:
        given = [each for each in self.values if isinstance(each, bytes)]
        return [*given, *map(str.encode, self.spellings)]

    @cached_property
    def spans(self) -> list[datetime.timedelta]:
        spans = [each for each in self.values if isinstance(each, datetime.timedelta)]
        texts = (text for text in self.texts if re.search(r"\d", text) and _number(text) is None)
        return [*spans, *_parsed(_span, texts)]

    @cached_property
    def clock_times(self) -> list[datetime.time]:
        return _parsed(datetime.time.fromisoformat, (text for text in self.texts if ":" in text))

    @cached_property
    def moments(self) -> list[datetime.datetime]:
        """One with a zone is an instant. One without is what a column's own clock shows."""
        return [each for each in map(as_datetime, sorted(self.texts)) if each is not None]

    def moments_in(self, zone: datetime.tzinfo) -> list[datetime.datetime]:
        """The instants meant in a zone, whose clock may show one time twice."""
        return [
            each if each.tzinfo else each.replace(tzinfo=zone, fold=fold)
            for each in self.moments
            for fold in (0, 1)
        ]

    def clocks_in(self, zone: datetime.tzinfo, meant: datetime.tzinfo) -> list[datetime.datetime]:
        """What the clock of `zone` shows at the instants that are meant in another."""
        moments = self.moments_in(meant)
        return _parsed(lambda each: each.astimezone(zone).replace(tzinfo=None), moments)

    @cached_property
    def spellings(self) -> list[str]:
        """The usual ways in which text writes the values."""
        texts = set(self.texts)
        # Not every database trims every kind of space.
        padded = [each for each in self.values if isinstance(each, str)]
        texts.update(each.strip(spaces) for each in padded for spaces in (" ", " \t\r\n"))
        for number in filter(Decimal.is_finite, self.numbers):
            written = [repr(float(number)), *(f"{number:.{places}f}" for places in range(11))]
            texts.update(each for each in written if Decimal(each) == number)
        for naive in self.clocks_in(datetime.UTC, datetime.UTC):
            if naive.time() == datetime.time():
                texts.add(naive.date().isoformat())
            texts.update(
                naive.isoformat(separator, precision) + zone
                for separator in "T "
                for precision in ("auto", "milliseconds", "microseconds")
                for zone in ("", "Z", "+00:00")
            )
        return sorted(text for text in texts if text and not UNSENDABLE.search(text))

    def pattern(self, whitespace: str = WHITESPACE) -> str:
        """A regular expression for blank text and the spellings."""
        words, spaces = "|".join(map(re.escape, self.spellings)), f"[{whitespace}]*"
        return f"^{spaces}(({words}){spaces})?$" if words else f"^{spaces}$"

    @cached_property
    def _instants(self) -> set[int]:
        return {ticks(each) for each in self.moments if each.tzinfo}

    @cached_property
    def _walls(self) -> set[int]:
        return {ticks(each) for each in self.moments if not each.tzinfo}


def as_datetime(value: Any) -> datetime.datetime | None:
    """Python's own type, since pandas' may not reach the year 9999 that marks "no end"."""
    if isinstance(value, datetime.datetime):
        return value
    text = str(value) if isinstance(value, str | datetime.date | np.datetime64) else ""
    try:
        return datetime.datetime.fromisoformat(text) if ISO_DATE.fullmatch(text) else None
    except ValueError:
        return None


def ticks(moment: datetime.datetime) -> int:
    """Microseconds since 1970, in UTC if the moment has a zone."""
    return (moment - EPOCHS[moment.tzinfo is not None]) // MICROSECOND


def _decoded(value: bytes) -> str:
    return value.decode(errors="backslashreplace")


def _number(text: str) -> Decimal | None:
    return Decimal(text) if PLAIN_NUMBER.fullmatch(text) or text in INFINITE else None


def _span(text: str) -> datetime.timedelta:
    # pandas would apply the sign of Python's "-1 day, 23:00:00" to the hours too.
    if parts := re.fullmatch(r"(-?\d+) days?, (.*)", text):
        return datetime.timedelta(int(parts[1])) + _span(parts[2])
    return pd.Timedelta(text).to_pytimedelta()


def _parsed(parse: Callable[[Any], Any], inputs: Iterable[Any]) -> list[Any]:
    found = []
    for each in inputs:
        try:
            found.append(parse(each))
        except (ValueError, OverflowError):
            continue
    return found


def _rounded(number: float, width: Any) -> float:
    """A number beyond the range of `width` stays as it is, so as not to match infinity or zero."""
    with np.errstate(over="ignore"):
        rounded = float(np.dtype(width).type(number))
    return rounded if 0 < abs(rounded) < np.inf else number


def _is_round(numbers: Any) -> Any:
    """Whole numbers and eighths occur by themselves. Finer binary fractions come of rounding."""
    with np.errstate(invalid="ignore"):
        return (np.abs(numbers) < 2.0**64) & (np.mod(numbers, 0.125) == 0)


def _were_widened(numbers: Array, width: Any) -> bool:
    """Whether all fit a narrower float exactly, and not just because they are round."""
    for some in (numbers[:100], numbers):
        finite = some[np.isfinite(some)].astype(np.float64)
        with np.errstate(over="ignore"):
            if (finite.astype(width) != finite).any():
                return False
    return not _is_round(finite).all()
