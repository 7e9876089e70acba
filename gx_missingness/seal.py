"""An entry in a stored suite that stops GX from loading it without the plugin.

GX drops an unknown type of expectation, and `all()` skips a suite with an unknown argument. A row
condition that does not parse is an error that it lets out by every route, with the text in it.
"""

import json
from collections.abc import Callable
from typing import Any

from great_expectations.core import ExpectationSuite
from great_expectations.expectations.registry import (
    get_expectation_impl,
    list_registered_expectation_implementations,
)

from gx_missingness.expectations import MissingnessExpectation
from missingness.adapting import around
from missingness.errors import MissingnessError

# Part of the stored format: suites on disk are matched against these very words.
SEAL = {
    "type": "expect_column_values_to_not_be_null",
    "kwargs": {
        "column": "gx_missingness",
        "condition_parser": "great_expectations",
        "row_condition": "This suite needs a plugin. Run `import gx_missingness` first.",
    },
}


def sealed(text: str) -> str | None:
    """A suite's JSON with the seal, or None if it holds none of our expectations."""
    suite = json.loads(text)
    entries = [entry for entry in suite["expectations"] if not _is_seal(entry)]
    known = {entry["type"] for entry in entries} - set(_unknown(entries))
    if not any(issubclass(get_expectation_impl(each), MissingnessExpectation) for each in known):
        return None
    return json.dumps(suite | {"expectations": [*entries, SEAL]}, indent=2, sort_keys=True)


def refuse_unknown(name: str | None, entries: Any) -> None:
    if unknown := _unknown(entries):
        raise MissingnessError(
            f"The suite {name!r} holds {', '.join(unknown)}, which GX does not know "
            "and would drop. Import or upgrade the package that defines it."
        )


@around(ExpectationSuite, "__init__")
def _unseal(
    build: Callable[..., None],
    suite: ExpectationSuite,
    name: str | None = None,
    expectations: Any = None,
    *args: Any,
    **kwargs: Any,
) -> None:
    entries = list(expectations or ())
    kept = [entry for entry in entries if not _is_seal(entry)]
    if len(kept) < len(entries):
        refuse_unknown(name, kept)
    build(suite, name, kept, *args, **kwargs)


def _is_seal(entry: Any) -> bool:
    return hasattr(entry, "get") and entry.get("kwargs") == SEAL["kwargs"]


def _unknown(entries: Any) -> list[str]:
    stored = {entry["type"] for entry in entries}
    return sorted(stored - set(list_registered_expectation_implementations()))
