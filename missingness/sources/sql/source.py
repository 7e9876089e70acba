"""A table or query in a database as a source. It counts and samples there, with SELECT alone."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.sql import visitors

from missingness.columns.cells import Groups
from missingness.columns.holes import Declared
from missingness.columns.nested import Layout, lay_out
from missingness.errors import MissingnessError, unknown_name
from missingness.model.plain import Name
from missingness.model.segment import Segment
from missingness.options import ReadOptions
from missingness.sources.source import (
    MOST_OUTLIERS,
    OutlierTest,
    Sample,
    Source,
    Window,
)
from missingness.sources.sql.conditions import in_segments
from missingness.sources.sql.counting import counting
from missingness.sources.sql.dialects import dialect_of, text_of, writer_for
from missingness.sources.sql.dialects.columns import (
    TIMES,
    Expression,
    Place,
    SqlColumn,
    Storage,
    among,
    named,
    whole,
)
from missingness.sources.sql.dialects.sqlite import Sqlite
from missingness.sources.sql.draws import at_random
from missingness.sources.sql.fetching import fetch
from missingness.sources.sql.nested import Shaped, fields_of
from missingness.sources.sql.sampler import Sampler
from missingness.sources.tally import Tally


class SqlSource(Source):
    """`rows` is a SQLAlchemy table, subquery or select, such as `sqlalchemy.table("orders")`.

    >>> import sqlalchemy
    >>> with sqlalchemy.create_engine("sqlite://").connect() as connection:
    ...     _ = credit.to_sql("loans", connection, index=False)
    ...     missingness.mi_mcar(missingness.SqlSource(connection, sqlalchemy.table("loans"))).passed
    False
    """

    def __init__(self, connection: sa.Connection, rows: "sa.FromClause | sa.SelectBase") -> None:
        self._connection = connection
        self._dialect = dialect_of(connection.dialect.name)
        self._given = rows
        self._window: Expression | None = None
        self._rows = rows.subquery() if isinstance(rows, sa.SelectBase) else rows

    def _lay_out(self) -> Layout[Shaped]:
        def place(name: str, storage: Storage, kind: Any) -> tuple[Name, Shaped]:
            shown, dialect = name, self._connection.dialect
            # SQLAlchemy, and so GX, shows a name that needs no quotes in lower case.
            if dialect.requires_name_normalize and all(name.lower() != x[0] for x in described):
                aliases[name] = shown = dialect.normalize_name(name)
            # A result keeps the place, and must be able to leave this process.
            plain = kind if isinstance(kind, int) else str(kind)
            return shown, (Place(type(self._dialect).__name__, name, storage, plain, storage), kind)

        aliases: dict[str, Name] = {}
        with database_errors():
            if isinstance(self._dialect, Sqlite) and isinstance(self._given, sa.Select):
                self._check_condition(self._given)
            described = self._dialect.describe(self._connection, self._rows)
            fields = partial(fields_of, self._connection, self._dialect, self._rows)
            return replace(lay_out([place(*each) for each in described], fields), aliases=aliases)

    def place_of(self, name: Name) -> Place:
        place: Place = self.layout.by_name[name][0]
        return place

    def sample(self, names: Sequence[Name], settings: ReadOptions) -> Sample:
        rows, columns = self._open(names)
        with database_errors():
            return Sampler(self._connection, self._dialect, rows, columns, settings).sample()

    def count(self, tally: Tally) -> list[Groups]:
        columns = self._open(tally.names)[1]
        query = counting(tally, dict(zip(tally.names, columns, strict=True)), self._dialect)
        is_raw = tally.time is not None and not tally.edges
        keys = Storage.INTEGER, columns[0].storage if is_raw else Storage.INTEGER, Storage.TEXT
        with database_errors():
            storages = [*keys, *[Storage.INTEGER] * (1 + len(tally.marks))]
            return tally.groups_in(fetch(self._connection, query, storages))

    def peek(self, parts: Sequence[tuple[Any, int]], names: Sequence[Name], seed: int) -> Sample:
        drawn = [at_random(self._dialect, part._open(names)[1], most, seed) for part, most in parts]
        query: Any = sa.union_all(*(each.subquery().select() for each in drawn))
        with database_errors():
            frame = fetch(self._connection, query, [self.place_of(x).storage for x in names])
        return Sample(frame, zoneless=frozenset(filter(self.is_zoneless, names)))

    def outliers(
        self, by: Name, hourly: bool, test: OutlierTest, settings: ReadOptions
    ) -> pd.DataFrame:
        _, (group, *holed) = self._open([by, *test.rates])
        dialect = self._dialect
        holes = (dialect.is_hole(x, Declared(settings.missing_values_of(x.name))) for x in holed)
        flags = (sa.case((hole, whole(1))).label(f"lost{at}") for at, hole in enumerate(holes))
        key = dialect.hour_of(group) if hourly else [dialect.group_key(group)]
        keys = (each.label(f"key{at}") for at, each in enumerate(key))
        # Labelled first, since some databases do not match a key that holds a parameter.
        known = sa.select(group.value.label("own"), *flags, *keys).where(group.value.is_not(None))
        rows = dialect.to_group(known) if hourly else known.subquery()
        own, *rest = rows.c
        counts = [sa.func.count(), *map(sa.func.count, rest[: len(holed)])]
        ends: list[Any] = [sa.func.min(own), sa.func.max(own)] if hourly else [rest[-1]] * 2
        if group.storage in TIMES:
            ends = [dialect.fetched(replace(group, value=each)) for each in ends]
        numbers = [sa.type_coerce(each, sa.Float) for each in counts]
        query = sa.select(*(x.label(f"c{at}") for at, x in enumerate([*ends, *counts])))
        query = query.group_by(*rest[len(holed) :]).having(test(numbers[0], numbers[1:]))
        storages = [group.storage] * 2 + [Storage.INTEGER] * len(counts)
        with database_errors():
            return fetch(
                self._connection, query.order_by(counts[0].desc()).limit(MOST_OUTLIERS), storages
            )

    def greatest(self, name: Name, count: int) -> list[Any]:
        _, (column,) = self._open([name])
        query = sa.select(column.value).where(column.value.is_not(None)).limit(abs(count))
        query = query.order_by(column.value.desc() if count > 0 else column.value)
        with database_errors():
            return list(self._connection.scalars(query.distinct() if count > 1 else query))

    def is_zoneless(self, name: Name) -> bool:
        return self.place_of(name).storage is Storage.ZONED

    def within(self, window: Window) -> Source:
        place, dialect, part = self.place_of(window.name), self._dialect, copy.copy(self)
        time = SqlColumn("", dialect.reach(place, dialect.root_of(place)), place.storage)
        tests = [dialect.between(time, *each) for each in window.spans]
        tests += among(time.value, [dialect.point(time, each) for each in window.values])
        if window.holes is not None:
            tests.append(dialect.is_hole(time, window.holes))
        part._window, part.memo = sa.or_(sa.false(), *tests), None
        return part

    def count_in(self, segments: Sequence[Segment]) -> int:
        with database_errors():
            query = self._select(segments, [sa.func.count()])
            return int(self._connection.execute(query).scalar_one())

    def rows_in(self, segments: Sequence[Segment], most: int) -> list[dict[str, Any]]:
        with database_errors():
            query = self._select(segments, [sa.literal_column("*")]).limit(most)
            return [dict(each) for each in self._connection.execute(query).mappings()]

    def query_for(self, segments: Sequence[Segment], names: Sequence[str]) -> str:
        """The text of a query for these rows, with the columns `names` or else all."""
        columns = [named(self.place_of(each).name) for each in names] or [sa.literal_column("*")]
        return text_of(self._select(segments, columns), *writer_for(self._connection)) + ";"

    def _select(self, segments: Sequence[Segment], columns: Sequence[Any]) -> "sa.Select[Any]":
        condition = in_segments(segments, self._dialect)
        return sa.select(*columns).select_from(self._rows).where(condition)

    def _open(self, names: Sequence[Name]) -> tuple[sa.FromClause, list[SqlColumn]]:
        dialect = self._dialect
        places = {f"c{at}": self.place_of(name) for at, name in enumerate(names)}
        roots = sa.select(*(dialect.root_of(each).label(key) for key, each in places.items()))
        roots = roots if self._window is None else roots.where(self._window)
        rows = roots.select_from(self._rows).subquery()
        if self.layout.parents:
            fields = (dialect.reach(each, rows.c[key]).label(key) for key, each in places.items())
            rows = sa.select(*fields).select_from(rows).subquery()
        pairs = zip(names, rows.c, strict=True)
        return rows, [
            SqlColumn(str(name), value, self.place_of(name).storage) for name, value in pairs
        ]

    def _check_condition(self, query: "sa.Select[Any]") -> None:
        """SQLite reads an unknown quoted name as text, and would filter on that."""
        if query.whereclause is None:
            return
        known = [
            name
            for table in query.get_final_froms()
            for name, *_ in self._dialect.describe(self._connection, table)
        ]
        folded = {name.casefold() for name in known}
        for part in visitors.iterate(query.whereclause):
            loose = isinstance(part, sa.ColumnClause) and part.table is None and not part.is_literal
            if loose and (name := getattr(part, "name", "")).casefold() not in folded:
                raise unknown_name("column in the row condition", name, known)


@contextmanager
def database_errors() -> Iterator[None]:
    """Give the database's own words, without the query that was generated."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        cause = " ".join(str(error.orig).split("\nLINE ")[0].split())
        raise MissingnessError(f"The database could not be read: {cause}") from error
