"""Testing every column of a batch against a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

import numpy as np
from scipy.special import expit

from missingness.engines.drift.batch import Batch
from missingness.engines.drift.changes import Change
from missingness.engines.drift.mechanism import Mechanism, Model, Variation
from missingness.engines.drift.variation import widest
from missingness.engines.phrases import percents
from missingness.engines.together import go_together
from missingness.results import Finding
from missingness.settings import Name, Settings
from missingness.table import Array, Table
from missingness.verdict import FEWEST_VALUES, SMALLEST_P, Evidence, join_names

SURELY_EXPECTED = 30


@dataclass
class _Outcomes:
    log_ps: dict[str, float] = field(default_factory=dict)
    changes: dict[str, Change] = field(default_factory=dict)
    unsettled: dict[str, Array | float] = field(default_factory=dict)
    variations: dict[str, Variation] = field(default_factory=dict)
    partly_tested: list[Name] = field(default_factory=list)


def detect(
    table: Table, mechanism: Mechanism, tested: Sequence[str], settings: Settings
) -> Evidence:
    """Test the columns `tested`, which both the table and the baseline have."""
    batch, found = Batch(table, mechanism), _Outcomes()
    holed = [name for name in tested if batch.columns[name].holes or batch.models[name].holes]
    log_share = -float(np.log(max(len(holed), 1)))
    for name in _inputs_first(holed, batch):
        model = batch.models[name]
        found.variations[name] = model.variation
        if name not in batch.columns:
            found.unsettled[name] = model.holes / mechanism.rows
        elif batch.columns[name].holes or model.holes:
            _test(batch, model, found, log_share, settings)
    changes = {name: found.changes[name] for name in holed if name in found.changes}
    findings = _to_findings(table, changes, found.log_ps)
    notes = [
        f"{name} is missing in {batch.columns[name].holes:,} of {table.rows:,} rows and was "
        "complete in the baseline, which is too few to tell from chance."
        for name in holed
        if not batch.models[name].holes and name not in changes
    ]
    if partly := [name for name in found.partly_tested if str(name) in tested]:
        notes.append(
            f"New causes were not looked for in {join_names(partly)}: a column that explained "
            "the holes in the baseline is absent or excluded."
        )
    return Evidence(
        p_value=float(np.exp(min((found.log_ps[name] for name in holed), default=0.0))),
        mutual_information=sum(finding.mutual_information for finding in findings),
        findings=findings,
        notes=notes,
    )


def _inputs_first(names: Sequence[str], batch: Batch) -> list[str]:
    graph: dict[str, list[str]] = {}
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) not in graph:
            graph[name] = [str(each) for each in batch.models[name].inputs]
            waiting += graph[name]
    return list(TopologicalSorter(graph).static_order())


def _test(
    batch: Batch, model: Model, found: _Outcomes, log_share: float, settings: Settings
) -> None:
    name, inputs = str(model.column), [str(each) for each in model.inputs]
    log_alpha = float(np.log(settings.alpha)) + log_share
    comparison, expected = batch.compare(model, found.unsettled)
    complete = all(each in batch.columns for each in inputs)
    if not complete:
        found.partly_tested.append(batch.columns[name].name)
    found.variations[name] = widest(
        [model.variation, *(found.variations[each] for each in inputs if each in found.unsettled)]
    )
    raw = comparison.signs(batch.views if complete else [], float(np.exp(log_alpha)))
    signs = comparison.beyond(raw, found.variations[name])
    if _is_all_or_nothing(batch, model, comparison.chances, comparison.sample.stands_for):
        signs[0] = raw[0]
    log_p = min(sign.corrected for sign in signs)
    found.log_ps[name] = min(log_p - log_share, 0.0)
    if log_p <= log_alpha:
        change = Change(comparison, signs, log_alpha, batch.columns, batch.mechanism.rows, settings)
        found.changes[name] = change
        if not change.excused:
            found.unsettled[name] = expit(expected.linear)


def _is_all_or_nothing(batch: Batch, model: Model, chances: Array, stands_for: Array) -> bool:
    """A column gone empty is never put down to the usual differences between batches."""
    filled = batch.pool.rows - batch.columns[str(model.column)].holes
    return bool(filled < FEWEST_VALUES and stands_for @ (1 - chances) > SURELY_EXPECTED)


def _to_findings(
    table: Table, changes: dict[str, Change], log_ps: dict[str, float]
) -> list[Finding]:
    """Columns that changed alike, and go missing together, share a finding."""
    if not changes:
        return []
    names = list(changes)
    together = go_together(table, [change.column for change in changes.values()])
    findings, told = [], set()
    for name in sorted(
        names, key=lambda each: (changes[each].excused, -changes[each].effect, each)
    ):
        if name in told:
            continue
        change = changes[name]
        mates = [
            other
            for other, close in zip(names, together[names.index(name)], strict=True)
            if close
            and other != name
            and other not in told
            and set(changes[other].related_to) <= set(change.related_to)
        ]
        told |= {name, *mates}
        missing_with = tuple(changes[each].column.name for each in mates)
        findings.append(
            Finding(
                column=change.column.name,
                missing_with=missing_with,
                related_to=change.related_to,
                p_value=max(
                    float(np.exp(min(log_ps[each] for each in (name, *mates)))), SMALLEST_P
                ),
                mutual_information=change.information,
                effect=change.effect,
                description=change.describe(missing_with),
                excused=change.excused,
                breakdown=change.breakdown(),
            )
        )
    return findings


def absent_column(name: Name, holes: int | None, rows: int) -> Finding:
    """`holes` is None for the group column."""
    before = (
        "named the units"
        if holes is None
        else f"was filled in {percents(1 - holes / rows)[0]} of rows"
    )
    description = f"{name} is absent from the table. In the baseline it {before}."
    return Finding(name, (), (), SMALLEST_P, float(np.log(2)), 1.0, description)
