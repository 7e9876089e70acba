"""Below `max_rows`, where a table lives changes nothing."""

import datetime
from decimal import Decimal
from functools import cache

import numpy as np
import pyarrow as pa
import pytest

import missingness

ROWS = 400
# The rows are stored in another order, which changes the last digits of a sum.
ROUNDING = 1e-3


def odd_types(rng, fault):
    """Every awkward type. The fault makes holes that depend on a decimal, a date and a zone."""
    cents, days, hours = (rng.integers(0, most, ROWS) for most in (100_000, 700, 5_000))
    flag = rng.random(ROWS) < 0.5
    lost = rng.random((5, ROWS)) < 0.08
    if fault:
        lost[:3] |= np.array([cents > 75_000, days < 150, hours > 3_800])
    start = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)
    ratio = rng.normal(size=ROWS)
    ratio[lost[0] & flag] = np.nan
    label = np.where(lost[2] & flag, " ", rng.choice(["a", "b", "c"], ROWS))
    return pa.table(
        {
            "decimal": pa.array([Decimal(int(each)) / 100 for each in cents], pa.decimal128(10, 2)),
            "date": [start.date() + datetime.timedelta(days=int(each)) for each in days],
            "zoned": pa.array(
                [start + datetime.timedelta(hours=int(each)) for each in hours],
                pa.timestamp("us", "America/New_York"),
            ),
            "naive": pa.array(rng.integers(0, 10**9, ROWS) * 10**6, pa.timestamp("us")),
            "nan and null": pa.array(ratio, mask=lost[0] & ~flag),
            "boolean": pa.array(rng.random(ROWS) < 0.3, mask=lost[1]),
            "blank and null": pa.array(label, mask=lost[2] & ~flag),
            "whole": pa.array(rng.integers(0, 9, ROWS), mask=lost[3]),
            "all null": pa.nulls(ROWS, pa.float64()),
            "y": pa.array(rng.normal(size=ROWS) + 3 * fault * lost[3], mask=lost[4]),
        }
    )


def odd_names(rng, fault):
    """Names that SQL, Spark or polars would read as syntax, and declared missing values."""
    store = rng.choice(["north", "south", "it's 100%"], ROWS)
    lost = rng.random((2, ROWS)) < 0.1
    lost[0] |= fault & (store == "it's 100%")
    return pa.table(
        {
            "store name": store,
            "a.b": np.where(lost[0], -999, rng.integers(0, 500, ROWS)),
            'say "when"': np.where(lost[1], "N/A", rng.choice(["now", "later"], ROWS)),
            **{name: rng.normal(size=ROWS) for name in ("50% off", "it's", "`tick`", "^.*$", "*")},
            "y": np.where(rng.random(ROWS) < 0.2 + 0.7 * fault * lost[1], "yes", "no"),
        }
    )


OPTIONS = {
    odd_types: {"on_untested": "warn", "timezone": "America/New_York"},
    odd_names: {"missing_values": [-999, "N/A"]},
}


@cache
def table_of(build, fault, seed=0):
    return build(np.random.default_rng(seed), fault)


def run_tests(build, data):
    options = OPTIONS[build]
    reading = {name: options.get(name) for name in ("missing_values", "timezone")}
    accepted = missingness.Baseline.fit(table_of(build, False, seed=1).to_pandas(), **reading)
    return (
        missingness.mi_mcar(data, **options),
        missingness.mi_us(data, "y", **options),
        missingness.drift(data, accepted, **options),
    )


@cache
def on_pandas(build, fault):
    return run_tests(build, table_of(build, fault).to_pandas())


@pytest.mark.filterwarnings("ignore::missingness.MissingnessWarning")
@pytest.mark.parametrize(("build", "fault"), [(odd_types, 1), (odd_types, 0), (odd_names, 1)])
def test_every_source_agrees_with_pandas(store, build, fault):
    results = run_tests(build, store(table_of(build, bool(fault)).take(np.arange(ROWS)[::-1])))
    for result, expected in zip(results, on_pandas(build, bool(fault)), strict=True):
        assert result.passed == expected.passed == (not fault)
        assert result.p_value == pytest.approx(expected.p_value, rel=ROUNDING, abs=0)
        assert [each.p_value for each in result.findings] == pytest.approx(
            [each.p_value for each in expected.findings], rel=ROUNDING, abs=0
        )
        assert str(result) == str(expected)
