"""Finding the few accepted causes, and perhaps the group, under which a table passes MI-MCAR."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

from missingness.engines import mi_mcar
from missingness.engines.holes import Holes
from missingness.engines.mi_mcar.accepted import split_cause
from missingness.engines.suggest.reach import reach_notes
from missingness.engines.suggest.roles import Role, barred_views, likely_group, names_the_date
from missingness.engines.suggest.selection import Choice, Selection, lenient, wider_holes
from missingness.engines.together import go_together, with_twins
from missingness.engines.views import View, all_views
from missingness.results import Result
from missingness.settings import Name, Settings
from missingness.suggest_results import Incident, Reason, Suggestion
from missingness.table import Column, Kind, Table
from missingness.verdict import FEWEST_HOLES, join_names, judge

FEW_HOLES = 30


def run(table: Table, settings: Settings) -> Suggestion:
    first = _check(table, settings)
    alarmed = _alarmed(table, first)
    if not alarmed:
        return Suggestion(first)
    notes = []
    unit = likely_group(table, alarmed) if settings.group is None else None
    if unit is not None and (_is_named(unit, settings)):
        unit = None
    grouped = (table, settings) if unit is None else _with_group(table, settings, unit)
    choices, barred = _choose(*grouped)
    settings = replace(settings, given=_given(table, settings, choices))
    result = _check(table, settings)
    if unit is not None and _alarmed(table, result):
        table, settings = _with_group(table, settings, unit)
        result = _check(table, settings)
        notes.append(
            f"Rows repeat {unit.name}, and the holes cluster in it. group={unit.name!r} counts "
            f"each {unit.name} as one unit, so that shared holes are not taken for evidence."
        )
    row_ids = [view.column for view, role in barred.items() if role is Role.ROW_ID]
    result, excluded = _without_row_ids(table, result, row_ids)
    notes += [
        f"The order of loading, as {name} shows it, explains an alarm. Excluding {name} accepts "
        "that, and also hides any later outage that only it would show."
        for name in excluded
    ]
    notes += _date_notes(table, choices)
    notes += reach_notes(all_views(table.columns), _given(table, settings, choices))
    return Suggestion(result, _reasons(choices), _incidents(choices), tuple(notes), changed=True)


def _check(table: Table, settings: Settings) -> Result:
    return judge(table, settings, mi_mcar.run)


def _alarmed(table: Table, result: Result) -> list[Column]:
    return [
        table[name]
        for finding in result.findings
        if not finding.excused
        for name in (finding.column, *finding.missing_with)
    ]


def _given(
    table: Table, settings: Settings, choices: Mapping[Column, Choice]
) -> dict[Name, tuple[Name, ...]]:
    """The caller's own causes and the chosen ones, by column."""
    given = {
        column.name: (*settings.given_for(column.name), *choices.get(column, Choice()).reasons)
        for column in table.columns
    }
    return {name: tuple(dict.fromkeys(causes)) for name, causes in given.items() if causes}


def _are_twins(first: Column, second: Column, settings: Settings) -> bool:
    same_causes = settings.given_for(first.name) == settings.given_for(second.name)
    return same_causes and len(with_twins([first, second])) == 1


def _is_named(column: Column, settings: Settings) -> bool:
    """Whether the caller's own options need this column as it is."""
    given = settings.given
    causes = (
        [each for listed in given.values() for each in listed]
        if isinstance(given, Mapping)
        else given
    )
    return column.name in (*causes, *(settings.columns or ()))


def _with_group(table: Table, settings: Settings, unit: Column) -> tuple[Table, Settings]:
    columns = tuple(column for column in table.columns if column is not unit)
    return replace(table, columns=columns, group=unit), replace(settings, group=unit.name)


