import json

import pytest


def test_a_report_names_the_file_and_what_counted_as_missing(run, save, tmp_path):
    output = tmp_path / "report.html"
    code, out, _ = run("report", save(na_rep="?"), "-o", output)
    page = output.read_text(encoding="utf-8")
    assert code == 0 and "failed" in out
    assert "Missing values in loans.csv" in page and "&#39;?&#39; in Income" in page


@pytest.mark.parametrize("command", ["report"])
@pytest.mark.parametrize("output", ["absent/out", "loans.csv/out", ".", "loans.csv"])
def test_an_unwritable_output_is_one_line_and_loses_nothing(run, save, tmp_path, command, output):
    path = save(change=lambda frame: frame.dropna())
    before = path.read_bytes()
    code, _, err = run(command, path, "-o", tmp_path / output)
    assert (code, err.count("\n")) == (2, 1) and "Cannot write" in err
    assert path.read_bytes() == before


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
