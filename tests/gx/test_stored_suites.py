"""Suites on disk: they come back whole, and never without their expectations."""

import datetime
import json
import shutil
from pathlib import Path
from zoneinfo import ZoneInfo

import great_expectations as gx
import pytest
from great_expectations.expectations.row_conditions import Column
from sklearn.linear_model import LogisticRegression

import missingness
from gx_missingness import ExpectMissingnessToBeCompletelyAtRandom as Mcar
from gx_missingness import ExpectMissingnessToHaveNoUnobservedSource as Us
from gx_missingness import ExpectMissingnessToMatchBaseline as Drift
from gx_missingness import protect
from missingness import MissingnessError
from tests.gx.support import add_checkpoint, batch_of, loans, outcomes, run

# One file for each stored form. Never edit them: add a file for a new form.
SAMPLES = [Path(__file__).with_name(f"suite_v{version}.json") for version in (1, 2)]


@pytest.fixture
def reopen(tmp_path):
    return lambda: gx.get_context(mode="file", project_root_dir=tmp_path)


@pytest.fixture
def suite_file(tmp_path):
    return tmp_path / "gx" / "expectations" / "loans.json"


def test_a_checkpoint_gives_the_same_results_after_reloading(reopen, tmp_path):
    baseline = missingness.Baseline.fit(loans(cause=False, seed=1))
    baseline.save(tmp_path / "baseline.json")
    expectations = [
        Mcar(columns=("Income",), missing_values={"?"}, alpha=0.01, severity="warning"),
        Mcar(given={"Income": ("Job",)}, missing_values=[datetime.date(1900, 1, 1), float("inf")]),
        Mcar(row_condition=(Column("Job") != "freelance") & Column("Age").is_not_null()),
        Mcar(method="paper", learner="logistic", alpha={"$PARAMETER": "alpha"}, n_resamples=9),
        Us(target="Age", description="No hidden cause", timezone=ZoneInfo("Europe/Berlin")),
        Drift(baseline=baseline),
        Drift(baseline=tmp_path / "baseline.json"),
    ]
    parameters = {"expectation_parameters": {"alpha": 0.1}}
    before = outcomes(run(add_checkpoint(reopen(), expectations), loans(), **parameters))
    context = reopen()
    assert context.suites.get("loans").expectations == expectations
    after = outcomes(run(context.checkpoints.get("loans"), loans(), **parameters))
    assert [each.success for each in after] == [False, True, True, False, True, False, False]
    assert [each.result for each in after] == [each.result for each in before]
    assert after[-1].result == after[-2].result


def test_only_what_was_set_is_stored_even_where_it_equals_the_default(reopen, suite_file):
    reopen().suites.add(gx.ExpectationSuite("loans", [Mcar(alpha=0.01, min_effect=0, group=None)]))
    stored, _seal = json.loads(suite_file.read_text())["expectations"]
    assert stored["kwargs"] == {"alpha": 0.01, "min_effect": 0}


def test_an_edit_is_saved(reopen):
    (expectation,) = reopen().suites.add(gx.ExpectationSuite("loans", [Mcar()])).expectations
    expectation.given = ("Job",)
    expectation.save()
    assert reopen().suites.get("loans").expectations[0].given == ["Job"]


def test_an_estimator_is_refused_at_saving_and_nothing_is_lost(reopen, suite_file):
    suite = reopen().suites.add(gx.ExpectationSuite("loans", [Mcar()]))
    before = suite_file.read_text()
    with pytest.raises(MissingnessError, match=r"learner=LogisticRegression.*by name"):
        suite.add_expectation(Mcar(method="refit", learner=LogisticRegression()))
    assert suite_file.read_text() == before


@pytest.mark.parametrize("method", ["paper", {"$PARAMETER": "method"}], ids=str)
def test_the_number_of_resamples_may_be_a_suite_parameter(reopen, method):
    add_checkpoint(reopen(), [Mcar(method=method, n_resamples={"$PARAMETER": "B"})])
    checkpoint = reopen().checkpoints.get("loans")
    parameters = {"method": "paper", "B": 99}
    (outcome,) = outcomes(run(checkpoint, loans(), expectation_parameters=parameters))
    assert outcome.result["observed_value"] == 1 / 100
    with pytest.raises(MissingnessError, match="could never fail"):
        run(checkpoint, loans(), expectation_parameters=parameters | {"B": 50})


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_a_suite_of_each_stored_form_opens_whole_and_runs(reopen, suite_file, sample):
    context = reopen()
    shutil.copy(sample, suite_file)
    suite = context.suites.get("loans")
    first, latest = (json.loads(each.read_text())["expectations"] for each in SAMPLES)
    assert suite.to_json_dict()["expectations"] == first
    assert gx.ExpectationSuite(**json.loads(sample.read_text())) == suite
    suite.save()
    assert json.loads(suite_file.read_text())["expectations"] == latest
    result = batch_of(loans()).validate(suite, expectation_parameters={"alpha": 0.1})
    assert not any(each.exception_info["raised_exception"] for each in result.results)
    assert [each.success for each in result.results] == [True, False, True, True]


def test_an_option_of_a_later_release_is_refused(reopen, suite_file):
    reopen().suites.add(gx.ExpectationSuite("loans", [Mcar(alpha=0.05)]))
    suite_file.write_text(suite_file.read_text().replace('"alpha"', '"novelty"'))
    with pytest.raises(MissingnessError, match="novelty"):
        reopen().suites.get("loans")


def test_a_protected_project_refuses_an_expectation_that_nobody_defines(reopen, suite_file):
    context = reopen()
    add_checkpoint(context, [Mcar(), Us(target="Age")])
    suite_file.write_text(suite_file.read_text().replace("no_unobserved_source", "a_novelty"))
    with pytest.raises(MissingnessError, match="expect_missingness_to_have_a_novelty"):
        reopen().suites.get("loans")
    with pytest.raises(Exception, match="expect_missingness_to_have_a_novelty"):
        run(reopen().checkpoints.get("loans"), loans())


def test_protect_adds_one_line_and_writes_out_no_secret(reopen, tmp_path, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", f"sqlite:///{tmp_path}/secret.db")
    reopen().data_sources.add_sqlite("warehouse", connection_string="${WAREHOUSE}")
    config = tmp_path / "gx" / "great_expectations.yml"
    before = config.read_text().splitlines()
    protect(reopen())
    protect(reopen())
    after = config.read_text().splitlines()
    after.remove("    module_name: gx_missingness.store")
    assert "".join(after).split() == "".join(before).split()
    assert "secret.db" not in config.read_text()


def test_protect_leaves_a_custom_store_alone(reopen):
    context = reopen()
    context.config.stores[context.expectations_store_name]["module_name"] = "our.stores"
    with pytest.raises(MissingnessError, match="its own expectations store"):
        protect(context)
