"""Finding the fields of a database's structs and JSON documents."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from missingness.columns.nested import MOST_KEYS_READ, Fields, field_keys
from missingness.sources.sql.dialects import Dialect
from missingness.sources.sql.dialects.columns import Place, Storage

# With a struct's type, or with how many values of each JSON type a field has.
Shaped = tuple[Place, Any]


def fields_of(
    connection: sa.Connection, dialect: Dialect, rows: sa.FromClause, column: Shaped
) -> Fields[Shaped]:
    place, kinds = column

    def inside(key: int | str, storage: Storage | None = Storage.JSON) -> Place:
        return replace(place, keys=(*place.keys, key), storage=storage or Storage.OTHER)

    if getattr(kinds, "id", "") == "struct":
        children = enumerate(kinds.children, start=1)
        return {name: (inside(at, dialect.storage_of(x)), x) for at, (name, x) in children}, True
    if place.storage is not Storage.JSON:
        return {}, True
    roots = sa.select(dialect.root_of(place).label("root")).select_from(rows).subquery()
    value = dialect.reach(place, roots.c.root)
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
    fields = {key: (inside(key), shapes[key]) for key in keys}
    return fields, len(keys) == len(shapes) and "array" not in kinds
