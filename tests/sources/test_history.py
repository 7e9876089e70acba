"""Every source selects the window where the table lives, and agrees with pandas."""

from functools import cache

import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa

import missingness
from benchmarks.streams import START, orders, outage
from tests.sources.test_rows_at_fault import selected

ZONE = "America/New_York"
TIMES = {
    "timestamp": (lambda at: at, {"period": "day"}),
    "zoned": (lambda at: at.dt.tz_localize(ZONE), {"period": "day", "timezone": ZONE}),
    "text": (lambda at: at.astype(str), {"period": "day"}),
    "date": (lambda at: at.dt.date, {}),
    "number": (lambda at: (at - START).dt.days, {}),
}


@cache
def history(name):
    table = orders(12, outage(11, 11), rows=150).rename(columns={"order": "row"})
    at_fault = table["amount"].isna() & (table["store"] == "B") & (table.index >= 11 * 150)
    table = table.assign(at=TIMES[name][0](table["at"]))
    return table, set(table["row"][at_fault])


@pytest.mark.parametrize("name", TIMES)
def test_every_source_agrees_with_pandas(store, name):
    (table, rows), options = history(name), TIMES[name][1]
    data = store(pa.Table.from_pandas(table))
    result = missingness.monitor(data, "at", **options)
    assert result.summary == missingness.monitor(table, "at", **options).summary
    assert result.rows == 150
    assert selected(result.findings[0], data) == rows
    assert missingness.monitor(data, "at", delay=1, **options).passed


def test_a_backtest_and_a_baseline_cut_any_source(store):
    table = history("timestamp")[0]
    data, options = store(pa.Table.from_pandas(table)), {"time": "at", "period": "day"}
    nights = missingness.backtest(data, since="2024-01-08", **options).to_frame()
    assert nights["passed"].tolist() == [True, True, True, False]
    assert missingness.Baseline.fit(data, **options).to_dict()["batches"] == 12


@pytest.mark.parametrize("name", ["timestamp", "zoned", "text", "date"])
def test_times_far_ahead_do_not_become_the_latest_period(store, name):
    table, (written, options) = orders(12, outage(11, 11), rows=150), TIMES[name]
    table.loc[:39, "at"] = pd.Timestamp(2199, 12, 31)
    data = store(pa.Table.from_pandas(table.assign(at=written(table["at"]))))
    with pytest.warns(missingness.MissingnessWarning, match="far ahead: 40"):
        result = missingness.monitor(data, "at", **options)
    assert result.rows == 150 and result.findings[0].related_to == ("store",)


@pytest.mark.parametrize("text", ["", "0000-00-00", "unknown"])
def test_text_that_is_no_time_is_counted(store, text):
    table = orders(12, outage(11, 11), rows=150).astype({"at": str})
    table.loc[:2, "at"] = text
    data = store(pa.Table.from_pandas(table))
    with pytest.warns(missingness.MissingnessWarning, match="far ahead: 3"):
        assert not missingness.monitor(data, "at", period="day").passed


def test_a_placeholder_does_not_set_how_times_are_written(store):
    table = orders(12, outage(11, 11), rows=150)
    table["at"] = (table["at"] + pd.Timedelta(hours=9)).dt.strftime("%Y-%m-%dT%H:%M:%S+09:00")
    table.loc[0, "at"] = "9999-12-31"
    with pytest.warns(missingness.MissingnessWarning, match="far ahead: 1"):
        result = missingness.monitor(
            store(pa.Table.from_pandas(table)), "at", period="day", timezone="UTC"
        )
    assert result.rows == 150 and not result.passed


def test_bytes_that_are_no_text_do_not_stop_the_count(store):
    table = history("timestamp")[0]
    table = table.assign(key=[bytes([200 + each % 4]) for each in range(len(table))])
    assert not missingness.monitor(store(pa.Table.from_pandas(table)), "at", period="day").passed


@pytest.mark.postgres
@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_a_night_takes_three_statements_and_each_that_reads_rows_is_bounded(store):
    source, seen = store(pa.Table.from_pandas(history("timestamp")[0])), []
    source.names()
    sa.event.listen(source._connection, "before_cursor_execute", lambda *x: seen.append(x[2]))
    assert not missingness.monitor(source, "at", period="day").passed
    latest, *others = seen
    assert "LIMIT" in latest and len(others) == 2 and all('"at" >= ' in each for each in others)


@pytest.mark.filterwarnings("ignore::missingness.MissingnessWarning")
@pytest.mark.parametrize("name", ["zoned", "text", "number"])
def test_every_source_goes_on_from_a_memory(store, name, tmp_path):
    (table, rows), options = history(name), TIMES[name][1] | {"memory": tmp_path / "m"}
    # SQLAlchemy shows a reserved word of Snowflake in capitals, and a memory knows columns by name.
    shown = {"row": "ROW"} if store.kind == "snowflake" else {}
    missingness.monitor(table[: 9 * 150].rename(columns=shown), "at", **options)
    late = table[6 * 150 : 7 * 150].assign(items=float("nan"))
    data = store(pa.Table.from_pandas(pd.concat([table[300:], late], ignore_index=True)))
    found = {each.column: each for each in missingness.monitor(data, "at", **options).alarms}
    assert {*found} == {"amount", "items"} and selected(found["amount"], data) == rows
