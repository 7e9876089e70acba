"""The checks on pyspark.sql frames. `.ci/pandera_spark` runs them, since they need pandas 2."""

import importlib
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest
from pandera.errors import SchemaError, SchemaErrors, SchemaWarning

import missingness
from pandera_checks import (
    missing_completely_at_random,
    missingness_matches_baseline,
    no_unobserved_source,
    validate,
)
from tests.backends.spark import spark, to_spark  # noqa: F401

pytestmark = pytest.mark.spark


@pytest.fixture
def pa():
    pytest.importorskip("pyspark", reason="pyspark is not installed")
    try:
        return importlib.import_module("pandera.pyspark")
    except ImportError as error:
        if not pd.__version__.startswith("2."):
            pytest.xfail("pandera.pyspark cannot be imported with pandas 3")
        pytest.skip(f"pandera.pyspark cannot be imported: {error}")


@pytest.fixture
def load(pa, request):
    session = request.getfixturevalue("spark")
    return lambda frame: to_spark(session, frame)


@pytest.mark.parametrize("test", ["mi_mcar", "mi_us", "drift"])
def test_the_safe_call_raises_the_findings(pa, load, clean, faulty, test):
    check = {
        "mi_mcar": missing_completely_at_random,
        "mi_us": lambda: no_unobserved_source("spend"),
        "drift": lambda: missingness_matches_baseline(missingness.Baseline.fit(clean)),
    }[test]()
    schema = pa.DataFrameSchema(checks=[check])
    with warnings.catch_warnings():
        warnings.simplefilter("error", missingness.MissingnessWarning)
        assert validate(schema, load(clean)).count() == len(clean)
        with pytest.raises(SchemaError, match=r"(?s)failed.*income"):
            validate(schema, load(faulty), lazy=True)
    assert check.result.findings[0].column == "income"


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "MI-MCAR failed"), ({"columns": "incme", "raise_warning": True}, "Did you mean")],
)
def test_plain_validate_warns_of_what_it_leaves_in_the_errors(
    pa, load, faulty, options, message, back_end
):
    schema = pa.DataFrameSchema(checks=[missing_completely_at_random(**options)])
    if back_end == "narwhals":
        with pytest.raises(SchemaErrors, match=message):
            schema.validate(load(faulty))
        return
    with pytest.warns(missingness.MissingnessWarning, match=message):
        validated = schema.validate(load(faulty))
    assert message in str(validated.pandera.errors)


def test_raise_warning_warns_with_the_findings(pa, load, faulty):
    schema = pa.DataFrameSchema(checks=[missing_completely_at_random(raise_warning=True)])
    with pytest.warns(SchemaWarning, match="income"):
        validate(schema, load(faulty))


def test_the_example_shows_a_failure(pa):
    example = Path(__file__).parents[2] / "examples" / "pandera_spark.py"
    run = subprocess.run([sys.executable, example], capture_output=True, text=True)
    assert "where Job is 'freelance'" in run.stdout, run.stderr
