"""A suggestion, as the lines to paste."""

from dataclasses import replace

from missingness.model.plain import to_json
from missingness.model.proposal import Ground, Proposal
from missingness.model.text import joined
from missingness.results import Result
from missingness.results.suggestion import Incident, Reason, Suggestion
from missingness.wording import notebook
from missingness.wording.findings import describe_causes
from missingness.wording.notes import write_all
from missingness.wording.verdicts import FINDINGS_SHOWN

GX_LINE = "suite.add_expectation(gx_missingness.ExpectMissingnessToBeCompletelyAtRandom({}))"
PANDERA_LINE = (
    "schema = pa.DataFrameSchema(checks=[pandera_checks.missing_completely_at_random({})])"
)


def present(proposal: Proposal, result: Result) -> Suggestion:
    def describe(ground: Ground) -> str:
        return describe_causes([ground.column], ground.account)

    incidents = (Incident(x.column, x.split.columns[0], describe(x)) for x in proposal.incidents)
    found = Suggestion(
        result=result,
        reasons=tuple(
            Reason(column, cause, describe(each))
            for column, grounds in proposal.reasons.items()
            for cause, each in grounds.items()
        ),
        incidents=tuple(dict.fromkeys(incidents)),
        notes=tuple(write_all(proposal.notes)),
        warnings=result.warnings,
        changed=proposal.had_alarms,
    )
    summary, code = _summary(found), _code(found)
    shown = [code] if found.changed and (found.reasons or found.passed) else []
    sections = {
        "Incidents (accepting an id or a timestamp would accept every future outage):": [
            incident.description for incident in found.incidents
        ],
        "Still failing (fix the load, or test only the other columns):": [
            result.with_parts(finding.description) for finding in found.unexplained[:FINDINGS_SHOWN]
        ],
        "Notes:": [*map(found.with_parts, found.notes), *map(result.with_parts, result.notes)],
    }
    sections = {title: lines for title, lines in sections.items() if lines}
    lists = (joined([title, *lines], "\n  - ") for title, lines in sections.items())
    return replace(
        found,
        summary=summary,
        code=code,
        message=joined([summary, *shown, *lists], "\n\n"),
        html=notebook.page(summary, notebook.each_in("pre", shown), notebook.lists(sections)),
    )


def _summary(found: Suggestion) -> str:
    if not found.changed:
        if found.passed:
            return "Nothing to accept: the table passes as it is."
        return f"No accepted cause can help. {found.result.summary}"
    if found.passed:
        return "The table passes with the lines below. Accept only the causes that you expect."
    if not found.unexplained:
        return f"No dependence is left with the lines below, but {found.result.summary}"
    return "No cause that is safe to propose ends every alarm, so the table still fails."


def _code(found: Suggestion) -> str:
    arguments = ", ".join(
        f"{option}={option if option == 'given' else repr(to_json(value))}"
        for option, value in found.options.items()
    )
    checks = ["# Great Expectations", GX_LINE.format(arguments)]
    return "\n".join([*_given_lines(found), *checks, "# Pandera", PANDERA_LINE.format(arguments)])


def _given_lines(found: Suggestion) -> list[str]:
    given = found.options.get("given", {})
    if not isinstance(given, dict):
        return [f"given = {given!r}"]
    why = {(reason.column, reason.cause): reason.description for reason in found.reasons}
    lines = []
    told: set[object] = set()
    for column, causes in given.items():
        reasons = [why.get((column, cause), "") for cause in causes]
        if told.issuperset(filter(None, reasons)):
            note = "  # as for the column that it goes missing with" if any(reasons) else ""
            lines.append(f"    {column!r}: {causes!r},{note}")
            continue
        lines.append(f"    {column!r}: [")
        for cause, reason in zip(causes, reasons, strict=True):
            lines.append(f"        {cause!r},{_comment(reason)}")
        lines.append("    ],")
        told.update(reasons)
    return ["given = {", *lines, "}"] if lines else []


def _comment(text: str) -> str:
    """A line break in a column's name must not end the comment."""
    return "  # " + "".join(each if each.isprintable() else " " for each in text) if text else ""
