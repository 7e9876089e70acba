"""The checks in schemas and models, on pandas."""

import pickle
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pandera.pandas as pa
import pytest
from pandera.errors import SchemaError, SchemaErrors, SchemaInitError, SchemaWarning

import missingness
from missingness import MissingnessError, MissingnessWarning
from pandera_checks import (
    missing_completely_at_random,
    missingness_matches_baseline,
    no_unobserved_source,
)


@pytest.fixture(params=["mi_mcar", "mi_us", "drift"])
def make_check(request, clean):
    if request.param == "drift":
        baseline = missingness.Baseline.fit(clean)
        return lambda **options: missingness_matches_baseline(baseline, **options)
    if request.param == "mi_us":
        return lambda **options: no_unobserved_source("spend", **options)
    return missing_completely_at_random


def test_a_clean_table_passes_in_silence_and_unchanged(make_check, clean):
    before = clean.copy()
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        warnings.filterwarnings("ignore", "setting inplace=True will have no effect")
        validated = pa.DataFrameSchema(checks=make_check()).validate(clean, inplace=True)
    assert validated.equals(before)


def test_the_error_carries_the_findings(make_check, faulty):
    check = make_check()
    with pytest.raises(SchemaError, match="income") as caught:
        pa.DataFrameSchema(checks=check).validate(faulty)
    assert caught.value.check.result.findings[0].column == "income"
    assert str(check.result) in str(caught.value)


def test_lazy_validation_reports_each_check(faulty):
    checks = [missing_completely_at_random(), no_unobserved_source("spend", name="leak")]
    with pytest.raises(SchemaErrors) as caught:
        pa.DataFrameSchema({"absent": pa.Column(int)}, checks=checks).validate(faulty, lazy=True)
    reported = set(caught.value.failure_cases["check"])
    assert reported == {"column_in_dataframe", str(checks[0].result), f"leak: {checks[1].result}"}


def test_raise_warning_warns_with_the_findings(make_check, faulty):
    with pytest.warns(SchemaWarning, match="income"):
        pa.DataFrameSchema(checks=make_check(raise_warning=True)).validate(faulty)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("raise_warning", [False, True])
def test_a_crash_is_never_a_pass(make_check, clean, raise_warning, lazy):
    check = make_check(columns=["incme"], raise_warning=raise_warning)
    with pytest.raises((SchemaError, SchemaErrors), match="Did you mean 'income'"):
        pa.DataFrameSchema(checks=check).validate(clean, lazy=lazy)
    assert check.result is None


def test_a_baseline_file_is_read_at_each_validation(tmp_path, clean):
    path = tmp_path / "baseline.json"
    schema = pa.DataFrameSchema(checks=missingness_matches_baseline(path, raise_warning=True))
    with pytest.raises(SchemaError, match=r"baseline\.json"):
        schema.validate(clean)
    missingness.Baseline.fit(clean).save(path)
    schema.validate(clean)


def test_options_left_out_come_from_the_baseline(clean):
    coded = clean.fillna({"income": -999})
    check = missingness_matches_baseline(
        missingness.Baseline.fit(coded, missing_values=[-999]), missing_values=None
    )
    pa.DataFrameSchema(checks=check).validate(coded)
    assert check.result.settings.missing_values_of("income") == (-999,)


def test_a_passing_check_still_gives_its_warnings(clean):
    schema = pa.DataFrameSchema(checks=missing_completely_at_random())
    with pytest.warns(MissingnessWarning, match="missing_values="):
        schema.validate(clean.assign(job=clean.job.mask(clean.index < 20, "unknown")))


@pytest.mark.parametrize(
    "options",
    [
        {"given": {"income": ["job", "spend"]}},
        {"exclude": "spend", "columns": ["income"], "alpha": 0.05, "min_effect": 0},
        {"missing_values": {"job": ["fixed"]}, "max_rows": 300, "random_state": 3},
        {"group": "age", "on_untested": "warn"},
        {"method": "paper", "learner": "logistic", "n_resamples": 19, "alpha": 0.05},
    ],
)
def test_options_give_what_they_give_in_the_function(faulty, options):
    check = missing_completely_at_random(**options)
    check(faulty)
    assert check.result.to_dict() == missingness.mi_mcar(faulty, **options).to_dict()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: missing_completely_at_random(alhpa=0.1), "Did you mean 'alpha'"),
        (lambda: missing_completely_at_random(alpha=2), "alpha must be"),
        (lambda: missing_completely_at_random(raise_warning="no"), "raise_warning must be"),
        (lambda: missing_completely_at_random(n_resamples=99), "does not apply"),
        (lambda: no_unobserved_source("y", given=["x"]), "does not apply"),
        (lambda: no_unobserved_source(None), "needs a target"),
        (lambda: missingness_matches_baseline("b.json", method="refit"), "does not apply"),
        (lambda: missingness_matches_baseline(None), "must be a Baseline"),
    ],
)
def test_a_bad_option_is_refused_when_the_check_is_made(build, message):
    with pytest.raises(MissingnessError, match=message):
        build()


