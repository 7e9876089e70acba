"""Segments as a SQL condition. It is the counterpart of `selecting.rows_in`."""

import datetime
import json
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import sqlalchemy as sa

from missingness.columns.clocks import RULED, in_zone, offsets_in
from missingness.columns.encoding import encode
from missingness.columns.holes import Declared
from missingness.columns.matching import as_number, meets
from missingness.errors import MissingnessError
from missingness.model.segment import Condition, Feature, Labels, Missing, Range, Segment, revealed
from missingness.model.table import Form
from missingness.sources.sql.vendors import sql_dialect

TEXTS = (Form.TEXT, Form.NUMERALS, Form.ISO)
TIMES = (Form.TIME, Form.ZONED, Form.ISO)
NEVER = "1 = 0"
YEAR = np.timedelta64(366, "D")
MOST_YEARS = 30


def where(segments: Sequence[Segment], dialect: Any) -> str:
    """True of the rows that lie in any of `segments`."""
    return _any([*map(_Writer(dialect).segment, segments)])


def _any(tests: Sequence[str]) -> str:
    return f"({' OR '.join(tests)})" if len(tests) > 1 else tests[0] if tests else NEVER


class _Writer:
    def __init__(self, dialect: Any) -> None:
        self.dialect, self.vendor = sql_dialect(dialect)
        self.is_sqlite = self.dialect.name == "sqlite"

    def segment(self, segment: Segment) -> str:
        apart = (f"CASE WHEN {self.segment(each)} THEN 1 ELSE 0 END = 0" for each in segment.apart)
        return " AND ".join([*map(self._condition, segment.conditions), *apart])

    def _condition(self, condition: Condition) -> str:
        feature, stored = condition.feature, condition.feature.stored
        value = self._column(feature)
        holes = self._holes(feature, value)
        if isinstance(condition, Missing):
            if condition.negated:
                return f"{value} IS NOT NULL" + f" AND NOT ({_any(holes)})" * bool(holes)
            return _any([f"{value} IS NULL", *holes])
        if stored.texts is not None:
            texts = encode(feature.column, pd.Series(stored.texts, dtype=object))
            chosen = meets(condition, in_zone(texts, feature.zone if stored.rezoned else None))
            return self._among(value, [*map(self._literal, stored.texts[chosen])])
        is_plain = isinstance(condition, Labels) and not condition.negated
        if holes and not (is_plain and stored.form not in (Form.NUMERALS, Form.ISO)):
            # Inside, since a database may cast a row before it has ruled it out.
            value = f"CASE WHEN {_any(holes)} THEN NULL ELSE {value} END"
        if isinstance(condition, Labels):
            scale, points = self._on_scale(feature, value, [*map(revealed, condition.values)])
            test = self._among(scale, points)
        elif feature.part == "weekday":
            days = range(int(revealed(condition.low) or 0), int(revealed(condition.high) or 6) + 1)
            test = self._among(*self._on_scale(feature, value, [*days]))
        else:
            test = self._between(condition, value)
        return f"NOT ({test})" if condition.negated else test

    def _between(self, span: Range, value: str) -> str:
        ends = {sign: revealed(end) for sign, end in ((">=", span.low), ("<=", span.high))}
        ends = {sign: end for sign, end in ends.items() if end is not None}
        scale, points = self._on_scale(span.feature, value, [*ends.values()])
        if len(points) == 2:
            return f"{scale} BETWEEN {points[0]} AND {points[1]}"
        return f"{scale} {next(iter(ends))} {points[0]}"

    def _column(self, feature: Feature) -> str:
        preparer, form = self.dialect.identifier_preparer, feature.stored.form
        # Where the dialect has changed a name's letter case, only it knows whether to quote.
        quote = (
            preparer.quote if self.dialect.requires_name_normalize else preparer.quote_identifier
        )
        value, *keys = map(str, feature.stored.path or (feature.column,))
        value = quote(value)
        for key in keys:
            path = self._literal(f"$.{json.dumps(key)}")
            value = self.vendor.field.format(
                v=value, name=quote(key), key=self._literal(key), path=path
            )
        if keys and self.vendor.field_text:
            value = self.vendor.field_text.format(v=value)
            if form is Form.BOOLEAN:
                return f"({value} = 'true')"
            return value if form in TEXTS else self.vendor.number.format(v=value)
        return value

    def _holes(self, feature: Feature, value: str) -> list[str]:
        """What makes a value that is not null a hole."""
        form, declared = feature.stored.form, Declared(feature.stored.holes)
        if form in TEXTS:
            written = {each for each in declared.values if isinstance(each, str)} | declared.texts
            texts = sorted({"", *(each.strip(" ") for each in written)})
            trimmed = f"LTRIM(RTRIM({self.vendor.text.format(v=value)}))"
            return [self._among(self.vendor.exact.format(v=trimmed), [*map(self._literal, texts)])]
        values: list[Any] = declared.floats()
        if form in TIMES:
            values = declared.moments
        elif form in (Form.BOOLEAN, Form.CLOCK_TIME):
            values = [*declared.truths, *declared.clock_times]
        whole = replace(feature, part="")
        holes = [self._among(*self._on_scale(whole, value, [each])) for each in values]
        if form in (Form.FLOAT, Form.SINGLE) and self.vendor.has_nan:
            holes.append(f"LOWER({self.vendor.text.format(v=value)}) = 'nan'")
        return holes

    def _on_scale(self, feature: Feature, value: str, points: list[Any]) -> tuple[str, list[str]]:
        """The column and some of its values, in a form in which they can be compared."""
        form, vendor = feature.stored.form, self.vendor
        if feature.part:
            clock = self._clock(feature, value, feature.zone)
            if feature.part == "hour":
                return vendor.hour.format(v=clock), [f"{each:d}" for each in points]
            days = (vendor.sunday if each == 6 else vendor.monday + each for each in points)
            return vendor.weekday.format(v=clock), [f"{each:d}" for each in days]
        if form in TIMES:
            return self._times(feature, value, points)
        if form is Form.TEXT:
            return vendor.exact.format(v=value), [self._literal(str(each)) for each in points]
        if form is Form.BOOLEAN:
            points = [as_number(each) == 1 for each in points]
        elif form is Form.SINGLE:
            points = [float(np.float32(each)) for each in points]
        elif form is Form.CLOCK_TIME:
            spans = (datetime.timedelta(seconds=as_number(each)) for each in points)
            points = [(datetime.datetime.min + each).time() for each in spans]
        return vendor.number.format(v=value) if form is Form.NUMERALS else value, [
            *map(self._literal, points)
        ]

    def _times(self, feature: Feature, value: str, points: list[Any]) -> tuple[str, list[str]]:
        moments, zone = (
            [datetime.datetime.fromisoformat(str(each)) for each in points],
            feature.zone,
        )
        # SQLite may hold only the clock of a timestamp that had a zone.
        has_instants = not self.is_sqlite or feature.stored.form is not Form.ZONED
        if zone and has_instants and all(each.tzinfo for each in moments):
            moments, zone = [each.astimezone(datetime.UTC) for each in moments], "UTC"
        clock = self._clock(feature, value, zone)
        texts = (self._literal(str(each.replace(tzinfo=None))) for each in moments)
        scale = self.vendor.moment.format(v=clock) if self.is_sqlite else clock
        return scale, [self.vendor.moment.format(v=each) for each in texts]

    def _clock(self, feature: Feature, value: str, zone: str) -> str:
        """The time that the clock of `zone` shows."""
        stored, vendor = feature.stored, self.vendor
        if zone == "local":
            if stored.form is not Form.ISO and not self.is_sqlite:
                raise MissingnessError(
                    f"A database does not keep the offsets of {feature.column!r}. "
                    "Run the test with the option timezone."
                )
            return vendor.time.format(v=f"SUBSTR({value}, 1, 19)")
        is_instant = stored.form is Form.ZONED or (bool(zone) and stored.has_offsets)
        if stored.form is Form.ISO:
            value = (vendor.instant if is_instant else vendor.time).format(v=value)
        if not zone or (zone == "UTC" and (vendor.shifted or not is_instant)):
            return value
        if not vendor.shifted:
            template = vendor.in_zone if is_instant else vendor.from_utc
            return template.format(v=value, zone=self._literal(zone))
        shifted = vendor.shifted.format(v=value, seconds=self._offset(feature, value, zone))
        if self.is_sqlite and stored.form is Form.ZONED and not stored.rezoned:
            return f"CASE WHEN {value} GLOB '*:*[Z+-]*' THEN {shifted} ELSE {value} END"
        return shifted

    def _offset(self, feature: Feature, value: str, zone: str) -> str:
        """In seconds, for a database without zones: from a year before the data to one after."""
        assert feature.stored.span is not None
        first, last = np.clip(feature.stored.span, *RULED).astype("M8[h]")
        hours = np.arange(max(first, last - MOST_YEARS * YEAR) - YEAR, last + YEAR).astype("M8[us]")
        seconds = offsets_in(ZoneInfo(zone), hours) // np.timedelta64(1, "s")
        scale = self.vendor.moment.format(v=value) if self.is_sqlite else value
        changes = np.flatnonzero(np.diff(seconds))
        ends = (
            self.vendor.moment.format(v=self._literal(str(x.item()))) for x in hours[changes + 1]
        )
        pairs = zip(ends, seconds[changes], strict=True)
        listed = "".join(f"WHEN {scale} < {end} THEN {offset} " for end, offset in pairs)
        return f"(CASE {listed}ELSE {seconds[-1]} END)" if listed else f"({seconds[-1]})"

    def _among(self, value: str, points: Sequence[str]) -> str:
        if len(points) == 1:
            return f"{value} = {points[0]}"
        return f"{value} IN ({', '.join(points)})" if points else NEVER

    def _literal(self, value: Any) -> str:
        if isinstance(value, float) and math.isinf(value):
            sign = "-" * (value < 0)
            return (
                f"{sign}9e999"
                if self.is_sqlite
                else self.vendor.number.format(v=f"'{sign}Infinity'")
            )
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            value = int(value)
        try:
            compiled = sa.literal(value).compile(
                dialect=self.dialect, compile_kwargs={"literal_binds": True}
            )
        except sa.exc.CompileError as error:
            raise MissingnessError(
                f"SQLAlchemy cannot write a {type(value).__name__} for {self.dialect.name}. "
                "Fetch the rows, and use finding.rows(data)."
            ) from error
        return str(compiled)
