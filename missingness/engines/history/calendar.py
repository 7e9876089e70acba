"""Whether a period is whole, and whether it should have rows at all."""

from collections.abc import Sequence

import numpy as np

from missingness.columns.cells import marked
from missingness.engines.history.replay import PAST_ALPHA
from missingness.engines.history.series import WEEK
from missingness.model.counts import Mark
from missingness.model.table import Array, Table


def is_closed(has_rows: Array, phases: Sequence[Array]) -> bool:
    """Whether the last period's phase had no rows in two of its last three rounds.

    Only rounds after which rows came again count, or a feed that died would soon be closed.
    """
    end = np.flatnonzero(has_rows).max(initial=0)
    return any((~has_rows[:end][each[:end] == each[-1]][-3:]).sum() >= 2 for each in phases)


def is_unfinished(rows: Array) -> bool:
    """Whether the last period has under half the rows of a usual one, and of that a week before."""
    usual = min(np.median(rows[:-1][-4 * WEEK :]), *rows[-1 - WEEK :: WEEK][:1])
    return bool(rows[-1] < usual / 2 - np.sqrt(usual))


def same_part_rates(
    table: Table, marks: Sequence[Mark], periods: Array, offsets: Array
) -> dict[Mark, float]:
    """If the last period's rows clearly stop short, the marks' rates in that part of the others.

    `offsets` has each row's time within its period.
    """
    is_last = periods == periods.max()
    alike = ~is_last & (offsets <= offsets[is_last].max())
    share = alike.sum() / max((~is_last).sum(), 1)
    if is_last.all() or share ** is_last.sum() > PAST_ALPHA**2 or share > 23 / 24:
        return {}
    places = np.unique(periods[alike], return_inverse=True)[1]
    rates = (np.bincount(places, marked(table, x)[alike]) / np.bincount(places) for x in marks)
    return {x: float(np.median(y)) if len(y) else 0.0 for x, y in zip(marks, rates, strict=True)}
