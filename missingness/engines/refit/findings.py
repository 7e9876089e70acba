"""From the columns that the refits blame to findings that a person can act on.

A refitted model gives a p-value and a size, but names no cause. The default engines are asked for
the account. They have no say in the p-value.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from missingness.engines import mi_mcar, mi_us
from missingness.engines.core.indicator import hole_entropy
from missingness.model.evidence import Dependence, Prediction
from missingness.model.table import Column, Table
from missingness.options import MethodOptions

WORTH_DESCRIBING = 0.05


@dataclass(frozen=True)
class Blamed:
    """`information` is in nats per row of the whole table, less the mean of the null draws."""

    column: Column
    p_value: float
    information: float
    mates: tuple[Column, ...] = ()


def to_findings(
    table: Table, suspects: Sequence[Blamed], settings: MethodOptions
) -> list[Dependence]:
    if not suspects:
        return []
    rest = sorted(suspects, key=lambda each: -_effect(table, [each]))
    if settings.learner == "cnn":
        # Single pixels explain little, and searching hundreds of them takes longer than the refits.
        return [_measured(table, _undescribed(table, rest, searched=False), rest)]
    columns = list(dict.fromkeys(one for each in rest for one in (each.column, *each.mates)))
    engine = mi_mcar.run if table.target is None else mi_us.run
    lenient = settings.but(alpha=max(settings.alpha, WORTH_DESCRIBING))
    findings = []
    for described in engine(table, columns, lenient).dependences:
        if covered := [each for each in rest if each.column.name in described.names]:
            findings.append(_measured(table, described, covered))
            rest = [each for each in rest if each not in covered]
    if rest:
        findings.append(_measured(table, _undescribed(table, rest, searched=True), rest))
    return findings


def _measured(table: Table, found: Dependence, suspects: Sequence[Blamed]) -> Dependence:
    """`found` with the figures of the refits. It is a trifle only if both measures say so."""
    return replace(
        found,
        p_value=min(each.p_value for each in suspects),
        information=sum(each.information for each in suspects),
        effect=_effect(table, suspects),
        strongest=max(found.strongest, *(_effect(table, [each]) for each in suspects)),
    )


def _effect(table: Table, suspects: Sequence[Blamed]) -> float:
    entropy = sum(hole_entropy(table, column) for column in {each.column: 0 for each in suspects})
    return min(sum(each.information for each in suspects) / entropy, 1.0)


def _undescribed(table: Table, suspects: Sequence[Blamed], searched: bool) -> Dependence:
    name, *mates = dict.fromkeys(c.name for each in suspects for c in (each.column, *each.mates))
    related_to = () if table.target is None else (table.target.name,)
    return Dependence(name, tuple(mates), related_to, 1.0, 0.0, 0.0, Prediction(searched), 0.0)
