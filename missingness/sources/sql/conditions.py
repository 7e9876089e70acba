"""Segments as SQLAlchemy expressions. It is the counterpart of `columns.matching`."""

import ast
import datetime
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import sqlalchemy as sa

from missingness.columns.clocks import RULED, in_zone, offsets_in
from missingness.columns.encoding import encode
from missingness.columns.holes import Declared
from missingness.columns.matching import as_number, meets
from missingness.columns.periods import as_stored, bound
from missingness.errors import MissingnessError
from missingness.model.segment import Condition, Feature, Labels, Missing, Period, Segment, revealed
from missingness.model.table import Form
from missingness.sources.sql.dialects import Dialect, text_of, writer_for
from missingness.sources.sql.dialects.columns import (
    Expression,
    Place,
    SqlColumn,
    Storage,
    among,
    named,
    parameter,
    template,
    whole,
)

TIMES = (Form.TIME, Form.ZONED, Form.ISO)
# What a column is taken to be in a database in which it was not tested.
STORAGES = {
    **dict.fromkeys((Form.TEXT, Form.NUMERALS, Form.ISO), Storage.TEXT),
    **dict.fromkeys((Form.FLOAT, Form.SINGLE), Storage.NUMBER),
    Form.PLAIN: Storage.INTEGER,
    Form.BOOLEAN: Storage.BOOLEAN,
    Form.BYTES: Storage.BYTES,
    Form.CLOCK_TIME: Storage.OTHER,
    Form.TIME: Storage.TIMESTAMP,
    Form.ZONED: Storage.ZONED,
}
YEAR = np.timedelta64(366, "D")
MOST_YEARS = 30


def where(segments: Sequence[Segment], database: Any) -> str:
    """The text of `in_segments`, for a name, a SQLAlchemy dialect, an engine or a connection."""
    dialect, writer = writer_for(database)
    condition = in_segments(segments, dialect)
    text = text_of(condition, dialect, writer)
    return f"({text})" if getattr(condition, "operator", None) is sa.sql.operators.or_ else text


def in_segments(segments: Sequence[Segment], dialect: Dialect) -> Expression:
    def holds(segment: Segment) -> Expression:
        own = (_meets(each, dialect) for each in segment.conditions)
        apart = (sa.case((holds(x), whole(1)), else_=whole(0)) == whole(0) for x in segment.apart)
        return sa.and_(sa.true(), *own, *apart)

    return sa.or_(sa.false(), *map(holds, segments))


def _meets(condition: Condition, dialect: Dialect) -> Expression:
    feature, stored = condition.feature, condition.feature.stored
    column, declared = _column(feature, dialect), Declared(stored.holes)
    # What was read as text may be a date or a UUID here, which the functions for text refuse.
    is_guess = column.storage is Storage.TEXT and not _was_counted_in(dialect, stored.place)
    hole = dialect.is_hole(replace(column, storage=Storage.OTHER) if is_guess else column, declared)
    if isinstance(condition, Missing):
        return ~hole if condition.negated else hole
    if stored.texts is not None:
        texts = encode(feature.column, pd.Series(stored.texts, dtype=object))
        chosen = meets(condition, in_zone(texts, feature.zone if stored.rezoned else None))
        return sa.or_(sa.false(), *among(dialect.label(column), stored.texts[chosen].tolist()))
    if isinstance(condition, Period):
        test = dialect.between(
            column, *(bound(feature, x) for x in (condition.low, condition.high))
        )
        return test & ~hole if declared else test
    is_cast = stored.form in (Form.NUMERALS, Form.ISO) or column.storage is Storage.JSON
    if is_cast:
        # Inside, since a database may cast a row before it has ruled it out.
        column = SqlColumn("", sa.case((~hole, dialect.label(column))), Storage.TEXT)
    if isinstance(condition, Labels):
        scale, points = _on_scale(feature, column, [*map(revealed, condition.values)], dialect)
        test = scale.in_(points) if len(points) != 1 else scale == points[0]
    elif feature.part == "weekday":
        days = range(int(revealed(condition.low) or 0), int(revealed(condition.high) or 6) + 1)
        scale, points = _on_scale(feature, column, [*days], dialect)
        test = scale.in_(points)
    else:
        ends = {
            sign: revealed(end) for sign, end in ((">=", condition.low), ("<=", condition.high))
        }
        ends = {sign: end for sign, end in ends.items() if end is not None}
        scale, points = _on_scale(feature, column, [*ends.values()], dialect)
        test = sa.and_(*(scale.bool_op(x, 5)(y) for x, y in zip(ends, points, strict=True)))
    is_exact = is_cast or (isinstance(condition, Labels) and not condition.negated)
    may_be_hole = not is_exact and (declared or stored.form not in (Form.PLAIN, *TIMES))
    return sa.and_(~test if condition.negated else test, *[~hole] * bool(may_be_hole))


def _was_counted_in(dialect: Dialect, place: Any) -> bool:
    return isinstance(place, Place) and place.database == type(dialect).__name__


