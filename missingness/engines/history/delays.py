"""Values that arrive after their row does."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from missingness.engines.core.binning import cell_means
from missingness.engines.core.together import TOGETHER
from missingness.engines.history.series import WEEK
from missingness.engines.history.watch import Watch
from missingness.model.counts import Counts, Mark
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Kind, Table

# The share of a column that may be still to come when it is judged.
STILL_TO_COME = 0.02


def late_columns(table: Table, time: Column, periods: Array) -> dict[Name, int]:
    """The timestamps that follow `time` and the columns that arrive with them, by their delays.

    A date that lies ahead of all rows was there at once.
    """
    late: dict[Name, int] = {}
    if time.kind is not Kind.TIME or not time.filled or not np.ptp(periods):
        return late
    is_newest, last = periods == periods.max(), time.clock.max()
    starts = [time.clock[time.codes[periods == x].min()] for x in (periods.min(), periods.max())]
    length = (starts[1] - starts[0]).astype(np.int64) / np.ptp(periods)
    for column in table.columns:
        if column.kind is not Kind.TIME or column.name == time.name or not column.filled:
            continue
        known = ~column.missing & ~time.missing
        moments = column.clock[column.codes[known]]
        lags = (moments - time.clock[time.codes[known]]).view(np.int64) / length
        shrinks = column.missing[is_newest].mean() > column.missing[~is_newest].mean()
        is_ahead = (moments - last).view(np.int64) > length
        if (
            shrinks
            and known.any()
            and max(is_ahead.mean(), (lags < -1).mean())
            < STILL_TO_COME / 2
            < lags.clip(0, 1).mean() / 2
        ):
            delay = int(np.ceil(np.quantile(lags, 1 - STILL_TO_COME / 2)))
            late |= dict.fromkeys([column.name, *_arriving_with(column, table, periods)], delay)
    return late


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
    return {Mark(x): float(np.quantile(y, 0.1)) + STILL_TO_COME for x, y in rates.items()}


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
