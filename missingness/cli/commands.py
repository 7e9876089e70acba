"""The commands, their arguments and their exit codes.

Each imports its action when it runs, so that --help needs neither pandas nor the engines.
"""

import io
import sys
import traceback
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from missingness.cli.flags import GATE, HISTORY, IMPACT, METHOD, READING, TABLE, TIME, with_flags
from missingness.errors import MissingnessError, MissingnessWarning

FAILED, COULD_NOT_RUN = 1, 2

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="CSV, TSV, Parquet, Excel or JSON Lines, or - for standard input."
    ),
]
Target = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Also test whether missing values predict it."),
]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="PATH", help="The file to write.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

app = typer.Typer(
    help="Say whether the missing values in a file are dangerous, and why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
@with_flags(TABLE, GATE, HISTORY, METHOD, READING)
def check(
    file: File,
    target: Target = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Test for drift from this baseline, not for MCAR."),
    ] = None,
    rows: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Write the rows at fault to a CSV file.")
    ] = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Test a file. Exits with 0 on a pass, 1 on a failure and 2 when it cannot run."""
    from missingness.cli import actions

    if not actions.check(file, baseline, rows, as_json, flags | {"target": target}):
        raise typer.Exit(FAILED)


@app.command()
@with_flags(TABLE, GATE, METHOD, READING)
def report(
    file: File,
    output: Output,
    target: Target = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The page's heading.")] = None,
    **flags: Any,
) -> None:
    """Write an HTML report with plots. Exits with 0 once it is written, whatever the verdict."""
    from missingness.cli import actions

    actions.report(file, output, title, flags | {"target": target})


@app.command()
@with_flags(TABLE, TIME, READING)
def baseline(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="One accepted batch, or several.")
    ],
    output: Output,
    **flags: Any,
) -> None:
    """Store how the missing values arise in accepted data, for check --baseline."""
    from missingness.cli import actions

    actions.baseline(files, output, flags)


@app.command()
@with_flags(TABLE, GATE, HISTORY, READING)
def backtest(
    file: File,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PATH", help="Also write an HTML report."),
    ] = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Say how often check --time would have failed, and which planted outages it finds."""
    from missingness.cli import actions

    actions.backtest(file, output, as_json, flags)


@app.command()
@with_flags(TABLE, GATE, READING)
def suggest(file: File, as_json: AsJson = False, **flags: Any) -> None:
    """Find the causes to accept, so that the check passes until something new goes wrong."""
    from missingness.cli import actions

    actions.suggest(file, as_json, flags)


@app.command()
@with_flags(IMPACT, READING)
def impact(
    file: File,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to be explained.")],
    predictors: Annotated[
        list[str], typer.Option(metavar="A,B", help="The columns to explain it.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PATH", help="Also write a report with the result."),
    ] = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Say whether a regression depends on the missing values. Needs the bayes extra."""
    from missingness.cli import actions

    actions.impact(file, output, as_json, flags | {"target": target, "predictors": predictors})


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            # Each is also among its result's notes, which are printed.
            warnings.simplefilter("ignore", MissingnessWarning)
            app(prog_name="missingness")
    except MissingnessError as error:
        _complain(error.args[0])
        sys.exit(COULD_NOT_RUN)
    except MemoryError:
        _complain("There is not enough memory. Pass a part of the file.")
        sys.exit(COULD_NOT_RUN)
    except Exception:
        # Python's own exit code for a crash is 1, which would read as a failed check.
        traceback.print_exc()
        sys.exit(COULD_NOT_RUN)


def _complain(message: str) -> None:
    from missingness.cli import terminal
    from missingness.model.text import Text
    from missingness.sources.files.sheet import latest_tab

    tab = latest_tab.get()
    terminal.complain(Text.of(message, f" This is in the sheet {tab!r}." * bool(tab)))
