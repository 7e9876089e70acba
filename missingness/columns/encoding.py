"""Turning one pandas column, of any type, into ranks."""

import datetime
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.io.stata import StataMissingValue  # type: ignore[attr-defined]

from missingness.columns.clocks import offsets_in, zone_name
from missingness.columns.holes import MICROSECOND, Declared, as_datetime, ticks
from missingness.columns.storage import FARTHEST, in_microseconds
from missingness.columns.text.labels import DATE_LIKE, ISO_DATE, as_dates, is_number, text_order
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Form, Kind, Stored

NO_TIME = datetime.timedelta()
# The name of a zone, if it has one, and how far it is ahead of UTC at each value.
Clock = tuple[str, Array] | None
FORMS = {
    "boolean": Form.BOOLEAN,
    "time": Form.CLOCK_TIME,
    "floating": Form.FLOAT,
    "bytes": Form.BYTES,
}
NUMBER_TYPES = {"integer", "floating", "mixed-integer-float", "decimal"}


def encode(name: Name, values: "pd.Series[Any]", missing_values: Sequence[Any] = ()) -> Column:
    """The column as ranks. Its kind follows its values, so storage does not change a result."""
    order, zone, offsets = None, "", None
    if _holds_numbers(values):
        kind, numbers = Kind.NUMBER, as_numbers(values)
        codes, levels = _rank(numbers, _number_holes(values, numbers, missing_values))
        form = Form.SINGLE if numbers.dtype == np.float32 else Form.FLOAT
        stored = Stored(form if numbers.dtype.kind == "f" else Form.PLAIN, tuple(missing_values))
    else:
        try:
            codes, distinct = factorize(values)
        except (TypeError, NotImplementedError):
            missing = find_holes(values, missing_values)
            no_levels = np.zeros(int(not missing.all()))
            return Column(
                name, Kind.OPAQUE, -missing.astype(np.int32), no_levels, int(missing.sum())
            )
        real = ~_means_missing(distinct, missing_values)
        kind, parsed, clock = _interpret(distinct[real])
        ranks, levels = _rank(parsed, np.zeros(len(parsed), dtype=bool))
        if clock is not None:
            # One instant may come with two offsets, and the order of the rows must not choose.
            zone, offsets = clock[0], np.full(len(levels), np.timedelta64(-1, "D"), "m8[us]")
            np.maximum.at(offsets.view(np.int64), ranks, clock[1].view(np.int64))
        if kind is Kind.CATEGORY and (keys := text_order(levels)) is not None:
            # One stray word must not cost a column of amounts or times its order.
            places = np.argsort(
                keys.view(np.int64) if keys.dtype.kind == "M" else keys, kind="stable"
            )
            ranks, levels, order = np.argsort(places)[ranks], levels[places], keys[places]
        stored = _stored(distinct, real, missing_values, levels if order is None else None, clock)
        recode = np.full(len(distinct) + 1, -1, dtype=np.int32)
        recode[:-1][real] = ranks
        codes = recode[codes]
    holes = int(np.count_nonzero(codes < 0))
    return Column(
        name, kind, codes, levels, holes, order=order, zone=zone, offsets=offsets, stored=stored
    )


def find_holes(values: "pd.Series[Any]", missing_values: Sequence[Any] = ()) -> Array:
    """Where `encode` would put a hole, without the cost of ranking."""
    if _holds_numbers(values):
        return _number_holes(values, as_numbers(values), missing_values)
    try:
        codes, distinct = factorize(values)
    except (TypeError, NotImplementedError):
        as_text = values.astype(object).map(lambda each: each if isinstance(each, str) else "x")
        return np.asarray(values.isna().to_numpy() | find_holes(as_text, missing_values))
    return np.asarray(np.append(_means_missing(distinct, missing_values), True)[codes])


