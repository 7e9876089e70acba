"""From an alarm to its rows and to a green run, and a file against its own history."""

import json
import subprocess
import sys

import pandas as pd

from benchmarks.streams import orders, outage
from missingness.cli.as_flags import as_flags


def test_the_rows_at_fault_are_written_with_their_lines_and_no_formula(run, save, tmp_path):
    path = save(change=lambda frame: frame.assign(Note="=1+1"))
    assert run("check", path, "--rows", tmp_path / "rows.csv").code == 1
    table, rows = pd.read_csv(path), pd.read_csv(tmp_path / "rows.csv")
    at_fault = table[(table["Job"] == "free lance") & table["Income"].isna()]
    assert rows["missingness_line"].tolist() == (at_fault.index + 2).tolist()
    assert rows["Age"].tolist() == at_fault["Age"].tolist()
    assert set(rows["Note"]) == {"'=1+1"}


def test_the_rows_never_overwrite_the_table(run, save):
    path = save()
    before = path.read_bytes()
    assert run("check", path, "--rows", path).code == 2
    assert path.read_bytes() == before


def test_the_entry_in_a_failure_makes_the_next_batch_pass(run, save):
    entry = next(x for x in run("check", save()).out.splitlines() if x.lstrip().startswith("{"))
    assert run("check", save(seed=1), "--accept", entry).code == 0
    assert run("check", save(seed=1, job="fixed"), "--accept", entry).code == 1


def test_a_file_against_its_history(run, tmp_path):
    path, page = tmp_path / "orders.csv", tmp_path / "nights.html"
    orders(10, outage(9, 9), rows=300).to_csv(path, index=False)
    periods = "--time", "at", "--period", "day"
    failed = run("check", path, *periods)
    assert failed.code == 1 and "store is 'B'" in failed.out
    assert run("check", path, *periods, "--at", "2024-01-09").code == 0
    assert run("baseline", path, *periods, "-o", tmp_path / "b.json").code == 0
    nights = json.loads(run("backtest", path, *periods, "--json", "-o", page).out)
    assert [each["passed"] for each in nights["periods"]] == [True] * 5 + [False]
    assert "2024-01-10" in page.read_text()


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "missingness.cli", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in loaded
    assert not {"pandas", "scipy", "sqlalchemy"}.intersection(loaded)


def test_a_delay_for_one_column_is_advised_as_a_flag():
    assert as_flags("delay", {"refund": 5}) == "--delay refund=5"
