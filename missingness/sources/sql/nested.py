"""Finding the fields of a database's structs and JSON documents."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from missingness.columns.nested import MOST_KEYS_READ, Fields, field_keys
from missingness.sources.sql.dialects import Dialect, DuckDb, Expression, Storage, whole


@dataclass(frozen=True)
class Place:
    """A column or field, which `reach` finds in the column `root`.

    `shape` is a struct's type, or how many values of each JSON type a field has.
    """

    root: Expression
    storage: Storage
    shape: Any = None
    reach: Callable[[Expression], Expression] = lambda value: value

    def inside(
        self, step: Callable[[Expression, Any], Expression], key: Any, **changes: Any
    ) -> "Place":
        return replace(self, reach=lambda value: step(self.reach(value), key), **changes)


def fields_of(
    connection: sa.Connection, dialect: Dialect, rows: sa.FromClause, place: Place
) -> Fields[Place]:
    if isinstance(dialect, DuckDb) and getattr(place.shape, "id", "") == "struct":
        step = sa.func.struct_extract_at
        return {
            name: place.inside(step, whole(at), storage=dialect.storage_of(kind), shape=kind)
            for at, (name, kind) in enumerate(place.shape.children, start=1)
        }, True
    if place.storage is not Storage.JSON:
        return {}, True
    roots = sa.select(place.root.label("root")).select_from(rows).subquery()
    value, kinds = place.reach(roots.c.root), place.shape
    if not isinstance(kinds, Mapping):
        found = sa.select(dialect.json_type(value).label("kind")).select_from(roots).subquery()
        counted = sa.select(found.c.kind, sa.func.count()).group_by(found.c.kind)
        kinds = {kind: count for kind, count in connection.execute(counted)}  # noqa: C416
    if "object" not in kinds:
        return {}, True
    # The whole table is read, since a key may first occur in its last rows.
    entries, kind = dialect.json_entries(value)
    pairs = (
        sa.select(entries.c.key, kind.label("kind"))
        .select_from(roots.join(entries, sa.true()))
        .where(dialect.json_type(value) == "object")
        .subquery()
    )
    commonest = sa.select(pairs.c.key, pairs.c.kind, sa.func.count()).group_by(*pairs.c)
    commonest = commonest.order_by(sa.func.count().desc(), *pairs.c).limit(MOST_KEYS_READ)
    shapes: dict[str, dict[str, int]] = {}
    for key, each, count in connection.execute(commonest):
        shapes.setdefault(key, {})[each] = count
    keys = field_keys({key: sum(each.values()) for key, each in shapes.items()}, kinds["object"])
    fields = {key: place.inside(dialect.json_field, key, shape=shapes[key]) for key in keys}
    return fields, len(keys) == len(shapes) and "array" not in kinds
