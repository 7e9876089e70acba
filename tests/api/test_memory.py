"""The counts that are kept between runs."""

import json
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import missingness
from benchmarks.streams import START, day, orders, outage, steady, weekly
from missingness import Baseline, MissingnessError, MissingnessWarning
from tests.api.test_incidents import lose

pytestmark = pytest.mark.filterwarnings("ignore::missingness.MissingnessWarning")


def days(table, first, last=None):
    return table[(table["at"] - START).dt.days.between(first, first if last is None else last)]


def monitor(table, memory, **options):
    return missingness.monitor(table, **{"time": "at", "period": "day", **options}, memory=memory)


def told(result):
    return [(x.column, x.value, x.status, x.since) for x in result.alarms], result.resolved


@pytest.fixture(scope="module")
def table():
    return orders(60, steady, rows=400)


@pytest.fixture
def memory(table, tmp_path):
    """It ends on day 33."""
    with pytest.warns(MissingnessWarning, match="did not exist"):
        assert monitor(days(table, 0, 33), tmp_path / "orders.json").passed
    return tmp_path / "orders.json"


def test_tonights_rows_get_the_verdict_of_the_whole_table(tmp_path):
    table = orders(48, outage(36, 39, weekly), rows=500)
    table.loc[days(table, 43, 44).query("store == 'D'").index, "items"] = -1
    monitor(days(table, 0, 33), tmp_path / "m")
    seen = []
    for number in range(34, 48):
        seen.append(told(monitor(days(table, number), tmp_path / "m")))
        assert seen[-1] == told(monitor(days(table, 0, number), None))
    assert sum(bool(alarms) for alarms, _ in seen) == 6 and sum(len(x) for _, x in seen) == 2


@pytest.mark.parametrize("label", [lambda x: x + 7, "load_{}".format, lambda x: day(x).date()])
def test_batches_need_no_period(table, tmp_path, label):
    table = lose(table, 11, stores="B")
    table = table.assign(load=(table["at"] - START).dt.days.map(label))
    options = {"time": "load", "period": None}
    monitor(days(table, 0, 9), tmp_path / "m", **options)
    results = [monitor(days(table, x), tmp_path / "m", **options) for x in (10, 11, 12)]
    assert [[(x.status, x.since) for x in each.alarms] for each in results] == [
        *([], [("new", label(11))], [("ongoing", label(11))])
    ]


def test_calendar_columns_are_no_defaults_in_a_batch_of_one_day(table, tmp_path):
    at = table["at"].dt
    table = table.assign(day=at.day, weekday=at.day_name(), load=at.day_of_year + 1000)
    monitor(days(table, 0, 40), tmp_path / "m")
    assert all(monitor(days(table, each), tmp_path / "m").passed for each in (41, 42, 43))
    assert not monitor(days(table, 44).assign(age=33), tmp_path / "m").passed


def test_batches_that_lose_their_times_keep_failing(table, memory):
    table = table.assign(at=table["at"].mask(table["order"] % 4 > 0))
    assert not any(monitor(table[400 * x : 400 * x + 400], memory).passed for x in (34, 35, 36))


def test_a_batch_with_the_wrong_year_does_not_stop_the_memory(table, memory):
    monitor(days(table, 34).assign(at=lambda rows: rows["at"] + pd.Timedelta(days=366)), memory)
    results = [monitor(days(lose(table, 35), x), memory, at=day(x)) for x in (35, 36)]
    assert [each.alarms[0].status for each in results] == ["new", "ongoing"]


def test_an_excluded_column_keeps_its_history(table, memory):
    assert monitor(days(table, 34), memory, exclude=["amount"]).passed
    assert not monitor(lose(days(table, 35), 0, stores="B"), memory).passed


def test_an_empty_batch_passes_only_on_a_day_that_is_usually_closed(table, tmp_path):
    monitor(days(table[table["at"].dt.day_of_week < 5], 0, 32), tmp_path / "m")
    assert [monitor(table[:0], tmp_path / "m", at=day(x)).passed for x in (33, 35)] == [True, False]


def test_a_memory_can_grow_from_nothing(table, tmp_path):
    table = lose(table, 6, stores="B")
    results = [monitor(days(table, each), tmp_path / "m") for each in range(7)]
    assert [each.passed for each in results] == [False] * 4 + [True, True, False]
    assert results[-1].alarms and "memory" in monitor(days(table, 6), None).summary


