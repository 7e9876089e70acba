"""The one verdict: `alpha`, `min_effect`, `accept` and `on_untested` decide every test here."""

import datetime
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from missingness.columns.matching import feature_of, holding, meets
from missingness.columns.names import names_people
from missingness.model.evidence import Absence, Dependence, Evidence
from missingness.model.limits import SMALLEST_P
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.segment import Condition, Labels
from missingness.model.table import Table
from missingness.options import GateOptions
from missingness.results import Finding, Result, Segment
from missingness.verdict.accepting import Settings, with_entries
from missingness.verdict.offering import entries_for
from missingness.wording import findings as wording
from missingness.wording.notes import worded_refusals, write, write_all
from missingness.wording.verdicts import present

# An ongoing incident is told again after so many periods, since an alert may have been lost.
REMINDER = 7


class Weighed(NamedTuple):
    """The evidence on the columns `names` in some rows, which `scope` selects."""

    evidence: Evidence
    table: Table
    scope: tuple[Condition, ...] = ()
    names: Sequence[Name] = ()


def decide(
    table: Table,
    settings: Settings,
    examine: Callable[[Table, Settings], Evidence],
    *scope: Condition,
) -> Result:
    """`examine` is the test. It runs again for what was accepted, and for doubtful placeholders.

    `scope` selects the table's rows among the caller's.
    """

    with worded_refusals():
        evidence = weigh(table, settings, examine)
        ordinary = {each.name for each in table.columns}
        if table.doubted and ordinary.issuperset(table.doubted) and not evidence.resampling:
            passes, would = (
                _passes(each, settings)
                for each in (evidence, weigh(_counting(table), settings, examine))
            )
            outcome = "same_verdict" if passes == would else "would_pass" if would else "would_fail"
            warnings = (
                Note(each.kind, **each.facts | {"outcome": Note(outcome)})
                for each in table.warnings
            )
            table = replace(table, warnings=tuple(warnings))
    return judge(evidence, table, settings, *scope)


def weigh(
    table: Table,
    settings: Settings,
    examine: Callable[[Table, Settings], Evidence],
    day: datetime.date | None = None,
) -> Evidence:
    """`day` is that of the tested period, if there is one."""
    evidence = examine(table, settings)
    return with_entries(evidence, table, settings, examine, day) if settings.accept else evidence


def judge(
    evidence: Evidence,
    table: Table,
    settings: GateOptions,
    *scope: Condition,
    others: Sequence[Weighed] = (),
) -> Result:
    """The result is of `table`, and also has the findings in `others`."""
    units = [x.name for x in table.columns if x.personal and x.repeats and names_people(x.name)]
    parts = [Weighed(evidence, table, scope), *others]
    found = sorted(
        (
            (x, part)
            for part in parts
            for x in part.evidence.dependences
            if x.p_value <= settings.alpha
        ),
        key=lambda each: (
            not each[0].is_alarm(settings.min_effect),
            each[0].is_not_applicable,
            -each[0].effect,
        ),
    )
    findings = [_finding(each, part, settings, units) for each, part in found]
    evidence = replace(
        evidence,
        p_value=min(each.evidence.p_value for each in parts),
        holed=[name for each in parts for name in each.evidence.holed],
        notes=[note for each in parts for note in each.evidence.notes],
        warnings=[note for each in parts for note in each.evidence.warnings],
    )
    incidents = [x.incident for x, _ in found if x.is_alarm(settings.min_effect)]
    are_known = all(x and not x.is_new and x.age % REMINDER for x in incidents)
    failing = {name for x in evidence.alarms(settings.min_effect) for name in x.names}
    resolved = (name for each in parts for name in each.evidence.resolved if name not in failing)
    alarmed = not all(finding.excused for finding in findings)
    obstacles = write_all(evidence.obstacles)
    blocked = bool(obstacles) and settings.on_untested == "fail"
    ran = any(name not in evidence.untested for name in evidence.holed)
    skipped, cautions = _skipped(evidence), write_all([*table.warnings, *evidence.warnings])
    # An obstacle that alone fails the table is in its summary.
    stated = obstacles.pop(0) if blocked and not alarmed else None
    information = evidence.information
    result = Result(
        passed=not alarmed and not blocked,
        p_value=max(float(evidence.p_value), SMALLEST_P),
        mutual_information=float(
            sum(each.mutual_information for each in findings)
            if information is None
            else information
        ),
        effect=max((finding.effect for finding in findings), default=0.0),
        summary="",
        findings=tuple(findings),
        untested=tuple(evidence.untested),
        notes=(*obstacles, *skipped, *cautions, *write_all([*evidence.notes, *table.notes])),
        warnings=(*cautions, *(() if blocked else obstacles), *(() if ran else skipped)),
        advice="",
        rows=table.rows,
        rows_tested=len(table),
        settings=settings,
        missing={
            each.name: each.holes / table.rows
            for each in table.columns
            if table.rows
            and (settings.columns is None or str(each.name) in map(str, settings.columns))
        },
        resampling=evidence.resampling,
        resolved=tuple(dict.fromkeys(resolved)),
        is_repeat=alarmed and are_known and not blocked,
    )
    had_holes = bool(
        evidence.holed
        or evidence.obstacles
        or (table.group and table.group.name in evidence.untested)
    )
    known = not (table.target and table.target.holes)
    lead = (found[0][0], found[0][1].table) if alarmed else None
    return present(result, stated, had_holes, ran, known, lead)


def _passes(evidence: Evidence, settings: GateOptions) -> bool:
    alarms = (
        each for each in evidence.alarms(settings.min_effect) if each.p_value <= settings.alpha
    )
    return not any(alarms) and not (evidence.obstacles and settings.on_untested == "fail")


def _counting(table: Table) -> Table:
    """The table with its doubtful placeholders as holes."""
    return table.with_holes(
        {
            name: meets(Labels(feature_of(table[name]), tuple(values)), table[name])
            for name, values in table.doubted.items()
        }
    )


def _finding(found: Dependence, part: Weighed, settings: GateOptions, units: list[Name]) -> Finding:
    table, scope = part.table, part.scope
    value, at_fault = found.value, None
    if not isinstance(found.account, Absence):
        held = getattr(found.account, "replaced_by", None) if value is None else value
        own = holding(table[found.column], held)
        at_fault = Segment((*scope, *(found.segment or Segment(())).conditions, own), found.apart)
    effects = {name: each.effect for each in reversed(found.splits) for name in each.columns}
    incident = found.incident
    entry, lasting = entries_for(found, table, part.evidence.dependences)
    return Finding(
        column=found.column,
        missing_with=found.missing_with,
        related_to=found.related_to,
        p_value=max(found.p_value, SMALLEST_P),
        mutual_information=found.information,
        effect=found.effect,
        description=wording.describe(found, units),
        excused=not found.is_alarm(settings.min_effect),
        segment=Segment(**vars(found.segment)) if found.segment else None,
        breakdown=wording.breakdown(found),
        effects=tuple(effects.get(name, found.effect) for name in found.related_to),
        value=value,
        reason=(found.accepted.reason or "") if found.accepted else None,
        status=None if incident is None else "new" if incident.is_new else "ongoing",
        since=None if incident is None else incident.since,
        entry=entry,
        lasting_entry=lasting,
        at_fault=at_fault,
    )


def _skipped(evidence: Evidence) -> list[str]:
    by_reason: dict[str, list[Name]] = defaultdict(list)
    for name, reason in evidence.untested.items():
        if reason is not None:
            by_reason[write(reason)].append(name)
    return [write(Note("not_tested", columns=names, why=why)) for why, names in by_reason.items()]
