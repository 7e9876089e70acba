"""MI-US: do the holes say something about the target that the observed data does not?

A linear screen looks at every event. Only its suspects get flexible models, and the larger of
the two p-values counts, so a clean table stays fast and an alarm has passed both.
"""

from collections.abc import Sequence

import numpy as np

from missingness.engines.mi_us.events import find_events
from missingness.engines.mi_us.giveaway import giveaways
from missingness.engines.mi_us.inquiry import Inquiry
from missingness.engines.mi_us.responses import responses_of
from missingness.settings import Settings
from missingness.table import Column, Table, row_keys
from missingness.verdict import Evidence

SHADOWED = "too few of its holes can be told from those of other columns"


def run(table: Table, tested: Sequence[Column], settings: Settings) -> Evidence:
    assert table.target is not None
    responses = responses_of(table.target)
    keys = row_keys(table.columns)
    events, shadowed = find_events(table, tested, keys)
    untested = {column.name: SHADOWED for column in shadowed}
    if not events:
        return Evidence(untested=untested)
    inquiry = Inquiry(table, events, responses, keys, settings)
    inquiry.as_cluster()
    inquiry.one_by_one()
    for as_echo in (True, False):
        if not inquiry.has_failed:
            inquiry.jointly(as_echo)
    warnings = []
    if not inquiry.findings:
        warnings = giveaways(inquiry.screening, inquiry.shared.views, responses[0], settings)
    return Evidence(
        p_value=float(np.exp(inquiry.log_p)),
        mutual_information=sum(finding.mutual_information for finding in inquiry.findings),
        findings=inquiry.findings,
        untested=untested,
        notes=inquiry.notes,
        warnings=warnings,
    )
