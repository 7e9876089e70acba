"""Where a database counts holes in another way than Python, the verdict is still Python's."""

import numpy as np
import pandas as pd
import pytest

import missingness
from missingness.options import UsOptions
from missingness.sources.reading.tables import read_table
from missingness.sources.sql import source as sql
from missingness.sources.sql.dialects import Dialect

ROWS, LIMIT = 6_000, 1_500
OPTIONS = {"missing_values": [-999, "NA"], "max_rows": LIMIT}


@pytest.fixture(params=["sqlite", pytest.param("duckdb", marks=pytest.mark.ibis)])
def engine(request):
    return request.getfixturevalue(request.param)


def sales():
    rng = np.random.default_rng(0)
    columns = {"store": list("ABCDE"), "grade": ["x", "y"], "age": range(60)}
    return pd.DataFrame({name: rng.choice(each, ROWS) for name, each in columns.items()})


def spoilt(rows, values):
    frame = sales()
    frame.loc[rows(frame), "grade"] = values
    return frame


def at_store(count):
    return lambda frame: frame.index[frame.store == "C"][:count]


@pytest.mark.parametrize("count", [30, 700])
@pytest.mark.parametrize("spelling", ["-9.99e2", "\r", "\u00a0"])
def test_a_spelling_that_the_query_overlooks_is_counted(engine, spelling, count):
    with engine.source(spoilt(at_store(count), spelling)) as source:
        result = missingness.mi_mcar(source, **OPTIONS)
        assert missingness.patterns(source, **OPTIONS).n_missing["grade"] == count
    assert not result.passed
    assert result.findings[0].related_to == ("store",)


def test_too_many_spellings_to_learn_give_an_estimate_and_fair_rows(engine):
    """The nulls, which the engine counts, lie at one store, and all holes together do not."""
    frame = sales()
    lost = np.random.default_rng(1).random(ROWS) < 0.1
    frame.loc[lost, "grade"] = [f"-999.{'0' * (20 + at)}" for at in range(lost.sum())]
    frame.loc[lost & (frame.store == "C"), "grade"] = None
    with engine.source(frame) as source:
        result = missingness.mi_mcar(source, **OPTIONS)
        counted = missingness.patterns(source, **OPTIONS).n_missing["grade"]
    assert result.passed
    assert "grade is estimated from the sample" in str(result)
    assert counted == pytest.approx(lost.sum(), rel=0.25)


def test_a_target_in_an_overlooked_spelling_is_left_out(engine):
    frame = spoilt(at_store(700), "-9.99e2").assign(price=[1.5, 2.5, None] * (ROWS // 3))
    settings = UsOptions.parse({"target": "grade", **OPTIONS})
    with engine.source(frame) as source:
        table, _ = read_table(source, settings)
    assert (table.rows, table.target.holes) == (ROWS - 700, 700)
    assert table["price"].holes == frame.price[frame.grade != "-9.99e2"].isna().sum()


@pytest.fixture
def ignoring_case(duckdb, monkeypatch):
    """Standard SQL on a column whose collation takes Na for NA."""
    monkeypatch.setattr(sql, "dialect_of", lambda name: Dialect())

    def source(frame):
        table = duckdb.load(frame)
        duckdb.execute(f"ALTER TABLE {table} ALTER grade TYPE VARCHAR COLLATE NOCASE")
        return duckdb.source(table)

    return source


@pytest.mark.ibis
@pytest.mark.parametrize("count", [60, 700, ROWS])
def test_a_count_that_is_too_high_is_lowered(ignoring_case, count):
    frame = spoilt(at_store(count) if count < ROWS else lambda frame: frame.index[60:], "Na")
    with ignoring_case(frame) as source:
        result = missingness.mi_mcar(source, **OPTIONS)
    assert "the table has no missing values" in result.summary
    assert "estimated" in str(result)


@pytest.mark.ibis
@pytest.mark.parametrize(("max_rows", "error"), [("all", 0), (LIMIT, 0.03)])
def test_a_target_is_not_lost_to_a_collation(ignoring_case, max_rows, error):
    frame = spoilt(at_store(900), ["NA", "Na", "Na"] * 300)
    settings = UsOptions.parse({"target": "grade", **OPTIONS, "max_rows": max_rows})
    with ignoring_case(frame) as source:
        table, _ = read_table(source, settings)
    assert list(table.target.levels) == ["Na", "x", "y"]
    assert table.rows == pytest.approx(ROWS - 300, rel=error)
    assert table.rows + table.target.holes == ROWS
