"""The statement that counts rows and marks by period and cell."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from missingness.columns.holes import Declared
from missingness.model.counts import Axis
from missingness.model.plain import Name
from missingness.sources.sql.dialects import Dialect
from missingness.sources.sql.dialects.columns import Expression, SqlColumn, template, whole
from missingness.sources.tally import Tally


def counting(tally: Tally, columns: Mapping[Name, SqlColumn], dialect: Dialect) -> Any:
    """Its rows are those that `Tally.groups_in` takes."""

    def is_hole(name: Name, declared: Sequence[Any]) -> Expression:
        return dialect.is_hole(columns[name], Declared(declared))

    def key(name: Name, edges: Sequence[Any], otherwise: Expression) -> Expression:
        value = dialect.place_among(columns[name], edges) if edges else otherwise
        return sa.case((~is_hole(name, tally.declared.get(name, ())), value))

    def cell(axis: Axis) -> Expression:
        assert axis.column is not None
        found = key(axis.column, axis.cuts, dialect.label(columns[axis.column]))
        return template(dialect.EXACT, template(dialect.TEXT, found)) if axis.cuts else found

    time = None if tally.time is None else columns[tally.time]
    period = (
        whole(0) if tally.time is None else key(tally.time, tally.edges, columns[tally.time].value)
    )
    keys = [period, *map(cell, tally.axes[1:])]
    flags = [sa.case((each, whole(1))) for each in tally.flags(is_hole)]
    # Labelled first, since some databases do not match a key that holds a parameter.
    marked = sa.select(*(each.label(f"k{at}") for at, each in enumerate([*keys, *flags])))
    rows = marked.cte("marked") if len(keys) > 2 else dialect.to_group(marked)
    when, *cells = rows.c[: len(keys)]
    numbers = [sa.func.count(), *map(sa.func.count, rows.c[len(keys) :])]
    shown = when if time is None or tally.edges else dialect.fetched(replace(time, value=when))
    if not cells:
        return sa.select(whole(0), shown, sa.null(), *numbers).group_by(when)
    parts = enumerate(cells, start=1)
    return sa.union_all(
        *(sa.select(whole(x), shown, y, *numbers).group_by(when, y) for x, y in parts)
    )
