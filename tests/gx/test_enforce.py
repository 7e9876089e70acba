"""Fail or warn, by severity."""

import great_expectations as gx
import pytest
from great_expectations.expectations.metadata_types import FailureSeverity

import missingness
from gx_missingness import ExpectMissingnessToBeCompletelyAtRandom as Mcar
from gx_missingness import ExpectMissingnessToMatchBaseline as Drift
from gx_missingness import ValidationFailed, enforce
from missingness import MissingnessError, MissingnessWarning
from tests.gx.support import add_checkpoint, batch_of, loans, run

pytestmark = pytest.mark.filterwarnings("error::missingness.MissingnessWarning")


@pytest.fixture(params=["expectation", "suite", "checkpoint"])
def result_of(request):
    def validate(expectation, frame):
        if request.param == "checkpoint":
            return run(add_checkpoint(gx.get_context(mode="ephemeral"), [expectation]), frame)
        batch, suite = batch_of(frame), request.param == "suite"
        return batch.validate(gx.ExpectationSuite("loans", [expectation]) if suite else expectation)

    return validate


def test_a_pass_is_silent(result_of):
    assert enforce(result_of(Mcar(), loans(cause=False))) is None


def test_a_critical_failure_raises_with_the_findings(result_of):
    with pytest.raises(ValidationFailed, match=r"Income is missing.*Job"):
        enforce(result_of(Mcar(), loans()))


@pytest.mark.parametrize("severity", ["warning", "info"])
def test_a_lesser_failure_warns_with_the_findings(result_of, severity):
    result = result_of(Mcar(severity=severity), loans())
    assert not result.success
    with pytest.warns(MissingnessWarning, match=r"Income is missing.*Job"):
        enforce(result)


def test_a_crash_raises_at_any_severity(result_of, tmp_path):
    result = result_of(Drift(baseline=tmp_path / "absent.json", severity="info"), loans())
    with pytest.raises(ValidationFailed, match=r"could not run.*absent.json"):
        enforce(result)


def test_an_unforeseen_crash_is_critical_to_gx_too_and_names_its_cause(monkeypatch):
    monkeypatch.setattr(missingness, "mi_mcar", lambda data: 1 / 0)
    result = batch_of(loans()).validate(gx.ExpectationSuite("s", [Mcar(severity="warning")]))
    assert result.get_max_severity_failure() == FailureSeverity.CRITICAL
    assert (
        "ZeroDivisionError"
        in result.describe_dict()["expectations"][0]["result"]["details"]["error"]
    )


def test_the_expectations_of_gx_count_too(result_of):
    not_null = gx.expectations.ExpectColumnValuesToNotBeNull
    with pytest.raises(ValidationFailed, match="column='Income', unexpected_count="):
        enforce(result_of(not_null(column="Income"), loans()))
    with pytest.raises(ValidationFailed, match=r"could not run.*Salary"):
        enforce(result_of(not_null(column="Salary", severity="warning"), loans()))


def test_a_failure_without_details_still_raises():
    with pytest.raises(ValidationFailed, match="completely_at_random: failed"):
        enforce(batch_of(loans()).validate(Mcar(), result_format="BOOLEAN_ONLY"))


def test_warnings_are_issued_before_a_failure_is_raised():
    suite = gx.ExpectationSuite("s", [Mcar(), Mcar(severity="warning")])
    with pytest.warns(MissingnessWarning), pytest.raises(ValidationFailed):
        enforce(batch_of(loans()).validate(suite))


def test_an_empty_suite_is_not_a_pass():
    with pytest.raises(ValidationFailed, match="no expectation ran"):
        enforce(batch_of(loans()).validate(gx.ExpectationSuite("empty")))


def test_anything_else_is_refused():
    with pytest.raises(MissingnessError, match="not dict"):
        enforce({"success": True})
