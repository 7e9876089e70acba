"""Which of the accepted batches a baseline learns from."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.special import expit, logit

from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.variation import FAR, Departure
from missingness.engines.tails import two_by_two_tail
from missingness.table import Array, Table
from missingness.verdict import FEWEST_ROWS, OUTAGE_GAP

History = Mapping[tuple[int, ...], Table]

NO_CHANCE = float(np.log(1e-3))
# Minus the log p-value that the best of a few steady batches shows along a column.
STEADY_EVIDENCE = 2.0
WEEK = 7
FEWEST_IN_RHYTHM = 3


def pool_short(tables: Mapping[int, Table]) -> History:
    """The tables by their numbers, with short ones pooled until they are long enough."""
    history: dict[tuple[int, ...], Table] = {}
    short: dict[int, Table] = {}
    for number, table in tables.items():
        if table.rows >= FEWEST_ROWS:
            history[number,] = table
            continue
        short[number] = table
        if sum(each.rows for each in short.values()) >= FEWEST_ROWS:
            history[*short,] = Pool([*short.values()]).as_table()
            short = {}
    return history


def outlying(departures: Sequence[Departure], rate: float) -> set[int]:
    """The places of the batches that a wide gap parts from the rest, overall or along a column.

    A gap needs no estimate of the spread, which the outliers themselves would spoil. Up to half
    of the batches can be outages. Anything milder is usual if more than a quarter share it.
    """
    count = len(departures)
    few = max(count // 4, 1) if count > 2 else 0
    rows = np.array([each.rows for each in departures])
    rates = expit(logit(rate) + np.array([each.shift for each in departures]))
    found = np.zeros(count, dtype=bool)
    found[_above_gap(rates, rows, few, count // 2)] = True
    low = np.flatnonzero(~found)[_above_gap(1 - rates[~found], rows[~found], few, 0)]
    # Where the latest batch has far fewer holes, the column may have been mended for good.
    found[low] = count - 1 not in low
    rest = np.setdiff1d(np.flatnonzero(~found), low)
    for places in _locally_above_gap([departures[at] for at in rest.tolist()], few):
        if 2 * (found.sum() + np.count_nonzero(~found[rest[places]])) < count:
            found[rest[places]] = True
    # What happens on the same day of every week is no incident.
    weekly = np.array([found[at % WEEK :: WEEK].all() for at in range(count)])
    if count >= 2 * WEEK and weekly.sum() >= FEWEST_IN_RHYTHM:
        found &= ~weekly
    return set(np.flatnonzero(found).tolist())


def _above_gap(rates: Array, rows: Array, few: int, most: int) -> Array:
    """Above the lowest gap that leaves out `few` batches at most, or `most` outages."""
    order = np.argsort(-rates, kind="stable")
    for size in range(min(max(few, most), len(rates) - 1), 0, -1):
        above, below = order[:size], order[size:]
        last, first = rates[above[-1]], rates[below[0]]
        is_outage = last - first >= max(OUTAGE_GAP, first - np.median(rates[below]))
        is_far = logit(last) - logit(first) >= np.log(FAR) and size <= few
        if is_outage or is_far:
            holes, usual_rows = rates[above] * rows[above], rows[below].sum()
            log_ps = two_by_two_tail(
                holes, rows[above], holes + first * usual_rows, rows[above] + usual_rows
            )
            if (log_ps < NO_CHANCE).all():
                return above
    return order[:0]


def _locally_above_gap(departures: Sequence[Departure], few: int) -> Iterator[Array]:
    """For each column, the batches that stray `FAR` times as much along it as the others."""
    information = np.array([max(each.information, 1e-9) for each in departures])
    for key in sorted({key for each in departures for key in each.evidence}, key=str):
        evidence = np.array([each.evidence.get(key, 0.0) for each in departures])
        # Evidence grows with a batch's size, and with the square of how far its rates stray.
        squares = np.maximum(evidence - STEADY_EVIDENCE, 0) / information
        order = np.argsort(-squares, kind="stable")
        for size in range(min(few, len(order) - 2), 0, -1):
            usual = STEADY_EVIDENCE + squares[order[size]] * information
            if (evidence > FAR**2 * usual)[order[:size]].all():
                yield order[:size]
                break
