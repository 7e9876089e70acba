"""Which of the accepted batches a baseline learns from."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np
from scipy.special import expit, logit

from missingness.engines.core.tails import two_by_two_tail
from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.variation import FAR, Departure
from missingness.limits import FEWEST_ROWS, OUTAGE_GAP
from missingness.table import Array, Table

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
    """The places of the batches that lie far from the rest, overall or along a column.

    Neither rule needs the spread of the upper batches, which the outliers would spoil. Up to half
    of the batches can be outages. Anything milder is usual if more than a quarter share it.
    """
    count = len(departures)
    few = max(count // 4, 1) if count > 2 else 0
    rows = np.array([each.rows for each in departures])
    rates = expit(logit(rate) + np.array([each.shift for each in departures]))
    found = np.zeros(count, dtype=bool)
    found[_apart(rates, rows, count // 2, _outage_level)] = True
    found[np.flatnonzero(~found)[_apart(rates[~found], rows[~found], few, _far_level)]] = True
    low = np.flatnonzero(~found)[_apart(1 - rates[~found], rows[~found], few, _far_level)]
    # Where the latest batch has far fewer holes, the column may have been mended for good.
    found[low] = count - 1 not in low
    rest = np.setdiff1d(np.flatnonzero(~found), low)
    for places in _locally_above_gap([departures[at] for at in rest.tolist()], few):
        if 2 * (found.sum() + np.count_nonzero(~found[rest[places]])) < count:
            found[rest[places]] = True
    return set(np.flatnonzero(found).tolist())


def weekly(places: Collection[int], count: int) -> set[int]:
    """Those of `places`, among `count` daily batches, that come back on their day of every week."""
    days = {at for at in places if all(same in places for same in range(at % WEEK, count, WEEK))}
    return days if count >= 2 * WEEK and len(days) >= FEWEST_IN_RHYTHM else set()


def _outage_level(rates: Array) -> tuple[float, float]:
    """The rate that is usual among these, and the lowest one that is an outage beside them."""
    quartile, median = np.quantile(rates, [0.25, 0.5])
    return median, median + max(OUTAGE_GAP, FAR * (median - quartile))


def _far_level(rates: Array) -> tuple[float, float]:
    return rates.max(), expit(logit(rates.max()) + np.log(FAR))


def _apart(
    rates: Array, rows: Array, most: int, level: Callable[[Array], tuple[float, float]]
) -> Array:
    """As many of the highest rates, up to `most`, as reach the level that the others set."""
    order = np.argsort(-rates, kind="stable")
    for size in range(min(most, len(rates) - 1), 0, -1):
        above, below = order[:size], order[size:]
        usual, least = level(rates[below])
        if rates[above[-1]] >= least:
            holes, usual_rows = rates[above] * rows[above], rows[below].sum()
            log_ps = two_by_two_tail(
                holes, rows[above], holes + usual * usual_rows, rows[above] + usual_rows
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
