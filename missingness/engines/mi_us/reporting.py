"""Which hypotheses are worth describing, within a budget. None of this moves the p-value."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.mi_us.inquiry import Hypothesis, suspects_among
from missingness.model.evidence import Dependence, Evidence
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.options import MethodOptions

# After an alarm, further findings get this many rows of flexible models, and this many tries.
FURTHER_ROWS, MOST_FURTHER = 20_000, 7


def report(
    hypotheses: Sequence[Hypothesis], log_p: float, rows: int, settings: MethodOptions
) -> Evidence:
    """A column has one finding: its first, unless that is a trifle and a later one is not."""
    suspects, log_alpha = suspects_among(hypotheses), np.log(settings.alpha)
    tries = min(MOST_FURTHER, max(FURTHER_ROWS // rows, 1))
    found: dict[Name, Dependence] = {}
    told, passed_over = set[Name](), list[Name]()
    for each in suspects or hypotheses:
        own = each.least if suspects else each.screened
        names = [column.name for column in each.columns]
        if own > log_alpha or (told.intersection(names) if names else told):
            continue
        if told and "confirmed" not in vars(each) and (tries := tries - 1) < 0:
            passed_over += names
            continue
        confirmed, describe = each.confirmed
        if (own := confirmed if suspects else own) <= log_alpha:
            new = replace(describe(), p_value=float(np.exp(max(own, log_p))))
            if is_alarm := not new.is_trifle(settings.min_effect):
                told.update(new.names)
            if is_alarm or new.column not in found:
                found[new.column] = new
    notes = [Note("also_suspect", columns=[*dict.fromkeys(passed_over)])] * bool(passed_over)
    return Evidence(float(np.exp(log_p)), [*found.values()], notes=notes)
