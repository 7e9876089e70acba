"""MI-US: do the holes say something about the target that the observed data does not?

A linear screen looks at every risk set. Only its suspects get flexible models, and the larger of
the two p-values counts, so a clean table stays fast and an alarm has passed both.
"""

from collections.abc import Sequence

import numpy as np

from missingness.engines.core.risk_sets import find_risk_sets
from missingness.engines.mi_us.inquiry import Inquiry
from missingness.engines.mi_us.leakage import leakage
from missingness.engines.mi_us.responses import responses_of
from missingness.notes import Note
from missingness.options import MethodOptions
from missingness.results.evidence import Evidence
from missingness.table import Column, Table, row_keys


def run(table: Table, tested: Sequence[Column], settings: MethodOptions) -> Evidence:
    assert table.target is not None
    responses = responses_of(table.target)
    keys = row_keys(table.columns)
    risk_sets, shadowed = find_risk_sets(table, tested, keys)
    untested = {column.name: Note("shadowed") for column in shadowed}
    if not risk_sets:
        return Evidence(untested=untested)
    inquiry = Inquiry(table, risk_sets, responses, keys, settings)
    inquiry.as_block()
    inquiry.one_by_one()
    for as_echo in (True, False):
        if not inquiry.has_failed:
            inquiry.jointly(as_echo)
    warnings = []
    if not inquiry.findings:
        warnings = leakage(inquiry.screening, inquiry.shared.binnings, responses[0], settings)
    return Evidence(
        p_value=float(np.exp(inquiry.log_p)),
        dependences=inquiry.findings,
        untested=untested,
        notes=inquiry.notes,
        warnings=warnings,
    )
