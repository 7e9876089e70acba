"""The verdict on a batch, and the sentences that give it."""

from missingness.engines.drift.detection import Detection, absent_column
from missingness.engines.drift.mechanism import Mechanism
from missingness.errors import MissingnessError
from missingness.results import TITLES, Finding, Result, format_p
from missingness.settings import Settings
from missingness.table import Table
from missingness.verdict import (
    FEWEST_ROWS,
    LET_THROUGH,
    SMALLEST_P,
    Evidence,
    join_names,
    with_group_hints,
)


def judge_drift(table: Table, mechanism: Mechanism, settings: Settings) -> Result:
    """`settings` may name columns that the table lacks."""
    models = {str(model.column): model for model in mechanism.models}
    columns = {str(column.name): column for column in table.columns}
    left_out = {str(name) for name in (*settings.exclude, settings.group) if name is not None}
    left_out -= columns.keys()
    wanted = [str(name) for name in settings.columns or models if str(name) not in left_out]
    if unknown := [name for name in wanted if name not in models]:
        raise MissingnessError(
            f"The baseline knows nothing of {join_names(unknown)}, which is in columns. "
            "Fit a new baseline that has it."
        )
    findings = [
        absent_column(models[name].column, models[name].rate)
        for name in wanted
        if name not in columns
    ]
    if settings.group is not None and table.group is None:
        findings.append(absent_column(settings.group, None))
    tested = [name for name in wanted if name in columns]
    holed = [columns[name].name for name in tested if columns[name].holes or models[name].holes]
    obstacle = _obstacle(table, bool(holed))
    evidence = Evidence() if obstacle else Detection(table, mechanism, tested, settings).run()
    p_value = SMALLEST_P if findings else max(evidence.p_value, SMALLEST_P)
    findings = sorted(
        [*findings, *evidence.findings], key=lambda each: (each.excused, -each.effect)
    )
    alarms = [finding for finding in findings if not finding.excused]
    new = [each for name, each in columns.items() if name not in models and not settings.columns]
    skipped = []
    if new:
        skipped = [
            f"Not tested: {join_names(each.name for each in new)} (not in the baseline). "
            "Fit a new baseline to cover new columns, or list them in exclude."
        ]
    labelled = {str(axis.column) for axis in mechanism.axes if axis.labels}
    if exposed := [name for name, each in columns.items() if each.personal and name in labelled]:
        skipped.append(
            f"The baseline holds values of {join_names(exposed)}, which identify people. "
            "A new one will not: fit it again."
        )
    obstacles = [obstacle] if obstacle else []
    blocked = bool(obstacle) and settings.on_untested == "fail"
    warnings = [*table.warnings, *(() if blocked else obstacles), *skipped]
    if alarms:
        summary = f"failed: missing values differ from the baseline ({format_p(p_value)})."
    elif blocked:
        summary, obstacles = f"failed: it could not run. {obstacle}", []
    elif obstacle:
        summary = "passed without a test: see the notes."
    elif findings:
        summary = (
            f"passed: every change found is weaker than min_effect={settings.min_effect:g} "
            f"({format_p(p_value)})."
        )
    elif holed:
        summary = (
            f"passed: no sign that missing values differ from the baseline ({format_p(p_value)})."
        )
    else:
        where = "the table has" if settings.columns is None else "the tested columns have"
        summary = f"passed: {where} no missing values, as in the baseline."
    return Result(
        passed=not alarms and not blocked,
        p_value=p_value,
        mutual_information=sum(finding.mutual_information for finding in findings),
        effect=max((finding.effect for finding in findings), default=0.0),
        summary=f"{TITLES['drift']} {summary}",
        findings=with_group_hints(findings, table),
        untested=(*(holed if obstacle else ()), *(each.name for each in new)),
        notes=(*obstacles, *skipped, *table.warnings, *evidence.notes, *table.notes),
        advice=_advice(alarms[0]) if alarms else "",
        rows=table.rows,
        rows_tested=len(table),
        settings=settings,
        warnings=tuple(warnings),
    )


def _obstacle(table: Table, holed: bool) -> str | None:
    fix = f"If that is expected, {LET_THROUGH}."
    if not table.rows:
        return f"The table has no rows. {fix}"
    if holed and table.rows < FEWEST_ROWS:
        return f"The table has only {table.rows} rows, and a test needs {FEWEST_ROWS}. {fix}"
    if holed and table.group is not None and table.units is not None:
        units = int(table.units.max()) + 1
        if units < FEWEST_ROWS:
            return (
                f"The group column {table.group.name} names only {units} units, and a test needs "
                f"{FEWEST_ROWS}. {fix}"
            )
    return None


def _advice(first: Finding) -> str:
    return (
        f"If this is a fault, look at what changed in how {first.column} is loaded. "
        "If it is expected, fit a new baseline on the batches that you accept."
    )
