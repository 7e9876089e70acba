"""From the causes that were found to options that last: entries for what `given` leaves."""

from dataclasses import replace
from functools import partial

from missingness.engines import mi_mcar
from missingness.engines import suggest as engine
from missingness.engines.core.eligibility import examine
from missingness.engines.suggest.proposal import Proposal
from missingness.model.entries import Entry
from missingness.model.evidence import Dependence
from missingness.model.notes import Note
from missingness.model.segment import Range
from missingness.model.table import Role, Table
from missingness.options import McarOptions
from missingness.verdict.accepting import with_entries
from missingness.verdict.decision import weigh
from missingness.verdict.offering import entry_for

MOST_ROUNDS = 3
# A stretch of time with fewer of the rows is an incident, and with more a change in what is kept.
INCIDENT_SHARE = 0.1
YEARS = (1500, 2200)
BY_RULE = 0.9
MANY_CAUSES = 3
LASTING_ALPHA = 1e-6
check = partial(examine, engine=mi_mcar.run)


def propose(table: Table, settings: McarOptions) -> Proposal:
    proposal = engine.run(table, settings, weigh(table, settings, check))
    if not proposal.changed:
        return proposal
    table, settings, capped = proposal.table, proposal.settings, []
    evidence = with_entries(proposal.evidence, table, settings, check)
    for left in reversed(range(1 if proposal.is_tangled else MOST_ROUNDS)):
        alarms = evidence.alarms(settings.min_effect)
        entries = [x for each in alarms if (x := _entry(each, proposal, is_last=not left))]
        if not entries:
            break
        capped += [each.column for each in entries if each.segment is None or proposal.is_tangled]
        settings = settings.but(accept=(*settings.accept, *entries))
        evidence = with_entries(proposal.evidence, table, settings, check)
    notes = [
        *proposal.notes,
        *[Note("many_causes", columns=[*dict.fromkeys(capped)])] * bool(capped),
    ]
    causes = {(id(grounds), cause) for grounds in proposal.reasons.values() for cause in grounds}
    if (capped or len(causes) >= MANY_CAUSES) and "alpha" not in settings.model_fields_set:
        settings = settings.but(alpha=LASTING_ALPHA)
        notes.append(Note("lower_alpha", alpha=LASTING_ALPHA))
    return replace(proposal, settings=settings, evidence=evidence, notes=notes)


def _entry(found: Dependence, proposal: Proposal, is_last: bool) -> Entry | None:
    """None for an incident, which is for its owner to accept."""
    table, inside = proposal.table, found.splits[0].inside
    is_timed = any(proposal.barred.get(name) is Role.CLOCK for name in found.splits[0].columns)
    is_incident = (
        is_timed and inside.rows < INCIDENT_SHARE * table.rows and not _is_era(found, table)
    )
    if (
        is_incident
        and not proposal.is_tangled
        and found.column not in proposal.recurring
        and not found.apart
    ):
        return None
    is_plain = (
        inside.seen >= BY_RULE or is_timed or not set(proposal.segmented).isdisjoint(found.names)
    )
    own = entry_for(found, table)
    if own.segment and is_plain and not is_last and not own.given:
        return own
    first = next((x for x in proposal.evidence.dependences if found.column in x.names), found)
    names = replace(first, column=found.column, missing_with=found.missing_with)
    return entry_for(names, table, by_segment=False)


def _is_era(found: Dependence, table: Table) -> bool:
    """Whether the holes are those of whole years, or of the time before a column was kept."""
    for condition in found.segment.conditions if found.segment else ():
        column = table[condition.feature.column]
        are_years = (
            column.is_whole and YEARS[0] <= column.levels[0] <= column.levels[-1] <= YEARS[1]
        )
        if are_years or (isinstance(condition, Range) and condition.low is None):
            return True
    return False