def _choose(table: Table, settings: Settings) -> tuple[dict[Column, Choice], dict[View, Role]]:
    """The causes of each column that raises an alarm, or nearly does."""
    views = all_views(table.columns)
    barred = barred_views(table, views)
    doubtful = _alarmed(table, _check(table, lenient(settings)))
    if not doubtful:
        return {}, barred
    tested = [
        column
        for column in table.columns
        if column.holes >= FEWEST_HOLES
        and (settings.columns is None or column.name in settings.columns)
    ]
    share = 1 / len(with_twins(tested))
    # The strongest come first: a cause's own holes can look dependent until it is accepted.
    together = go_together(table, doubtful)
    choices: dict[Column, Choice] = {}
    rare = _rare_and_nested(table, settings, barred)
    for column, close in zip(doubtful, together, strict=True):
        mates = [each for each in compress(doubtful, close) if each in choices]
        twin = next((each for each in mates if _are_twins(each, column, settings)), None)
        if twin is not None:
            choices[column] = choices[twin]
            continue
        inherited = choices[mates[0]].reasons if mates else {}
        start = {
            name: reason
            for name, reason in (rare.get(column) or inherited).items()
            if split_cause(table, name)[0] is not column
        }
        so_far = replace(settings, given=_given(table, settings, choices))
        choices[column] = Selection(table, column, views, barred, so_far, share).choose(start)
        found = choices[column].reasons
        # What shows in one of two columns that go missing together will soon show in the other.
        for mate in mates:
            if (
                choices[mate].reasons.keys() == start.keys() < found.keys()
                and mate.name not in found
            ):
                choices[mate].reasons = found
    return choices | {each: Choice(rare[each]) for each in rare if each not in choices}, barred


def _rare_and_nested(
    table: Table, settings: Settings, barred: Mapping[View, Role]
) -> dict[Column, dict[Name, str]]:
    """A few holes cannot tell their own causes, and would name others in each batch.

    Where they all lie among another column's holes, that is the cause to accept.
    """
    found = {
        column: [*wider_holes(table, Holes.of(table, column), barred).items()]
        for column in table.columns
        if FEWEST_HOLES <= column.holes < FEW_HOLES
        and (settings.columns is None or column.name in settings.columns)
        and not settings.given_for(column.name)
    }
    return {column: dict(wider[:1]) for column, wider in found.items() if wider}


def _without_row_ids(
    table: Table, result: Result, row_ids: Sequence[Column]
) -> tuple[Result, list[Name]]:
    """The result without the row ids that are blamed, if that ends an alarm."""
    alarms = _alarmed(table, result)
    settings = result.settings
    ids = [each for each in dict.fromkeys(row_ids) if not _is_named(each, settings)]
    if not alarms or not ids:
        return result, []
    names = [column.name for column in ids]
    rest = replace(table, columns=tuple(each for each in table.columns if each not in ids))
    without = _check(rest, replace(settings, exclude=(*settings.exclude, *names)))
    return (without, names) if len(_alarmed(rest, without)) < len(alarms) else (result, [])


def _date_notes(table: Table, choices: Mapping[Column, Choice]) -> list[str]:
    """A warning for the causes that stand in for the date, where incidents recur."""
    columns_by_causes: dict[tuple[Name, ...], list[Name]] = {}
    for column, choice in choices.items():
        clocks = [view.column for view, _ in choice.incidents if view.column.kind is Kind.TIME]
        causes = [
            split_cause(table, name)[0] for name in choice.reasons if choice.recurring and clocks
        ]
        pairs = [(first, second) for at, first in enumerate(causes) for second in causes[at + 1 :]]
        pair = next(
            (each for each in pairs if clocks[0] not in each and names_the_date(each, clocks[0])),
            None,
        )
        if pair is not None:
            columns_by_causes.setdefault(tuple(each.name for each in pair), []).append(column.name)
    return [
        f"Incidents recur in {join_names(columns)}, and {join_names(causes)} together name the "
        "date. Accepting them also accepts any later outage that lasts whole days: watch the "
        "rate with a baseline as well."
        for causes, columns in columns_by_causes.items()
    ]


def _reasons(choices: Mapping[Column, Choice]) -> tuple[Reason, ...]:
    return tuple(
        Reason(column.name, cause, description)
        for column, choice in choices.items()
        for cause, description in choice.reasons.items()
    )


def _incidents(choices: Mapping[Column, Choice]) -> tuple[Incident, ...]:
    found: dict[str, Incident] = {}
    for column, choice in choices.items():
        for view, description in choice.incidents:
            found.setdefault(description, Incident(column.name, view.column.name, description))
    return tuple(found.values())
