"""What the public functions share: their options' documentation, and their warnings."""

import inspect
import warnings
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from missingness.errors import MissingnessWarning
from missingness.options import ReadOptions

Function = TypeVar("Function", bound=Callable[..., Any])


def taking(model: type[ReadOptions], but: Collection[str] = ()) -> Callable[[Function], Function]:
    """Show the fields of `model` in a function's help and signature, in place of `**options`."""

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        names = [each for each in model.names() if each not in (*signature.parameters, *but)]
        more = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in names
        )
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *more])
        lines = "\n".join(f"- {name}: {model.meaning(name)}" for name in names)
        heading = "Options, all by keyword. None means the default."
        function.__doc__ = f"{inspect.getdoc(function)}\n\n{heading}\n\n{lines}"
        return function

    return describe


def warn(messages: Iterable[str]) -> None:
    """From the line that called the public function."""
    for message in messages:
        warnings.warn(message, MissingnessWarning, stacklevel=3)
