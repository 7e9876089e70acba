"""What the command prints: a table on a terminal, and plain text in a pipe."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from missingness.cli.as_flags import as_flags, in_flags
from missingness.results import Result
from missingness.results.impact import ImpactResult
from missingness.results.suggestion import Suggestion
from missingness.wording.impact import write_estimate
from missingness.wording.numbers import p_figure
from missingness.wording.verdicts import write_excuse

FINDINGS_SHOWN = 10
# A file's text must not steer the terminal.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str) -> None:
    print(_printable(text))


def say_json(content: Any) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def say_notes(notes: Iterable[str], aside: bool = False) -> None:
    for note in notes:
        print(f"Note: {_printable(note)}", file=sys.stderr if aside else sys.stdout)


def complain(message: str) -> None:
    print(f"Error: {_harmless(' '.join(in_flags(message).splitlines()))}", file=sys.stderr)


def show(result: Result) -> None:
    if not sys.stdout.isatty():
        say(result.with_parts(result.message))
        say("")
        return
    console = Console()
    console.print(
        Text(
            _printable(result.with_parts(result.summary)),
            "bold green" if result.passed else "bold red",
        )
    )
    if result.findings:
        table = Table("Missing in", "Finding", "Effect", "p", box=box.SIMPLE_HEAD, show_edge=False)
        for column in table.columns:
            column.overflow = "fold"
        for finding in result.findings[:FINDINGS_SHOWN]:
            cells = (
                str(finding.column),
                in_flags(result.with_parts(finding.description))
                + f" ({write_excuse(finding.reason)})" * finding.excused,
                f"{finding.effect:.2g}",
                p_figure(finding.p_value),
            )
            table.add_row(
                *(Text(_printable(cell)) for cell in cells), style="dim" if finding.excused else ""
            )
        if rest := result.findings[FINDINGS_SHOWN:]:
            table.caption = f"and {len(rest):,} more: see --json, or the report"
        console.print("", table, "")
    say_notes(map(result.with_parts, result.notes))
    if result.advice:
        say(result.with_parts(result.advice))
    say("")


def show_impact(result: ImpactResult) -> None:
    say(result.with_parts(result.summary))
    fits = {"Complete cases": result.complete_cases, "Joint model": result.joint}
    cells = {
        name: [*map(write_estimate, fit.standardised)]
        for name, fit in fits.items()
        if fit is not None
    }
    terms = [_printable(each.term) for each in result.joint.standardised]
    say(f"\nStandardised coefficients, with {result.settings.interval * 100:g}% intervals:")
    for term, *row in [("Term", *cells), *zip(terms, *cells.values(), strict=True)]:
        say(term.ljust(max(map(len, terms))) + "".join(cell.rjust(26) for cell in row))
    say("")
    say_notes(map(result.with_parts, result.notes))


def show_suggestion(suggestion: Suggestion, file: str, reading: Mapping[str, Any]) -> None:
    say(suggestion.with_parts(suggestion.message))
    if suggestion.changed and suggestion.options:
        flags = [as_flags(option, value) for option, value in suggestion.options.items()]
        flags += [
            as_flags(option, each)
            for option, value in reading.items()
            for each in (value if isinstance(value, list) else [value])
            if each is not None
        ]
        print("\n# The command")
        print(_harmless(" ".join(["missingness check", shlex.quote(file), *flags])))
    print()


@contextmanager
def working(task: str) -> Iterator[None]:
    """A spinner and a clock, on a terminal only."""
    columns = (SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
    progress = Progress(*columns, console=Console(stderr=True), transient=True)
    progress.add_task(task, total=None)
    with progress if sys.stderr.isatty() else nullcontext():
        yield


def _printable(text: str) -> str:
    return _harmless(in_flags(text))


def _harmless(text: str) -> str:
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
