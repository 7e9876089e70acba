import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "first_run.py"


def test_the_first_example_shows_each_outcome_in_both_frameworks(tmp_path):
    run = subprocess.run([sys.executable, EXAMPLE], capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    parts = run.stdout.split("== ")[1:]
    expected = ["where Job is 'freelance'", "Warning: ", "MI-US passed"] * 2
    assert [text in part for text, part in zip(expected, parts, strict=True)] == [True] * 6


def test_an_alarm_is_sent_selected_accepted_and_then_green(tmp_path):
    example = EXAMPLE.with_name("act_on_an_alarm.py")
    run = subprocess.run([sys.executable, example], capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    alert, rows, accepted = run.stdout.split("== ")[1:]
    assert "where application_type is 'individual'" in alert and "January passes: False" in alert
    assert f"[{rows.split()[-1]} rows x 5 columns]" in rows
    assert "February passes: True" in accepted


def test_an_outage_is_told_once_accepted_and_resolved_and_a_later_one_fails(tmp_path):
    example = EXAMPLE.with_name("a_month_of_nights.py")
    run = subprocess.run([sys.executable, example], capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    lines = run.stdout.splitlines()
    failed = [int(x.split()[1][:-1]) for x in lines if x.startswith("April") and "failed" in x]
    assert failed == [6, 7, 8, 24, 25]
    alerts = [x.split(": ")[2].split(";")[0] for x in lines if "Alert: Monitor" in x]
    assert alerts == ["new in dest", "resolved in dest"] * 2
    assert "its entry can go" in run.stdout


def test_a_suite_fails_for_what_hurts_the_model_and_warns_of_the_rest(tmp_path):
    example = EXAMPLE.with_name("what_a_model_can_bear.py")
    run = subprocess.run([sys.executable, example], capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    outcomes = [line.split(": ")[1] for line in run.stdout.splitlines()[-3:]]
    assert outcomes == ["passes", "warning", "critical"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("gx_stored_suite", "The pipeline would stop here"),
        ("pandera_schema", "MI-MCAR failed"),
        ("pandera_polars", "MI-MCAR failed"),
    ],
)
def test_each_framework_s_example_shows_a_failure(tmp_path, name, words):
    example = EXAMPLE.with_name(f"{name}.py")
    run = subprocess.run([sys.executable, example, tmp_path], capture_output=True, text=True)
    assert run.returncode == 0 and words in run.stdout, run.stderr


@pytest.mark.parametrize("set_up", ["", "import logging; logging.basicConfig()"])
def test_a_warning_is_seen_once_though_gx_captures_it(set_up):
    code = f"""{set_up}
import great_expectations, missingness, pandas
missingness.mi_mcar(pandas.DataFrame({{"a": [1, None]}}), on_untested="warn")
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stderr.count("MissingnessWarning: The table has only 2 rows") == 1, run.stderr
