"""Every exception and warning that is raised on purpose."""

import difflib
import importlib
import logging
import sys
from collections.abc import Iterable
from types import ModuleType


class MissingnessError(ValueError):
    """The call cannot run as written: a bad option, column name, file or input."""


class MissingnessWarning(UserWarning):
    """Something that the owner of a check must know, even when the check passes."""


class _UnheardWarnings(logging.Handler):
    """Importing GX turns all warnings into log records, which go unseen unless logs are set up."""

    def emit(self, record: logging.LogRecord) -> None:
        message, logger = record.getMessage(), logging.getLogger(record.name)
        is_ours = ": MissingnessWarning: " in message or ": SchemaWarning: " in message
        if is_ours and all(
            x is self or isinstance(x, logging.NullHandler)
            for x in (*logger.handlers, *logging.root.handlers)
        ):
            print(message, end="", file=sys.stderr)


logging.getLogger("py.warnings").addHandler(_UnheardWarnings())


def unknown_name(what: str, name: object, known: Iterable[object]) -> MissingnessError:
    """The error for a name that does not exist, with its near matches."""
    by_spelling = {str(each).casefold(): each for each in known}
    near = difflib.get_close_matches(str(name).casefold(), by_spelling, n=3)
    if near:
        hint = "Did you mean " + " or ".join(repr(by_spelling[each]) for each in near) + "?"
    else:
        names = [repr(each) for each in by_spelling.values()]
        hint = "Choose from " + ", ".join(names[:20]) + (", ..." if len(names) > 20 else ".")
    return MissingnessError(f"Unknown {what}: {name!r}. {hint}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingnessError(
            f"This needs {error.name}, which comes with the {extra!r} extra of gx-missingness. "
            f'In a clone, run: pip install ".[{extra}]"'
        ) from error
