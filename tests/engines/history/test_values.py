"""An outage in disguise: a default in place of a null."""

import numpy as np
import pandas as pd
import pytest

from missingness import Baseline, drift

pytestmark = pytest.mark.filterwarnings("ignore::missingness.MissingnessWarning")


def sales(seed, rows=2_000):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "store": rng.choice(list("ABCDE"), rows),
            "month": "January",
            "loaded": pd.Timestamp("2024-02-01"),
            "colour": rng.choice(["red", "green", "blue"], rows),
            "price": rng.gamma(9, 4, rows).round(2),
            "delay": pd.Series(rng.normal(3, 8, rows).round()).mask(rng.random(rows) < 0.1),
        }
    )


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(sales(0))


@pytest.mark.parametrize(
    ("column", "value"), [("delay", 0), ("delay", -1), ("price", 0), ("colour", "unknown")]
)
def test_one_source_sends_a_default(baseline, column, value):
    batch = sales(1)
    inside = (batch["store"] == "B") & batch[column].notna()
    batch.loc[inside, column] = value
    (finding,) = drift(batch, baseline).findings
    assert (finding.column, finding.value, finding.related_to) == (column, value, ("store",))
    assert finding.description.startswith(f"{column} is {value!r} in ")
    assert finding.rows(batch).index.equals(batch.index[inside])
    assert drift(batch, baseline, accept=[finding.accept()]).passed
    assert drift(batch, baseline, not_missing={column: [value]}).passed


def test_the_value_that_replaced_the_holes_is_named(baseline):
    (finding,) = drift(sales(1).fillna(0), baseline).findings
    assert "0 has taken the place of the missing values" in finding.description
    assert set(finding.rows(sales(1).fillna(0))["delay"]) == {0}
    assert drift(sales(2).fillna(0), baseline, accept=[finding.accept()]).passed
    assert not drift(sales(2).assign(delay=0), baseline, accept=[finding.accept()]).passed


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t,
        lambda t: t.assign(store=t["store"].mask(t.index % 3 == 0, "F")),
        lambda t: t.assign(month="February", loaded=pd.Timestamp("2024-03-01")),
        lambda t: t.assign(price=t["price"].mask(t["colour"] == "red", 19.99)),
    ],
    ids=["nothing", "a new store", "a new month and load date", "a sale price"],
)
def test_ordinary_news_is_no_alarm(baseline, change):
    assert all(drift(change(sales(seed)), baseline) for seed in range(1, 6))
