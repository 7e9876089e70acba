import json
import os
import shlex

import pytest


def test_a_report_names_the_file_and_what_counted_as_missing(run, save, tmp_path):
    output = tmp_path / "report.html"
    code, out, _ = run("report", save(na_rep="?"), "-o", output)
    page = output.read_text(encoding="utf-8")
    assert code == 0 and "failed" in out
    assert "Missing values in loans.csv" in page and "&#39;?&#39; in Income" in page


@pytest.mark.parametrize("command", ["report", "baseline"])
@pytest.mark.parametrize("output", ["absent/out", "loans.csv/out", ".", "loans.csv"])
def test_an_unwritable_output_is_one_line_and_loses_nothing(run, save, tmp_path, command, output):
    path = save(change=lambda frame: frame.dropna())
    before = path.read_bytes()
    code, _, err = run(command, path, "-o", tmp_path / output)
    assert (code, err.count("\n")) == (2, 1) and "Cannot write" in err
    assert path.read_bytes() == before


def test_a_baseline_passes_its_like_and_fails_a_new_cause(run, save, tmp_path):
    stored = tmp_path / "baseline.json"
    assert run("baseline", save(), save("second.csv", seed=1), "-o", stored).code == 0
    code, out, _ = run("check", save(seed=2), "--baseline", stored, "--target", "Paid", "--json")
    assert (code, list(json.loads(out))) == (0, ["drift", "mi_us"])
    code, out, _ = run("check", save(seed=2, job="fixed"), "--baseline", stored)
    assert code == 1 and "Income" in out


def test_a_batch_is_read_as_its_baseline_was(run, save, tmp_path):
    stored = tmp_path / "baseline.json"
    flags = ["--missing-values", "Income=refused", "--exclude", "Paid"]
    assert run("baseline", save(na_rep="refused"), "-o", stored, *flags).code == 0
    batch = save(seed=1, na_rep="refused", change=lambda frame: frame.rename(columns=str.upper))
    code, out, _ = run("check", batch, "--baseline", stored)
    assert code == 0 and "'refused' in Income" in out


def test_a_baseline_that_is_absent_or_takes_no_such_flag(run, save, tmp_path):
    stored = tmp_path / "baseline.json"
    code, _, err = run("check", save(), "--baseline", stored)
    assert code == 2 and "missingness baseline FILE" in err
    run("baseline", save(), "-o", stored)
    code, _, err = run("check", save(), "--baseline", stored, "--given", "Job")
    assert code == 2 and "given does not apply" in err


@pytest.mark.parametrize("command", ["report", "baseline"])
def test_a_full_disk_leaves_the_old_file_whole(run, save, tmp_path, monkeypatch, command):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    output = tmp_path / "out"
    path = save(change=lambda frame: frame.dropna())
    run(command, path, "-o", output)
    old = output.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    code, _, err = run(command, path, "-o", output)
    assert (code, err.count("\n"), output.read_bytes()) == (2, 1, old) and "No space" in err


@pytest.mark.parametrize(
    "command", [["baseline"], ["report"], ["impact", "--target", "a", "--predictors", "b"]]
)
@pytest.mark.parametrize(
    "content",
    [
        b"a,b\n1,2\n",
        b'{"format": "csv"}',
        b'{"format": "gx-missingness baseline"}\n' * 2,
        b"<!doctype html>\n<p>Notes on gx-missingness</p>",
        b"PAR1\xff\xfe",
    ],
)
def test_another_file_is_refused_before_the_input_is_read(run, tmp_path, command, content):
    output = tmp_path / "out"
    output.write_bytes(content)
    code, _, err = run(*command, tmp_path / "absent.csv", "-o", output)
    assert code == 2 and "another path" in err
    assert output.read_bytes() == content


@pytest.mark.parametrize(("command", "other"), [("report", "baseline"), ("baseline", "report")])
def test_an_output_replaces_only_its_own_kind(run, save, tmp_path, command, other):
    path, output = save(change=lambda frame: frame.dropna()), tmp_path / "out"
    output.touch()
    assert run(command, path, "-o", output).code == 0
    first = output.read_bytes()
    assert run(other, path, "-o", output).code == 2 and output.read_bytes() == first
    assert run(command, path, "-o", output, "--exclude", "Age").code == 0
    assert output.read_bytes() != first


def test_the_suggested_command_passes(run, save):
    path = save("my loans.csv", sep="^")
    code, out, _ = run("suggest", path, "--separator", "^")
    line = next(line for line in out.splitlines() if line.startswith("missingness check"))
    assert code == 0 and "--given Income=Job" in line and "given=given" in out
    assert run(*shlex.split(line)[1:]).code == 0
    assert json.loads(run("suggest", save(), "--json").out)["given"] == {"Income": ["Job"]}


def test_impact_refuses_a_bad_flag_before_any_fit(run, save):
    code, _, err = run("impact", save(), "--target", "Paid", "--predictors", "Age", "--odds", "x")
    assert code == 2 and "--odds" in err


@pytest.mark.bayes
def test_impact_prints_its_result_and_adds_it_to_the_report(run, save, tmp_path):
    pytest.importorskip("pymc", reason="the bayes extra is not installed")
    path, output = save(change=lambda frame: frame.head(60)), tmp_path / "report.html"
    flags = ["--target", "paid", "--predictors", "Income,Age", "--odds", "1/2", "--json"]
    code, out, _ = run("impact", path, *flags, "-o", output)
    result = json.loads(out)
    assert code == 0 and result["settings"]["odds"] == [0.5]
    assert {"complete_cases", "joint"} < {each["model"] for each in result["models"]}
    page = output.read_text(encoding="utf-8")
    assert "plot-impact_forest" in page and "plot-impact_sensitivity" in page
