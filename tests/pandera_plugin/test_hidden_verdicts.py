"""The ways in which Pandera skips a check or hides its failure."""

import importlib.util
import warnings

import pandas as pd
import pandera.config
import pandera.pandas
import pandera.polars
import polars as pl
import pyarrow
import pytest
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaDefinitionError, SchemaError, SchemaErrors, SchemaWarning

from missingness import MissingnessWarning
from pandera_checks import guards, missing_completely_at_random, no_unobserved_source, validate

FAILURE = r"(?s)MI-MCAR failed.*income"


@pytest.fixture(
    params=["pandas", "polars", "lazy polars", pytest.param("ibis", marks=pytest.mark.ibis)]
)
def library(request):
    """Pandera's module for one kind of frame, and the way to make such a frame."""
    if request.param == "ibis":
        pytest.importorskip("duckdb", reason="DuckDB is not installed")
        ibis = pytest.importorskip("ibis", reason="ibis is not installed")
        return importlib.import_module("pandera.ibis"), ibis.memtable
    return {
        "pandas": (pandera.pandas, lambda frame: frame),
        "polars": (pandera.polars, pl.from_pandas),
        "lazy polars": (pandera.polars, lambda frame: pl.from_pandas(frame).lazy()),
    }[request.param]


@pytest.mark.parametrize("lazy", [False, True])
def test_plain_validate_runs_the_check_on_every_frame(library, clean, faulty, lazy):
    pa, convert = library
    schema = pa.DataFrameSchema(checks=[missing_completely_at_random()])
    data = convert(clean)
    assert type(schema.validate(data, lazy=lazy)) is type(data)
    assert schema.checks[0].result.passed
    with pytest.raises(SchemaErrors if lazy else SchemaError, match=FAILURE):
        schema.validate(convert(faulty), lazy=lazy)


def test_raise_warning_softens_a_failure_but_not_a_crash(library, faulty):
    pa, convert = library
    schema = pa.DataFrameSchema(checks=[no_unobserved_source("spend", raise_warning=True)])
    with pytest.warns(SchemaWarning, match="MI-US failed"):
        validate(schema, convert(faulty))
    with pytest.raises(SchemaError, match="Unknown column in target"):
        validate(schema, convert(faulty.drop(columns="spend")))


def test_a_lazy_frame_is_still_spared_the_other_checks(clean):
    pa = pandera.polars
    schema = pa.DataFrameSchema(checks=[pa.Check(lambda _: False), missing_completely_at_random()])
    data = pl.from_pandas(clean).lazy()
    schema.validate(data)
    with pytest.raises(SchemaError):
        validate(schema, data)


def test_a_polars_model_checks_a_lazy_frame_with_nan_for_holes(faulty):
    class Customers(pandera.polars.DataFrameModel):
        age: int

        class Config:
            missing_completely_at_random = ()

    data = pl.from_pandas(faulty, nan_to_null=False).lazy()
    for call in (Customers.validate, lambda frame: validate(Customers, frame)):
        with pytest.raises(SchemaError, match=FAILURE):
            call(data)


def test_a_global_schema_only_depth_warns_on_a_lazy_frame(monkeypatch, faulty):
    monkeypatch.setattr(pandera.config.CONFIG, "validation_depth", ValidationDepth.SCHEMA_ONLY)
    schema = pandera.polars.DataFrameSchema(checks=[missing_completely_at_random()])
    with pytest.warns(MissingnessWarning, match="did not run"):
        schema.validate(pl.from_pandas(faulty).lazy())


def test_the_safe_call_checks_at_any_depth(library, faulty):
    pa, convert = library
    schema = pa.DataFrameSchema(checks=[missing_completely_at_random()])
    with (
        config_context(validation_depth=ValidationDepth.SCHEMA_ONLY),
        pytest.raises(SchemaError, match=FAILURE),
    ):
        validate(schema, convert(faulty))


