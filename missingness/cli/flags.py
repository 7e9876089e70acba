"""The flags that several commands share. None leaves an option at the function's default."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, TypeVar

import typer

from missingness.options import (
    BaselineOptions,
    DriftOptions,
    ImpactOptions,
    McarOptions,
    MonitorOptions,
    ReadOptions,
)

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


def _declared(panel: str, model: type[ReadOptions], names: Iterable[str]) -> Group:
    """The flags of some options. A list is parted by commas, or passed by repeating its flag."""

    def flag(name: str) -> tuple[Any, str, str]:
        metavar, default = model.help(name).metavar, model.model_fields[name].default
        kind = (
            Many
            if "," in metavar or name in ("accept", "delay")
            else int
            if metavar == "N"
            else str
        )
        return float if isinstance(default, float) else kind, metavar, model.meaning(name)

    return _group(panel, **{name: flag(name) for name in names})


def _after(model: type[ReadOptions], *others: Group) -> list[str]:
    taken = {"target", "predictors", "progress"}.union(*others)
    return [name for name in model.names() if name not in taken]


TIME = _declared("Batches", BaselineOptions, ["time", "period"])
TABLE = _declared("Columns and rows", BaselineOptions, _after(BaselineOptions, TIME))
GATE = _declared("Verdict", McarOptions, ["given", *_after(DriftOptions, TABLE)])
HISTORY = _declared("Batches", MonitorOptions, _after(MonitorOptions, TABLE, GATE))
METHOD = _declared(
    "Method (all but --method need refit or paper)", McarOptions, _after(McarOptions, TABLE, GATE)
)
IMPACT = _declared("Models", ImpactOptions, _after(ImpactOptions))
READING = _group(
    "Reading the file (found by itself, unless in doubt)",
    separator=(str, "CHAR", "The character between fields, or tab."),
    encoding=(str, "NAME", "The text's encoding, such as utf-8 or cp1250."),
    sheet=(str, "NAME", "The sheet of a workbook (the largest)."),
    header_line=(int, "N", "The line with the column names, or 0 for none."),
    decimal=(str, ".|,", "The decimal mark."),
    date_order=(str, "dmy|mdy", "Whether 01/02/2024 has the day or the month first."),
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
