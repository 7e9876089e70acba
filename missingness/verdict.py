"""From an engine's evidence to a verdict, and the sentences that give it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from missingness.errors import MissingnessError
from missingness.results import TITLES, Finding, Resampling, Result, format_p
from missingness.settings import Name, Settings
from missingness.table import Column, Table

FEWEST_ROWS = 20
FEWEST_VALUES = 5
FEWEST_HOLES = 5
MOST_HOLED_COLUMNS = 1_000
OUTAGE_GAP = 0.2
SMALLEST_P = 1e-300
LET_THROUGH = 'pass on_untested="warn"'


@dataclass(frozen=True)
class Evidence:
    """What an engine found. `untested` gives the reason for each column that it passed over."""

    p_value: float = 1.0
    mutual_information: float = 0.0
    findings: Sequence[Finding] = ()
    untested: dict[Name, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    resampling: Resampling | None = None
    warnings: Sequence[str] = ()


Engine = Callable[[Table, Sequence[Column], Settings], Evidence]


def is_excused(effect: float, gap: float, settings: Settings) -> bool:
    """Whether a dependence is a trifle. `gap` is its widest significant difference in rates."""
    return bool(effect < settings.min_effect and gap < OUTAGE_GAP)


def judge(table: Table, settings: Settings, engine: Engine) -> Result:
    """Run `engine` on the columns that can be tested, and account for those that cannot."""
    holed = [
        column
        for column in table.columns
        if column.holes and (settings.columns is None or column.name in settings.columns)
    ]
    if len(holed) > MOST_HOLED_COLUMNS:
        raise MissingnessError(
            f"{len(holed):,} columns have holes, and the limit is {MOST_HOLED_COLUMNS:,}. "
            "Pass columns=[...] to choose whose holes are tested."
        )
    if obstacle := _table_obstacle(table, holed):
        evidence = Evidence()
        obstacles, untested, passed_over = [obstacle], [column.name for column in holed], {}
    else:
        empty = [column for column in holed if table.rows - column.holes < FEWEST_VALUES]
        obstacles = [_empty_columns(empty, table.rows)] if empty else []
        rest = [column for column in holed if column not in empty]
        testable = [column for column in rest if column.holes >= FEWEST_HOLES]
        evidence = engine(table, testable, settings) if testable else Evidence()
        few = f"fewer than {FEWEST_HOLES} holes are too few to show anything"
        passed_over = {column.name: few for column in rest if column not in testable}
        passed_over |= evidence.untested
        untested = [*(column.name for column in empty), *passed_over]

    cautions = [*table.warnings, *evidence.warnings]
    if (group := table.group) is not None and group.holes and settings.columns is None:
        untested.append(group.name)
        cautions.append(
            f"Not tested: the group column {group.name}, which is missing in {group.holes:,} of "
            f"{table.rows:,} rows. Each of them counts as a unit of its own. "
            "If that is expected, list the columns to test in columns."
        )
    findings = sorted(evidence.findings, key=lambda each: (each.excused, -each.effect))
    alarms = [finding for finding in findings if not finding.excused]
    blocked = bool(obstacles) and settings.on_untested == "fail"
    skipped = [
        f"Not tested: {join_names(name for name in passed_over if passed_over[name] == why)} "
        f"({why})."
        for why in dict.fromkeys(passed_over.values())
    ]
    ran = any(column.name not in untested for column in holed)
    warnings = [*cautions, *(() if blocked else obstacles), *(() if ran else skipped)]
    if alarms:
        summary = f"failed: {_alarm(settings)} ({format_p(evidence.p_value)})."
    elif blocked:
        summary, obstacles = f"failed: it could not run in full. {obstacles[0]}", []
    elif ran:
        summary = f"passed: {_all_clear(settings, evidence)}"
    elif untested or obstacles:
        summary = "passed without a test: see the notes."
    else:
        where = "the table has" if settings.columns is None else "the tested columns have"
        known = (
            f" in the rows where {settings.target} is known"
            if table.target and table.target.holes
            else ""
        )
        summary = f"passed: {where} no missing values{known}."
    return Result(
        passed=not alarms and not blocked,
        p_value=max(float(evidence.p_value), SMALLEST_P),
        mutual_information=float(evidence.mutual_information),
        effect=max((finding.effect for finding in findings), default=0.0),
        summary=f"{TITLES[settings.test]} {summary}",
        findings=with_group_hints(findings, table),
        untested=tuple(untested),
        notes=(*obstacles, *skipped, *cautions, *evidence.notes, *table.notes),
        advice=_advice(settings, alarms) if alarms else "",
        rows=table.rows,
        rows_tested=len(table),
        settings=settings,
        warnings=tuple(warnings),
        resampling=evidence.resampling,
    )


def with_group_hints(findings: Sequence[Finding], table: Table) -> tuple[Finding, ...]:
    """Holes that follow a person or a unit are seldom a fault: its rows repeat each other."""
    units = [
        each.name for each in table.columns if each.personal and len(each.levels) < each.filled
    ]

    def hinted(finding: Finding) -> Finding:
        unit = next((name for name in finding.related_to if name in units), None)
        hint = f" To count each {unit} once, pass group={unit!r}."
        return finding if unit is None else replace(finding, description=finding.description + hint)

    return tuple(map(hinted, findings))


def join_names(names: Iterable[object], most: int = 8) -> str:
    """Names as a sentence lists them: "a, b and c"."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def _table_obstacle(table: Table, holed: Sequence[Column]) -> str | None:
    target = table.target
    fix = f"If that is expected, {LET_THROUGH}."
    if target is not None and table.rows < FEWEST_ROWS and (holed or target.holes):
        return (
            f"The target {target.name} is known in {table.rows} of "
            f"{table.rows + target.holes:,} rows, and a test needs {FEWEST_ROWS}. {fix}"
        )
    if table.rows == 0:
        return f"The table has no rows. {fix}"
    if (
        table.group is not None
        and table.group.holes
        and table.rows - table.group.holes < FEWEST_VALUES
    ):
        return (
            f"The group column {table.group.name} is filled in "
            f"{table.rows - table.group.holes} of {table.rows:,} rows. {fix}"
        )
    if not holed:
        return None
    if table.rows < FEWEST_ROWS:
        return (
            f"The table has holes and only {table.rows} rows, and a test needs {FEWEST_ROWS}. {fix}"
        )
    if target is not None and len(target.levels) < 2:
        return f"The target {target.name} has the same value in every row. {fix}"
    if table.group is not None and table.units is not None:
        units = int(table.units.max(initial=-1)) + 1
        if units < FEWEST_ROWS:
            return (
                f"The group column {table.group.name} names only {units} units, and a test needs "
                f"{FEWEST_ROWS}. Leave group out to treat it as a possible cause, or {LET_THROUGH}."
            )
    return None


