"""A table or query in a database as a source. It counts and samples there, with SELECT alone."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa
from sqlalchemy.sql import visitors

from missingness.errors import MissingnessError, unknown_name
from missingness.options import ReadOptions
from missingness.plain import Name
from missingness.segment import Segment
from missingness.sources.declared import Declared
from missingness.sources.encoding import find_holes
from missingness.sources.nested import Layout, lay_out
from missingness.sources.source import (
    MOST_OUTLIERS,
    Census,
    OutlierTest,
    Plan,
    Sample,
    Source,
    plan_sample,
)
from missingness.sources.sql import draws as sql_draws
from missingness.sources.sql.dialects import (
    Dialect,
    Expression,
    Postgres,
    SqlColumn,
    Sqlite,
    Storage,
    among,
    dialect_of,
    named,
    whole,
)
from missingness.sources.sql.dialects.columns import TIMES, parameter
from missingness.sources.sql.draws import SPAN
from missingness.sources.sql.fetching import fetch
from missingness.sources.sql.nested import Place, fields_of
from missingness.sources.vendors import sql_dialect
from missingness.sources.where import where

# How far identical rows that share a draw may inflate the variance of a sample.
LARGEST_DESIGN_EFFECT = 1.01
LARGEST_Z = 5
# So many flags fit the smallest INTEGER.
FLAGS_IN_A_WORD = 30


class SqlSource(Source):
    """`rows` is a SQLAlchemy table, subquery or select, such as `sqlalchemy.table("orders")`."""

    def __init__(self, connection: sa.Connection, rows: "sa.FromClause | sa.SelectBase") -> None:
        self._connection = connection
        self._dialect = dialect_of(connection.dialect.name)
        self._given = rows
        self._window: Expression | None = None
        self._rows = rows.subquery() if isinstance(rows, sa.SelectBase) else rows

    def _lay_out(self) -> Layout[Place]:
        def place(name: str, storage: Storage, kind: Any) -> tuple[Name, Place]:
            shown, dialect = name, self._connection.dialect
            # SQLAlchemy, and so GX, shows a name that needs no quotes in lower case.
            if dialect.requires_name_normalize and all(name.lower() != x[0] for x in described):
                aliases[name] = shown = dialect.normalize_name(name)
            return shown, Place(self._dialect.root(named(name), storage, kind), storage, kind)

        aliases: dict[str, Name] = {}
        with database_errors():
            if isinstance(self._dialect, Sqlite) and isinstance(self._given, sa.Select):
                self._check_condition(self._given)
            described = self._dialect.describe(self._connection, self._rows)
            fields = partial(fields_of, self._connection, self._dialect, self._rows)
            return replace(lay_out([place(*each) for each in described], fields), aliases=aliases)

    def sample(self, names: Sequence[Name], settings: ReadOptions) -> Sample:
        rows, columns = self._open(names)
        with database_errors():
            return _Sampler(self._connection, self._dialect, rows, columns, settings).sample()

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
        rows = dialect.to_group_by_hour(known) if hourly else known.subquery()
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
        return bool(dict(self.layout.columns)[name].storage is Storage.ZONED)

    def within(self, name: Name, spans: Sequence[tuple[Any, Any]], values: Sequence[Any]) -> Source:
        place = dict(self.layout.columns)[name]
        time, part = place.reach(place.root), copy.copy(self)
        tests = [(time >= parameter(low)) & (time < parameter(high)) for low, high in spans]
        tests += among(time, [each for each in values if each is not None])
        part._window, part.memo = (
            sa.or_(sa.false(), *tests, *[time.is_(None)] * (None in values)),
            None,
        )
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
        stored, (dialect, _) = dict(self.layout.columns), sql_dialect(self._connection)
        query = self._select(segments, [stored[x].root for x in names] or [sa.literal_column("*")])
        return f"{query.compile(dialect=dialect, compile_kwargs={'literal_binds': True})};"

    def _select(self, segments: Sequence[Segment], columns: Sequence[Any]) -> "sa.Select[Any]":
        condition: Expression = sa.literal_column(where(segments, self._connection))
        return sa.select(*columns).select_from(self._rows).where(condition)

    def _open(self, names: Sequence[Name]) -> tuple[sa.FromClause, list[SqlColumn]]:
        stored = dict(self.layout.columns)
        places = {f"c{at}": stored[name] for at, name in enumerate(names)}
        roots = sa.select(*(each.root.label(key) for key, each in places.items()))
        roots = roots if self._window is None else roots.where(self._window)
        rows = roots.select_from(self._rows).subquery()
        if self.layout.parents:
            fields = (each.reach(rows.c[key]).label(key) for key, each in places.items())
            rows = sa.select(*fields).select_from(rows).subquery()
        pairs = zip(names, rows.c, strict=True)
        return rows, [SqlColumn(str(name), value, stored[name].storage) for name, value in pairs]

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


class _Sampler:
    """The queries behind one sample."""

    def __init__(
        self,
        connection: sa.Connection,
        dialect: Dialect,
        rows: sa.FromClause,
        columns: Sequence[SqlColumn],
        settings: ReadOptions,
    ) -> None:
        self._connection = connection
        self._dialect = dialect
        self._rows = rows
        self._columns: dict[Name, SqlColumn] = {column.name: column for column in columns}
        self._settings = settings
        self._declared = {
            name: Declared(settings.missing_values_of(name)) for name in self._columns
        }
        target = settings.target
        if target is not None and not dialect.compares_exactly:
            # Rows left out by mistake could never be checked, so Python leaves these out.
            self._declared[target] = Declared(())
        self._known = sa.true() if target is None else ~self._hole(self._columns[target])

    def sample(self) -> Sample:
        limit = self._settings.max_rows
        census, without_target = self._census()
        if limit == "all" or census.rows <= limit:
            sample = Sample(self._fetch(list(self._columns.values()), self._known))
        else:
            if self._settings.group is not None:
                group = self._columns[self._settings.group]
                census = replace(census, largest_unit=self._largest_unit(group))
            plan = plan_sample(census, limit)
            sample = self._by_hash(census, plan, limit) or self._by_number(census, plan)
        zoned = (name for name, each in self._columns.items() if each.storage is Storage.ZONED)
        return replace(sample, without_target=without_target, zoneless=frozenset(zoned))

    def _hole(self, column: SqlColumn) -> Expression:
        return self._dialect.is_hole(column, self._declared[column.name])

    def _census(self) -> tuple[Census, int]:
        """The counts, and the number of rows with no target, in one pass."""
        target = self._settings.target
        tests = [
            self._hole(column) if name == target else self._hole(column) & self._known
            for name, column in self._columns.items()
        ]
        counts = [sa.func.count(sa.case((test, whole(1)))) for test in tests]
        query = sa.select(sa.func.count(), *counts).select_from(self._rows)
        rows, *found = map(int, self._connection.execute(query).one())
        holes = dict(zip(self._columns, found, strict=True))
        without_target = 0
        if target is not None:
            without_target, holes[target] = holes[target], 0
        return Census(rows - without_target, holes), without_target

    def _largest_unit(self, group: SqlColumn) -> int:
        sizes = (
            sa.select(sa.func.count().label("unit_rows"))
            .where(self._known, ~self._hole(group))
            .group_by(self._dialect.sort_key(group))
            .subquery()
        )
        return int(self._connection.scalar(sa.select(sa.func.max(sizes.c.unit_rows))) or 1)

    def _by_hash(self, census: Census, plan: Plan, max_rows: int) -> Sample | None:
        """A sample in one pass with no sort, unless identical rows would spoil it."""
        if not isinstance(self._dialect, Postgres):
            return None
        columns, group = list(self._columns.values()), self._settings.group
        draw = sql_draws.draw_from_values(self._dialect, columns, self._settings.random_state)
        if group is not None:
            if census.holes[group] or plan.keep_units > plan.keep:
                return None
            # Every unit is kept whole or not at all, so identical rows may share a draw.
            unit = sql_draws.unit_number(self._dialect, self._columns[group])
            draw = self._with_units(draw, unit, self._columns[group], plan)
            return self._drawn(columns, draw, self._known, census, plan)
        sample = self._drawn(columns, draw, self._known, census, plan, limit=2 * max_rows)
        return sample if len(sample.frame) < 2 * max_rows and self._is_fair(sample) else None

    def _by_number(self, census: Census, plan: Plan) -> Sample:
        """A sample for which the database sorts the table, so that each row has its own draw."""
        columns, group = list(self._columns.values()), self._settings.group
        numbers = [sql_draws.row_number(self._dialect, columns).label("row_place")]
        if group is not None:
            unit = sql_draws.unit_number(self._dialect, self._columns[group])
            numbers.append(unit.label("unit_place"))
        numbered = sa.select(*self._rows.c, *numbers).where(self._known).subquery()
        columns = [replace(each, value=numbered.c[at]) for at, each in enumerate(columns)]
        draw = sql_draws.draw_from_number(numbered.c.row_place, self._settings.random_state)
        if group is not None:
            of_group = next(column for column in columns if column.name == group)
            draw = self._with_units(draw, numbered.c.unit_place, of_group, plan)
        return self._drawn(columns, draw, sa.true(), census, plan)

    def _with_units(
        self, row_draw: Expression, unit: Expression, group: SqlColumn, plan: Plan
    ) -> Expression:
        """`source.draw_with_units` in SQL. A row with no group keeps its own draw."""
        unit_draw = sql_draws.draw_from_number(unit, ~self._settings.random_state)
        bound = _bound(plan.keep_units)
        return sa.case(
            (self._hole(group), row_draw),
            (unit_draw < bound, row_draw * bound // whole(SPAN)),
            else_=unit_draw,
        )

    def _drawn(
        self,
        columns: Sequence[SqlColumn],
        draw: Expression,
        known: Expression,
        census: Census,
        plan: Plan,
        limit: int | None = None,
    ) -> Sample:
        holes: dict[Name, Expression] = {column.name: self._hole(column) for column in columns}
        shares = [(holes[name], share) for name, share in plan.missing.items()]
        shares += [(~holes[name], share) for name, share in plan.filled.items()]
        shares.sort(key=lambda each: -each[1])
        bounds = [(test, _bound(share)) for test, share in shares]
        bound = sa.case(*bounds, else_=_bound(plan.keep)) if bounds else _bound(plan.keep)
        # Planners expect few rows from an equality, and only then scan in parallel.
        kept = sa.case((draw < bound, whole(1)), else_=whole(0)) == whole(1)
        if isinstance(self._dialect, Sqlite | Postgres) and not self._settings.missing_values:
            # On nulls, NaN and blanks these two agree with Python, and need no check.
            holes = {}
        flags = [divmod(at, FLAGS_IN_A_WORD) for at in range(len(holes))]
        words: list[Expression] = [whole(0)] * math.ceil(len(holes) / FLAGS_IN_A_WORD)
        for hole, (word, bit) in zip(holes.values(), flags, strict=True):
            words[word] += sa.case((hole, whole(1 << bit)), else_=whole(0))
        frame = self._fetch(columns, known & kept, [draw, *words], limit)
        draws, *packed = frame.iloc[:, len(columns) :].to_numpy(dtype=np.int64).T
        counted = {
            name: packed[word] >> bit & 1 == 1
            for name, (word, bit) in zip(holes, flags, strict=True)
        }
        return Sample(frame.iloc[:, : len(columns)], census, plan, draws / SPAN, counted=counted)

    def _fetch(
        self,
        columns: Sequence[SqlColumn],
        condition: Expression,
        numbers: Sequence[Expression] = (),
        limit: int | None = None,
    ) -> pd.DataFrame:
        values = [*map(self._dialect.fetched, columns), *numbers]
        storages = [column.storage for column in columns] + [Storage.INTEGER] * len(numbers)
        return fetch(self._connection, sa.select(*values).where(condition).limit(limit), storages)

    def _is_fair(self, sample: Sample) -> bool:
        """Whether no block of identical rows was kept whole, and none of weight was dropped."""
        census, plan, draws = sample.census, sample.plan, sample.draws
        assert census is not None and draws is not None
        sharing = np.unique(draws, return_counts=True)[1]
        by_chance = len(draws) ** 2 / (SPAN * plan.keep)
        if (sharing**2).sum() > LARGEST_DESIGN_EFFECT * len(draws) + by_chance:
            return False
        for at, (name, holes) in enumerate(census.holes.items()):
            missing = sample.counted.get(name)
            if missing is None:
                missing = find_holes(sample.frame[at]) if holes else np.zeros(len(draws), bool)
            for rows, count, share in (
                (missing, holes, plan.missing.get(name, plan.keep)),
                (~missing, census.rows - holes, plan.filled.get(name, plan.keep)),
            ):
                gap = np.count_nonzero(rows & (draws < share)) - count * share
                if abs(gap) > LARGEST_Z * math.sqrt(count * share * (1 - share)) + 1:
                    return False
        return True


def _bound(share: float) -> Expression:
    return whole(math.ceil(share * SPAN))