def _column(feature: Feature, dialect: Dialect) -> SqlColumn:
    """As it was counted, if that was in such a database."""
    stored = feature.stored
    if _was_counted_in(dialect, place := stored.place):
        return SqlColumn("", dialect.reach(place, dialect.root_of(place)), place.storage)
    name, *keys = map(str, stored.path or (feature.column,))
    is_folded = dialect.FOLDS_NAMES and name.isidentifier() and name.islower()
    value = named(name.upper() if is_folded else name)
    if keys and dialect.NESTS_AS_JSON:
        value = reduce(dialect.json_field, keys, dialect.root(value, Storage.JSON, None))
        return SqlColumn("", value, Storage.JSON)
    path = template(".".join(["{}"] * (1 + len(keys))), value, *map(named, keys))
    return SqlColumn("", path, place if isinstance(place, Storage) else STORAGES[stored.form])


def _on_scale(
    feature: Feature, column: SqlColumn, points: list[Any], dialect: Dialect
) -> tuple[Expression, list[Expression]]:
    """The column and some of its values, in a form in which they can be compared."""
    form, value = feature.stored.form, column.value
    is_text = column.storage is Storage.TEXT
    if feature.part == "hour":
        return template(dialect.HOUR, _clock(feature, value, dialect)), [*map(whole, points)]
    if feature.part:
        days = (dialect.SUNDAY if each == 6 else dialect.MONDAY + each for each in points)
        return template(dialect.WEEKDAY, _clock(feature, value, dialect)), [*map(whole, days)]
    if form in TIMES:
        moments = [as_stored(feature, each) for each in points]
        if feature.zone == "local" and not all(each.tzinfo for each in moments):
            value = _clock(feature, value, dialect)
        elif is_text or dialect.TIMES_ARE_TEXT:
            value = template(dialect.INSTANT if moments[0].tzinfo else dialect.TIME, value)
        return value, [*map(dialect.moment, moments)]
    if form is Form.TEXT:
        return dialect.label(column), [parameter(str(each)) for each in points]
    if form is Form.BOOLEAN:
        points = [as_number(each) == 1 for each in points]
        if is_text:
            words = (x for each in points for x in (str(each).lower(), str(int(each))))
            return template(dialect.TEXT, value), [*map(parameter, words)]
    elif form is Form.SINGLE or column.storage is Storage.SINGLE:
        points = [float(np.float32(each)) for each in points]
    elif form is Form.BYTES:
        # A label is the value as Python writes it.
        points = [ast.literal_eval(x) for x in points if str(x).startswith(("b'", 'b"'))]
    elif form is Form.FLOAT and column.storage is Storage.SPAN:
        # It was read in seconds.
        if dialect.SECONDS:
            return template(dialect.SECONDS, value), [*map(parameter, points)]
        points = [datetime.timedelta(seconds=as_number(each)) for each in points]
    elif form is Form.FLOAT:
        value = dialect.number(column)
    elif form is Form.CLOCK_TIME:
        spans = (datetime.timedelta(seconds=as_number(each)) for each in points)
        points = [(datetime.datetime.min + each).time() for each in spans]
    is_numeral = is_text or form is Form.NUMERALS
    return template(dialect.NUMBER, value) if is_numeral else value, [*map(parameter, points)]


def _clock(feature: Feature, value: Expression, dialect: Dialect) -> Expression:
    """The time that the feature's clock shows."""
    stored, zone = feature.stored, feature.zone
    is_text = stored.form is Form.ISO or dialect.TIMES_ARE_TEXT
    if zone == "local":
        if not is_text:
            raise MissingnessError(
                f"A database does not keep the offsets of {feature.column!r}. "
                "Run the test with the option timezone."
            )
        return template(dialect.TIME, template(dialect.WITHOUT_OFFSET, value))
    is_instant = stored.form is Form.ZONED or (bool(zone) and stored.has_offsets)
    if is_text:
        value = template(dialect.INSTANT if is_instant else dialect.TIME, value)
    if not zone or (zone == "UTC" and not is_instant):
        return value
    if dialect.SHIFTED:
        return template(dialect.SHIFTED, value, _offset(feature, value, dialect))
    name: Expression = sa.literal_column(dialect.literal(zone))
    return template(dialect.IN_ZONE if is_instant else dialect.FROM_UTC, value, name)


def _offset(feature: Feature, value: Expression, dialect: Dialect) -> Expression:
    """In seconds, for a database without zones: from a year before the data to one after."""
    assert feature.stored.span is not None
    first, last = np.clip(feature.stored.span, *RULED).astype("M8[h]")
    hours = np.arange(max(first, last - MOST_YEARS * YEAR) - YEAR, last + YEAR).astype("M8[us]")
    seconds = offsets_in(ZoneInfo(feature.zone), hours) // np.timedelta64(1, "s")
    changes = [
        (value < dialect.moment(hours[at + 1].item()), whole(seconds[at]))
        for at in np.flatnonzero(np.diff(seconds))
    ]
    return sa.case(*changes, else_=whole(seconds[-1])) if changes else whole(seconds[-1])
