"""Which columns a test can take, and an account of those that it cannot."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from missingness.model.evidence import Evidence
from missingness.model.limits import FEWEST_HOLES, FEWEST_ROWS, FEWEST_VALUES, MOST_HOLED_COLUMNS
from missingness.model.notes import Note, Refusal
from missingness.model.plain import Name
from missingness.model.table import Column, Table
from missingness.options import MethodOptions

Engine = Callable[[Table, Sequence[Column], MethodOptions], Evidence]


def examine(table: Table, settings: MethodOptions, engine: Engine) -> Evidence:
    """Run `engine` on the columns that have enough holes, and enough values."""
    holed = [
        column
        for column in table.columns
        if column.holes and (settings.columns is None or column.name in settings.columns)
    ]
    if len(holed) > MOST_HOLED_COLUMNS:
        raise Refusal(Note("too_many_to_test", count=len(holed), limit=MOST_HOLED_COLUMNS))
    if obstacle := _obstacle(table, bool(holed)):
        evidence = blocked(obstacle, [column.name for column in holed])
    else:
        evidence = _run(table, holed, settings, engine)
    group = table.group
    if group is None or not group.holes or settings.columns is not None:
        return evidence
    warning = Note("group_has_holes", name=group.name, holes=group.holes, rows=table.rows)
    return replace(
        evidence,
        untested={**evidence.untested, group.name: None},
        warnings=[*evidence.warnings, warning],
    )


def blocked(obstacle: Note, holed: Sequence[Name]) -> Evidence:
    return Evidence(holed=holed, untested=dict.fromkeys(holed), obstacles=[obstacle])


def too_small(table: Table, has_holes: bool) -> Note | None:
    """Why no test can run on so few rows, or units."""
    if not table.rows:
        return Note("no_rows")
    if has_holes and table.rows < FEWEST_ROWS:
        return Note("few_rows", rows=table.rows, fewest=FEWEST_ROWS)
    if has_holes and table.group is not None and table.units is not None:
        units = int(table.units.max(initial=-1)) + 1
        if units < FEWEST_ROWS:
            return Note("few_units", name=table.group.name, units=units, fewest=FEWEST_ROWS)
    return None


def _obstacle(table: Table, has_holes: bool) -> Note | None:
    target, group, rows = table.target, table.group, table.rows
    if target is not None and rows < FEWEST_ROWS and (has_holes or target.holes):
        every = rows + target.holes
        return Note("few_targets", name=target.name, known=rows, rows=every, fewest=FEWEST_ROWS)
    if group is not None and group.holes and rows - group.holes < FEWEST_VALUES:
        return Note("empty_group", name=group.name, filled=rows - group.holes, rows=rows)
    if has_holes and target is not None and len(target.levels) < 2:
        return Note("constant_target", name=target.name)
    return too_small(table, has_holes)


def _run(
    table: Table, holed: Sequence[Column], settings: MethodOptions, engine: Engine
) -> Evidence:
    rows = table.rows
    empty = {each.name: rows - each.holes for each in holed if rows - each.holes < FEWEST_VALUES}
    rest = [column for column in holed if column.name not in empty]
    testable = [column for column in rest if column.holes >= FEWEST_HOLES]
    evidence = engine(table, testable, settings) if testable else Evidence()
    few = {
        each.name: Note("few_holes", fewest=FEWEST_HOLES)
        for each in rest
        if each.holes < FEWEST_HOLES
    }
    states = [
        Note("filled_in", name=name, filled=count, rows=rows) for name, count in empty.items()
    ]
    exclude = [*settings.exclude, *empty]
    return replace(
        evidence,
        holed=[column.name for column in holed],
        untested={**dict.fromkeys(empty), **few, **evidence.untested},
        obstacles=[Note("too_empty", states=states, exclude=exclude)] if empty else [],
    )
