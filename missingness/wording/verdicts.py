"""The summary and the message of MI-MCAR, MI-US, drift and monitor."""

from collections.abc import Sequence
from dataclasses import replace

from missingness.model.evidence import Dependence
from missingness.model.plain import Name
from missingness.model.table import Table
from missingness.model.text import Text, join_names, joined, say
from missingness.results import Finding, Result
from missingness.wording import advice, notebook
from missingness.wording.numbers import format_p
from missingness.wording.segments import write_value

TITLES = {"mi_mcar": "MI-MCAR", "mi_us": "MI-US", "drift": "Drift", "monitor": "Monitor"}
FINDINGS_SHOWN = 5
MORE_NAMES_SHOWN = 20
# What a pass has seen no sign of.
CLAIMS = {
    "mi_mcar": "depend on the observed data{beyond}",
    "mi_us": "say anything about {target} beyond the other columns",
    "drift": "differ from the baseline",
    "monitor": "differ from their history",
}


def present(
    result: Result,
    obstacle: str | None,
    had_holes: bool,
    ran: bool,
    known: bool,
    lead: tuple[Dependence, Table] | None,
) -> Result:
    """`obstacle` fails it without a finding. `known` is false if some rows lack the target.

    `lead` is its first alarm, with the table that has it.
    """
    settings, p_value = result.settings, format_p(result.p_value)
    beyond = " beyond the accepted causes" if settings.given else ""
    sign = CLAIMS[settings.test].format(target=settings.target, beyond=beyond)
    is_drift, answer, steps = settings.test in ("drift", "monitor"), "", []
    if lead:
        alarms, answer = result.alarms, advice.headline(*lead, settings)
        steps = [
            *advice.steps(*lead, settings),
            Text.of(f"({p_value}, effect {alarms[0].effect:.2g})"),
            advice.to_accept([each.entry.to_dict() for each in alarms]),
        ]
    elif obstacle:
        answer = say("it could not run in full. {obstacle}", obstacle=obstacle)
    elif result.findings:
        kinds = {each.reason is not None for each in result.findings}
        excuses = ["accepted"] * (True in kinds) + ["weaker than {min_effect=:g}"] * (
            False in kinds
        )
        answer = say(
            f"every {{found}} found is {' or '.join(excuses)} ({{p}}).",
            found="change" if is_drift else "dependence",
            min_effect=settings.min_effect,
            p=p_value,
        )
    elif ran:
        caveat = "" if is_drift else " Other causes cannot be ruled out from data."
        answer = f"no sign that missing values {sign} ({p_value}).{caveat}"
    elif not had_holes:
        where = "the table has" if settings.columns is None else "the tested columns have"
        rows = "" if known else f" in the rows where {settings.target} is known"
        answer = f"{where} no missing values{', as before' if is_drift else rows}."
    outcome = ("passed" if result.passed else "failed") + ("" if answer else " without a test")
    if changes := _changes(result):
        answer = Text.of(f"{changes}; ", answer or "see the notes.")
    summary = Text.of(f"{TITLES[settings.test]} {outcome}: ", answer or "see the notes.")
    result = replace(
        result,
        summary=summary,
        answer=answer or "no test ran: see the notes.",
        steps=tuple(steps),
        advice=joined(steps),
    )
    return with_notes(result, ())


def with_notes(result: Result, notes: Sequence[str]) -> Result:
    result = replace(result, notes=(*result.notes, *notes))
    return replace(result, message=_message(result), html=_html(result))


def _changes(result: Result) -> str:
    """Which columns' incidents are new, go on, or have ended."""
    states: dict[str, list[Name]] = {"new": []}
    for each in result.alarms:
        if each.since is not None:
            state = "new" if each.status == "new" else f"ongoing since {write_value(each.since)}"
            states.setdefault(state, []).append(each.column)
    states["resolved"] = [*result.resolved]
    return "; ".join(f"{x} in {join_names(dict.fromkeys(y))}" for x, y in states.items() if y)


def write_excuse(reason: str | None) -> str:
    return "below min_effect" if reason is None else f"accepted: {reason}" if reason else "accepted"


def _strength(finding: Finding) -> str:
    excuse = f"; {write_excuse(finding.reason)}" if finding.excused else ""
    return f"effect {finding.effect:.2g}, {format_p(finding.p_value)}{excuse}"


def _listed(names: Sequence[object]) -> str:
    return ", ".join(map(str, names))


def _message(result: Result) -> Text:
    parts = result.with_parts
    # The last two steps are the p-value and the entries.
    steps = [*map(parts, result.steps)]
    lines = [parts(result.summary), joined(steps[:-2])]
    shown = [each for each in result.findings if not _is_faint(each, result)][:FINDINGS_SHOWN]
    for rank, finding in enumerate(shown, start=1):
        excuse = f" ({_strength(finding)})" * finding.excused
        lines.append(Text.of(f"  {rank}. ", parts(finding.description), excuse))
    for title, are_excused in (("Also failing", False), ("Also excused", True)):
        rest = [x.column for x in result.findings if x.excused == are_excused and x not in shown]
        if rest:
            lines.append(f"  {title}: {join_names(rest, MORE_NAMES_SHOWN)}.")
    lines += [Text.of("Note: ", parts(note)) for note in result.notes]
    return joined(filter(None, [*lines, joined(steps[-2:])]), "\n")


def _is_faint(finding: Finding, result: Result) -> bool:
    """Far weaker than the first, and with no rows to point at."""
    is_weak = 2 * finding.effect < result.findings[0].effect
    return result.settings.test == "mi_mcar" and is_weak and finding.segment is None


def _html(result: Result) -> str:
    rows = [
        (_listed((f.column, *f.missing_with)), _listed(f.related_to), f.description, _strength(f))
        for f in result.findings
    ]
    table = notebook.table(("Missing in", "Related to", "Finding", "Strength"), rows)
    after = notebook.each_in("p", filter(None, (*result.notes, " ".join(result.steps[:-1]))))
    entries = "".join(notebook.folded("To accept it", each) for each in result.steps[-1:])
    return notebook.page(result.summary, table, after, entries)
