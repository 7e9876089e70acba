"""A stored schema comes back whole, or is refused."""

import datetime
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandera.pandas as pa
import pandera.polars
import pytest
from pandera.errors import SchemaError, SchemaErrors
from sklearn.linear_model import LogisticRegression

import missingness
from pandera_checks import (
    missing_completely_at_random,
    missingness_matches_baseline,
    no_unobserved_source,
)


@pytest.fixture(params=["pandas yaml", "pandas json", "polars yaml"])
def reload(request):
    """Stores a schema with these checks, and gives the checks that come back."""
    library, form = request.param.split()
    kind = (pa if library == "pandas" else pandera.polars).DataFrameSchema
    if library == "polars" and "from_yaml" not in vars(kind):
        pytest.xfail("this Pandera cannot store a polars schema")

    def store_and_load(*checks):
        text = getattr(kind(checks=list(checks)), f"to_{form}")()
        return getattr(kind, f"from_{form}")(text).checks

    return store_and_load


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"alpha": 0.05},
        {"exclude": ["age"]},
        {"timezone": ZoneInfo("Europe/Berlin")},
        {"given": {"income": ["job"]}},
        {"missing_values": {"income": [-999, "N/A"]}, "max_rows": "all", "raise_warning": True},
        {"method": "refit", "learner": "logistic", "n_resamples": 199},
        {"name": "nightly", "title": "Holes", "description": "Why", "error": "Ask billing"},
        {"name": "isin"},
    ],
)
def test_options_survive(reload, options):
    check = missing_completely_at_random(**options)
    assert reload(check) == [check]


def test_two_targets_and_their_names_survive(reload, faulty):
    checks = [
        no_unobserved_source("spend", name="leak"),
        no_unobserved_source("age"),
        no_unobserved_source("job"),
    ]
    loaded = reload(*checks)
    assert loaded == checks
    with pytest.raises(SchemaError, match="leak: MI-US failed"):
        pa.DataFrameSchema(checks=loaded).validate(faulty)


def test_values_that_yaml_lacks_keep_their_meaning(reload, clean):
    day = datetime.date(1900, 1, 1)
    frame = clean.assign(
        born=[day if age < 25 else datetime.date(1980, 1, 1) for age in clean["age"]],
        spend=clean["spend"].mask(clean["age"] > 60, np.inf),
    ).rename(columns={"age": 0})
    declared = {"born": {day}, "spend": [np.inf], 0: [np.int64(30), Decimal(31)]}
    check = missing_completely_at_random(
        missing_values=declared, columns=iter(["born", "spend", 0])
    )
    (loaded,) = reload(check)
    check(frame)
    loaded(frame)
    assert {"born", "spend"} <= {finding.column for finding in loaded.result.findings}
    assert str(loaded.result) == str(check.result)


@pytest.mark.parametrize("as_path", [False, True])
def test_a_baseline_survives(reload, tmp_path, clean, faulty, as_path):
    baseline = missingness.Baseline.fit(clean)
    if as_path:
        baseline.save(tmp_path / "baseline.json")
        baseline = tmp_path / "baseline.json"
    check = missingness_matches_baseline(baseline)
    schema = pa.DataFrameSchema(checks=reload(check))
    assert schema.checks == [check]
    schema.validate(clean)
    with pytest.raises(SchemaError, match="income"):
        schema.validate(faulty)


def test_an_estimator_object_is_refused(reload):
    check = missing_completely_at_random(method="refit", learner=LogisticRegression())
    with pytest.raises(missingness.MissingnessError, match="Give learner by name"):
        reload(check)


def test_the_call_that_to_script_writes_is_taken():
    written = pa.Check.no_unobserved_source(
        target="spend", alpha=None, raise_warning=False, ignore_na=True
    )
    assert written == no_unobserved_source("spend")


def test_findings_are_not_written_into_the_schema(faulty):
    schema = pa.DataFrameSchema(checks=missing_completely_at_random())
    before = schema.to_yaml()
    with pytest.raises(SchemaError):
        schema.validate(faulty)
    assert schema.to_yaml() == before


def test_a_schema_stored_by_version_0_1_opens_whole(clean, faulty):
    schema = pa.DataFrameSchema.from_yaml(Path(__file__).with_name("schema-0.1.yaml").read_text())
    mcar, leak, warning, drift = schema.checks
    assert mcar == missing_completely_at_random(
        given={"income": ["age"]}, missing_values=[-999, "N/A"], alpha=0.001
    )
    assert warning == no_unobserved_source("age", raise_warning=True)
    schema.validate(clean)
    with pytest.raises(SchemaErrors, match="leak: MI-US failed"):
        schema.validate(faulty, lazy=True)
    assert leak.result.settings.target == "spend"
    assert [check.result.findings[0].column for check in (mcar, drift)] == ["income"] * 2
