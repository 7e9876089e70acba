"""Values that stand for a missing one: clear ones count, doubtful ones warn, true ones stay."""

import datetime
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.io.stata import StataMissingValue

import missingness
from missingness import MissingnessWarning

ROWS = 1_200
pytestmark = pytest.mark.filterwarnings("error::missingness.MissingnessWarning")


def dates(rng):
    return pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 400, ROWS), unit="D")


CLEAR = {
    "far below": (lambda rng: rng.gamma(5, 3, ROWS).round(1), -999),
    "below zero": (lambda rng: rng.lognormal(10, 1, ROWS).round(), -9999),
    "float32": (lambda rng: rng.gamma(5, 3, ROWS).astype("f4"), np.float32(-999.9)),
    "far above": (lambda rng: rng.integers(18, 90, ROWS), 9999),
    "a word among numbers": (lambda rng: rng.gamma(5, 3, ROWS).round(1).astype(str), "unknown"),
    "a spelling": (lambda rng: rng.choice(["red", "green"], ROWS), "NULL"),
    "an epoch": (dates, pd.Timestamp("1970-01-01")),
}
DOUBTFUL = {
    "one sensor": (lambda rng: rng.gamma(5, 3, ROWS).round(1), -200),
    "voucher": (lambda rng: rng.lognormal(3.5, 0.6, ROWS).round(2), -10),
    "plan": (lambda rng: rng.choice([0, 15, 50], ROWS), 999),
    "timeout": (lambda rng: rng.lognormal(4, 0.5, ROWS).round(), 30_000),
    "store": (lambda rng: rng.integers(100, 140, ROWS).astype(str), "ONLINE"),
    "temperature": (lambda rng: rng.normal(15, 12, ROWS).round(1), -200),
    "amount": (lambda rng: rng.lognormal(3, 0.6, ROWS).round(2), 999),
    "paid": (lambda rng: rng.uniform(5, 80, ROWS).round(2), -99),
    "store_id": (lambda rng: rng.integers(100, 140, ROWS), 9999),
    "quota": (lambda rng: rng.integers(20, 90, ROWS), -1),
    "answer": (lambda rng: rng.integers(1, 6, ROWS), 9),
    "opened": (dates, pd.Timestamp("1987-06-01")),
    "blood pressure": (lambda rng: rng.normal(75, 9, ROWS).round(), 0),
    "label": (lambda rng: rng.choice(["red", "green"], ROWS), "unknown"),
}
TRUE = {
    "children": (lambda rng: rng.poisson(2, ROWS), 0),
    "claim": (lambda rng: rng.lognormal(7, 1.2, ROWS).round(2), 0),
    "price": (lambda rng: rng.choice([199, 299, 349, 499, 649], ROWS), 999),
    "age": (lambda rng: rng.integers(18, 99, ROWS), 99),
    "country": (lambda rng: rng.choice(["DE", "ZA", "BR", "KE"], ROWS), "NA"),
}


def sent(name, case):
    """Site C sends the value in half of its rows. The second item marks them."""
    rng, (draw, value) = np.random.default_rng(0), case
    site = rng.choice(list("ABC"), ROWS)
    chosen = (site == "C") & (rng.random(ROWS) < 0.5)
    return pd.DataFrame({"site": site, name: pd.Series(draw(rng)).mask(chosen, value)}), chosen


@pytest.mark.parametrize("name", CLEAR)
def test_a_clear_one_counts_until_it_is_declared_a_value(name):
    table, chosen = sent("x", CLEAR[name])
    before = table.copy()
    result = missingness.mi_mcar(table)
    assert not result.passed
    assert f"in x ({chosen.sum()})" in " ".join(result.notes)
    assert result.findings[0].rows(table).index.tolist() == np.flatnonzero(chosen).tolist()
    pd.testing.assert_frame_equal(table, before)
    for kept in ("all", [CLEAR[name][1]], {"x": [CLEAR[name][1]]}):
        assert missingness.mi_mcar(table, not_missing=kept).missing["x"] == 0


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubtful_one_stays_and_the_warning_says_what_counting_it_would_do(name):
    table, value = sent(name, DOUBTFUL[name])[0], DOUBTFUL[name][1]
    with pytest.warns(MissingnessWarning, match="would make the check fail.*missing_values="):
        assert missingness.mi_mcar(table).passed
    assert not missingness.mi_mcar(table, missing_values={name: [value]}).passed
    assert missingness.mi_mcar(table, not_missing=[value]).passed


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("one sensor", True),
        ("temperature", True),
        ("plan", False),
        ("answer", True),
        ("quota", True),
        ("voucher", False),
        ("store", False),
    ],
)
def test_a_far_value_counts_where_several_columns_share_it(name, counts):
    table, chosen = sent("x", DOUBTFUL[name])
    two = table.assign(y=table.x.to_numpy()[::-1])
    with warnings.catch_warnings(action="ignore"):
        assert missingness.mi_mcar(two).missing["x"] == 0
        three = two.assign(z=np.roll(table.x, 1))
        assert missingness.mi_mcar(three).missing["x"] == counts * chosen.mean()


def test_a_declared_code_of_stata_matches():
    table, chosen = sent("x", CLEAR["far below"])
    table["x"] = table.x.astype(object).mask(chosen, pd.Series([StataMissingValue(102)] * ROWS))
    result = missingness.mi_mcar(table, missing_values=[".a"])
    assert result.findings[0].rows(table).index.tolist() == np.flatnonzero(chosen).tolist()
    with pytest.warns(MissingnessWarning, match=r"'\.a'"):
        assert missingness.mi_mcar(table).passed


@pytest.mark.parametrize("name", TRUE)
def test_a_true_value_stays_quiet(name):
    result = missingness.mi_mcar(sent(name, TRUE[name])[0])
    assert result.passed and result.missing[name] == 0


@pytest.mark.parametrize("max_rows", ["all", 600])
def test_every_source_counts_them_in_the_whole_table(store, max_rows):
    table, chosen = sent("x", CLEAR["far below"])
    born = dates(np.random.default_rng(1)).date
    born[chosen] = datetime.date(1900, 1, 1)
    table = table.assign(colour=sent("x", CLEAR["a spelling"])[0]["x"], born=born)
    result = missingness.mi_mcar(store(pa.Table.from_pandas(table)), max_rows=max_rows)
    assert not result.passed
    assert result.missing == {"site": 0} | dict.fromkeys(["x", "colour", "born"], chosen.mean())


def test_an_address_among_numbers_is_not_written_out():
    table, _ = sent("x", (CLEAR["a word among numbers"][0], "someone@example.org"))
    assert "example.org" not in str(missingness.mi_mcar(table).to_dict())
