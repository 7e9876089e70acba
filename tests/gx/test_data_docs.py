"""The pages that GX builds."""

import html
import re

import great_expectations as gx
import pytest
from great_expectations.checkpoint import UpdateDataDocsAction
from great_expectations.expectations.row_conditions import Column

import missingness
from gx_missingness import ExpectMissingnessToBeCompletelyAtRandom as Mcar
from gx_missingness import ExpectMissingnessToHaveNoUnobservedSource as Us
from gx_missingness import ExpectMissingnessToMatchBaseline as Drift
from tests.gx.support import add_checkpoint, loans, outcomes, run

JOB, INCOME, AGE = "<blink>Job", '$text "pay" $$ <blink>', "<blink>Age & $x"


def pages(root, expectations, frame, result_format="SUMMARY"):
    context = gx.get_context(mode="file", project_root_dir=root)
    actions = [UpdateDataDocsAction(name="docs")]
    checkpoint = add_checkpoint(context, expectations, actions=actions, result_format=result_format)
    result = run(checkpoint, frame, expectation_parameters={"level": 0.05})
    site = root / "gx" / "uncommitted" / "data_docs" / "local_site"
    (suite,), (validation,) = (
        site.glob(f"{part}/**/*.html") for part in ("expectations", "validations")
    )
    return suite.read_text(), validation.read_text(), outcomes(result)


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    frame = loans().replace({"freelance": "<blink>free"}).set_axis([JOB, INCOME, AGE], axis=1)
    expectations = [
        Mcar(severity="warning"),
        Mcar(given={INCOME: [JOB]}, alpha={"$PARAMETER": "level"}),
        Us(target=AGE, row_condition=Column(JOB) != "<blink>"),
        Drift(baseline=missingness.Baseline.fit(frame)),
        Mcar(columns=["<blink>Jbo"]),
    ]
    return pages(tmp_path_factory.mktemp("project"), expectations, frame)


def test_each_expectation_has_a_sentence(built):
    for page in map(words, built[:2]):
        assert "Missing values must not depend on the observed data. Severity: warning." in page
        assert f"say nothing about {AGE} that the other columns do not, in rows where" in page
        assert "arise as they did in the baseline stored in the suite" in page
    assert "the suite parameter level" in words(built[0])


def test_the_verdict_findings_advice_and_crashes_are_shown(built):
    _, page, results = built
    details = results[0].result["details"]
    for text in (details["summary"], details["findings"][0]["description"], details["advice"]):
        assert " ".join(text.split()) in words(page)
    assert "Missing in Related to Finding Effect p-value" in words(page)
    assert "could not run: Unknown column in columns: '<blink>Jbo'" in words(page)


def test_names_and_values_stay_text(built):
    for page in built[:2]:
        assert "<blink>" not in page
        assert "&lt;blink&gt;" in page
    assert INCOME in words(built[1])


def test_a_page_is_written_without_details_and_with_a_description(tmp_path):
    expectations = [Mcar(), Us(target="Age", description="No hidden cause")]
    _, page, _ = pages(tmp_path, expectations, loans(), "BOOLEAN_ONLY")
    assert "must not depend" in page
    assert "No hidden cause" in page
