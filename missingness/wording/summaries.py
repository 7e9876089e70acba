"""The patterns of holes and Little's test, in words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.summaries import LittleResult, Patterns
from missingness.model.text import joined
from missingness.wording import notebook
from missingness.wording.notes import write, write_all
from missingness.wording.numbers import format_p, tabular_percent

LINES_SHOWN = 10
NAMES_SHOWN = 12


def present_patterns(found: Patterns, notes: Sequence[Note]) -> Patterns:
    found = replace(found, notes=tuple(write_all(notes)))
    first, *rest = lines = pattern_sentences(found)
    tables = _tables(found)
    for title, rows in tables.items():
        table = [("Rows", "Share", title), *rows]
        lines += ["", *(f"{count:>10} {share:>7}  {label}" for count, share, label in table)]
    grids = (notebook.table(("Rows", "Share", title), rows) for title, rows in tables.items())
    html = notebook.page(first, notebook.each_in("p", rest), *grids)
    return replace(found, message=joined(lines, "\n"), html=html)


def pattern_sentences(found: Patterns) -> list[str]:
    """What the figures say, without the lists of columns and patterns."""
    holed = sum(map(bool, found.n_missing.values()))
    if not holed:
        return [
            f"None of the {found.rows:,} rows has a missing value.",
            *map(found.with_parts, found.notes),
        ]
    lines = [
        f"Columns with missing values: {holed:,} of {len(found.n_missing):,}. A complete-case "
        f"analysis keeps {found.n_complete:,} of {found.rows_counted:,} rows "
        f"({tabular_percent(found.prop_complete)})."
    ]
    if not found.monotone:
        lines.append("The pattern is not monotone: no order of dropout explains it.")
    elif holed > 1:
        lines.append(f"The pattern is monotone. Dropout order: {_list(found.dropout_order)}.")
    lines += [f"Missing together: {_list(group)}." for group in found.together[:LINES_SHOWN]]
    return [*lines, *map(found.with_parts, found.notes)]


def present_little(
    found: LittleResult,
    left_out: Mapping[Name, Note],
    notes: Sequence[Note],
    warnings: Sequence[Note],
) -> LittleResult:
    reasons = {name: write(why) for name, why in left_out.items()}
    p_value = f"p = {found.p_value:.3g}" if found.p_value > 1e-4 else format_p(found.p_value)
    lines = [
        f"Little's test: chi-squared = {found.statistic:,.3f} on {found.df:,} degrees of freedom, "
        f"{p_value} ({found.n_patterns:,} patterns in {found.rows:,} rows).",
        "A small p-value speaks against MCAR. The test compares only means, and a large p-value "
        "does not confirm MCAR.",
        *(
            f"Left out: {_list([name for name, each in reasons.items() if each == why])} ({why})."
            for why in dict.fromkeys(reasons.values())
        ),
        *(written := write_all([*notes, *warnings])),
    ]
    return replace(
        found,
        left_out=reasons,
        notes=tuple(written),
        warnings=tuple(write_all(warnings)),
        message=joined(lines, "\n"),
        html=notebook.page(lines[0], notebook.each_in("p", lines[1:])),
    )


def _tables(found: Patterns) -> dict[str, list[tuple[str, str, str]]]:
    columns = [(str(name), holes) for name, holes in found.n_missing.items() if holes]
    shown = found.patterns[:LINES_SHOWN]
    patterns = [(_list(each.missing) or "(complete)", each.count) for each in shown]
    parts = (
        ("Column", columns, len(columns), found.rows),
        ("Pattern", patterns, len(found.patterns), found.rows_counted),
    )
    return {
        title if count <= LINES_SHOWN else f"{title} ({LINES_SHOWN} of {count:,})": [
            (f"{each:,}", tabular_percent(each / total), label)
            for label, each in rows[:LINES_SHOWN]
        ]
        for title, rows, count, total in parts
        if columns
    }


def _list(names: Sequence[Name]) -> str:
    rest = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(map(str, names[:NAMES_SHOWN])) + rest
