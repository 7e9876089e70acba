"""Standard SQL, which casts, compares and sorts only what the database is known to allow."""

import datetime
import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, ClassVar

import sqlalchemy as sa

from missingness.columns.holes import MICROSECOND, Declared
from missingness.columns.nested import json_pointer
from missingness.columns.periods import first_day
from missingness.errors import MissingnessError
from missingness.sources.sql.dialects.columns import (
    NUMBERS,
    TIMES,
    Described,
    Expression,
    Place,
    SqlColumn,
    Storage,
    among,
    everything,
    named,
    parameter,
    template,
    whole,
)
from missingness.sources.sql.dialects.type_names import storage_by_name, storage_by_value
from missingness.sources.tally import place_among

PROBED_ROWS = 1_000
MOST_DIGITS = 38
ONE_OF_EACH = Declared([0, False, "1900-01-01", "1900-01-01T00:00:00Z", "1:00:00"])


class Dialect:
    """For any database without a class of its own."""

    # Whether it is known never to take a value for a declared one, as by ignoring case.
    compares_exactly = False
    # The driver's codes for types, where `storage_by_name` would not know them or be wrong.
    STORAGES: ClassVar[Mapping[str | int, Storage]] = {}
    # For the remaining types. None has the database try each such column.
    UNKNOWN: ClassVar[Storage | None] = None
    # Whether it puts unquoted names in capitals, has no structs, and has no type for times.
    FOLDS_NAMES = NESTS_AS_JSON = TIMES_ARE_TEXT = False
    # What stands for each character in a literal.
    ESCAPES: ClassVar[Mapping[str, str]] = {"'": "''"}
    STRING, BYTES = "'{}'", "X'{}'"
    # Casts, and a comparison that tells all labels apart.
    TEXT = "CAST({} AS VARCHAR)"
    NUMBER = "CAST({} AS DOUBLE PRECISION)"
    TIME = "CAST({} AS TIMESTAMP)"
    INSTANT = "CAST({} AS TIMESTAMP WITH TIME ZONE)"
    # From seconds, or from microseconds as {1}. Empty if it has no type for durations.
    SPAN = "INTERVAL '{}' SECOND"
    # A duration's length, where a comparison would give a year only 360 days.
    SECONDS = ""
    EXACT = "{}"
    WITHOUT_OFFSET = "SUBSTR({}, 1, 19)"
    HOUR, WEEKDAY, MONDAY, SUNDAY = "EXTRACT(HOUR FROM {})", "EXTRACT(DOW FROM {})", 1, 0
    # A zone's clock at an instant, and at a time in UTC. Without zones, a time is shifted.
    IN_ZONE = "({0} AT TIME ZONE {1})"
    FROM_UTC = "({0} AT TIME ZONE 'UTC' AT TIME ZONE {1})"
    SHIFTED = SESSION_CLOCK = ""

    def describe(self, connection: sa.Connection, rows: sa.FromClause) -> list[Described]:
        with connection.execute(everything(rows).limit(0)) as probe:
            # Not `keys()`, which changes the letter case on Snowflake and Oracle.
            fields: Any = probe.cursor.description
            probe.all()
        storages = {field[0]: self._field_storage(field) for field in fields}
        unknown = [name for name, storage in storages.items() if storage is None]
        found = self._try_columns(connection, rows, unknown) if unknown else {}
        return [(name, storages[name] or found[name], kind) for name, kind, *_ in fields]

    def storage_of(self, kind: object) -> Storage | None:
        known = self.STORAGES.get(kind if isinstance(kind, int) else str(kind))
        return known or storage_by_name(kind) or self.UNKNOWN

    def is_hole(self, column: SqlColumn, declared: Declared) -> Expression:
        """True or false, and never NULL."""
        if column.storage is Storage.JSON:
            return sa.or_(self._text(column).is_(None), *self._text_holes(column, declared))
        return sa.or_(column.value.is_(None), *self._other_holes(column, declared))

    def between(self, column: SqlColumn, low: Any, high: Any) -> Expression:
        """From `low` up to `high`, on the bare column, so that an index or a partition serves."""
        ends = ((sign, end) for sign, end in ((">=", low), ("<", high)) if end is not None)
        return sa.and_(
            *(self.comparable(column, y).bool_op(x, 5)(self.point(column, y)) for x, y in ends)
        )

    def place_among(self, column: SqlColumn, edges: Sequence[Any]) -> Expression:
        """How many of some ascending edges a value has reached."""

        def choose(edge: Any, below: Expression, above: Expression) -> Expression:
            is_below = self.comparable(column, edge) < self.point(column, edge)
            return sa.case((is_below, below), else_=above)

        return place_among(edges, choose, whole)

    def comparable(self, column: SqlColumn, point: Any) -> Expression:
        if isinstance(point, datetime.datetime) and self.TIMES_ARE_TEXT:
            return template(self.TIME, column.value)
        value = self._text(column) if column.storage is Storage.JSON else column.value
        is_numeral = column.storage in (Storage.JSON, Storage.TEXT) and not isinstance(point, str)
        return template(self.NUMBER, value) if is_numeral else value

    def point(self, column: SqlColumn, point: Any) -> Expression:
        if not isinstance(point, datetime.datetime):
            return parameter(point)
        if column.storage is Storage.DATE:
            return sa.literal_column(f"CAST('{first_day(point)}' AS DATE)")
        return self.moment(point)

    def moment(self, moment: datetime.datetime) -> Expression:
        return sa.literal_column(
            (self.INSTANT if moment.tzinfo else self.TIME).format(f"'{moment}'")
        )

    def label(self, column: SqlColumn) -> Expression:
        is_text = column.storage is Storage.TEXT
        return template(self.EXACT, column.value if is_text else self._text(column))

    def number(self, column: SqlColumn) -> Expression:
        """What equals the number that Python gets."""
        return column.value

    def literal(self, value: Any) -> str:
        """A parameter as text."""
        if isinstance(value, bytes):
            return self.BYTES.format(value.hex())
        if isinstance(value, datetime.timedelta):
            if not self.SPAN:
                raise MissingnessError(
                    "This database has no type for durations. "
                    "Run the test on the column as the database stores it, such as in seconds."
                )
            return self.SPAN.format(value.total_seconds(), value // MICROSECOND)
        if isinstance(value, float) and math.isinf(value):
            return self.NUMBER.format(f"'{'-' * (value < 0)}Infinity'")
        if isinstance(value, int | float | Decimal):
            return str(value).removesuffix(".0")
        return self.STRING.format(str(value).translate(str.maketrans(dict(self.ESCAPES))))

    def root_of(self, place: Place) -> Expression:
        return self.root(named(place.name), place.root, place.kind)

    def reach(self, place: Place, value: Expression) -> Expression:
        """From a column's root to a field."""
        for key in place.keys:
            is_struct = isinstance(key, int)
            step: Any = sa.func.struct_extract_at if is_struct else self.json_field
            value = step(value, whole(int(key)) if is_struct else key)
        return value

    def fetched(self, column: SqlColumn) -> Expression:
        """The column in a form that the driver can hand over. What is nested stays behind."""
        if column.storage is Storage.NESTED:
            return sa.case((column.value.is_not(None), parameter("[]")))
        if column.storage is not Storage.JSON:
            return column.value
        is_nested = among(self.json_type(column.value), ["object", "array"])[0]
        return sa.case((is_nested, "[]"), else_=sa.cast(column.value, sa.Text))

    def sort_key(self, column: SqlColumn) -> Expression:
        """What to sort and group by. It tells apart any two values that are fetched as two."""
        if column.storage is Storage.NESTED:
            return sa.case((column.value.is_(None), whole(0)), else_=whole(1))
        as_text = column.storage in (Storage.OTHER, Storage.JSON)
        return self._text(column) if as_text else column.value

    def group_key(self, column: SqlColumn) -> Expression:
        """Like `sort_key`, and it is fetched as the value itself."""
        return Dialect.sort_key(self, column)

    def hour_of(self, column: SqlColumn) -> list[Expression]:
        """What the times of one hour share."""
        if column.storage not in TIMES:
            return [sa.func.substring(self._text(column), whole(1), whole(13))]
        return [sa.extract(part, column.value) for part in ("year", "month", "day", "hour")]

    def to_group(self, rows: "sa.Select[Any]") -> sa.Subquery:
        """Rows that are to be grouped by an expression which has few values."""
        return rows.subquery()

    def root(self, value: Expression, storage: Storage, kind: Any) -> Expression:
        """A table's column in a form that the other methods never refuse."""
        return value

    def json_type(self, value: Expression) -> Expression:
        return sa.func.lower(sa.func.json_type(value))

    def json_entries(self, value: Expression) -> tuple[sa.FromClause, Expression]:
        """A row for each "key" of a document, and the JSON type of its value."""
        entries = sa.func.json_each(value).table_valued("key", "type")
        return entries, sa.func.lower(entries.c.type)

    def json_field(self, value: Expression, key: str) -> Expression:
        return sa.func.json_extract(value, json_pointer(key))

    def _other_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        value, storage = column.value, column.storage
        if storage in NUMBERS:
            return [*self._nan(column), *self._number_holes(column, declared)]
        if storage is Storage.ZONED:
            # The cast gives the time on the session's clock.
            walls = [self.moment(each) for each in declared.moments if not each.tzinfo]
            instants = [self.moment(each) for each in declared.moments if each.tzinfo]
            return [
                *among(template(self.SESSION_CLOCK or self.TIME, value), walls),
                *among(value, instants),
            ]
        if storage in TIMES:
            return among(value, [*map(self.moment, declared.clocks_in(datetime.UTC, datetime.UTC))])
        if storage is Storage.BOOLEAN:
            return among(value, declared.truths)
        if storage is Storage.SPAN:
            return among(value, declared.spans)
        if storage is Storage.BYTES:
            return among(value, declared.as_bytes)
        return [] if storage is Storage.NESTED else self._text_holes(column, declared)

    def _nan(self, column: SqlColumn) -> list[Expression]:
        if column.storage not in (Storage.FLOAT, Storage.NUMBER):
            return []
        return [sa.func.lower(self._text(column)) == parameter("nan")]

    def _number_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage in (Storage.FLOAT, Storage.SINGLE, Storage.NUMBER):
            return among(column.value, declared.floats())
        # As floats, long whole numbers would match their neighbours.
        numbers = [each for each in sorted(declared.numbers) if abs(each) < 10**MOST_DIGITS]
        if column.storage is Storage.INTEGER:
            numbers = [each for each in numbers if each == int(each)]
        texts = [each for each in map(_written, numbers) if len(each) <= MOST_DIGITS]
        return [column.value == sa.literal_column(each) for each in texts]

    def _text(self, column: SqlColumn) -> Expression:
        return column.value if column.storage is Storage.TEXT else template(self.TEXT, column.value)

    def _trimmed(self, text: Expression) -> Expression:
        return sa.func.ltrim(sa.func.rtrim(text))

    def _text_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        trimmed = self._trimmed(self._text(column))
        # To Oracle '' is NULL, and so is any comparison with it.
        blank = sa.func.nullif(trimmed, sa.literal_column("''")).is_(None)
        return [blank, *self._among_texts(trimmed, declared.spellings)]

    def _among_texts(self, text: Expression, choices: Sequence[str]) -> list[Expression]:
        return among(text, choices)

    def _field_storage(self, field: Sequence[Any]) -> Storage | None:
        """`field` is an entry of the driver's description of a result."""
        return self.storage_of(field[1])

    def _try_columns(
        self, connection: sa.Connection, rows: sa.FromClause, names: Sequence[str]
    ) -> dict[str, Storage]:
        """Read each column as its first values suggest, or as text, or else only its nulls."""
        first = sa.select(*map(named, names)).select_from(rows).limit(PROBED_ROWS)
        if (found := _unless_refused(connection, first)) is not None:
            values = ([row[at] for row in found if row[at] is not None] for at in range(len(names)))
            guesses = [storage_by_value(each[0]) if each else Storage.TEXT for each in values]
            held = first.subquery().c
            for storages in [guesses] if len(names) > 1 else [guesses, [Storage.OTHER]]:
                columns = list(map(SqlColumn, names, held, storages))
                holes = [sa.case((self.is_hole(each, ONE_OF_EACH), whole(1))) for each in columns]
                place = sa.func.row_number().over(order_by=list(map(self.sort_key, columns)))
                if _unless_refused(connection, sa.select(place, *holes)) is not None:
                    return dict(zip(names, storages, strict=True))
        if not (half := len(names) // 2):
            return {names[0]: Storage.NESTED}
        left, right = (self._try_columns(connection, rows, x) for x in (names[:half], names[half:]))
        return left | right


def _written(number: Decimal) -> str:
    """Past BIGINT as a decimal, and as a float where that would overflow beside a fraction."""
    if abs(number) < 2**63:
        return f"{number:f}"
    return f"{number:.0f}." if abs(number) < 10**20 else f"{number:e}"


def _unless_refused(connection: sa.Connection, query: "sa.Select[Any]") -> Sequence[Any] | None:
    try:
        return connection.execute(query).all()
    except sa.exc.DBAPIError as error:
        if error.connection_invalidated:
            raise
        return None
