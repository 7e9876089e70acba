"""Results carry no baseline, and a crash no values."""

import json
import logging
import sqlite3
from contextlib import closing

import great_expectations as gx
import pytest
from great_expectations.expectations.row_conditions import Column
from sklearn.linear_model import LogisticRegression

import missingness
from gx_missingness import ExpectMissingnessToBeCompletelyAtRandom as Mcar
from gx_missingness import ExpectMissingnessToMatchBaseline as Drift
from tests.gx.support import add_checkpoint, batch_of, loans, outcomes, run, whole_frame

LABEL = "astronaut"
PARAMETER = {"$PARAMETER": "usual"}


@pytest.fixture(scope="module")
def baseline():
    """It knows a label that no batch holds."""
    baseline = missingness.Baseline.fit(loans(seed=1).replace({"Job": {"part time": LABEL}}))
    assert LABEL in json.dumps(baseline.to_dict())
    return baseline


def assert_only_described(baseline, *texts):
    for text in map(str, texts):
        assert "gx-missingness baseline" not in text
        assert repr(baseline) in text


def test_no_form_of_a_result_holds_the_baseline(tmp_path, baseline):
    expectations = [
        Drift(baseline=baseline),
        Drift(baseline=baseline, columns=["Salary"]),
        Drift(baseline=PARAMETER),
    ]
    context = gx.get_context(mode="file", project_root_dir=tmp_path)
    actions = [gx.checkpoint.UpdateDataDocsAction(name="docs")]
    checkpoint = add_checkpoint(context, expectations, actions=actions)
    result = run(checkpoint, loans(seed=1), expectation_parameters={"usual": baseline.to_dict()})
    (stored,) = (tmp_path / "gx" / "uncommitted" / "validations").rglob("*.json")
    forms = [each.to_json_dict() for each in outcomes(result)]
    assert_only_described(baseline, result, result.describe_dict(), stored.read_text(), *forms)
    pages = [page.read_text() for page in tmp_path.rglob("*.html")]
    assert len(pages) == 3
    assert not any("gx-missingness baseline" in page for page in pages)
    assert context.suites.get("loans").expectations[0].baseline == baseline.to_dict()


def test_nor_does_the_result_of_one_expectation(baseline):
    batch, expectation = batch_of(loans()), Drift(baseline=baseline)
    by_parameter = batch.validate(
        Drift(baseline=PARAMETER), expectation_parameters={"usual": baseline}
    )
    assert_only_described(baseline, batch.validate(expectation), by_parameter)
    assert expectation.baseline == baseline.to_dict()


def test_nor_do_the_parameters_that_a_validator_reports(baseline):
    context = gx.get_context(mode="ephemeral")
    request = whole_frame(context).build_batch_request({"dataframe": loans()})
    parameters = {"usual": baseline.to_dict()}
    suite = gx.ExpectationSuite("s", [Drift(baseline=PARAMETER)], suite_parameters=parameters)
    result = context.get_validator(batch_request=request).validate(suite)
    assert_only_described(baseline, result.suite_parameters, result)
    assert suite.suite_parameters == {"usual": baseline.to_dict()}


def test_a_crash_logs_its_message_and_keeps_it_out_of_the_result(caplog):
    class Quoting(LogisticRegression):
        def fit(self, *_, **__):
            raise RuntimeError(f"cannot take {LABEL}")

    expectation = Mcar(method="paper", alpha=0.1, n_resamples=9, learner=Quoting())
    with caplog.at_level(logging.DEBUG, "gx_missingness"):
        outcome = batch_of(loans()).validate(expectation)
    assert "RuntimeError" in outcome.result["details"]["error"]
    assert "in fit" in outcome.exception_info["exception_traceback"]
    assert LABEL not in str(outcome)
    assert LABEL in caplog.text


def test_a_database_is_not_left_to_quote_a_value(tmp_path):
    with closing(sqlite3.connect(tmp_path / "loans.db")) as database:
        loans().to_sql("loans", database, index=False)
        database.execute("UPDATE loans SET Job = CAST(? AS TEXT)", [LABEL.encode() + b"\xff"])
        database.commit()
    sources = gx.get_context(mode="ephemeral").data_sources
    source = sources.add_sqlite("db", connection_string=f"sqlite:///{tmp_path}/loans.db")
    table = source.add_table_asset("loans", table_name="loans")
    outcome = table.add_batch_definition_whole_table("all").get_batch().validate(Mcar())
    assert "Could not decode" in outcome.result["details"]["error"]
    assert LABEL not in str(outcome)


def test_a_misspelt_row_condition_is_still_named():
    outcome = batch_of(loans()).validate(Mcar(row_condition=Column("Jbo") == "fixed"))
    assert "Jbo" in outcome.result["details"]["error"]
