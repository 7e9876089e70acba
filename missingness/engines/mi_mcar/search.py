"""Scanning each tested column under its own null hypothesis: uniform, or `given` and `group`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from missingness.engines.core.binning import Binning, renumber
from missingness.engines.core.indicator import Indicator, varies_within
from missingness.engines.mi_mcar.accepted import (
    Accepted,
    are_related,
    causes_given,
    cells_of,
    is_implied,
    without_selection_bias,
)
from missingness.engines.mi_mcar.conditioning import given_causes
from missingness.engines.scan.nulls import FittedNull
from missingness.engines.scan.robust import robust
from missingness.engines.scan.search import SUSPECT, scan, scan_each, significant
from missingness.engines.scan.shapes import Hit
from missingness.model.limits import FURTHER_SHARE
from missingness.model.notes import Note
from missingness.model.table import Column, Table
from missingness.options import GateOptions

# Below this mean weight of a row, units are alike enough to be worth comparing within. Any
# choice keeps the level.
LIGHT_WEIGHT = 0.8
# For a warning, and a limit on work.
MOST_STRATA_PER_ROW = 0.6
MOST_IMPLIED = 3
# With this many hits at this level, weaker ones would change neither verdict nor account.
ENOUGH_HITS, SURE = 16, 1e-8


@dataclass(frozen=True)
class Search:
    """One column's hits along `binnings`. `cautions` say where its `given` accepts too much."""

    indicator: Indicator
    hits: Sequence[Hit]
    binnings: Sequence[Binning]
    cautions: Sequence[Note] = ()

    @property
    def is_compared(self) -> bool:
        """Whether another column is known beside both holes and values."""
        rows, missing = self.indicator.rows, self.indicator.missing
        beside = (missing[~each.column.missing[rows]] for each in self.binnings)
        return any(each.any() and not each.all() for each in beside)


def search(
    table: Table, tested: Sequence[Column], binnings: Sequence[Binning], settings: GateOptions
) -> list[Search]:
    """The columns in `tested` share alpha equally."""
    share = (1 - FURTHER_SHARE * (table.draws is not None)) / len(tested)
    given = {
        column: causes_given(table, settings.given_for(column.name), binnings, settings.timezone)
        for column in tested
    }
    plain = [column for column in tested if not given[column].columns and table.group is None]
    uniform = scan_each(table, plain, binnings, share)

    def search_one(column: Column) -> Search:
        indicator = Indicator.of(table, column)
        if column not in uniform:
            return search_given(indicator, given[column], binnings, settings, share)
        hits = without_selection_bias(indicator, uniform[column], binnings, settings)
        return Search(indicator, hits, [each for each in binnings if each.column is not column])

    return [*map(search_one, tested)]


def search_given(
    indicator: Indicator,
    accepted: Accepted,
    binnings: Sequence[Binning],
    settings: GateOptions,
    share: float,
) -> Search:
    """Search one column that has accepted causes, or units, and `share` of alpha."""
    name, seed = indicator.column.name, settings.random_state
    others = [each for each in binnings if each.column is not indicator.column]
    for _ in range(MOST_IMPLIED + 1):
        others = [each for each in others if not accepted.covers(each)]
        null = given_causes(indicator, accepted.binnings, seed, accepted.columns).weighted_by_unit()
        hits = _across_and_within_units(null, others, accepted.binnings, share)
        hits = without_selection_bias(null, hits, binnings, settings)
        best = min(significant(hits, SUSPECT), key=lambda hit: hit.log_p, default=None)
        suspects = [each for each in best.binnings[:2] if not accepted.covers(each)] if best else []
        implied = [each for each in suspects if is_implied(each, accepted, indicator, seed)]
        if not implied:
            break
        accepted = replace(accepted, binnings=(*accepted.binnings, *implied))
    cautions = [Note("given_ids", name=each.name) for each in accepted.columns if each.is_free_text]
    if accepted.columns and not others:
        cautions.append(Note("given_everything", name=name))
    elif null.stratum.max() + 1 > MOST_STRATA_PER_ROW * len(null.missing):
        cautions.append(Note("given_too_fine", name=name))
    return Search(null, hits, others, cautions)


def _across_and_within_units(
    indicator: Indicator,
    binnings: Sequence[Binning],
    causes: Sequence[Binning],
    share: float,
) -> list[Hit]:
    unseen, scans = _unseen_causes(indicator, binnings, causes), [(indicator, binnings)]
    if (units := indicator.units) is not None and _gains_within(indicator):
        moving = [each for each in binnings if varies_within(units, each.bins[indicator.rows])]
        # No difference between units can disturb a comparison of one unit's rows.
        strata = units.astype(np.intp) * len(units) + indicator.stratum
        within = replace(indicator, strata=renumber(strata), weights=None)
        scans = [(within, moving), *scans] if moving else scans
    return [
        hit
        for each, along in scans
        for hit in _robust_scan(FittedNull(each, unseen), along, causes, share / len(scans))
    ]


def _robust_scan(
    null: FittedNull,
    binnings: Sequence[Binning],
    causes: Sequence[Binning],
    share: float,
) -> list[Hit]:
    hits: list[Hit] = []
    for hit in sorted(scan(null, binnings, share, partners=causes), key=lambda each: each.log_p):
        if len(significant(hits, SURE)) >= ENOUGH_HITS:
            break
        hits.append(robust(null, hit))
    # A new cause may act only together with an accepted one. If it also shows alone, that is the
    # plainer thing to say.
    singles = [hit for hit in hits if hit.column is not None]
    told = {*causes, *(hit.binnings[0] for hit in significant(singles, SUSPECT))}
    return [
        _without(hit, causes)
        for hit in hits
        if hit.log_p < 0
        and (set(hit.binnings[:2]).isdisjoint(causes) or not told.issuperset(hit.binnings[:2]))
    ]


def _without(hit: Hit, causes: Sequence[Binning]) -> Hit:
    """A linear predictor, in terms of the columns that are not accepted."""
    if hit.shape != "linear":
        return hit
    kept = [each for each in zip(hit.binnings, hit.scores, strict=True) if each[0] not in causes]
    if len(kept) < 2:
        return hit
    binnings, scores = zip(*kept, strict=True)
    return replace(hit, binnings=binnings, scores=scores)


def _gains_within(indicator: Indicator) -> bool:
    assert indicator.units is not None and indicator.weights is not None
    return bool(indicator.weights.mean() < LIGHT_WEIGHT) and varies_within(
        indicator.units, indicator.missing
    )


def _unseen_causes(
    indicator: Indicator, binnings: Sequence[Binning], causes: Sequence[Binning]
) -> dict[Binning, frozenset[Column]]:
    """For each binning, the accepted causes that it would stand in for where they are missing."""
    variances = indicator.propensities * (1 - indicator.propensities)
    holed = [
        (cause.column, cells_of(cause))
        for cause in causes
        if cause.column.holes and variances[cause.column.missing[indicator.rows]].sum() > 1
    ]
    if not holed:
        return {}
    cells = {binning: cells_of(binning) for binning in binnings}
    return {
        binning: frozenset(column for column, each in holed if are_related(each, cells[binning]))
        for binning in binnings
    }
