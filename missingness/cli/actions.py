"""What each command does with its arguments."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import missingness
from missingness.api.gates import run_tests
from missingness.cli import terminal
from missingness.cli.as_flags import as_command
from missingness.cli.flags import HISTORY, READING
from missingness.cli.loading import Input, load
from missingness.cli.output import check_output
from missingness.cli.rows import write_rows
from missingness.errors import MissingnessError, MissingnessWarning
from missingness.model.entries import parted
from missingness.options import DriftOptions
from missingness.results import Result
from missingness.results.impact import ImpactResult
from missingness.sources.files.sheet import writable
from missingness.stored.atomic import write_text
from missingness.wording.verdicts import with_notes


def check(
    file: str, baseline: Path | None, rows: Path | None, as_json: bool, flags: dict[str, Any]
) -> bool:
    """Whether every test passed."""
    if rows is not None:
        check_output(rows, "file of rows")
    if any(flags[name] is not None for name in HISTORY):
        if baseline is not None:
            raise MissingnessError("--time and --baseline are two kinds of history. Pass one.")
        table = _load(file, flags)
        with terminal.working("Testing"):
            results = {"monitor": missingness.monitor(table.file, **table.options)}
    elif baseline is None:
        table = _load(file, flags)
        with terminal.working("Testing"):
            results = run_tests(table.file, table.options)
    else:
        table, results = _against_baseline(file, flags, baseline)
    if as_json:
        notes = (*table.file.notes, *([] if table.file.only_empty else [table.file.tally]))
        terminal.say_json(
            {test: with_notes(result, notes).to_dict() for test, result in results.items()}
        )
    else:
        for result in results.values():
            terminal.show(result)
    _account_for(table, aside=as_json)
    if rows is not None:
        count = write_rows(rows, table.file, results.values())
        terminal.say_notes([f"Wrote {count:,} rows to {rows}."], aside=as_json)
    return all(results.values())


def report(file: str, output: Path, title: str | None, flags: dict[str, Any]) -> None:
    check_output(output, "report")
    table = _load(file, flags)
    for result in _write_report(table, table.options, output, title).values():
        terminal.say(result.with_parts(result.summary))
        terminal.say_notes(map(result.with_parts, result.warnings))
    _account_for(table)
    terminal.say(f"Wrote {output}.")


def baseline(files: list[str], output: Path, flags: dict[str, Any]) -> None:
    check_output(output, "baseline")
    first = _load(files[0], flags)
    tables = [first, *(_load(file, flags, known=list(first.file.frame)) for file in files[1:])]
    with terminal.working("Learning"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", MissingnessWarning)
        accepted = missingness.Baseline.fit([each.file for each in tables], **first.options)
    accepted.save(output)
    terminal.say(accepted.description)
    terminal.say_notes(
        each.message.args[0] for each in caught if isinstance(each.message, MissingnessWarning)
    )
    for table in tables:
        _account_for(table)
    terminal.say(f"Wrote {output}.")


def backtest(file: str, output: Path | None, as_json: bool, flags: dict[str, Any]) -> None:
    if output is not None:
        check_output(output, "report")
    table = _load(file, flags)
    outcome = missingness.backtest(table.file, **table.options)
    if as_json:
        terminal.say_json(outcome.to_dict())
    else:
        terminal.say(outcome.with_parts(outcome.message))
    _account_for(table, aside=as_json)
    if output is not None:
        outcome.write_report(output, writable(f"Backtest of {table.name}"))
        terminal.say_notes([f"Wrote {output}."], aside=as_json)


def suggest(file: str, as_json: bool, flags: dict[str, Any]) -> None:
    table = _load(file, flags)
    with terminal.working("Searching"):
        suggestion = missingness.suggest(table.file, **table.options)
    if as_json:
        terminal.say_json(suggestion.to_dict())
    else:
        terminal.show_suggestion(suggestion, file, {name: flags[name] for name in READING})
    _account_for(table, aside=as_json)


def impact(file: str, output: Path | None, as_json: bool, flags: dict[str, Any]) -> None:
    if output is not None:
        check_output(output, "report")
    table = _load(file, flags, only_model=output is None)
    result = missingness.impact(table.file, **table.options)
    if as_json:
        terminal.say_json(result.to_dict())
    else:
        terminal.show_impact(result)
    _account_for(table, aside=as_json)
    if output is not None:
        shared = {
            name: table.options.get(name) for name in ("target", "missing_values", "random_state")
        }
        _write_report(table, shared, output, impact=result)
        terminal.say_notes([f"Wrote {output}."], aside=as_json)


def _load(file: str, flags: Mapping[str, Any], **more: Any) -> Input:
    with terminal.working("Reading"):
        return load(file, flags, **more)


def _against_baseline(
    file: str, flags: Mapping[str, Any], path: Path
) -> tuple[Input, dict[str, Result]]:
    """Drift takes the place of MI-MCAR, since an accepted batch need not be MCAR."""
    accepted = missingness.Baseline.load(path)
    known = [*map(str, accepted.history.columns)]
    known += map(str, [*accepted.options.get("exclude", ()), accepted.options.get("group", "")])
    table = _load(file, flags, known=known, stored=accepted.options)
    source, options = table.file, table.options
    with terminal.working("Testing"):
        if "target" not in options:
            return table, {"drift": missingness.drift(source, accepted, **options)}
        for_target, others = parted(options.get("accept", ()))
        options["accept"] = for_target
        mi_us = missingness.mi_us(source, **table.inherited | options)
        own = {name: value for name, value in options.items() if name in DriftOptions.names()}
        own["accept"] = others
        return table, {"drift": missingness.drift(source, accepted, **own), "mi_us": mi_us}


def _write_report(
    table: Input,
    options: Mapping[str, Any],
    output: Path,
    title: str | None = None,
    impact: ImpactResult | None = None,
) -> Mapping[str, Result]:
    with terminal.working("Testing and drawing"):
        # Imported here, since matplotlib would slow every other command's start.
        from missingness.api.reports import gather
        from missingness.report.page import render

        content = gather(table.file, options, impact)
        title = writable(title or f"Missing values in {table.name}")
        write_text(
            output, render(content, title, (table.file.tally, *table.file.notes), as_command)
        )
    return content.results


def _account_for(table: Input, aside: bool = False) -> None:
    rows, columns = table.file.frame.shape
    read = f"Read {rows:,} rows and {columns:,} columns from {table.name}. {table.file.tally}"
    terminal.say_notes([read, *table.file.notes], aside)
