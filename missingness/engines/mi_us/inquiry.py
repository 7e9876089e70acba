"""From a table's hypotheses to its p-value, and to the findings that are worth describing.

A hypothesis is a suspect if its screen's p-value is at most `SUSPECT`, and then has the larger of
that and its confirmation's. The table has the smallest of these. Neither `alpha` nor `min_effect`
has a say in it: they only choose what is described.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.mi_us.hypotheses import Hypothesis
from missingness.engines.scan.search import SUSPECT
from missingness.model.evidence import Dependence, Evidence
from missingness.model.notes import Note
from missingness.model.table import Column
from missingness.options import MethodOptions
from missingness.progress import Show

# Past this, no smaller p-value is looked for.
CERTAIN = np.log(1e-15)
# After an alarm, further findings get this many rows of flexible models, and this many tries.
FURTHER_ROWS, MOST_FURTHER = 20_000, 7


def inquire(
    hypotheses: Sequence[Hypothesis], rows: int, settings: MethodOptions, show: Show
) -> Evidence:
    suspects = [each for each in hypotheses if each.least <= np.log(SUSPECT)]
    # Once the screen has needed the models, its near misses may be its own errors.
    log_p = 0.0 if suspects else min(0.0, *(each.screened for each in hypotheses))
    log_alpha, further = np.log(settings.alpha), min(MOST_FURTHER, max(FURTHER_ROWS // rows, 1))
    found: list[Dependence] = []
    passed_over: list[Column] = []
    for done, each in enumerate(waiting := suspects or hypotheses):
        alarms = [one for one in found if not one.is_trifle(settings.min_effect)]
        told = {name for one in alarms for name in one.names}
        decides = bool(suspects) and each.least < log_p and log_p > CERTAIN
        least = each.least if suspects else each.screened
        is_news = least <= log_alpha and (
            told.isdisjoint(column.name for column in each.columns) if each.columns else not alarms
        )
        if not decides and is_news and alarms and not further:
            passed_over += each.columns
        elif decides or is_news:
            show("Examining", done, len(waiting))
            further -= bool(alarms and further)
            confirmed, describe = each.confirm()
            own = max(least, confirmed) if suspects else least
            log_p = min(log_p, own) if decides else log_p
            if own <= log_alpha and is_news:
                found = _with(found, replace(describe(), p_value=float(np.exp(own))), settings)
    p_value = float(np.exp(log_p))
    names = [*dict.fromkeys(column.name for column in passed_over)]
    return Evidence(
        p_value=p_value,
        dependences=[replace(each, p_value=max(each.p_value, p_value)) for each in found],
        notes=[Note("also_suspect", columns=names)] if names else [],
    )


def _with(found: list[Dependence], new: Dependence, settings: MethodOptions) -> list[Dependence]:
    """A column has one finding: its first, unless that is a trifle and a later one is not."""
    if all(each.column != new.column for each in found):
        return [*found, new]
    if new.is_trifle(settings.min_effect):
        return found
    kept = (
        each
        for each in found
        if each.column != new.column or not each.is_trifle(settings.min_effect)
    )
    return [*kept, new]
