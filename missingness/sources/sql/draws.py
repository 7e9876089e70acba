"""Draws computed in the database: whole numbers below `SPAN` that ignore the order of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from missingness.model.table import scramble
from missingness.sources.sql.dialects import Dialect
from missingness.sources.sql.dialects.columns import Expression, SqlColumn, whole
from missingness.sources.sql.dialects.postgres import Postgres

# A prime, and small enough that a product of two draws fits a BIGINT.
SPAN = 2**31 - 1


def row_number(dialect: Dialect, columns: Sequence[SqlColumn]) -> Expression:
    """Each row's place in an order set by its values. Identical rows get different places."""
    if isinstance(dialect, Postgres):
        return sa.func.row_number().over(order_by=_row_hash(dialect, columns, seed=0))
    return sa.func.row_number().over(order_by=[dialect.sort_key(each) for each in columns])


def unit_number(dialect: Dialect, group: SqlColumn) -> Expression:
    """A number that the rows of one unit share."""
    if isinstance(dialect, Postgres):
        return dialect.hash(group, 1).bitwise_and(whole(2**62 - 1))
    return sa.func.dense_rank().over(order_by=dialect.sort_key(group))


def draw_from_number(number: Expression, seed: int) -> Expression:
    """A random cubic modulo a prime: any four draws are independent, and it needs no hash."""
    first, *rest = (whole(each % SPAN) for each in _constants(seed, 4))
    # On Databricks a row's number has 32 bits, and the products would overflow.
    reduced = sa.cast(number, sa.BigInteger) % whole(SPAN)
    draw = first
    for coefficient in rest:
        draw = (draw * reduced + coefficient) % whole(SPAN)
    return draw


def draw_from_values(dialect: Postgres, columns: Sequence[SqlColumn], seed: int) -> Expression:
    """A draw that needs no sort, but that identical rows share."""
    mixed = sa.func.hashint8extended(_row_hash(dialect, columns, seed), whole(1))
    return mixed.bitwise_and(whole(2**62 - 1)) % whole(SPAN)


def at_random(
    dialect: Dialect, columns: Sequence[SqlColumn], most: int, seed: int
) -> "sa.Select[Any]":
    """So many rows, as they are fetched."""
    values: list[Any] = [dialect.fetched(each).label(f"c{at}") for at, each in enumerate(columns)]
    if isinstance(dialect, Postgres):
        return sa.select(*values).order_by(draw_from_values(dialect, columns, seed)).limit(most)
    *values, place = (
        sa.select(*values, row_number(dialect, columns).label("row_place")).subquery().c
    )
    return sa.select(*values).order_by(draw_from_number(place, seed)).limit(most)


def _row_hash(dialect: Postgres, columns: Sequence[SqlColumn], seed: int) -> Expression:
    hashes = list(map(dialect.hash, columns, _constants(seed, len(columns))))
    # Paired off, since a chain as long as a wide table would overflow the stack.
    while len(hashes) > 1:
        odd_one = hashes[len(hashes) // 2 * 2 :]
        pairs = zip(hashes[::2], hashes[1::2], strict=False)
        hashes = [*(left.bitwise_xor(right) for left, right in pairs), *odd_one]
    return hashes[0]


def _constants(seed: int, count: int) -> list[int]:
    start = scramble(np.array([(seed + 1) % 2**64], dtype=np.uint64))
    keys = np.arange(count, dtype=np.uint64)
    keys += start
    return [int(each) >> 2 for each in scramble(keys)]
