"""From the columns that the refits blame to findings that a person can act on.

A refitted model gives a p-value and a size, but names no cause. The default engines are asked for
the words and the breakdown. They have no say in the p-value.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from missingness.engines import mi_mcar, mi_us
from missingness.engines.holes import hole_entropy
from missingness.results import Finding
from missingness.settings import Settings
from missingness.table import Column, Table
from missingness.verdict import is_excused, join_names

WORTH_DESCRIBING = 0.05
NO_PATTERN = ' method="auto" finds no pattern there to describe.'


@dataclass(frozen=True)
class Suspect:
    """`information` is in nats per row of the whole table, less the mean of the null draws."""

    column: Column
    p_value: float
    information: float
    mates: tuple[Column, ...] = ()


def to_findings(table: Table, suspects: Sequence[Suspect], settings: Settings) -> list[Finding]:
    if not suspects:
        return []
    rest = sorted(suspects, key=lambda each: -_effect(table, [each]))
    if settings.learner == "cnn":
        # Single pixels explain little, and searching hundreds of them takes longer than the refits.
        return [_measured(table, _undescribed(table, rest, ""), rest, settings)]
    columns = list(dict.fromkeys(one for each in rest for one in (each.column, *each.mates)))
    engine = mi_mcar.run if table.target is None else mi_us.run
    lenient = replace(settings, alpha=max(settings.alpha, WORTH_DESCRIBING))
    findings = []
    for described in engine(table, columns, lenient).findings:
        names = {described.column, *described.missing_with}
        if covered := [each for each in rest if each.column.name in names]:
            findings.append(_measured(table, described, covered, settings))
            rest = [each for each in rest if each not in covered]
    if rest:
        findings.append(_measured(table, _undescribed(table, rest, NO_PATTERN), rest, settings))
    return findings


def _measured(
    table: Table, finding: Finding, suspects: Sequence[Suspect], settings: Settings
) -> Finding:
    """`finding` with the figures of the refits. An outage that it describes is never excused."""
    strongest = max(_effect(table, [each]) for each in suspects)
    return replace(
        finding,
        p_value=min(each.p_value for each in suspects),
        mutual_information=sum(each.information for each in suspects),
        effect=_effect(table, suspects),
        excused=finding.excused and is_excused(strongest, 0.0, settings),
    )


def _effect(table: Table, suspects: Sequence[Suspect]) -> float:
    entropy = sum(hole_entropy(table, column) for column in {each.column: 0 for each in suspects})
    return min(sum(each.information for each in suspects) / entropy, 1.0)


def _undescribed(table: Table, suspects: Sequence[Suspect], remark: str) -> Finding:
    names = list(dict.fromkeys(one.name for each in suspects for one in (each.column, *each.mates)))
    holes = f"the holes in {join_names(names)}"
    if table.target is None:
        claim = f"The other columns predict {holes} better than they predict shuffled holes"
    else:
        claim = f"{table.target.name} is predicted better with {holes} than with resampled ones"
    return Finding(
        column=names[0],
        missing_with=tuple(names[1:]),
        related_to=() if table.target is None else (table.target.name,),
        p_value=1.0,
        mutual_information=0.0,
        effect=0.0,
        description=f"{claim}.{remark}",
        excused=True,
    )
