"""Each method of GX or Pandera that is wrapped or overridden is still there, and still ours."""

import inspect

import pandera.pandas
import pandera.polars
import pytest
from great_expectations.core import ExpectationSuite, ExpectationSuiteValidationResult
from great_expectations.data_context.store import ExpectationsStore
from pandera.api.pandas.container import DataFrameSchema
from pandera.errors import SchemaError, SchemaErrors

import gx_missingness
import pandera_checks
from gx_missingness.expectations import MissingnessExpectation


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (ExpectationSuite, "__init__"),
        (ExpectationSuite, "__repr__"),
        (ExpectationSuiteValidationResult, "__init__"),
        (ExpectationsStore, "serialize"),
        (SchemaError, "__init__"),
        (SchemaErrors, "__init__"),
        (DataFrameSchema, "validate"),
        (pandera.polars.DataFrameSchema, "validate"),
    ],
)
def test_a_wrapped_method_is_the_librarys_own(owner, name):
    pandera_checks.missing_completely_at_random()
    method = getattr(owner, name)
    assert method.__code__.co_filename.endswith("adapting.py")
    assert inspect.unwrap(method).__module__.startswith(("great_expectations.", "pandera."))


@pytest.mark.parametrize(
    ("ours", "name"),
    [
        (gx_missingness.MissingnessSlackAction, "_send_slack_notification"),
        (gx_missingness.MissingnessTeamsAction, "_send_microsoft_teams_notifications"),
        (gx_missingness.MissingnessEmailAction, "_send_email"),
        (MissingnessExpectation, "_build_evr"),
    ],
)
def test_an_overridden_private_method_is_still_there(ours, name):
    assert name in vars(ours) and hasattr(super(ours, ours), name)
