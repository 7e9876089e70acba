"""The stored form of a baseline."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import missingness
from benchmarks.drift_cases import lose, shop
from missingness import Baseline, MissingnessError, drift

VERSION_1 = Path(__file__).with_name("baseline_v1.json")
VERSION_1_BATCHES = VERSION_1.with_name("baseline_v1_batches.json")
VERSION_2 = VERSION_1.with_name("baseline_v2.json")
VERSION_4 = VERSION_1.with_name("baseline_v4.json")


def visits(start):
    """A table with one of each kind of cause. numpy promises that RandomState never changes."""
    number = np.arange(start, start + 4000)
    draws = np.random.RandomState(start).random_sample((11, len(number)))
    table = pd.DataFrame(
        {
            "at": pd.Timestamp("2026-01-01") + pd.to_timedelta(number * 17, unit="min"),
            "plan": np.array(["free", "plus", "pro"])[(3 * draws[0]).astype(int)],
            "store": [f"s{each:02d}" for each in (40 * draws[1]).astype(int)],
            "age": np.floor(18 + 60 * draws[2]),
            "score": draws[3],
        }
    )
    chances = {
        "by_plan": np.where(table.plan == "pro", 0.4, 0.05),
        "by_store": np.where(table.store == "s07", 0.8, 0.05),
        "by_rule": table.age < 30,
        "by_curve": 0.02 + 0.7 * table.score**2,
        "by_pair": 0.5 - 2 * (table.score - 0.5) * (draws[2] - 0.5),
        "by_hour": np.where(table["at"].dt.hour < 3, 0.6, 0.05),
        "by_time": np.where((number >= 1000) & (number < 1200), 1, 0.05),
    }
    for (name, chance), draw in zip(chances.items(), draws[4:], strict=True):
        table[name] = np.where(draw < chance, -1.0, 1.0)
    return table.assign(twin=table.by_plan, note="x")


def day(number):
    """Batches of customers' visits, whose rate of holes wanders overall and by plan."""
    table = visits(4000 * number)[["plan", "score"]].assign(customer=np.arange(4000) // 4)
    chance = 0.1 + 0.05 * (number % 3) + 0.15 * (number % 2) * (table.plan == "pro")
    return table.assign(x=np.where(np.random.RandomState(number).rand(4000) < chance, None, "a"))


@pytest.fixture(scope="module")
def stored():
    return json.loads(VERSION_1.read_text())


def opened(path):
    """The baseline, once it is known to have all counts and options, and to survive a new save."""
    baseline, old = Baseline.load(path), json.loads(path.read_text())
    new = baseline.to_dict()
    assert Baseline.from_dict(json.loads(json.dumps(new))) == baseline and new["version"] == 4
    assert all(new[key] == old[key] for key in ("rows", "batches"))
    assert old["options"].items() <= new["options"].items()
    for before, now in zip(old["columns"], new["columns"], strict=True):
        assert all(now.get(key) == before.get(key) for key in ("name", "placeholders", "left_out"))
        holes = now["marks"][0]["count"][0] if before["holes"] else 0
        assert holes / new["rows"] == pytest.approx(
            before["holes"] / before.get("rows", old["rows"]), 1e-4
        )
        labelled = (x for each in before.get("causes", ()) for x in each["by"] if "reads" not in x)
        for axis in labelled:
            assert {*axis.get("labels", ())} <= {
                x for y in new["axes"].values() for x in y.get("labels", ())
            }
    return baseline


def test_version_1_hours_stay_in_utc():
    later = visits(50_000)
    in_tokyo = later.assign(at=later["at"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    migrated = Baseline.from_dict(Baseline.load(VERSION_1).to_dict())
    assert drift(in_tokyo, VERSION_1).passed and drift(in_tokyo, migrated).passed
    assert not drift(later.assign(at=later["at"].dt.tz_localize("Asia/Tokyo")), migrated).passed


def zoned_day(number):
    table = day(number).assign(email=lambda t: t.customer.map("c{}@example.org".format))
    table["at"] = visits(4000 * number)["at"].dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")
    table["by_hour"] = np.where(table["at"].dt.hour == 2, np.nan, 1.0)
    lost = np.random.RandomState(number).rand(1000)[table.customer] < 0.2
    return table.assign(by_customer=np.where(lost, np.nan, 1.0)).drop(columns="customer")


def test_version_2_opens_whole_and_gives_its_verdicts():
    baseline = opened(VERSION_2)
    assert "batch 3" in str(baseline) and drift(zoned_day(11), baseline).passed
    (finding,) = drift(lose(zoned_day(11), "x", 0.6), baseline).findings
    assert finding.column == "x"


def test_version_1_still_opens_whole_and_gives_its_verdicts():
    baseline = opened(VERSION_1)
    assert drift(visits(0), VERSION_1).passed
    later = visits(50_000)
    assert drift(later[(later.age < 50) | (later.plan == "pro")], baseline).passed
    (finding,) = drift(lose(later, "by_curve", 0.5 * (later.plan == "plus")), baseline).findings
    assert (finding.column, finding.related_to) == ("by_curve", ("plan",))


def test_version_1_keeps_how_its_batches_differ():
    baseline = opened(VERSION_1_BATCHES)
    batch = day(11)
    assert drift(batch, baseline).passed
    (finding,) = drift(lose(batch, "x", 0.6 * (batch.score > 0.8)), baseline).findings
    assert (finding.column, finding.related_to) == ("x", ("score",))


def test_a_baseline_survives_every_kind_of_storage(tmp_path):
    table = visits(0).rename(columns={"plan": 'plän "\n', "age": 7})
    baseline = Baseline.fit(table, missing_values=[-1], exclude="note")
    baseline.save(tmp_path / "b.json")
    copies = [
        Baseline.load(tmp_path / "b.json"),
        Baseline.from_dict(json.loads(json.dumps(baseline.to_dict(), allow_nan=False))),
        pickle.loads(pickle.dumps(baseline)),
    ]
    assert copies == [baseline] * 3 and len({baseline, *copies}) == 1
    assert baseline != Baseline.load(VERSION_1)
    assert [path.name for path in tmp_path.iterdir()] == ["b.json"]


def test_the_file_is_small_and_holds_no_rows(tmp_path):
    table = shop(0, rows=20_000)
    table["remark"] = "private remark " + table.number.astype(str)
    table.loc[:3, ["job", "income"]] = ["astronaut", np.nan]
    table["customer"] = "person" + (table.number // 8).astype(str)
    table = lose(table, "visits", table.debt > 5000)
    Baseline.fit(table, group="customer").save(tmp_path / "b.json")
    text = (tmp_path / "b.json").read_text()
    assert len(text) < 8000 and "freelance" in text
    assert not any(word in text for word in ("private", "astronaut", "person", "c000"))
    values = pd.concat([table.debt, table.income]).dropna()
    assert not any(str(value)[:9] in text for value in values)


def test_a_file_that_an_editor_saved_again_still_opens(tmp_path, stored):
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "b.json").write_text(json.dumps(stored, sort_keys=True), encoding)
        assert Baseline.load(tmp_path / "b.json") == Baseline.load(VERSION_1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not JSON"),
        (VERSION_1.read_bytes()[:900], "damaged"),
        (pickle.dumps({"format": 1}), "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b'{"name": "a suite"}', "is not a baseline"),
        (b'{"format": "gx-missingness baseline", "version": 5}', "version 5.*Upgrade"),
        (b'{"format": "gx-missingness baseline", "version": 1}', "'rows', field required"),
    ],
    ids=range(7),
)
def test_a_bad_file_gets_an_error_that_names_it(tmp_path, content, words):
    (tmp_path / "b.json").write_bytes(content)
    with pytest.raises(MissingnessError, match=f"b.json.*{words}"):
        drift(visits(0), tmp_path / "b.json")


def test_a_path_that_cannot_be_used_is_named(tmp_path):
    with pytest.raises(MissingnessError, match=r"Cannot read the baseline .*nowhere"):
        Baseline.load(tmp_path / "nowhere.json")
    with pytest.raises(MissingnessError, match="Cannot write"):
        Baseline.load(VERSION_1).save(tmp_path / "nowhere" / "b.json")


def places(value, path=()):
    """A path to every part of a document, with only the first of a list of plain values."""
    if isinstance(value, dict):
        keys = list(value)
    else:
        keys = (
            range(len(value) if isinstance(value[0], dict) else 1)
            if isinstance(value, list) and value
            else ()
        )
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


@pytest.mark.parametrize(
    "sample", [VERSION_1, VERSION_1_BATCHES, VERSION_2, VERSION_4], ids=lambda path: path.stem
)
def test_damage_anywhere_is_noticed(sample):
    stored = json.loads(sample.read_text())
    kinds = {
        (*(key for key in path if isinstance(key, str)), type(path[-1])): path
        for path in places(stored)
    }
    assert len(kinds) > 25
    for path in kinds.values():
        for wrong in (float("nan"), {"a": {"b": [[]]}}):
            damaged = part = copy.deepcopy(stored)
            for key in path[:-1]:
                part = part[key]
            part[path[-1]] = wrong
            with pytest.raises(MissingnessError):
                Baseline.from_dict(damaged)


def test_parts_that_do_not_fit_together_are_noticed(stored):
    def model(plain, name):
        return next(each for each in plain["columns"] if each["name"] == name)

    changes = {
        "needs": lambda plain: model(plain, "by_plan")["causes"][0]["effects"].pop(),
        "not among": lambda plain: plain["columns"].remove(model(plain, "plan")),
    }
    for words, change in changes.items():
        damaged = copy.deepcopy(stored)
        change(damaged)
        with pytest.raises(MissingnessError, match=words):
            Baseline.from_dict(damaged)


@pytest.mark.parametrize(("key", "value"), [("holes", True), ("holes", "7"), ("variation", None)])
def test_a_value_of_the_wrong_type_is_damage(key, value):
    stored = json.loads(VERSION_1.read_text())
    stored["columns"][0][key] = value
    with pytest.raises(missingness.MissingnessError, match=f"damaged.*{key}"):
        missingness.Baseline.from_dict(stored)


def readings(seed):
    """Site c sends -999 for half of its readings, and a few counts are zero."""
    draws = np.random.RandomState(seed).random_sample((4, 2000))
    site = np.array(["a", "b", "c"])[(3 * draws[0]).astype(int)]
    level = np.where((site == "c") & (draws[1] < 0.5), -999, np.round(40 * draws[2], 1))
    return pd.DataFrame({"site": site, "level": level, "count": np.floor(30 * draws[3])})


def test_version_1_goes_on_reading_a_placeholder_as_a_value():
    path = VERSION_1.with_name("baseline_v1_placeholder.json")
    with pytest.warns(
        missingness.MissingnessWarning, match="-999 in level.*fit the baseline again"
    ):
        assert drift(readings(1), path).passed
    assert not drift(lose(readings(1), "level", 0.3), path, not_missing="all").passed


def test_version_3_opens_whole_and_gives_its_verdicts():
    path, batch = VERSION_1.with_name("baseline_v3.json"), readings(1)
    result = drift(batch, opened(path))
    assert result.passed and result.missing["level"] > 0.1
    batch.loc[batch["site"] == "a", "count"] = 0
    assert [each.value for each in drift(batch, path).findings] == [0]


def dated(number):
    table = readings(number).assign(day=pd.Timestamp("2026-03-02") + pd.Timedelta(days=number))
    table["level"] = table["level"] * (np.nan if number == 2 else 1)
    return table.assign(unit=np.where(table["level"].between(-1, 99), "mg", None))


def test_version_4_opens_whole_and_gives_its_verdicts():
    baseline, batch = Baseline.load(VERSION_4), dated(9)
    assert baseline.to_dict() == json.loads(VERSION_4.read_text())
    assert "batch 3" in str(baseline) and drift(batch, baseline).passed
    (finding,) = drift(lose(batch, "level", 0.5 * (batch.site == "a")), baseline).findings
    assert (finding.column, finding.related_to) == ("level", ("site",))


def test_no_label_of_under_20_rows_is_stored_though_its_holes_gather():
    table = readings(0).assign(site=lambda t: t.site.mask(t.index < 19, "hamlet"))
    table["site"] = table.site.mask(table.index >= 1980, "village")
    text = json.dumps(Baseline.fit(lose(table, "count", ~table.site.isin([*"abc"]))).to_dict())
    assert "village" in text and "hamlet" not in text


@pytest.mark.parametrize(
    ("words", "change"),
    [
        ("counts by 'site'", lambda plain: plain["axes"]["site"]["rows"][0].pop()),
        ("for 5 batches", lambda plain: plain["sizes"].pop()),
        ("unknown axis", lambda plain: plain["axes"].pop("site")),
        ("more marks than rows", lambda plain: plain["sizes"].__setitem__(0, 1)),
        ("not among", lambda plain: plain["columns"].pop(0)),
    ],
)
def test_counts_that_do_not_fit_together_are_noticed(words, change):
    damaged = json.loads(VERSION_4.read_text())
    change(damaged)
    with pytest.raises(MissingnessError, match=words):
        Baseline.from_dict(damaged)


def test_version_3_passes_the_rows_from_which_it_was_made_though_it_did_not_count_their_words():
    stored = json.loads(VERSION_1.with_name("baseline_v3.json").read_text())
    batch = readings(1)
    traces = batch.assign(count=batch["count"].astype(str).mask(batch["count"] == 7, "T"))
    assert drift(traces, Baseline.from_dict(stored)).passed
    assert not drift(
        batch.assign(count=traces["count"].mask(batch.site == "a", "T")), Baseline.from_dict(stored)
    )
