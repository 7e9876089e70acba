"""MI-US: do the holes say something about the target that the observed data does not?

A linear screen tests every hypothesis. Only its suspects get flexible models, and the larger of
the two p-values counts, so a clean table stays fast, and a p-value below 0.05 has passed both.
"""

from collections.abc import Sequence
from dataclasses import replace

from missingness.engines.core.risk_sets import find_risk_sets
from missingness.engines.mi_us.hypotheses import Hypotheses
from missingness.engines.mi_us.inquiry import table_log_p
from missingness.engines.mi_us.leakage import leakage
from missingness.engines.mi_us.models import Models
from missingness.engines.mi_us.reporting import report
from missingness.engines.mi_us.responses import responses_of
from missingness.model.evidence import Evidence
from missingness.model.notes import Note
from missingness.model.table import Column, Table, row_keys
from missingness.options import MethodOptions
from missingness.progress import progress


def run(table: Table, tested: Sequence[Column], settings: MethodOptions) -> Evidence:
    assert table.target is not None
    responses, keys = responses_of(table.target), row_keys(table.columns)
    risk_sets, shadowed = find_risk_sets(table, tested, keys)
    untested = {column.name: Note("shadowed") for column in shadowed}
    if not risk_sets:
        return Evidence(untested=untested)
    with progress() as show:
        models = Models(table, responses, keys, settings.random_state)
        hypotheses = Hypotheses(models, risk_sets)
        tests = hypotheses.in_order()
        evidence = report(tests, table_log_p(tests, show), len(table), settings)
    if not evidence.dependences:
        warnings = leakage(hypotheses.screening, models.binnings, responses[0], settings)
        evidence = replace(evidence, warnings=warnings)
    return replace(evidence, untested=untested)
