"""What Data Docs shows: a sentence, the verdict, and a table of findings.

GX escapes only the string parameters of a template, so all text travels as one.
"""

from typing import Any

from great_expectations.expectations.row_conditions import deserialize_row_condition
from great_expectations.render.components import (
    LegacyDiagnosticRendererType,
    LegacyRendererType,
    RenderedStringTemplateContent,
    RenderedTableContent,
)
from great_expectations.render.renderer.renderer import renderer

from gx_missingness.enforcement import crash_cause, details_of
from gx_missingness.options import is_parameter
from missingness.wording.numbers import format_p
from missingness.wording.verdicts import write_excuse

HEADER = ("Missing in", "Related to", "Finding", "Effect", "p-value")
NOT_OPTIONS = ("batch_id", "condition_parser", "result_format", "catch_exceptions")


class DataDocsRenderers:
    @classmethod
    @renderer(renderer_type=LegacyRendererType.PRESCRIPTIVE)
    def _prescriptive_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> list[RenderedStringTemplateContent]:
        configuration = configuration or result.expectation_config
        sentence = _sentence(configuration.kwargs)
        return [_text(f"{sentence} Severity: {configuration.severity.value}.")]

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.OBSERVED_VALUE)
    def _diagnostic_observed_value_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> str:
        p_value = result.result.get("observed_value") if result else None
        return "--" if p_value is None else format_p(p_value).replace("<", "&lt;")

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.UNEXPECTED_STATEMENT)
    def _diagnostic_unexpected_statement_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> list[Any]:
        if cause := crash_cause(result):
            return [_text(f"The test could not run: {cause}", "p", "text-danger mt-2")]
        summary = details_of(result).get("summary")
        colour = "text-success" if result.success else "text-danger"
        return [_text(summary, "p", f"{colour} mt-2")] if summary else []

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.UNEXPECTED_TABLE)
    def _diagnostic_unexpected_table_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> list[Any]:
        details = details_of(result)
        rows = [[_text(cell) for cell in _cells(each)] for each in details.get("findings", ())]
        table = RenderedTableContent(
            header_row=list(HEADER),
            table=rows,
            styling={"body": {"classes": ["table-bordered", "table-sm", "mt-3"]}},
        )
        after = [*details.get("notes", ()), details.get("advice")]
        return [*([table] if rows else []), *(_text(each, "p", "mt-2") for each in after if each)]


def _text(text: str, tag: str = "span", classes: str = "") -> RenderedStringTemplateContent:
    return RenderedStringTemplateContent(
        string_template={
            "template": "$text",
            "params": {"text": text},
            "tag": tag,
            "styling": {"classes": classes.split()},
        }
    )


def _cells(finding: dict[str, Any]) -> list[str]:
    return [
        ", ".join(map(str, [finding["column"], *finding["missing_with"]])),
        ", ".join(map(str, finding["related_to"])),
        finding["description"],
        f"{finding['effect']:.2g}"
        + f" ({write_excuse(finding.get('reason'))})" * finding["excused"],
        format_p(finding["p_value"]),
    ]


def _sentence(kwargs: dict[str, Any]) -> str:
    options = {
        name: f"the suite parameter {value['$PARAMETER']}" if is_parameter(value) else value
        for name, value in kwargs.items()
        if name not in NOT_OPTIONS and value is not None
    }
    if "baseline" in options:
        baseline = options.pop("baseline")
        inline = isinstance(baseline, dict) or str(baseline).startswith("<Baseline ")
        where = "stored in the suite" if inline else f"in {baseline}"
        rule = f"arise as they did in the baseline {where}"
    elif "time" in options:
        rule = f"arise in the latest period of {options.pop('time')} as in those before it"
    elif "target" in options:
        rule = f"say nothing about {options.pop('target')} that the other columns do not"
    else:
        beyond = ", beyond the given causes" if options.get("given") else ""
        rule = f"not depend on the observed data{beyond}"
    if condition := options.pop("row_condition", None):
        rule += f", in rows where {deserialize_row_condition(condition)!r}"
    listed = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return f"Missing values must {rule}{f' ({listed})' if listed else ''}."
