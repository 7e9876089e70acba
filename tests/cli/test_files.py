import json
import os

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(params=["jsonl", "json", "parquet"])
def orders(request, tmp_path):
    """Orders whose amount is mostly missing in store C."""
    rng = np.random.default_rng(0)
    records = [
        {
            "store": store,
            "tags": ["new"],
            "order": {
                "amount": None if store == "C" and rng.random() < 0.6 else rng.random(),
                "paid": rng.random(),
            },
            "age": int(rng.integers(18, 80)),
        }
        for store in rng.choice(list("ABC"), 400).tolist()
    ]
    path = tmp_path / "orders"
    if request.param == "parquet":
        pd.DataFrame(records).to_parquet(path)
    else:
        pd.DataFrame(records).to_json(path, orient="records", lines=request.param == "jsonl")
    return path


def test_a_field_is_a_column_and_a_list_is_said_to_be_closed(run, orders):
    code, out, _ = run("check", orders)
    assert code == 1 and "order.amount is missing" in out
    assert "Not opened: the nested values in tags " in out


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("--exclude order", 0),
        ("--exclude ORDER.Amount", 0),
        ("--exclude order.paid", 1),
        ("--columns order.amount", 1),
        ("--columns order", 1),
        ("--columns order.paid", 0),
        ("--exclude order --columns order.amount", 1),
        ("--given order.amount=store", 0),
        ("--given order=store --target order.paid", 0),
    ],
)
def test_flags_name_a_field_or_its_parent(run, orders, flags, code):
    assert run("check", orders, *flags.split()).code == code


def test_a_baseline_follows_the_fields(run, orders, tmp_path):
    stored, batch = tmp_path / "baseline.json", tmp_path / "batch.jsonl"
    assert run("baseline", orders, "-o", stored).code == 0
    assert run("check", orders, "--baseline", stored).code == 0
    record = {"store": "A", "tags": [], "ORDER": {"amount": 1, "paid": None}, "age": 30}
    batch.write_text(f"{json.dumps(record)}\n" * 200)
    code, out, _ = run("check", batch, "--baseline", stored)
    assert code == 1 and "order.paid" in out


def test_a_parents_flags_reach_the_reading_of_its_fields(run, tmp_path):
    path = tmp_path / "orders.jsonl"
    amounts = [*range(100), "declined"]
    path.write_text("".join(json.dumps({"n": 1, "order": {"x": x}}) + "\n" for x in amounts))
    assert run("check", path).code == 2
    for flag in ("--exclude=order", "--text=order", "--missing-values=order=declined"):
        assert run("check", path, flag).code == 0


@pytest.mark.parametrize("saved", ["to_csv", "to_parquet"])
def test_an_hour_is_the_same_before_and_after_the_clocks_change(run, tmp_path, saved):
    at = pd.date_range("2024-03-17", periods=4000, freq="10min", tz="Europe/Berlin")
    amount = np.where(at.hour == 5, np.nan, np.random.default_rng(0).random(len(at)))
    getattr(pd.DataFrame({"at": at, "amount": amount}), saved)(tmp_path / "day", index=False)
    assert run("check", tmp_path / "day").code == 1
    assert run("check", tmp_path / "day", "--given", "at:hour").code == 0


def test_broken_characters_reach_a_report(run, tmp_path):
    path, page = tmp_path / "posts.jsonl", tmp_path / "report.html"
    path.write_text('{"t\\ud83d": "a\\ud83d", "n": null}\n{"t\\ud83d": "b", "n": 1}\n' * 40)
    stray = os.fsdecode(b"caf\xe9")
    assert run("report", path, "-o", page, "--title", stray, "--missing-values", stray).code == 0
    assert r"t\ud83d" in page.read_text(encoding="utf-8")


def test_an_error_in_a_workbook_names_its_sheet(run, tmp_path):
    table = pd.DataFrame({"age": range(30), "Age": range(30)}).set_axis(["age", "age"], axis=1)
    table.to_excel(tmp_path / "t.xlsx", sheet_name="Sales", index=False)
    code, _, error = run("check", tmp_path / "t.xlsx")
    assert code == 2 and "names repeat" in error and "'Sales'" in error
