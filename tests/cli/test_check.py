import gzip
import json
import shlex
import subprocess
import sys

import pandas as pd
import pytest

import missingness
from missingness.cli import actions
from missingness.cli.as_flags import in_flags
from missingness.model.text import say
from missingness.options import McarOptions, UsOptions


def test_exit_codes_and_plain_text(run, save):
    assert run("check", save(job=None)).code == 0
    code, out, err = run("check", save())
    assert (code, err) == (1, "")
    assert "Income" in out and "Job" in out and "empty cells" in out
    assert out.isascii() and "\x1b" not in out


def test_json_is_what_the_functions_give(run, save):
    path = save()
    frame = pd.read_csv(path)
    assert json.loads(run("check", path, "--target", "Paid", "--json").out) == {
        "mi_mcar": missingness.mi_mcar(frame).to_dict(),
        "mi_us": missingness.mi_us(frame, "Paid").to_dict(),
    }
    assert list(json.loads(run("check", path, "--json").out)) == ["mi_mcar"]


def test_a_spreadsheets_export_gives_the_same_findings(run, save):
    clean = json.loads(run("check", save(), "--json").out)["mi_mcar"]
    export = save("export.csv", sep=";", decimal=",", na_rep="#N/A", encoding="utf-16")
    result = json.loads(run("check", export, "--json").out)["mi_mcar"]
    assert (result["p_value"], result["findings"]) == (clean["p_value"], clean["findings"])
    assert "'#N/A' in Income" in result["notes"][-1]


def test_every_option_is_a_flag(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    words = run("check", "--help").out.split()
    assert {
        f"--{name.replace('_', '-')}" for name in (*McarOptions.names(), *UsOptions.names())
    } <= set(words)


def test_flags_reach_the_settings_in_any_letter_case(run, save):
    path = save(change=lambda frame: frame.assign(**{"Price, net": 1, "a=b": 2}))
    flags = (
        "--given income=JOB,age --exclude 'Price, net' --exclude a=b --columns Income --alpha 0.05 "
        "--missing-values ? --missing-values Age=-1,0 --max-rows 1,000 --random-state 0 "
        "--target paid"
    )
    code, out, _ = run("check", path, "--json", *shlex.split(flags))
    results = json.loads(out)
    settings = results["mi_mcar"]["settings"]
    assert code == 0 and results["mi_us"]["settings"]["target"] == "Paid"
    assert settings["given"] == {"Income": ["Job", "Age"]}
    assert settings["exclude"] == ["Price, net", "a=b"]
    assert settings["missing_values"]["Age"] == ["?", "-1", "0"]
    assert (settings["alpha"], settings["max_rows"]) == (0.05, 1000)


def test_the_papers_method(run, save):
    flags = ["--method", "paper", "--alpha", "0.1", "--n-resamples", "19", "--json"]
    code, out, _ = run("check", save(), *flags)
    assert (code, json.loads(out)["mi_mcar"]["p_value"]) == (1, 0.05)


def test_advice_can_be_pasted_back(run, save):
    path = save(change=lambda frame: frame.assign(**{"it's, $HOME": None}), job=None)
    code, out, _ = run("check", path)
    advice = out[out.index("--exclude") : out.index(", or pass")]
    assert (code, run("check", path, *shlex.split(advice)).code) == (1, 0)


def test_advice_is_worded_as_flags():
    template = "Pass {missing_values=}, {given=} or {max_rows=all}."
    text = say(template, missing_values={"a b": ["?", -9]})
    assert text == """Pass missing_values={'a b': ['?', -9]}, given=[...] or max_rows="all"."""
    assert in_flags(text) == "Pass --missing-values 'a b=?,-9', --given or --max-rows all."
    assert in_flags(say("{name} is empty.", name="alpha=2")) == "alpha=2 is empty."


@pytest.mark.parametrize("command", ["check", "report"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "not a CSV"),
        (b"a,b\n1,2\n3\n4,5\n", "Line 3"),
        (None, "No such file"),
    ],
    ids=["empty", "header", "binary", "short row", "absent"],
)
def test_a_bad_file_is_one_line_and_exit_code_2(run, tmp_path, command, content, cause):
    path = tmp_path / "bad.csv"
    if content is not None:
        path.write_bytes(content)
    code, out, err = run(command, path, *(["-o", tmp_path / "out"] * (command == "report")))
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert "bad.csv" in err and cause in err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--target Payd", "Did you mean 'Paid'"),
        ("--given Income=Jbo", "Did you mean 'Job'"),
        ("--alpha 2", "alpha must be"),
        ("--max-rows many", "max_rows must be"),
        ("--n-resamples 99", "--method refit"),
        ("--separator ,,", "one character"),
        ("--date-order ydm", "--date-order"),
        ("--sheet 1", "not a workbook"),
    ],
)
def test_a_bad_flag_is_one_line_and_exit_code_2(run, save, flags, cause):
    code, _, err = run("check", save(), *flags.split())
    assert (code, err.count("\n")) == (2, 1)
    assert cause in err


def test_a_crash_is_not_taken_for_a_failed_check(run, save, monkeypatch):
    monkeypatch.setattr(actions, "run_tests", lambda *_: 1 / 0)
    assert run("check", save()).code == 2


def test_a_terminal_gets_a_table_and_no_codes_from_the_file(run, save, monkeypatch):
    path = save(change=lambda frame: frame.rename(columns={"Income": "[/b]\x1b[2J"}))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "200")
    out = run("check", path).out
    assert "Missing in" in out and "[/b]\\x1b[2J" in out and "\x1b[2J" not in out


def test_a_real_process_reads_gzip_from_a_pipe_and_imports_nothing_heavy(save):
    command = [sys.executable, "-X", "importtime", "-m", "missingness.cli", "check", "-", "--json"]
    done = subprocess.run(command, input=gzip.compress(save().read_bytes()), capture_output=True)
    assert done.returncode == 1
    assert json.loads(done.stdout)["mi_mcar"]["findings"][0]["column"] == "Income"
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "pandas" in imported
    assert not {"matplotlib", "pymc", "great_expectations", "pandera"} & imported
