"""Counting and sampling in the database."""

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

import missingness
from missingness.options import McarOptions, UsOptions
from missingness.sources.memory.source import PandasSource
from missingness.sources.sql import source as sql
from missingness.sources.sql.dialects import Dialect

ROWS, LIMIT = 8_000, 1_000


def sample_of(source, test="mi_mcar", **options):
    return source.sample(
        source.names(),
        {"mi_mcar": McarOptions, "mi_us": UsOptions}[test].parse({"max_rows": LIMIT, **options}),
    )


def sample(database, frame, test="mi_mcar", **options):
    with database.source(frame) as source:
        return sample_of(source, test, **options)


def in_order(drawn):
    rows = drawn.frame.assign(draw=drawn.draws)
    return rows.sort_values(list(rows)).reset_index(drop=True)


def orders(seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": np.arange(ROWS),
            "store": rng.choice(list("abcdefgh"), ROWS),
            "price": np.where(rng.random(ROWS) < 0.3, np.nan, rng.normal(size=ROWS)),
            "customer": rng.integers(0, 1_000, ROWS),
        }
    )


@pytest.mark.parametrize("group", [None, "customer"])
def test_the_sample_is_bounded_and_ignores_row_order(database, group):
    table, shuffled = (
        database.load(orders()),
        database.load(orders().sample(frac=1, random_state=1)),
    )
    first = sample(database, table, group=group)
    assert 0.7 * LIMIT < len(first.frame) < 1.3 * LIMIT
    assert in_order(first).equals(in_order(sample(database, shuffled, group=group)))
    other = sample(database, table, group=group, random_state=1)
    assert len(set(first.frame[0]) & set(other.frame[0])) < 0.3 * LIMIT


def test_the_sample_is_uniform(database):
    drawn = sample(database, orders())
    assert drawn.draws.max() < drawn.plan.keep + 1e-9
    assert drawn.draws.mean() / drawn.plan.keep == pytest.approx(0.5, abs=0.04)
    assert drawn.frame[0].mean() / ROWS == pytest.approx(0.5, abs=0.04)
    assert drawn.frame[2].isna().mean() == pytest.approx(0.3, abs=0.06)


def test_rare_holes_and_rare_values_are_kept(database):
    frame = orders()
    outage = frame.index[frame.store == "c"][:40]
    frame["weight"] = np.where(frame.index.isin(outage), np.nan, 1.0 + frame.id % 7)
    frame["coupon"] = np.where(frame.id % 400 == 0, 5.0, np.nan)
    table = database.load(frame)
    drawn = sample(database, table)
    assert (drawn.frame[4].isna().sum(), drawn.frame[5].notna().sum()) == (40, 20)
    with database.source(table) as source:
        found = missingness.mi_mcar(source, max_rows=LIMIT, columns=["weight"], exclude=["id"])
        assert missingness.mi_mcar(source, max_rows=LIMIT, columns=["price"]).passed
    assert (found.passed, found.rows, found.findings[0].related_to[0]) == (False, ROWS, "store")


@pytest.mark.parametrize("alone", [0, 800])
def test_groups_are_kept_whole_and_rows_without_one_stand_alone(database, alone):
    frame = orders()
    frame["customer"] = frame.customer.astype("Int64").mask(frame.id < alone)
    drawn = sample(database, frame, group="customer")
    sizes = drawn.frame[3].value_counts()
    assert len(sizes) > 80
    assert (sizes == frame.customer.value_counts()[sizes.index]).all()
    assert drawn.frame[3].isna().sum() == pytest.approx(alone * LIMIT / ROWS, rel=0.35)


def test_large_groups_are_thinned(database):
    drawn = sample(database, orders().assign(customer=np.arange(ROWS) % 25), group="customer")
    assert drawn.frame[3].nunique() == 25
    assert len(drawn.frame) == pytest.approx(LIMIT, rel=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_identical_rows_are_sampled_one_by_one(database, seed):
    frame = pd.DataFrame({"kind": ["a", "b"] * (ROWS // 2), "x": [1, 1, 1, None] * (ROWS // 4)})
    drawn = sample(database, frame, random_state=seed)
    assert len(drawn.frame) == pytest.approx(LIMIT, rel=0.15)
    assert drawn.frame[1].isna().mean() == pytest.approx(0.25, abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_a_block_of_identical_rows_among_distinct_ones_keeps_its_share(database, seed):
    frame = orders()
    frame.loc[: ROWS // 5, list(frame)] = [-1, "z", np.nan, -1]
    drawn = sample(database, frame, random_state=seed)
    assert (drawn.frame[0] == -1).mean() == pytest.approx(0.2, abs=0.05)


def untidy():
    frame = orders()
    pick = np.random.default_rng(1).choice
    return frame.assign(
        note=pick(["x", "é", "", "  ", "\t\n", "\u00a0", " N/A ", "-999.0", "!", None], ROWS),
        level=pick([1.5, -999.0, np.inf, np.nan], ROWS),
        day=pd.to_datetime(pick(["2024-05-01", "1900-01-01", None], ROWS)),
        zoned=pd.to_datetime(pick(["2024-05-01", "1900-01-01", None], ROWS), utc=True),
        flag=pd.array(pick([True, False, None], ROWS), dtype="boolean"),
    )


@pytest.mark.parametrize("declared", [None, ["N/A", -999, "1900-01-01", False, float("inf")]])
def test_the_census_counts_what_pandas_counts(database, declared):
    options = {"target": "note", "missing_values": declared}
    expected = sample_of(PandasSource(untidy()), "mi_us", **options)
    drawn = sample(database, untidy(), "mi_us", **options)
    assert (drawn.census, drawn.without_target) == (expected.census, expected.without_target)
    assert drawn.without_target > 0
    assert drawn.frame[4].str.strip().str.len().min() > 0


def test_standard_sql_serves_a_database_with_no_dialect_of_its_own(database, monkeypatch):
    monkeypatch.setattr(sql, "dialect_of", lambda name: Dialect())
    frame = orders().replace({"store": {"a": " ", "b": "N/A"}})
    options = {"group": "customer", "missing_values": ["N/A", 7]}
    expected = sample_of(PandasSource(frame), **options)
    drawn = sample(database, frame, **options)
    assert drawn.census.holes == expected.census.holes
    assert len(drawn.frame) == pytest.approx(LIMIT, rel=0.3)


def test_a_wide_table_is_sampled(database):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (250, 400))).add_prefix("c")
    assert 60 < len(sample(database, frame, max_rows=100).frame) < 140


@pytest.mark.postgres
def test_distinct_rows_are_sampled_with_no_sort(postgres):
    table, statements = postgres.load(untidy()), []
    with postgres.engine.connect() as connection:
        sa.event.listen(connection, "before_cursor_execute", lambda *a: statements.append(a[2]))
        sample_of(sql.SqlSource(connection, sa.table(table)))
    _describe, _census, blocks, draw = statements
    assert "ORDER BY" not in blocks + draw
