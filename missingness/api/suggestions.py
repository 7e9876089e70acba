"""The step after a first alarm: what to accept."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from missingness.api.gates import announce
from missingness.engines import suggest as engine
from missingness.errors import unknown_name
from missingness.settings import GateOptions, Name, parse_settings
from missingness.sources.reading import read_table
from missingness.suggest_results import Suggestion


class SuggestOptions(GateOptions, total=False):
    """The options of the check that is to pass."""

    given: Iterable[Name] | Mapping[Any, Iterable[Name]] | None


def suggest(data: Any, **options: Unpack[SuggestOptions]) -> Suggestion:
    """Find a small `given` under which `data` passes `mi_mcar`. Print it for the lines to paste.

    An id or a raw timestamp is never proposed, since it would accept every future outage: holes
    that follow one are reported as incidents. A likely `group`, or a row id to `exclude`, is
    pointed out, and `.options` has all of these together.

    The options are those of `mi_mcar` with its default method. Causes in `given` are kept.
    """
    for option, value in options.items():
        if option not in SuggestOptions.__annotations__ and value not in (None, "auto"):
            raise unknown_name("option of suggest", option, SuggestOptions.__annotations__)
    suggestion = engine.run(*read_table(data, parse_settings("mi_mcar", options)))
    announce(suggestion.result)
    return suggestion
