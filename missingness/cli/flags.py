"""The flags that several commands share. None leaves an option at the function's default."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

import typer

from missingness.settings import IMPUTERS, LEARNERS, Settings

Command = TypeVar("Command", bound=Callable[..., None])
Group = Mapping[str, Any]
Many = list[str]


def _group(panel: str, **flags: tuple[Any, str, str]) -> Group:
    return {
        name: Annotated[
            kind | None,
            typer.Option(
                f"--{name.replace('_', '-')}", metavar=metavar, help=text, rich_help_panel=panel
            ),
        ]
        for name, (kind, metavar, text) in flags.items()
    }


def only(group: Group, *names: str) -> Group:
    return {name: group[name] for name in names}


TABLE = _group(
    "Columns and rows",
    columns=(Many, "A,B", "Test only the holes of these columns."),
    exclude=(Many, "A,B", "Ignore these columns altogether."),
    missing_values=(Many, "V,W", "More values that mean missing: -999,? or glucose=0."),
    group=(str, "COLUMN", "The column that names the unit, where rows repeat one."),
    timezone=(str, "ZONE", "Read hours and weekdays in this zone, such as Europe/Berlin."),
    max_rows=(str, "N|all", f"Sample larger tables ({Settings.max_rows:,})."),
    random_state=(int, "N", f"The seed ({Settings.random_state})."),
)
GATE = _group(
    "Verdict",
    given=(Many, "A,B", "Accepted causes: Job for all columns, or Income=Job,Age for one."),
    alpha=(float, "P", f"The chance of a false alarm for the whole table ({Settings.alpha})."),
    min_effect=(float, "E", f"A weaker dependence does not fail ({Settings.min_effect})."),
    on_untested=(str, "fail|warn", "For what is too small or too empty to test (fail)."),
)
METHOD = _group(
    "Method",
    method=(str, "NAME", "auto, refit or paper (auto). The flags below need refit or paper."),
    learner=(str, "NAME", f"The model of the target: {', '.join(LEARNERS)}."),
    mask_learner=(str, "NAME", "The model of the holes."),
    imputer=(str, "NAME", f"{' or '.join(IMPUTERS)}."),
    n_imputations=(int, "N", "The number of completed tables."),
    n_resamples=(int, "N", "The most masks to draw and refit."),
    n_jobs=(int, "N", "Workers for the refits, or -1 for all cores."),
)
IMPACT = _group(
    "Models",
    interval=(float, "P", "The probability within each interval (0.9)."),
    assume=(str, "mar|mcar", "Model an incomplete predictor on the others (mar), or alone."),
    sweep=(Many, "A,B", "Columns whose holes may follow their own values, or '' for none."),
    odds=(Many, "X,Y", "The odds ratios of a hole to try, per standard deviation (0.25,0.5,2,4)."),
    coefficient_prior=(float, "SD", "The prior spread of a standardised coefficient (1)."),
    sigma_prior=(float, "SCALE", "The prior scale of a residual standard deviation (1)."),
    draws=(int, "N", "The draws in each of two chains (1,000)."),
    max_rows=(str, "N|all", "Sample larger tables (5,000)."),
)
READING = _group(
    "Reading the file (found by itself, unless in doubt)",
    separator=(str, "CHAR", "The character between fields, or tab."),
    encoding=(str, "NAME", "The text's encoding, such as utf-8 or cp1250."),
    sheet=(str, "NAME", "The sheet of a workbook (the largest)."),
    header_line=(int, "N", "The line with the column names, or 0 for none."),
    decimal=(str, ".|,", "The decimal mark."),
    date_order=(str, "dmy|mdy", "Whether 01/02/2024 has the day or the month first."),
    not_missing=(Many, "V,W", "Spellings that stay values: NA or country=NA."),
    text=(Many, "A,B", "Columns to read as labels, just as they are written."),
)


def with_flags(*groups: Group) -> Callable[[Command], Command]:
    """Show typer the flags of `groups` in place of a command's `**flags`."""

    def add(command: Command) -> Command:
        signature = inspect.signature(command)
        *own, _ = signature.parameters.values()
        shared = {name: kind for group in groups for name, kind in group.items()}
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in shared.items()
        ]
        vars(command)["__signature__"] = signature.replace(parameters=[*own, *more])
        command.__annotations__ |= shared
        return command

    return add
