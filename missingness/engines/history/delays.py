"""Values that arrive after their row does."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from missingness.engines.core.binning import cell_means
from missingness.engines.core.together import TOGETHER
from missingness.engines.history.replay import FILLS
from missingness.engines.history.series import WEEK
from missingness.engines.history.watch import Watch
from missingness.model.counts import Counts, Mark
from missingness.model.limits import OUTAGE_GAP
from missingness.model.plain import Name
from missingness.model.table import DAY, Array, Column, Kind, Table

# The share of a column that may be still to come when it is judged.
STILL_TO_COME = 0.02


def late_columns(table: Table, time: Column, periods: Array, latest: object) -> dict[Name, int]:
    """The timestamps that follow `time` and the columns that arrive with them, by their delays.

    The whole table may go on to a `latest` period, which starts at that time.
    """
    late: dict[Name, int] = {}
    if time.kind is not Kind.TIME or not time.filled or not np.ptp(periods):
        return late
    times, ages = time.clock[time.codes].view(np.int64), periods.max() - periods
    length = (times[ages == 0].min() - times.min()) / ages.max()
    now = max(times.max(), np.datetime64(str(latest), "us").astype(np.int64))
    for column in table.columns:
        if column.kind is Kind.TIME and column.name != time.name and column.filled:
            lag = _longest_lag(column, times, ages, int(now), length)
            if lag >= STILL_TO_COME:
                names = column.name, *_arriving_with(column, table, periods)
                late |= dict.fromkeys(names, int(np.ceil(lag)))
    return late


def _longest_lag(column: Column, times: Array, ages: Array, now: int, length: float) -> float:
    """In periods, or 0 unless its lags account for the holes of the youngest rows.

    A due date lies ahead of all rows, or always the same number of days after its own.
    """
    moments, is_old = column.clock[column.codes].view(np.int64), ages >= np.median(np.unique(ages))
    is_ahead, lags = moments > now + length, moments - times
    is_sound = ~is_ahead & (lags > -length)
    lags = np.sort(lags[is_old & is_sound & ~column.missing])
    days = (moments // DAY - times // DAY)[~column.missing]
    is_due = np.ptp(np.quantile(days, [STILL_TO_COME, 1 - STILL_TO_COME])) == 0 < np.median(days)
    if is_due or not len(lags) or is_sound[~column.missing].mean() < FILLS:
        return 0.0
    usual, slack = column.missing[is_old].mean(), DAY * (not (moments % DAY).any())
    to_come = 1 - np.searchsorted(lags, now - times - slack, "right") / len(lags)
    for young in (ages == each for each in np.unique(ages)[:3]):
        room = OUTAGE_GAP / 2 + 1 / np.sqrt(young.sum())
        if column.missing[young].mean() > usual + to_come[young].mean() + room:
            return 0.0
    shrinks = column.missing[ages == 0].mean() > usual
    return float(np.quantile(lags, 1 - STILL_TO_COME / 2) / length * shrinks)


def _arriving_with(late: Column, table: Table, periods: Array) -> Iterator[Name]:
    """Judged within periods, since any column that is lost today is missing in the newest rows."""
    places = np.unique(periods, return_inverse=True)[1]

    def centred(column: Column) -> Array:
        return np.asarray(column.missing - cell_means(places, column.missing))

    own = centred(late)
    for column in table.columns:
        other = centred(column) if column.holes else own * 0
        if own @ other > TOGETHER * np.sqrt((own @ own) * (other @ other)):
            yield column.name


def late_floors(counts: Counts, late: Mapping[Name, int]) -> dict[Mark, float]:
    """What late columns may still lack at the age at which they are judged."""
    rates = {x: counts.hits[Mark(x)][:, 0] / counts.rows[:, 0] for x in late}
    return {Mark(x): float(np.nanquantile(y, 0.1)) + STILL_TO_COME for x, y in rates.items()}


def delays_for(watch: Watch, at: int, names: Iterable[Name]) -> dict[Name, int]:
    """The ages from which columns pass, for those whose holes could be values still to come."""
    periods, found = watch.counts.periods, {}
    for name in (each for each in names if Mark(each) in watch.active):
        whole = watch.whole(Mark(name))
        first = watch.past.frozen_at[at, whole]
        rates = (watch.series.hits / np.maximum(watch.series.rows, 1))[first : at + 1, whole]
        grows = rates[0] < rates[len(rates) // 2] / 2 < rates[-1] / 2
        if watch.verdicts.failed[at, whole] and (len(rates) <= WEEK or grows):
            found[name] = int(periods[at] - periods[first] + 1)
    return found
