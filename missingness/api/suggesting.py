"""The step after a first alarm: what to accept."""

from typing import Any

from missingness.api.calls import taking, warn
from missingness.api.proposing import propose
from missingness.errors import MissingnessError
from missingness.options import REFIT_OPTIONS, McarOptions
from missingness.results.suggestion import Suggestion
from missingness.sources.reading.tables import read_table
from missingness.verdict.decision import judge
from missingness.wording.notes import worded_refusals
from missingness.wording.suggestions import present


@taking(McarOptions, but=("method", *REFIT_OPTIONS))
def suggest(data: Any, **options: Any) -> Suggestion:
    """Find a few causes under which `data` passes `mi_mcar`, ready to print.

    An id or a raw timestamp is never proposed, since it would accept every future outage: alarms
    that follow one are reported as incidents. A likely `group`, or a row id to `exclude`, is
    pointed out, and `.options` has all of these together. Causes in `given` are kept. Where
    causes are not enough, it says that a baseline is the better tool.

    >>> missingness.mi_mcar(credit, **missingness.suggest(credit).options).passed
    True
    """
    for option in ("method", *REFIT_OPTIONS):
        if options.get(option) is not None and options[option] != "auto":
            raise MissingnessError(f"{option} does not apply to suggest. Leave it out.")
    with worded_refusals():
        proposal, evidence, table, settings = propose(*read_table(data, McarOptions.parse(options)))
    suggestion = present(proposal, judge(evidence, table, settings))
    warn(suggestion.warnings)
    return suggestion
