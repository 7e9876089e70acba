"""The summary, the advice and the message of MI-MCAR, MI-US and drift."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from missingness.model.evidence import Contrast, Shift
from missingness.model.plain import Name
from missingness.model.text import Text, join_names, joined, say
from missingness.options import GateOptions
from missingness.results import Finding, Result
from missingness.wording import notebook
from missingness.wording.numbers import format_p, percent
from missingness.wording.segments import write_value

TITLES = {"mi_mcar": "MI-MCAR", "mi_us": "MI-US", "drift": "Drift", "monitor": "Monitor"}
FINDINGS_SHOWN = 5
MORE_NAMES_SHOWN = 20
LONGEST_ENTRY = 1_500
ENTRIES = (
    "To accept just this finding, add its entry to {accept=}:",
    "To accept just a finding, add its entry to {accept=}:",
)
# For each test: what an alarm means, and what a pass has seen no sign of.
CLAIMS = {
    "mi_mcar": (
        "depend on the observed data{comma}{beyond}",
        "depend on the observed data{beyond}",
    ),
    "mi_us": (
        "say something about {target} that the other columns do not",
        "say anything about {target} beyond the other columns",
    ),
    "drift": ("differ from the baseline", "differ from the baseline"),
    "monitor": ("differ from their history", "differ from their history"),
}
GAIN = "Knowing the holes in {column} removes {gain} of the error left in predicting {target}."
LEAK = (
    "This looks like target leakage: {column} seems to be filled in, or left out, because of "
    "{target}. Keep it out of any model that predicts {target}.",
    "To stop watching the column, pass {exclude=}.",
)
SOURCE = (
    "Something that the table does not hold, perhaps the missing value itself, may drive both the "
    "holes and {target}. Dropping or imputing these rows can then bias a model.",
    "In a model, a missing indicator for {column} (add_indicator in scikit-learn's imputers) helps "
    "only while values go missing as they did here. missingness.tolerance says how many more the "
    "model can bear.",
    "To stop watching the column, pass {exclude=}.",
)


def present(
    result: Result, obstacle: str | None, had_holes: bool, ran: bool, known: bool, lead: object
) -> Result:
    """`obstacle` fails it without a finding. `known` is false if some rows lack the target.

    `lead` is the account of its first finding.
    """
    settings, p_value = result.settings, format_p(result.p_value)
    alarms = result.alarms
    beyond = " beyond the accepted causes" if settings.given else ""
    alarm, sign = (
        claim.format(target=settings.target, beyond=beyond, comma="," * bool(beyond))
        for claim in CLAIMS[settings.test]
    )
    is_drift, answer = settings.test in ("drift", "monitor"), ""
    if alarms:
        answer = f"missing values {alarm} ({p_value})."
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
    steps = _advice(settings, alarms[0], lead) if alarms else []
    entries = [write_entry(each.entry.to_dict()) for each in alarms[:FINDINGS_SHOWN]]
    if short := [each for each in entries if len(each) <= LONGEST_ENTRY]:
        steps.append(joined([say(ENTRIES[len(short) > 1]), *short], "\n"))
    elif entries:
        steps.append(say("To accept it, add the finding's entry, which is long, to {accept=}."))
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


def _advice(settings: GateOptions, first: Finding, account: object) -> list[Text]:
    if settings.test == "mi_us":
        exclude = [*settings.exclude, first.column, *first.missing_with]
        facts = {"target": settings.target, "column": first.column, "exclude": exclude}
        if not isinstance(account, Contrast):
            return [say(step, **facts) for step in SOURCE]
        if account.fewest:
            facts["column"] = "this block"
        gain = percent(account.gain) if account.gain >= 0.001 else "under 0.1%"
        steps = GAIN, *(LEAK if account.is_leak else SOURCE)
        return [say(step, gain=gain, **facts) for step in steps]
    if isinstance(account, Shift) and account.empty_for:
        exclude = [*settings.exclude, first.column, *first.missing_with]
        return [
            say("If {column} is not in use, pass {exclude=}.", column=first.column, exclude=exclude)
        ]
    if settings.test == "monitor":
        template = (
            "If this is a fault, look at what changed in how {column} is loaded. "
            "An entry ends with its incident. For a new normal, rename its since to normal_since."
        )
    elif settings.test == "drift":
        template = (
            "If this is a fault, look at what changed in how {column} is loaded. "
            "If it is expected, fit a new baseline on the batches that you accept."
        )
    else:
        method = getattr(settings, "method", "auto")
        template = "If this is a fault, look at how {column} is loaded for those rows. " + (
            "If the cause is known, accept it: {suggest()} prints the {given=} to pass."
            if method == "auto"
            else "If the cause is known, test only the other holes with {columns=}, or switch to "
            f"{{method=auto}}, which can accept a cause; {{method={method}}} cannot."
        )
    return [say(template, column=first.column)]


def write_entry(entry: Mapping[str, Any]) -> str:
    """On one line, to paste."""
    return json.dumps(entry, ensure_ascii=False)


def write_excuse(reason: str | None) -> str:
    return "below min_effect" if reason is None else f"accepted: {reason}" if reason else "accepted"


def _strength(finding: Finding) -> str:
    excuse = f"; {write_excuse(finding.reason)}" if finding.excused else ""
    return f"effect {finding.effect:.2g}, {format_p(finding.p_value)}{excuse}"


def _listed(names: Sequence[object]) -> str:
    return ", ".join(map(str, names))


def _message(result: Result) -> Text:
    parts = result.with_parts
    lines = [parts(result.summary)]
    for rank, finding in enumerate(result.findings[:FINDINGS_SHOWN], start=1):
        lines.append(Text.of(f"  {rank}. ", parts(finding.description), f" ({_strength(finding)})"))
    if rest := [finding.column for finding in result.findings[FINDINGS_SHOWN:]]:
        more = ", ..." * (len(rest) > MORE_NAMES_SHOWN)
        lines.append(f"  Also: {_listed(rest[:MORE_NAMES_SHOWN])}{more} (see the findings).")
    lines += [Text.of("Note: ", parts(note)) for note in result.notes]
    return joined([*lines, parts(result.advice)] if result.advice else lines, "\n")


def _html(result: Result) -> str:
    rows = [
        (_listed((f.column, *f.missing_with)), _listed(f.related_to), f.description, _strength(f))
        for f in result.findings
    ]
    table = notebook.table(("Holes in", "Related to", "Finding", "Strength"), rows)
    after = notebook.each_in("p", filter(None, (*result.notes, result.advice)))
    return notebook.page(result.summary, table, after)
