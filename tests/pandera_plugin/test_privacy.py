"""Errors carry no baseline, and a crash no values."""

import logging
import pickle
import traceback

import pandera.pandas
import pandera.polars
import polars as pl
import pytest
from pandera.errors import SchemaDefinitionError, SchemaError, SchemaErrors

import missingness
from pandera_checks import missing_completely_at_random, missingness_matches_baseline


def all_that_it_says(schema, frame, lazy):
    with pytest.raises((SchemaError, SchemaErrors, SchemaDefinitionError)) as caught:
        schema.validate(frame, lazy=lazy)
    cases = getattr(caught.value, "failure_cases", None)
    cells = cases.to_numpy().tolist() if hasattr(cases, "to_numpy") else cases
    return f"{traceback.format_exception(caught.value)} {cells}", caught.value


@pytest.mark.parametrize("lazy", [False, True])
def test_an_error_holds_no_baseline(clean, faulty, lazy):
    check = missingness_matches_baseline(missingness.Baseline.fit(clean))
    text, error = all_that_it_says(pandera.pandas.DataFrameSchema(checks=check), faulty, lazy)
    assert "income" in text
    assert "gx-missingness baseline" not in text
    assert b"gx-missingness baseline" not in pickle.dumps(error)


@pytest.mark.parametrize(("lazy", "drop"), [(False, False), (True, False), (True, True)])
def test_a_crash_logs_its_message_and_keeps_it_out_of_the_error(clean, caplog, lazy, drop):
    unreadable = pl.from_pandas(clean.assign(job="astronaut")).lazy().cast({"job": pl.Int64})
    check = missing_completely_at_random()
    schema = pandera.polars.DataFrameSchema(checks=check, drop_invalid_rows=drop)
    with caplog.at_level(logging.DEBUG, "pandera_checks"):
        text, _ = all_that_it_says(schema, unreadable, lazy)
    assert "InvalidOperationError" in text
    assert "astronaut" not in text
    assert "astronaut" in caplog.text
