"""Failing or warning by severity, which GX leaves to its caller."""

import warnings
from typing import Any

from great_expectations.checkpoint.checkpoint import CheckpointResult
from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult
from great_expectations.expectations.metadata_types import FailureSeverity

from missingness.errors import MissingnessError, MissingnessWarning

GxResult = CheckpointResult | ExpectationSuiteValidationResult | ExpectationValidationResult
COUNTS = ("observed_value", "unexpected_count", "element_count")


class ValidationFailed(Exception):
    """A critical expectation failed, or an expectation did not run."""


def enforce(result: GxResult) -> None:
    """Raise `ValidationFailed` on a critical failure or a crash, and warn of lesser failures.

    `result` comes from a checkpoint, a suite or one expectation. GX's own expectations count
    too. A suite with no expectations raises: it is what GX makes of one that it could not load.

    >>> expectation = gx_missingness.ExpectMissingnessToBeCompletelyAtRandom(severity="warning")
    >>> gx_missingness.enforce(batch.validate(expectation))  # warns, and returns
    """
    fatal = []
    for suite, outcomes in _by_suite(result):
        where = f"Suite {suite!r}: " if suite else ""
        if not outcomes:
            fatal.append(
                f"{where}no expectation ran. GX drops those that it does not know when it loads "
                "a suite: import the package that defines them first."
            )
        for outcome in outcomes:
            configuration = outcome.expectation_config
            name = where + (configuration.type if configuration else "an expectation")
            if cause := crash_cause(outcome):
                fatal.append(f"{name} could not run: {cause}")
            elif outcome.success:
                continue
            elif configuration is None or configuration.severity == FailureSeverity.CRITICAL:
                fatal.append(f"{name}: {_failure(outcome)}")
            else:
                severity = FailureSeverity(configuration.severity).value
                message = f"{name} (severity {severity}): {_failure(outcome)}"
                warnings.warn(message, MissingnessWarning, stacklevel=2)
    if fatal:
        raise ValidationFailed("\n\n".join(fatal))


def crash_cause(outcome: ExpectationValidationResult) -> str | None:
    """Why an expectation did not run, if it did not. GX keys a metric's error by the metric."""
    info = outcome.exception_info or {}
    for report in [info] if "raised_exception" in info else info.values():
        if report["raised_exception"]:
            return str(report["exception_message"] or "an exception was raised")
    return None


def _by_suite(result: object) -> list[tuple[str | None, list[ExpectationValidationResult]]]:
    if isinstance(result, CheckpointResult):
        return [(each.suite_name, each.results) for each in result.run_results.values()]
    if isinstance(result, ExpectationSuiteValidationResult):
        return [(result.suite_name, result.results)]
    if isinstance(result, ExpectationValidationResult):
        return [(None, [result])]
    raise MissingnessError(
        "enforce takes the result of checkpoint.run() or batch.validate(), "
        f"not {type(result).__name__}."
    )


def details_of(outcome: ExpectationValidationResult) -> dict[str, Any]:
    """Another expectation's may be absent, or no mapping."""
    details = (outcome.result or {}).get("details")
    return details if isinstance(details, dict) else {}


def _failure(outcome: ExpectationValidationResult) -> str:
    if "message" in (details := details_of(outcome)):
        return str(details["message"])
    kwargs = outcome.expectation_config.kwargs if outcome.expectation_config else {}
    facts = {name: value for name, value in kwargs.items() if name != "batch_id"}
    facts |= {name: outcome.result[name] for name in COUNTS if name in outcome.result}
    listed = ", ".join(f"{name}={value!r:.200}" for name, value in facts.items())
    return f"failed ({listed})." if listed else "failed."