@pytest.mark.parametrize("extra", [0, 1])
def test_a_rebuild_never_becomes_the_usual_state(table, memory, extra):
    rebuilt = lose(pd.concat([table, table[::50][: 999 * extra]]), 0, stores="B")
    for number in (34, 34, 35, 36):
        result = monitor(days(rebuilt, 0, number), memory)
        assert any("'B'" in each.description for each in result.alarms)
    assert len(result.alarms) == 1 and result.alarms[0].status == "ongoing"


def test_a_dropped_column_fails_until_it_is_back_accepted_or_excluded(table, memory):
    without = table.drop(columns="items")
    first, second = (monitor(days(without, each), memory) for each in (34, 35))
    assert "absent" in first.alarms[0].description and second.alarms[0].status == "ongoing"
    assert monitor(days(without, 36), memory, accept=[first.alarms[0].accept()]).passed
    assert monitor(days(table, 37), memory).resolved == ("items",)
    assert monitor(days(without, 38), memory, exclude=["items"]).passed


def test_a_new_column_is_watched_from_its_third_period(table, memory):
    table = lose(table.assign(tip=table["age"] / 7), 37, column="tip")
    assert [monitor(days(table, x), memory).passed for x in range(34, 38)] == [True] * 3 + [False]


def test_a_long_outage_is_never_forgotten_and_the_file_stays_small(tmp_path):
    table, path, sizes = lose(orders(330, steady, rows=60), 30, share=0.6), tmp_path / "m", []
    for first in range(0, 330, 30):
        result = monitor(days(table, first, first + 29), path, columns=["amount"])
        assert {each.since for each in result.alarms} == ({day(30).date()} if first else set())
        sizes.append(path.stat().st_size)
    assert sizes[-1] < 1.1 * sizes[-5] and Baseline.load(path).to_dict()["batches"] < 170


def test_late_rows_fail_on_their_night_and_on_its_retry(table, memory):
    late = pd.concat([table, days(table, 31).assign(amount=np.nan)])
    for _ in range(2):
        (finding,) = monitor(days(late, 0, 34), memory).alarms
        assert finding.since == day(31).date() and len(finding.rows(late)) >= 400
    assert monitor(days(late, 0, 35), memory).passed


def test_sound_late_rows_pass_and_are_kept(table, memory):
    assert monitor(days(pd.concat([table, days(table, 31)[:50]]), 0, 34), memory).passed
    assert Baseline.load(memory).to_dict()["sizes"][31] == 450


def test_an_outage_between_two_runs_fails_until_it_is_mended(table, memory):
    broken = days(lose(table, 35, 35), 0, 37)
    first, retry = (monitor(broken, memory) for _ in range(2))
    assert told(first) == told(retry) == ([("amount", None, "new", day(35).date())], ("amount",))
    assert monitor(days(table, 0, 37), memory).passed


def test_sound_rows_do_not_raise_a_past_alarm_again_and_others_do(table, memory):
    broken = lose(table, 34, 34)
    assert not monitor(days(broken, 0, 34), memory).passed
    sound = pd.concat([broken, days(table, 34)[:30]])
    for _ in range(2):
        assert told(monitor(days(sound, 0, 35), memory)) == ([], ("amount",))
    assert not monitor(days(pd.concat([sound, days(broken, 34)[:30]]), 0, 36), memory).passed


def test_fewer_rows_overwrite_nothing(table, memory):
    assert not monitor(lose(days(table, 33), 0)[:300], memory).passed
    assert Baseline.load(memory).to_dict()["sizes"][-1] == 400
    assert not monitor(days(table, 34), memory).resolved


@pytest.mark.parametrize("deleted", [0, 1])
def test_a_delayed_column_is_counted_again(table, tmp_path, deleted):
    def as_of(number, table):
        ripe = lose(days(table, 0, number), number - 1, column="items")
        return ripe[(ripe["at"] >= day(number)) | (ripe["order"] % 100 >= deleted)]

    results = [
        monitor(as_of(x, lose(table, 45, column="items")), tmp_path / "m", delay={"items": 2})
        for x in range(20, 48)
    ]
    assert [each.passed for each in results] == [True] * 27 + [False]