def test_a_model_takes_the_checks_in_its_config(clean, faulty):
    class Customers(pa.DataFrameModel):
        income: float = pa.Field(nullable=True)

        class Config:
            missing_completely_at_random = {"alpha": 0.001}  # noqa: RUF012
            no_unobserved_source = "spend"

    Customers.validate(clean)
    with pytest.raises(SchemaErrors, match=r"(?s)MI-MCAR failed.*MI-US failed"):
        Customers.validate(faulty, lazy=True)


def test_a_check_as_an_attribute_of_a_model_is_refused(faulty):
    class Customers(pa.DataFrameModel):
        gate = missing_completely_at_random()

    with pytest.raises(SchemaInitError, match="gate"):
        Customers.validate(faulty)


def test_the_checks_are_methods_of_check():
    assert pa.Check.no_unobserved_source("y") == no_unobserved_source("y")
    assert pa.Check.no_unobserved_source("y") != no_unobserved_source("z")


@pytest.mark.parametrize(
    "duplicate",
    [
        lambda schema: pickle.loads(pickle.dumps(schema)),
        lambda schema: schema.add_columns({"age": pa.Column(int)}),
    ],
)
def test_a_copied_schema_keeps_its_message(faulty, duplicate):
    schema = pa.DataFrameSchema(checks=missing_completely_at_random(error="Ask billing"))
    with pytest.raises(SchemaError, match=r"(?s)Ask billing: MI-MCAR failed.*income"):
        duplicate(schema).validate(faulty)


def test_a_pass_forgets_the_failure_before_it(clean, faulty):
    schema = pa.DataFrameSchema(checks=missing_completely_at_random())
    with pytest.raises(SchemaError):
        schema.validate(faulty)
    schema.validate(clean)
    assert "failed" not in repr(schema)


def test_threads_that_share_a_schema_get_their_own_messages(faulty):
    names = ["alpha_pay", "beta_pay", "gamma_pay"]
    everyone = threading.Barrier(len(names), timeout=60)
    # No thread builds its report until all have run the check.
    wait = pa.Check(lambda _: everyone.wait() >= 0)
    schema = pa.DataFrameSchema(checks=[missing_completely_at_random(), wait])

    def report(name):
        with pytest.raises(SchemaErrors) as caught:
            schema.validate(faulty.rename(columns={"income": name}), lazy=True)
        return f"{caught.value} {caught.value.failure_cases['check'].tolist()}"

    with ThreadPoolExecutor(len(names)) as pool:
        for name, text in zip(names, pool.map(report, names), strict=True):
            assert [each for each in names if each in text] == [name]


def test_importing_the_checks_does_not_import_gx():
    code = "import sys, pandera_checks; sys.exit('great_expectations' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.filterwarnings("ignore::missingness.MissingnessWarning")
@pytest.mark.parametrize(
    ("name", "target", "failing"),
    [
        ("adult", "income", {"MI-MCAR": ["workclass", "occupation"]}),
        ("airquality", "Temp", {}),
        ("btheb", "treatment", {}),
        ("credit", "Status", {"MI-MCAR": ["Income", "Job"]}),
        ("flights_30k", "origin", {"MI-MCAR": ["dep_time"]}),
        ("milk", "kcal.per.g", {"MI-MCAR": None}),
        ("penguins", "species", {}),
        ("titanic", "survived", {"MI-US": ["boat"]}),
    ],
)
def test_real_tables(shared_table, name, target, failing):
    checks = {
        "MI-MCAR": missing_completely_at_random(),
        "MI-US": no_unobserved_source(target, max_rows=2_000),
    }
    try:
        pa.DataFrameSchema(checks=list(checks.values())).validate(shared_table(name), lazy=True)
        messages = {}
    except SchemaErrors as errors:
        messages = {text.split()[0]: text for text in errors.failure_cases["check"]}
    assert set(messages) == {title for title, check in checks.items() if not check.result.passed}
    for title, columns in failing.items():
        assert (title in messages) == (columns is not None)
        assert all(column in messages[title] for column in columns or ())
