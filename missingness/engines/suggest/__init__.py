"""Finding the few accepted causes, and perhaps the group, under which a table passes MI-MCAR."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress

from missingness.engines import mi_mcar
from missingness.engines.core.binning import Binning, all_binnings
from missingness.engines.core.eligibility import examine
from missingness.engines.core.indicator import Indicator
from missingness.engines.core.together import go_together, with_twins
from missingness.engines.mi_mcar.accepted import split_cause
from missingness.engines.suggest.barred import barred_binnings, likely_group
from missingness.engines.suggest.proposal import Ground, Proposal
from missingness.engines.suggest.reach import reach_notes
from missingness.engines.suggest.selection import (
    Choice,
    Selection,
    lenient,
    wider_holes,
)
from missingness.model.evidence import Evidence
from missingness.model.limits import FEWEST_HOLES
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Column, Role, Table, row_keys
from missingness.options import McarOptions

FEW_HOLES = 30
# With more alarms than this, nobody would read their causes.
MOST_FINDINGS = 12


def run(table: Table, settings: McarOptions, evidence: Evidence) -> Proposal:
    """`evidence` is MI-MCAR's, less what is accepted already."""
    alarmed = _alarmed(table, evidence, settings)
    if not alarmed:
        return Proposal(table, settings, evidence)
    if len(evidence.alarms(settings.min_effect)) > MOST_FINDINGS:
        return Proposal(table, settings, evidence, changed=True, is_tangled=True)
    notes = []
    unit = likely_group(table, alarmed) if settings.group is None else None
    if unit is not None and _is_named(unit, settings):
        unit = None
    grouped = (table, settings) if unit is None else _with_group(table, settings, unit)
    accepted = [each.column for each in evidence.dependences if each.accepted]
    choices, barred = _choose(*grouped, set(accepted) - {each.name for each in alarmed})
    settings = settings.but(given=_given(table, settings, choices))
    evidence = _check(table, settings)
    plain = {column.name for column, choice in choices.items() if choice.is_segment}
    left = [each for each in evidence.alarms(settings.min_effect) if each.column not in plain]
    if unit is not None and (left or any(unit.name in x.related_to for x in evidence.dependences)):
        table, settings = _with_group(table, settings, unit)
        evidence = _check(table, settings)
        notes.append(Note("holes_cluster", group=unit.name))
    row_ids = [binning.column for binning, role in barred.items() if role is Role.ROW_ID]
    proposal = _without_row_ids(Proposal(table, settings, evidence), row_ids)
    notes += proposal.notes
    notes += reach_notes(all_binnings(table.columns), _given(table, settings, choices))
    return replace(
        proposal,
        reasons={column.name: choice.reasons for column, choice in choices.items()},
        incidents=[ground for choice in choices.values() for _, ground in choice.incidents],
        notes=notes,
        changed=True,
        segmented=[column.name for column, choice in choices.items() if choice.is_segment],
        recurring=[column.name for column, choice in choices.items() if choice.recurring],
        barred={binning.column.name: role for binning, role in barred.items()},
    )


def _check(table: Table, settings: McarOptions) -> Evidence:
    return examine(table, settings, mi_mcar.run)


def _alarmed(table: Table, evidence: Evidence, settings: McarOptions) -> list[Column]:
    return [table[name] for each in evidence.alarms(settings.min_effect) for name in each.names]


def _given(
    table: Table, settings: McarOptions, choices: Mapping[Column, Choice]
) -> dict[Name, tuple[Name, ...]]:
    """The caller's own causes and the chosen ones, by column, unless a segment will do."""
    given = {
        column.name: (*settings.given_for(column.name), *(() if own.is_segment else own.reasons))
        for column in table.columns
        for own in [choices.get(column, Choice())]
    }
    return {name: tuple(dict.fromkeys(causes)) for name, causes in given.items() if causes}


def _are_twins(first: Column, second: Column, settings: McarOptions) -> bool:
    same_causes = settings.given_for(first.name) == settings.given_for(second.name)
    return same_causes and len(with_twins([first, second])) == 1


def _is_named(column: Column, settings: McarOptions) -> bool:
    """Whether the caller's own options need this column as it is."""
    given = settings.given
    causes = (
        [each for listed in given.values() for each in listed]
        if isinstance(given, Mapping)
        else given
    )
    return column.name in (*causes, *(settings.columns or ()))


def _with_group(table: Table, settings: McarOptions, unit: Column) -> tuple[Table, McarOptions]:
    columns = tuple(column for column in table.columns if column is not unit)
    return replace(table, columns=columns, group=unit), settings.but(group=unit.name)


def _choose(
    table: Table, settings: McarOptions, accepted: Collection[Name]
) -> tuple[dict[Column, Choice], dict[Binning, Role]]:
    """The causes of each column that raises an alarm, or nearly does."""
    binnings = all_binnings(table.columns)
    barred = barred_binnings(table, binnings)
    doubtful = _alarmed(table, _check(table, lenient(settings)), lenient(settings))
    if not (doubtful := [each for each in doubtful if each.name not in accepted]):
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
    order = row_keys(table.columns)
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
        so_far = settings.but(given=_given(table, settings, choices))
        choices[column] = Selection(table, column, binnings, barred, so_far, share, order).choose(
            start
        )
        found = choices[column].reasons
        # What shows in one of two columns that go missing together will soon show in the other.
        for mate in mates:
            if (
                not (choices[mate].is_segment or choices[column].is_segment)
                and choices[mate].reasons.keys() == start.keys() < found.keys()
                and mate.name not in found
            ):
                choices[mate].reasons = found
    return choices | {each: Choice(rare[each]) for each in rare if each not in choices}, barred


def _rare_and_nested(
    table: Table, settings: McarOptions, barred: Mapping[Binning, Role]
) -> dict[Column, dict[Name, Ground]]:
    """A few holes cannot tell their own causes, and would name others in each batch.

    Where they all lie among another column's holes, that is the cause to accept.
    """
    found = {
        column: [*wider_holes(table, Indicator.of(table, column), barred).items()]
        for column in table.columns
        if FEWEST_HOLES <= column.holes < FEW_HOLES
        and (settings.columns is None or column.name in settings.columns)
        and not settings.given_for(column.name)
    }
    return {column: dict(wider[:1]) for column, wider in found.items() if wider}


def _without_row_ids(proposal: Proposal, row_ids: Sequence[Column]) -> Proposal:
    """The proposal without the row ids that are blamed, if that ends an alarm."""
    table, settings = proposal.table, proposal.settings
    alarms = _alarmed(table, proposal.evidence, settings)
    ids = [each for each in dict.fromkeys(row_ids) if not _is_named(each, settings)]
    if not alarms or not ids:
        return proposal
    rest = replace(table, columns=tuple(each for each in table.columns if each not in ids))
    settings = settings.but(exclude=(*settings.exclude, *(each.name for each in ids)))
    evidence = _check(rest, settings)
    if len(_alarmed(rest, evidence, settings)) >= len(alarms):
        return proposal
    return Proposal(
        rest, settings, evidence, notes=[Note("row_id", name=each.name) for each in ids]
    )