def test_only_new_rows_without_a_time_fail(table, tmp_path):
    def with_timeless(number, count):
        return pd.concat([days(table, 0, number), table[:count].assign(at=pd.NaT)])

    monitor(with_timeless(33, 1000), tmp_path / "m")
    assert monitor(with_timeless(34, 1020), tmp_path / "m").passed
    for _ in range(2):
        assert "300 rows that came" in monitor(with_timeless(35, 1320), tmp_path / "m").summary
    assert monitor(with_timeless(36, 1320), tmp_path / "m").passed


def test_a_past_period_and_a_backtest_never_write(table, memory):
    before = memory.read_bytes()
    assert not monitor(lose(table, 20, 20), memory, at=day(20)).passed
    missingness.backtest(table, "at", period="day", memory=memory)
    assert memory.read_bytes() == before


def test_naming_a_column_personal_scrubs_it(table, tmp_path):
    table, path = table.assign(store=table["store"] + "-ward"), tmp_path / "m"
    monitor(days(table, 0, 33), path)
    assert "B-ward" in path.read_text()
    monitor(days(table, 34), path, personal=["store"])
    assert "-ward" not in path.read_text()
    result = monitor(lose(days(table, 35), 0, stores=["B-ward"]), path)
    assert not result.passed and "-ward" not in path.read_text() + str(result)


@pytest.mark.parametrize(
    ("damage", "options", "words"),
    [
        (lambda text: text[: len(text) // 2], {}, "damaged"),
        (lambda text: "", {}, "damaged"),
        (lambda text: text.replace('"memory"', '"other"'), {}, "no memory"),
        (lambda text: text, {"period": "week"}, "period='day'"),
        (lambda text: text, {"missing_values": [7]}, "missing_values=None"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_left_alone(table, memory, damage, options, words):
    memory.write_text(text := damage(memory.read_text()))
    with pytest.raises(MissingnessError, match=words):
        monitor(table, memory, **options)
    assert memory.read_text() == text


def test_a_killed_write_leaves_the_old_file(table, memory, monkeypatch):
    before = memory.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("os.fsync", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        monitor(days(table, 34), memory)
    assert memory.read_bytes() == before and monitor(days(table, 34), memory).passed


def at_once(table, memory):
    runs = [threading.Thread(target=monitor, args=(days(table, x), memory)) for x in range(34, 38)]
    for each in runs:
        each.start()
    for each in runs:
        each.join()
    return Baseline.load(memory).to_dict()["batches"]


def test_runs_at_once_lose_nothing(table, memory):
    assert at_once(table, memory.as_uri()) == 38


def test_it_opens_as_a_baseline(table, memory):
    baseline = Baseline.load(memory)
    assert missingness.drift(days(table, 40), baseline).passed
    assert not missingness.drift(lose(days(table, 40), 0, stores="B"), baseline).passed


def test_the_stored_sample_opens_and_runs(tmp_path):
    """Never edit the sample: add one for a new form."""
    path = shutil.copy(Path(__file__).parents[1] / "stored" / "memory_v4.json", tmp_path)
    (finding,) = monitor(days(orders(9, outage(7, 8), rows=200), 8), path).alarms
    assert (finding.status, finding.since) == ("ongoing", day(7).date())
    assert len(json.loads(Path(path).read_text())["memory"]["visits"]) == 9


@pytest.fixture
def bucket(monkeypatch):
    moto = pytest.importorskip("moto.server", reason="moto is not installed")
    import requests

    server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address = "http://{}:{}".format(*server.get_host_and_port())
    own = {"ENDPOINT_URL": address, "ALLOW_HTTP": "true", "REGION": "us-east-1"}
    for name, value in (own | {"ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    requests.put(f"{address}/counts", timeout=10).raise_for_status()
    yield "s3://counts"
    server.stop()


@pytest.mark.s3
def test_it_may_live_in_an_object_store(table, bucket):
    url = f"{bucket}/shop/orders.json"
    assert monitor(days(table, 0, 33), url).warnings
    assert at_once(table, url) == 38
    assert not monitor(lose(days(table, 38), 0, stores="B"), url).passed
    with pytest.raises(MissingnessError, match="Cannot write s3://mistyped"):
        monitor(table, "s3://mistyped/orders.json")
