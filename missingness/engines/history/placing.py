"""The rows of its period in which a change lies: cells that failed, or what a search finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from missingness.columns.cells import marked, places_in
from missingness.columns.matching import rows_in
from missingness.engines.core.binning import all_binnings
from missingness.engines.core.indicator import Indicator
from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.engines.history.change import Change
from missingness.engines.history.series import lifted, odds, tail_of
from missingness.engines.scan.cuts import Surplus, best_cut
from missingness.engines.scan.explain import (
    MOST_CANDIDATES,
    MOST_CAUSES,
    PLAIN_SHARE,
    best_segment,
    with_room,
)
from missingness.engines.scan.partitions import Partition, described_by, known_in, segment
from missingness.model.evidence import Rate, Split
from missingness.model.limits import OUTAGE_GAP
from missingness.model.plain import Name
from missingness.model.segment import Labels, Segment, Withheld
from missingness.model.table import Array


@dataclass(frozen=True, eq=False)
class Place:
    """Some `rows`, and the `gain` in log-likelihood from giving them a rate of their own.

    Its usual rates are the history's own if it `is_counted`. The `ties` pick out the same rows.
    """

    where: Segment
    split: Split
    rows: Array
    is_counted: bool
    gain: float = 0.0
    ties: tuple[Name, ...] = ()

    @property
    def merit(self) -> float:
        """A label is named in place of a range, unless that tells clearly more."""
        own = self.where.conditions
        is_label = all(
            isinstance(x, Labels) and isinstance(x.values[0], str | Withheld) for x in own
        )
        return self.gain / PLAIN_SHARE**is_label


def places_of(change: Change) -> Iterator[Place | None]:
    """One for each cause, until they hold the change. None is all rows."""
    usual, missing = change.usual[0], marked(change.table, change.mark)[change.rows]
    left, excess = np.ones(len(missing), dtype=bool), (missing - usual) * change.sign
    counted, told = [*_counted(change)], []
    for turn in range(MOST_CAUSES + 1):
        places = _candidates(change, left, counted * (not turn)) if turn < MOST_CAUSES else []
        if (best := max(places, key=lambda each: each.merit, default=None)) is None:
            yield None
            return
        ties = (x for x in (best, *places) if (x.rows != best.rows).sum() <= best.rows.sum() / 50)
        yield replace(
            best, ties=tuple(dict.fromkeys(x for each in ties for x in each.split.columns))
        )
        left &= ~best.rows
        told.append(best.where)
        noise = np.sqrt((usual * (1 - usual))[left].sum() + 1)
        least = max(2 * NOTABLE_Z * noise, (1 - PLAIN_SHARE) * abs(excess.sum()))
        if change.whole not in change.failing or excess[left].sum() < least:
            break
    # A sample may all but lack the rows of an outage that the counts show.
    for place in counted if change.table.draws is not None else ():
        is_outage = place.split.inside.seen - place.split.inside.expected >= OUTAGE_GAP
        is_elsewhere = (place.rows & ~left).sum() <= OUTAGE_GAP * place.rows.sum()
        if is_outage and is_elsewhere and place.where not in told:
            yield replace(place, ties=tuple(place.split.columns))
            return


def _counted(change: Change) -> Iterator[Place]:
    """For each axis, its labels that fail, or its surest range."""
    counts, cells = change.watch.counts, change.watch.series.cell[change.at, change.failing]
    for at in dict.fromkeys(counts.axis_of[cells[cells > 0]].tolist()):
        axis, own = counts.axes[at], cells[counts.axis_of[cells] == at] - counts.starts[at]
        split = change.counted(at, own if axis.is_labelled else np.array(tail_of(axis, own[0])))
        assert split.loose is not None
        yield Place(split.loose, split, rows_in(split.loose, change.table)[change.rows], True)


def _candidates(change: Change, left: Array, counted: Sequence[Place]) -> list[Place]:
    """Among the rows that are `left`. A search must find clearly more than an even change."""
    table, mark, rows = change.table, change.mark, change.rows[left]
    missing, clump = marked(table, mark)[rows], change.watch.traits[mark.column].clump
    others = [x for x in table.columns if x.name not in (mark.column, mark.without)]
    if not (others and 0 < missing.sum() < len(rows)):
        return [*counted]
    even = _evenly(change.usual[0][left].clip(1e-4, 1 - 1e-4), missing)
    null = Indicator(
        table[mark.column],
        rows,
        missing,
        1.0,
        1.0,
        offset=logit(even) if np.ptp(even) > 1e-9 else None,
    )
    binnings, seeds = all_binnings(others), []
    for binning in binnings:
        surplus = (
            Surplus.of(null, known, change.sign)
            if (known := known_in(null, [binning])).any()
            else None
        )
        if surplus and (cut := best_cut(surplus, binning)):
            merit = _gain(surplus, cut.holds(surplus.rows)) / clump - cut.cost
            seeds.append((merit / PLAIN_SHARE**binning.is_named, str(binning.column.name), cut))
    seeds.sort(key=lambda each: (-each[0], each[1]))
    cost = np.log(len(rows) ** 0.5 * len(binnings) + 1) + NOTABLE_Z
    found = [
        described_by(null, [x])
        for gain, _, x in seeds[:MOST_CANDIDATES]
        if gain > max(cost, seeds[0][0] / 2)
    ]
    found = (
        [*dict.fromkeys([best_segment(null, found, binnings, change.sign), *found])]
        if found
        else []
    )
    whole = Surplus.of(null, np.ones(len(rows), bool), change.sign)
    places = [*counted, *(_searched(change, null, each) for each in found if not each.inside.all())]
    gains = (_gain(whole, np.isin(whole.rows, change.rows[each.rows])) for each in places)
    return [
        replace(each, gain=max(gain - cost * (len(each.where.conditions) - 1), 0))
        for each, gain in zip(places, gains, strict=True)
    ]


def _searched(change: Change, null: Indicator, found: Partition) -> Place:
    """With the history's own rates, if it has counted just these labels."""
    table, (usual, by) = change.table, change.usual
    inside = np.all([cut.holds(change.rows) for cut in found.cuts], axis=0)
    missing, where = marked(table, change.mark)[change.rows], segment(found.cuts)
    rates = [
        Rate(float(missing[x].mean()), float(usual[x].mean()), x.sum() / table.keep)
        for x in (inside, ~inside)
    ]
    split = with_room(Split(where, rates[0], rates[1]), null, found)
    for at, axis in enumerate(change.watch.counts.axes):
        if axis.is_labelled and split.columns == [axis.column]:
            own = np.unique((cells := places_in(table, axis)[change.rows])[inside])
            if own[-1] < len(axis.labels) and (np.isin(cells, own) == inside).all():
                exact = change.counted(at, own)
                return Place(
                    where, replace(split, inside=exact.inside, outside=exact.outside), inside, True
                )
    return Place(where, split, inside, by is None)


def _gain(surplus: Surplus, chosen: Array) -> float:
    return float(surplus.gain(np.append(surplus.lines @ chosen, chosen.sum())))


def _evenly(usual: Array, missing: Array) -> Array:
    """The usual rates after the likelier even change: in their odds, or in a share of all rows."""
    seen, before = missing.mean(), usual.mean()
    share = 1 - (1 - usual) * (1 - seen) / (1 - before) if seen > before else usual * seen / before
    fits = [x.clip(1e-6, 1 - 1e-6) for x in (share, lifted(usual, odds(seen) / odds(before)))]
    return np.asarray(max(fits, key=lambda x: np.log(np.where(missing, x, 1 - x)).sum()))
