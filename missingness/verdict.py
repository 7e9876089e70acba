"""The one verdict: `alpha`, `min_effect` and `on_untested` decide here, for every test."""

from collections import defaultdict

from missingness.limits import SMALLEST_P
from missingness.notes import Note
from missingness.options import GateOptions
from missingness.plain import Name
from missingness.results import Finding, Result, Segment
from missingness.results.evidence import Causes, Dependence, Evidence, Shift
from missingness.table import Table
from missingness.wording import findings as wording
from missingness.wording.notes import write, write_all
from missingness.wording.verdicts import present


def judge(evidence: Evidence, table: Table, settings: GateOptions) -> Result:
    units = [each.name for each in table.columns if each.personal and each.repeats]
    found = sorted(
        (each for each in evidence.dependences if each.p_value <= settings.alpha),
        key=lambda each: (each.is_trifle(settings.min_effect), -each.effect),
    )
    findings = [_finding(each, settings.min_effect, units) for each in found]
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
        resampling=evidence.resampling,
    )
    had_holes = bool(
        evidence.holed
        or evidence.obstacles
        or (table.group and table.group.name in evidence.untested)
    )
    known = not (table.target and table.target.holes)
    return present(result, stated, had_holes, ran, known, found[0].account if found else None)


def _finding(dependence: Dependence, min_effect: float, units: list[Name]) -> Finding:
    account = dependence.account
    cause = account.causes[0] if isinstance(account, Causes) else None
    cause = account.cause if isinstance(account, Shift) else cause
    return Finding(
        column=dependence.column,
        missing_with=dependence.missing_with,
        related_to=dependence.related_to,
        p_value=max(dependence.p_value, SMALLEST_P),
        mutual_information=dependence.information,
        effect=dependence.effect,
        description=wording.describe(dependence, units),
        excused=dependence.is_trifle(min_effect),
        segment=cause.where if cause and isinstance(cause.where, Segment) else None,
        breakdown=wording.breakdown(dependence),
    )


def _skipped(evidence: Evidence) -> list[str]:
    by_reason: dict[str, list[Name]] = defaultdict(list)
    for name, reason in evidence.untested.items():
        if reason is not None:
            by_reason[write(reason)].append(name)
    return [write(Note("not_tested", columns=names, why=why)) for why, names in by_reason.items()]
