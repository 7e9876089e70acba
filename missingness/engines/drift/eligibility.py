"""Which of a batch's columns can be set beside a baseline, and an account of the others."""

import math
from collections.abc import Collection
from dataclasses import replace

from missingness.engines.core.eligibility import blocked, too_small
from missingness.engines.drift.detection import Detection
from missingness.model.evidence import Absence, Dependence, Evidence
from missingness.model.mechanism import Mechanism
from missingness.model.notes import Note, Refusal
from missingness.model.plain import Name
from missingness.model.table import Table
from missingness.options import GateOptions


def examine_batch(
    table: Table, settings: GateOptions, mechanism: Mechanism, started: Collection[Name] = ()
) -> Evidence:
    """`settings` may name columns that the table lacks. Those just `started` have no usual yet."""
    models = {str(model.column): model for model in mechanism.models}
    columns = {str(column.name): column for column in table.columns}
    left_out = {str(name) for name in (*settings.exclude, settings.group) if name is not None}
    left_out -= columns.keys()
    wanted = [str(name) for name in settings.columns or models if str(name) not in left_out]
    if unknown := [name for name in wanted if name not in models]:
        raise Refusal(Note("not_in_baseline", columns=unknown))
    absent = [_absence(models[n].column, models[n].rate) for n in wanted if n not in columns]
    if settings.group is not None and table.group is None:
        absent.append(_absence(settings.group, None))
    tested = [name for name in wanted if name in columns]
    holed = [columns[name].name for name in tested if columns[name].holes or models[name].holes]
    first = {each: Note("first_values") for each in holed if each in started}
    tested = [name for name in tested if columns[name].name not in first]
    if obstacle := too_small(table, bool(holed)):
        evidence = blocked(obstacle, holed)
    else:
        evidence = Detection(table, mechanism, tested, settings).run()
    new = [each.name for n, each in columns.items() if n not in models and not settings.columns]
    labelled = {str(axis.column) for axis in mechanism.axes if axis.labels}
    exposed = [name for name, each in columns.items() if each.personal and name in labelled]
    warnings = {"new_columns": new, "baseline_is_personal": exposed}
    return replace(
        evidence,
        p_value=0.0 if absent else evidence.p_value,
        dependences=[*absent, *evidence.dependences],
        holed=holed,
        untested={**evidence.untested, **first, **dict.fromkeys(new)},
        warnings=[Note(kind, columns=names) for kind, names in warnings.items() if names],
    )


def _absence(name: Name, rate: float | None) -> Dependence:
    """An absent column tells the batch from the baseline with certainty."""
    return Dependence(name, (), (), 0.0, math.log(2), 1.0, Absence(rate), strongest=1.0)
