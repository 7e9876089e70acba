"""Every figure in a sentence is what a user gets by filtering the table."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import missingness

CONDITIONS = {
    "store": lambda t: t["store"] == "B",
    "age": lambda t: t["age"] < 40,
    "score": lambda t: t["score"].between(0.2, 0.7),
    "plan": lambda t: t["plan"] != "free",
}


def customers(seed, rows=4_000):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "store": rng.choice(list("ABC"), rows),
            "age": rng.integers(18, 80, rows),
            "score": rng.random(rows),
            "plan": rng.choice(["free", "plus", "pro"], rows),
            "income": pd.Series(rng.gamma(5, 9, rows)).mask(rng.random(rows) < 0.04),
        }
    )


def damaged(table, inside, loss):
    lost = inside & (np.random.default_rng(0).random(len(table)) < loss)
    return table.assign(income=table["income"].mask(lost))


def count_by_sql(table, finding):
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("t", database)
        return database.execute(f"SELECT count(*) FROM t WHERE {finding.sql('sqlite')}").fetchone()[
            0
        ]


def is_rounded(text, share):
    return abs(float(text) - 100 * share) <= 0.5 * 10 ** -len(text.partition(".")[2]) + 1e-9


@given(
    names=st.lists(st.sampled_from([*CONDITIONS]), min_size=1, max_size=3, unique=True),
    loss=st.floats(0.6, 0.95),
    seed=st.integers(0, 1_000),
    against_baseline=st.booleans(),
)
def test_the_segment_is_the_planted_one_and_has_the_rates_that_are_stated(
    names, loss, seed, against_baseline
):
    clean = customers(seed)
    planted = np.all([CONDITIONS[name](clean) for name in names], axis=0)
    table = damaged(clean, planted, loss)
    if against_baseline:
        result = missingness.drift(table, missingness.Baseline.fit(customers(seed + 1)))
    else:
        result = missingness.mi_mcar(table)
    finding = result.findings[0]
    inside, holes = finding.segment.mask(table), count_by_sql(table, finding)
    assert (inside & planted).sum() >= 0.8 * (inside | planted).sum()
    stated = re.search(r"([\d.]+)% of rows where .*?([\d.]+)% of the others", finding.description)
    assert is_rounded(stated[1], holes / inside.sum())
    assert is_rounded(stated[2], (table["income"].isna().sum() - holes) / (~inside).sum())


def test_an_even_rise_names_no_segment():
    table = damaged(customers(1), True, 0.3)
    (finding,) = missingness.drift(table, missingness.Baseline.fit(customers(2))).findings
    assert finding.segment is None
    assert len(finding.rows(table)) == count_by_sql(table, finding) == table["income"].isna().sum()


def test_the_damaged_group_is_named_though_it_is_the_larger():
    clean = customers(3)
    table = damaged(clean, clean["store"] != "A", 0.7)
    (finding,) = missingness.mi_mcar(table).findings
    assert finding.segment.mask(table).tolist() == (table["store"] != "A").tolist()


def test_a_few_rows_are_counted():
    table = customers(4).assign(income=1.0)
    table.loc[:7, ["store", "income"]] = "Z", np.nan
    assert "all 8 rows where store is 'Z'" in str(missingness.mi_mcar(table))


def test_runs_of_holes_are_called_outages():
    table = customers(5).assign(at=pd.date_range("2024-01-01", periods=4_000, freq="7min"))
    lost = np.isin(np.arange(4_000) // 50, [3, 19, 30, 58, 71])
    result = missingness.mi_mcar(table.assign(income=table["score"].mask(lost)))
    assert "5 outages along at, of 50 rows each" in str(result)


def test_a_pass_still_gives_each_share_of_holes():
    table = customers(6)
    result = missingness.mi_mcar(table)
    assert result.passed
    assert result.missing == pytest.approx(table.isna().mean().to_dict())
