"""An outage that the sample all but misses is found in the exact counts."""

from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import missingness
from missingness.sources.opening import open_source

ROWS, SAMPLED = 20_000, 1_000
OUTAGES = {
    "store": lambda t: t["store"] == "s007",
    "at": lambda t: t["at"].dt.floor("h") == pd.Timestamp("2024-01-09 14:00"),
}


@cache
def sales(cause=None, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "store": [f"s{each:03d}" for each in rng.integers(0, 400, ROWS)],
            "at": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(0, 400 * 3_600, ROWS), unit="s"),
            "amount": pd.Series(rng.gamma(3, 9, ROWS)).mask(rng.random(ROWS) < 0.3),
        }
    )
    return table.assign(amount=table["amount"].mask(OUTAGES[cause](table))) if cause else table


@pytest.mark.parametrize("cause", [None, *OUTAGES])
def test_on_every_source(store, cause):
    table = sales(cause)
    result = missingness.mi_mcar(store(pa.Table.from_pandas(table)), max_rows=SAMPLED)
    assert result.passed == (cause is None)
    if cause:
        assert result.findings[0].segment.mask(table).tolist() == OUTAGES[cause](table).tolist()


@pytest.mark.parametrize(("column", "passes"), [("amount", False), ("tip", True)])
def test_a_check_of_fewer_columns_shares_the_counts_of_a_suite(store, monkeypatch, column, passes):
    table = sales("store")
    table = table.assign(tip=sales(None, 1)["amount"])[["tip", *table]]
    source = open_source(store(pa.Table.from_pandas(table)))
    alone = missingness.mi_mcar(source, columns=[column], max_rows=SAMPLED)
    source.memo = {}
    missingness.mi_mcar(source, max_rows=SAMPLED)
    monkeypatch.setattr(source, "outliers", None)
    shared = missingness.mi_mcar(source, columns=[column], max_rows=SAMPLED)
    assert shared.passed == passes and shared.message == alone.message


def test_against_a_baseline_which_may_know_the_outage():
    def passes(batch, accepted):
        baseline = missingness.Baseline.fit(accepted, max_rows=SAMPLED)
        return missingness.drift(batch, baseline, max_rows=SAMPLED).passed

    assert passes(sales(None, 1), sales())
    assert not passes(sales("store", 1), sales())
    assert passes(sales("store", 1), sales("store"))


def test_an_accepted_one_hides_no_other():
    table = sales("store")
    options = {"max_rows": SAMPLED}
    options["accept"] = [missingness.mi_mcar(table, **options).findings[0].accept()]
    assert missingness.mi_mcar(table, **options).passed
    table = table.assign(amount=table["amount"].mask(table["store"] == "s100"))
    assert not missingness.mi_mcar(table, **options).passed


@pytest.mark.parametrize(("first_day", "passes"), [(0, True), (5, False), (7, False)])
def test_against_a_history_a_label_may_always_be_empty_but_not_go_empty(first_day, passes):
    for seed in range(3):
        table = sales(None, seed).drop(columns="at").assign(day=np.arange(ROWS) % 8)
        table["store"] = table["store"].str[1:].astype(int).mod(80).map("s{}".format)
        lost = (table["store"] == "s7") & (table["day"] >= first_day)
        table["amount"] = table["amount"].mask(lost)
        assert missingness.monitor(table, "day", max_rows=SAMPLED).passed == passes
