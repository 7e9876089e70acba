"""What the public functions share: their options' documentation, and their warnings."""

import inspect
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

from missingness.errors import MissingnessWarning
from missingness.options import ReadOptions

Function = TypeVar("Function", bound=Callable[..., Any])
# What a caller may pass, by the way in which an option's flag shows its value.
TYPES = {
    "COLUMN": "str | int",
    "A,B": "Iterable[str | int]",
    "A,B|C=A,B": "Iterable[str | int] | Mapping[Any, Iterable[str | int]]",
    "V,W|A=V,W": "Iterable[Any] | Mapping[Any, Any] | float",
    "V,W|A=V,W|all": "Iterable[Any] | Mapping[Any, Any] | float",
    "ENTRY|FILE": "Iterable[Mapping[str, Any] | str] | Mapping[str, Any]",
    "N|all": "int | Literal['all']",
    "TIME": "str | float | datetime.date",
    "X,Y": "Iterable[float]",
    "NAME": "str | object",
    "ZONE": "str",
    "PATH": "str | os.PathLike[str]",
    "N|A=N": "int | Mapping[Any, int]",
    "N": "int",
    "": "bool",
}


def parameter_for(model: type[ReadOptions], option: str) -> inspect.Parameter:
    default, metavar = model.model_fields[option].default, model.help(option).metavar
    words = f"Literal{metavar.split('|')}"
    kind = "float" if isinstance(default, float) else TYPES.get(metavar, words)
    return inspect.Parameter(
        option, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=f"{kind} | None"
    )


def taking(
    model: type[ReadOptions],
    but: Collection[str] = (),
    more: Mapping[str, tuple[str, Any]] | None = None,
) -> Callable[[Function], Function]:
    """Show the fields of `model` in a function's help and signature, in place of `**options`.

    `more` has the type and the default of a framework's own options.
    Editors read the same from each package's __init__.pyi, which `python tests/stubs.py` writes.
    """

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        names = [each for each in model.names() if each not in (*signature.parameters, *but)]
        own += [parameter_for(model, name) for name in names]
        own += [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind
            )
            for name, (kind, default) in (more or {}).items()
        ]
        vars(function)["__signature__"] = signature.replace(parameters=own)
        lines = "\n".join(f"- {name}: {model.meaning(name)}" for name in names)
        heading = "Options, all by keyword. None means the default."
        function.__doc__ = f"{inspect.getdoc(function)}\n\n{heading}\n\n{lines}"
        return function

    return describe


def warn(messages: Iterable[str]) -> None:
    """From the line that called the public function."""
    for message in messages:
        warnings.warn(message, MissingnessWarning, stacklevel=3)
