"""The queries behind one sample of a database's table."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import sqlalchemy as sa

from missingness.columns.holes import Declared
from missingness.model.plain import Name
from missingness.options import ReadOptions
from missingness.sources.blocks import BUCKETS, has_blocks
from missingness.sources.source import (
    Census,
    Plan,
    Sample,
    plan_sample,
)
from missingness.sources.sql import draws as sql_draws
from missingness.sources.sql.dialects import Dialect
from missingness.sources.sql.dialects.columns import Expression, SqlColumn, Storage, whole
from missingness.sources.sql.dialects.postgres import Postgres
from missingness.sources.sql.dialects.sqlite import Sqlite
from missingness.sources.sql.draws import SPAN
from missingness.sources.sql.fetching import fetch

# So many flags fit the smallest INTEGER.
FLAGS_IN_A_WORD = 30


class Sampler:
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
            sample = self._by_hash(census, plan) or self._by_number(census, plan)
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

    def _by_hash(self, census: Census, plan: Plan) -> Sample | None:
        """A sample with no sort, unless identical rows would spoil it."""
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
        buckets = sa.select((draw % whole(BUCKETS)).label("bucket")).where(self._known)
        rows = self._dialect.to_group(buckets)
        counted = sa.select(sa.func.count()).select_from(rows).group_by(rows.c.bucket)
        counts = np.fromiter(self._connection.scalars(counted), float)
        return None if has_blocks(counts) else self._drawn(columns, draw, self._known, census, plan)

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
    ) -> Sample:
        holes: dict[Name, Expression] = {column.name: self._hole(column) for column in columns}
        shares = [(holes[name], share) for name, share in plan.missing.items()]
        shares += [(~holes[name], share) for name, share in plan.filled.items()]
        shares.sort(key=lambda each: -each[1])
        bounds = [(test, _bound(share)) for test, share in shares]
        bound = sa.case(*bounds, else_=_bound(plan.keep)) if bounds else _bound(plan.keep)
        # Planners expect few rows from an equality, and only then scan in parallel.
        kept = sa.case((draw < bound, whole(1)), else_=whole(0)) == 1
        if isinstance(self._dialect, Sqlite | Postgres) and not self._settings.missing_values:
            # On nulls, NaN and blanks these two agree with Python, and need no check.
            holes = {}
        flags = [divmod(at, FLAGS_IN_A_WORD) for at in range(len(holes))]
        words: list[Expression] = [whole(0)] * math.ceil(len(holes) / FLAGS_IN_A_WORD)
        for hole, (word, bit) in zip(holes.values(), flags, strict=True):
            words[word] += sa.case((hole, whole(1 << bit)), else_=whole(0))
        frame = self._fetch(columns, known & kept, [draw, *words])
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
    ) -> pd.DataFrame:
        values = [*map(self._dialect.fetched, columns), *numbers]
        storages = [column.storage for column in columns] + [Storage.INTEGER] * len(numbers)
        return fetch(self._connection, sa.select(*values).where(condition), storages)


def _bound(share: float) -> Expression:
    return whole(math.ceil(share * SPAN))
