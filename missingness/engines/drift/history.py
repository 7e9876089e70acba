"""Which of the accepted batches a baseline learns from."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import expit, logit

from missingness.engines.core.binning import renumber
from missingness.engines.core.tails import two_by_two_tail
from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.series import Series
from missingness.engines.drift.variation import FAR
from missingness.model.limits import FEWEST_ROWS, OUTAGE_GAP
from missingness.model.notes import Note, Refusal
from missingness.model.table import Array, Table

NO_CHANCE = float(np.log(1e-3))
OUTAGE_Z = 4.0
WEEK = 7
MOST_BATCHES = 10_000
FEWEST_IN_RHYTHM = 3


def pool_tables(tables: Mapping[int, Table]) -> tuple[Pool, list[tuple[int, ...]]]:
    """The batches, and the numbers of the tables in each. Short ones are pooled."""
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
    if not history:
        rows = sum(table.rows for table in tables.values())
        raise Refusal(Note("nothing_to_learn", rows=rows, fewest=FEWEST_ROWS))
    return Pool([*history.values()]), [*history]


def pool_periods(table: Table, periods: Array) -> tuple[Pool, list[tuple[int, ...]]]:
    """The same, by each row's period. A period counts from 1, and a short one joins the next."""
    known = periods > np.iinfo(np.int64).min
    table = table if known.all() else table.part(known)
    places = renumber(periods[known] - periods[known].min()) if known.any() else periods[known]
    if not len(places) or table.rows < FEWEST_ROWS:
        raise Refusal(Note("nothing_to_learn", rows=table.rows, fewest=FEWEST_ROWS))
    batches, batch, rows = [], 0, 0
    for size in np.bincount(places).tolist():
        batch, rows = (batch + 1, size) if rows >= FEWEST_ROWS else (batch, rows + size)
        batches.append(batch)
    of_period = np.minimum(batches, max(batch - (rows < FEWEST_ROWS), 0))
    if of_period[-1] >= MOST_BATCHES:
        raise Refusal(Note("too_many_periods", count=int(of_period[-1]) + 1, limit=MOST_BATCHES))
    numbers = np.split(np.arange(len(batches)) + 1, np.flatnonzero(np.diff(of_period)) + 1)
    return Pool([table], of_period[places]), [tuple(each.tolist()) for each in numbers]


def outlying(series: Series) -> Array:
    """Which batches lie far from the rest, overall or in the rows with some label.

    No rule needs the spread of the upper batches, which the outliers would spoil. Up to half of
    the batches can be outages. Anything milder is usual if more than a quarter share it.
    """
    count, labels = series.rates.shape
    few = max(count // 4, 1) if count > 2 else 0
    rows = series.rows[:, 0]
    rates = (series.rates[:, 0] * rows + 0.5) / (rows + 1)
    found = np.zeros(count, dtype=bool)
    found[_apart(rates, rows, count // 2, _outage_level)] = True
    found[np.flatnonzero(~found)[_apart(rates[~found], rows[~found], few, _far_level)]] = True
    low = np.flatnonzero(~found)[_apart(1 - rates[~found], rows[~found], few, _far_level)]
    # Where the latest batch has far fewer holes, the column may have been mended for good.
    found[low] = count - 1 not in low
    # A label's outage is what the rise of its whole batch does not account for.
    rises = series.angles - np.median(series.angles, axis=0)
    is_clear = (rises - np.maximum(rises[:, :1], 0)) * np.sqrt(series.rows) > OUTAGE_Z
    for label in np.flatnonzero(is_clear.any(axis=0)):
        rest = np.flatnonzero(~found & (series.rows[:, label] > 0))
        own = series.rates[rest, label], series.rows[rest, label]
        places = rest[_apart(*own, count // 2, _label_level, NO_CHANCE - np.log(labels * count))]
        if 2 * (found.sum() + len(places)) <= count and is_clear[places, label].any():
            found[places] = True
    return found


def weekly(odd: Array) -> Array:
    """Those of the `odd` among daily batches that come back on their day of every week."""
    days = np.arange(len(odd)) % WEEK
    always = (np.bincount(days, ~odd) == 0)[days]
    return np.asarray(always & (len(odd) >= 2 * WEEK and always.sum() >= FEWEST_IN_RHYTHM))


def _outage_level(rates: Array) -> tuple[float, float]:
    """The usual one of these falling rates, and the lowest that is an outage beside them."""
    quartile, median = np.interp([0.25, 0.5], np.linspace(0, 1, len(rates)), rates[::-1])
    return median, median + max(OUTAGE_GAP, FAR * (median - quartile))


def _far_level(rates: Array) -> tuple[float, float]:
    return rates.max(), expit(logit(rates.max()) + np.log(FAR))


def _label_level(rates: Array) -> tuple[float, float]:
    return float(rates.mean()), rates.max() + OUTAGE_GAP


def _apart(
    rates: Array,
    rows: Array,
    most: int,
    level: Callable[[Array], tuple[float, float]],
    log_p: float = NO_CHANCE,
) -> Array:
    """As many of the highest rates, up to `most`, as reach the level that the others set."""
    order = np.argsort(-rates, kind="stable")
    for size in range(min(most, len(rates) - 1), 0, -1):
        above, below = order[:size], order[size:]
        usual, least = level(rates[below])
        if rates[above[-1]] >= least:
            holes, usual_rows = rates[above] * rows[above], rows[below].sum()
            every = holes + usual * usual_rows, rows[above] + usual_rows
            log_ps = two_by_two_tail(holes, rows[above], *every)
            if (log_ps < log_p).all():
                return above
    return order[:0]