def _stored(
    distinct: "pd.Index[Any]",
    real: Array,
    declared: Sequence[Any],
    levels: Array | None,
    clock: Clock,
) -> Stored:
    """`levels` are what the `real` values were read as, unless they were only put in order."""
    values, kind = distinct[real], "" if levels is None else levels.dtype.kind
    holes = (*declared, *(each for each in distinct[~real].tolist() if isinstance(each, str)))
    span = levels[[0, -1]] if levels is not None and kind == "M" and len(levels) else None
    inferred = types.infer_dtype(values)
    if inferred != "string" and (len(values) or distinct.inferred_type != "string"):
        form = (Form.ZONED if clock else Form.TIME) if kind == "M" else FORMS.get(inferred)
        return Stored(form or Form.PLAIN, holes, span=span)
    if kind == "M" and ISO_DATE.fullmatch(values[0]) and ISO_DATE.fullmatch(values[-1]):
        # The longest, since a placeholder may be a bare date.
        example = max(values[:: len(values) // 9 + 1], key=len)
        return Stored(Form.ISO, holes, span=span, has_offsets=bool(clock), example=example)
    texts = values.to_numpy(dtype=object) if kind in ("", "M") else None
    return Stored(Form.NUMERALS if kind == "f" else Form.TEXT, holes, texts=texts, span=span)


def _holds_numbers(values: "pd.Series[Any]") -> bool:
    return types.is_integer_dtype(values.dtype) or types.is_float_dtype(values.dtype)


def as_numbers(values: "pd.Series[Any]") -> Array:
    if isinstance(values.dtype, np.dtype):
        return values.to_numpy()
    exact = getattr(values.dtype, "numpy_dtype", np.dtype(np.float64))
    return values.to_numpy(dtype=exact, na_value=np.nan if exact.kind == "f" else 0)


def _number_holes(values: "pd.Series[Any]", numbers: Array, missing_values: Sequence[Any]) -> Array:
    floats = numbers.dtype.kind == "f"
    missing = np.isnan(numbers) if floats else values.isna().to_numpy()
    if missing_values:
        missing = missing | Declared(missing_values).among_numbers(numbers)
    return np.asarray(missing)


def _rank(values: Array, missing: Array) -> tuple[Array, Array]:
    rows = np.flatnonzero(~missing) if missing.any() else None
    known = np.ascontiguousarray(values) if rows is None else values[rows]
    if known.dtype == object:
        # Python's own sort is several times faster than numpy's on strings.
        order = np.array(sorted(range(len(known)), key=known.tolist().__getitem__), dtype=np.intp)
    else:
        order = np.argsort(known.view(np.int64) if known.dtype.kind == "M" else known)
    ascending = known[order]
    if known.dtype.kind == "f":
        # Turns -0.0 into 0.0, so that the order of the rows does not choose between them.
        ascending += 0
    rises = np.ones(len(known), dtype=bool)
    rises[1:] = ascending[1:] != ascending[:-1]
    codes = np.full(len(values), -1, dtype=np.int32)
    places = order if rows is None else rows[order]
    if rises.all():
        codes[places] = np.arange(len(known), dtype=np.int32)
        return codes, ascending
    codes[places] = np.cumsum(rises, dtype=np.int32) - 1
    return codes, ascending[rises]


def factorize(values: "pd.Series[Any]") -> tuple[Array, "pd.Index[Any]"]:
    if values.dtype == object:
        # As an array, since pandas would move text to Arrow, which refuses half a surrogate pair.
        try:
            codes, found = pd.factorize(values.to_numpy())
        except TypeError:
            # Stata's .a has no hash. Lists have none either, and still raise.
            cells = (str(x) if isinstance(x, StataMissingValue) else x for x in values)
            codes, found = pd.factorize(np.fromiter(cells, object, len(values)))
        return codes, pd.Index(found, dtype=object, tupleize_cols=False)
    codes, distinct = pd.factorize(values)
    if isinstance(distinct.dtype, pd.CategoricalDtype):
        distinct = distinct.astype(distinct.dtype.categories.dtype)
    if isinstance(distinct.dtype, pd.ArrowDtype | pd.SparseDtype):
        distinct = pd.Index(distinct.to_numpy(dtype=object), dtype=object, tupleize_cols=False)
    return codes, distinct


def _means_missing(distinct: "pd.Index[Any]", missing_values: Sequence[Any]) -> Array:
    missing = np.array(distinct.isna())
    if distinct.dtype == object:
        missing |= np.array(
            [isinstance(each, str) and not each.strip() for each in distinct.tolist()], bool
        )
    elif distinct.inferred_type == "string":
        missing |= np.asarray(distinct.str.strip() == "")
    if not missing_values:
        return missing
    declared = Declared(missing_values)
    if isinstance(distinct, pd.DatetimeIndex):
        return np.asarray(missing | declared.among_times(distinct))
    if distinct.inferred_type == "floating":
        missing |= declared.among_numbers(distinct.to_numpy(dtype=np.float64))
    return np.asarray(missing | np.array([declared.matches(each) for each in distinct], dtype=bool))


def _interpret(distinct: "pd.Index[Any]") -> tuple[Kind, Array, Clock]:
    """The kind of these distinct values, the values in sortable form, and their clock."""
    inferred = types.infer_dtype(distinct)
    if inferred == "period":
        return _times(pd.DatetimeIndex(np.array([_start(each) for each in distinct], "M8[us]")))
    if inferred in ("datetime64", "datetime", "date"):
        return _times(distinct)
    if inferred in ("timedelta64", "timedelta"):
        return Kind.NUMBER, _spans(distinct), None
    if inferred == "time":
        spans = [time.replace(tzinfo=None).isoformat() for time in distinct]
        return _interpret(pd.to_timedelta(spans))
    if inferred in NUMBER_TYPES:
        return Kind.NUMBER, _floats(distinct), None
    labels = distinct.to_numpy(dtype=object)
    if inferred != "string":
        labels = np.array([str(label) for label in labels], dtype=object)
    if len(labels) and DATE_LIKE.match(labels[0]):
        if (as_iso := _times(pd.Index(labels, dtype=object)))[0] is Kind.TIME:
            return as_iso
        # Where day and month could be either way round, the text stays as it was written.
        dates, orders = as_dates(labels) or (None, [])
        if dates and len(whole := [each for each in orders if dates.fits[each].all()]) == 1:
            offsets = dates.offsets
            return Kind.TIME, dates.readings[whole[0]], None if offsets is None else ("", offsets)
    if len(labels) and all(map(is_number, labels)):
        return Kind.NUMBER, labels.astype(np.float64), None
    return Kind.CATEGORY, labels, None


def _start(period: pd.Period) -> np.datetime64:
    return np.datetime64(period.asfreq("us", "start").ordinal, "us")


def _spans(distinct: "pd.Index[Any]") -> Array:
    if distinct.dtype != object:
        return in_microseconds(distinct.to_numpy())
    spans = (
        each if isinstance(each, datetime.timedelta) else pd.Timedelta(each) for each in distinct
    )
    lengths = [max(-FARTHEST, min(each // MICROSECOND, FARTHEST)) for each in spans]
    return np.array(lengths, dtype="m8[us]")


def _floats(numbers: "pd.Index[Any]") -> Array:
    """A whole number too large for a float becomes infinite, as the same number in text does."""
    try:
        return numbers.to_numpy(dtype=np.float64)
    except OverflowError:
        return np.array([float(Decimal(n) if isinstance(n, int) else n) for n in numbers])


def _times(distinct: "pd.Index[Any]") -> tuple[Kind, Array, Clock]:
    if isinstance(distinct, pd.DatetimeIndex):
        naive = distinct if distinct.tz is None else distinct.tz_convert(None)
        instants, zone = in_microseconds(naive.to_numpy()), distinct.tz
        clock = None if zone is None else (zone_name(zone), offsets_in(zone, instants))
        return Kind.TIME, instants, clock
    moments = [as_datetime(each) for each in distinct]
    if None in moments:
        return Kind.CATEGORY, np.array([str(each) for each in distinct], dtype=object), None
    instants = np.array([ticks(each) for each in moments if each], dtype=np.int64).view("M8[us]")
    if not (zones := {zone_name(each.tzinfo) for each in moments if each and each.tzinfo}):
        return Kind.TIME, instants, None
    ahead = [(each.utcoffset() or NO_TIME) // MICROSECOND for each in moments if each]
    # Text that ends in +00:00 may end in +01:00 in the summer.
    named = zones.pop() if len(zones) == 1 and not isinstance(distinct[0], str) else ""
    return Kind.TIME, instants, (named, np.array(ahead, dtype="m8[us]"))