def test_the_safe_call_says_when_validation_is_switched_off(faulty):
    schema = pandera.pandas.DataFrameSchema(checks=[missing_completely_at_random()])
    with (
        config_context(validation_enabled=False),
        pytest.warns(MissingnessWarning, match="No check ran"),
    ):
        validate(schema, faulty)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, FAILURE), ({"columns": "incme", "raise_warning": True}, "could not run")],
)
def test_drop_invalid_rows_swallows_no_failure_or_crash(library, faulty, options, message):
    pa, convert = library
    check = missing_completely_at_random(**options)
    schema = pa.DataFrameSchema(checks=[check], drop_invalid_rows=True)
    with pytest.raises((SchemaDefinitionError, SchemaErrors), match=message):
        schema.validate(convert(faulty), lazy=True)


@pytest.mark.parametrize(
    ("pa", "convert"), [(pandera.pandas, pd.DataFrame), (pandera.polars, pl.from_pandas)]
)
def test_the_safe_call_tests_the_rows_that_remain(pa, convert, clean, faulty):
    schema = pa.DataFrameSchema(
        {"age": pa.Column(int, pa.Check.ge(0))},
        checks=[missing_completely_at_random()],
        drop_invalid_rows=True,
    )
    junk = clean.head(80).assign(age=-1, income=float("nan"))
    assert len(validate(schema, convert(pd.concat([clean, junk], ignore_index=True)))) == len(clean)
    with pytest.raises(SchemaError, match=FAILURE):
        validate(schema, convert(faulty))
    assert len(schema.checks) == 1


def test_a_check_on_one_column_is_refused(library, faulty):
    pa, convert = library
    column = pa.Column(float, missing_completely_at_random(raise_warning=True), nullable=True)
    with pytest.raises((SchemaDefinitionError, SchemaError), match="needs the whole table"):
        validate(pa.DataFrameSchema({"income": column}), convert(faulty))


@pytest.mark.parametrize(
    "column",
    [
        pandera.pandas.Column(float, default=0.0),
        pandera.pandas.Column(bool, coerce=True),
    ],
)
def test_holes_that_the_schema_fills_are_not_passed_in_silence(faulty, column):
    def run(**options):
        check = missing_completely_at_random(**options)
        pandera.pandas.DataFrameSchema({"income": column}, checks=check).validate(faulty)

    with pytest.warns(MissingnessWarning, match="fills any missing values in income"):
        run()
    with warnings.catch_warnings():
        warnings.simplefilter("error", MissingnessWarning)
        run(exclude="income")


def test_filled_holes_are_named_on_a_lazy_frame_too(faulty):
    pa = pandera.polars
    schema = pa.DataFrameSchema(
        {"income": pa.Column(float, default=0.0)}, checks=[missing_completely_at_random()]
    )
    with pytest.warns(MissingnessWarning, match="fills any missing values in income"):
        schema.validate(pl.from_pandas(faulty).lazy())


def test_a_column_that_the_schema_adds_fails_as_empty(clean):
    pa = pandera.pandas
    schema = pa.DataFrameSchema(
        {"bonus": pa.Column(float, nullable=True)},
        checks=missing_completely_at_random(),
        add_missing_columns=True,
    )
    with pytest.raises(SchemaError, match="bonus is filled in 0 of"):
        schema.validate(clean)


def test_a_head_too_short_to_test_fails(faulty):
    schema = pandera.pandas.DataFrameSchema(checks=missing_completely_at_random())
    with pytest.raises(SchemaError, match="only 15 rows"):
        schema.validate(faulty, head=15)


def test_a_schema_that_cannot_be_found_hides_no_failure(library, clean, faulty, monkeypatch):
    monkeypatch.setattr(guards, "BaseSchema", type("Moved", (), {}))
    pa, convert = library
    schema = pa.DataFrameSchema(checks=[missing_completely_at_random()], drop_invalid_rows=True)
    schema.validate(convert(clean), lazy=True)
    with pytest.raises((SchemaDefinitionError, SchemaErrors), match=FAILURE):
        schema.validate(convert(faulty), lazy=True)


def test_an_arrow_table(clean, faulty):
    if importlib.util.find_spec("pandera.pyarrow") is None:
        pytest.xfail("this Pandera takes no Arrow table")
    pa = importlib.import_module("pandera.pyarrow")
    schema = pa.DataFrameSchema(checks=[missing_completely_at_random()])
    schema.validate(pyarrow.table(clean))
    with pytest.raises(SchemaError, match=FAILURE):
        schema.validate(pyarrow.table(faulty))
