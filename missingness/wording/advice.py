"""What a failure's message says of its first alarm: the counts, why it matters, and what to do."""

import json
from collections.abc import Sequence
from typing import Any

from missingness.model.evidence import Absence, Causes, Contrast, Dependence, Rate, Shift
from missingness.model.table import Table
from missingness.model.text import Text, say
from missingness.options import GateOptions
from missingness.wording.numbers import percent, percents
from missingness.wording.segments import write_value, write_where

LONGEST_ENTRIES = 3_000
CHECK = "Check how {column} is loaded"
LEAK = (
    "This looks like target leakage: {column} seems to be filled in, or left out, because of "
    "{target}.",
    "Keep it out of any model that predicts {target}, and pass {exclude=}.",
)
SOURCE = (
    "Dropping or imputing these rows can bias a model of {target}.",
    "In a model, add a missing indicator for {column} (add_indicator in scikit-learn). That helps "
    "only while values go missing as they did here, so set limits with missingness.tolerance.",
)
GAIN = "Knowing where {column} is missing removes {gain} of the error left in predicting {target}."


def headline(found: Dependence, table: Table, settings: GateOptions) -> str:
    """Which column, how many rows, and where."""
    account, state = found.account, "missing" if found.value is None else write_value(found.value)
    if isinstance(account, Absence):
        return f"{found.column} is absent from the table."
    (count, rows), where = _counts(found, table), _where(found)
    about = "about " * (len(table) < table.rows)
    text = f"{found.column} is {state} in {count:,} of {rows:,} rows"
    if settings.target is not None:
        return f"{text}. That says something about {settings.target} that other columns do not."
    if isinstance(account, Shift) and account.replaced_by is not None:
        return f"{text}, and {write_value(account.replaced_by)} has taken the place of the rest."
    inside = found.splits[0].inside if where else Rate(0, 0, 0)
    there = min(round(inside.seen * inside.rows), count)
    if found.apart:
        if where:
            text = f"{found.column} is {state} in {about}{there:,} of {inside.rows:,.0f} rows"
        elif not isinstance(account, Shift):
            text = f"{found.column} is still not missing at random"
        return f"apart from the accepted rows, {text}{f' where {where}' * bool(where)}."
    if not where or not count:
        return f"{text}." if isinstance(account, Shift) else f"{text}, and not at random."
    share = f"{about}{'all' if there == count else f'{there:,}'}" if there else "none"
    return f"{text}, {share} of them where {where}."


def steps(found: Dependence, table: Table, settings: GateOptions) -> list[Text]:
    """Why it matters, and one thing to do."""
    account, exclude = found.account, [*settings.exclude, *found.names]
    facts = {"target": settings.target, "column": found.column, "exclude": exclude}
    if isinstance(account, Contrast):
        facts["gain"] = percent(account.gain) if account.gain >= 0.001 else "under 0.1%"
        facts["column"] = "this block" if account.fewest else found.column
        templates = [GAIN, *(LEAK if account.is_leak else SOURCE)]
    elif settings.target is not None:
        templates = [*SOURCE]
    elif isinstance(account, Shift) and account.empty_for:
        templates = ["If {column} is not in use, pass {exclude=}."]
    elif isinstance(account, Shift | Absence):
        remedy = "fit a new baseline."
        if settings.test == "monitor":
            remedy = 'change "since" to "normal_since" in its entry.'
        templates = [f"{CHECK}. For a new normal, {remedy}"]
    elif found.segment is None and getattr(settings, "method", "auto") == "auto":
        templates = [f"{CHECK}, or let {{suggest()}} propose causes to accept."]
    else:
        templates = [f"{CHECK}{' there' * bool(_where(found))}."]
    told = [say(each, **facts) for each in templates]
    return [Text.of(harm), *told] if (harm := _harm(found, table)) else told


def to_accept(entries: Sequence[dict[str, Any]]) -> Text:
    """They take the last line, to paste."""
    written = json.dumps(entries if len(entries) > 1 else entries[0], ensure_ascii=False)
    if len(written) > LONGEST_ENTRIES:
        return say("If expected, add each finding's entry, which is long, to {accept=}.")
    return say("If expected, add to {accept=}:\n{written}", written=written)


def _counts(found: Dependence, table: Table) -> tuple[int, int]:
    if isinstance(shift := found.account, Shift):
        return round(shift.overall.seen * shift.overall.rows), round(shift.overall.rows)
    return table[found.column].holes, table.rows


def _where(found: Dependence) -> str:
    return write_where(found.segment) if found.segment else ""


def _harm(found: Dependence, table: Table) -> str:
    account, where = found.account, _where(found)
    if isinstance(account, Shift) and not account.empty_for:
        rate = found.splits[0].inside if where else account.overall
        change = round((rate.seen - rate.expected) * rate.rows)
        more = f"{abs(change):,} {'more' if change > 0 else 'fewer'}"
        return f"That is about {more} than usual{' there' * bool(where)}." * bool(change)
    if not isinstance(account, Causes) or found.is_not_applicable:
        return ""
    count, rows = _counts(found, table)
    if not where or count == rows or found.apart:
        return f"The rows that have {found.column} are no fair sample of the table."
    inside = found.splits[0].inside
    before, after = inside.rows / rows, inside.rows * (1 - inside.seen) / (rows - count)
    return (
        f"Without those {count:,}, the share of rows where {where} would "
        f"{'fall' if after < before else 'rise'} from {'about ' * (len(table) < table.rows)}"
        f"{' to '.join(percents(before, after))}."
    )