def _empty_columns(columns: Sequence[Column], rows: int) -> str:
    states = [
        f"{column.name} is filled in {rows - column.holes} of {rows:,} rows" for column in columns
    ]
    names = [column.name for column in columns]
    return (
        f"{join_names(states)}: too empty to test. "
        f"If that is expected, pass exclude={names!r}, or {LET_THROUGH}."
    )


def _alarm(settings: Settings) -> str:
    if settings.test == "mi_us":
        return f"missing values say something about {settings.target} that the other columns do not"
    beyond = ", beyond the accepted causes" if settings.given else ""
    return f"missing values depend on the observed data{beyond}"


def _all_clear(settings: Settings, evidence: Evidence) -> str:
    if evidence.findings:
        return (
            f"every dependence found is weaker than min_effect={settings.min_effect:g} "
            f"({format_p(evidence.p_value)})."
        )
    if settings.test == "mi_us":
        sign = f"say anything about {settings.target} beyond the other columns"
    else:
        beyond = " beyond the accepted causes" if settings.given else ""
        sign = f"depend on the observed data{beyond}"
    return (
        f"no sign that missing values {sign} ({format_p(evidence.p_value)}). "
        "Other causes cannot be ruled out from data."
    )


def _advice(settings: Settings, alarms: Sequence[Finding]) -> str:
    first = alarms[0]
    if settings.test == "mi_us":
        names = [*settings.exclude, first.column, *first.missing_with]
        return (
            f"There are two readings. (1) Something that the table does not hold, perhaps the "
            f"missing value itself, drives both the holes and {settings.target}: find it and add "
            f"it as a column; until then, dropping or imputing these rows can bias a model. "
            f"(2) {first.column} is filled in because of {settings.target} (leakage): keep it out "
            f"of any model that predicts {settings.target}. To accept it, pass exclude={names!r}."
        )
    if settings.method == "auto":
        accept = "accept it: missingness.suggest(data) prints the given=... to pass."
    else:
        accept = (
            f"test only the other holes with columns=[...], or switch to "
            f'method="auto", which can accept a cause; method="{settings.method}" cannot.'
        )
    return (
        f"If this is a fault, look at how {first.column} is loaded for those rows. "
        f"If the cause is known, {accept}"
    )
