"""Looking for every way in which the tested columns' holes could follow the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from missingness.engines.holes import Holes, varies_within
from missingness.engines.mi_mcar.accepted import (
    Accepted,
    accept,
    are_related,
    cells_of,
    is_implied,
    is_unique_text,
    without_echoes,
)
from missingness.engines.mi_mcar.combinations import scan_combinations
from missingness.engines.mi_mcar.conditioning import given_causes
from missingness.engines.mi_mcar.second_look import second_look
from missingness.engines.shapes import Hit, scan
from missingness.engines.tally import EvenHoles, FittedHoles
from missingness.engines.views import View, renumber
from missingness.parallel import map_threads
from missingness.settings import Settings
from missingness.table import Array, Column, Table

COMBINATION_SHARE = 0.15
LIGHT_WEIGHT = 0.8
MOST_SPENT = 0.6
MOST_IMPLIED = 3


@dataclass
class Search:
    """One column's hits. `compared` is false if no other column was known beside its holes.

    `cautions` say where its `given` accepts nothing, or too much.
    """

    holes: Holes
    hits: list[Hit] = field(default_factory=list)
    compared: bool = False
    cautions: list[str] = field(default_factory=list)


def search(
    table: Table, tested: Sequence[Column], views: Sequence[View], settings: Settings, share: float
) -> list[Search]:
    """Search each column in `tested`, which has `share` of alpha."""
    searches, plain = {}, []
    for column in tested:
        holes = Holes.of(table, column)
        accepted = accept(table, settings.given_for(column.name), views, settings.timezone)
        if accepted.columns or table.group is not None:
            searches[column] = search_given(holes, accepted, views, settings, share)
        else:
            searches[column] = Search(holes)
            plain.append(column)
    if plain:
        found = [searches[each] for each in plain]
        _scan_even(EvenHoles(table, plain), found, views, share, settings.alpha)
        for each in found:
            each.hits = without_echoes(each.holes, each.hits, views, settings)
    return list(searches.values())


def search_given(
    holes: Holes, accepted: Accepted, views: Sequence[View], settings: Settings, share: float
) -> Search:
    """Search one column that has accepted causes, or units."""
    name, seed = holes.column.name, settings.random_state
    every_view, views = views, [each for each in views if each.column is not holes.column]
    for _ in range(MOST_IMPLIED + 1):
        views = [view for view in views if not accepted.covers(view)]
        fitted = given_causes(holes, accepted.views, seed, accepted.columns).weighted_by_unit()
        found = Search(fitted)
        search_fitted(found, views, share, settings.alpha, accepted.views)
        found.hits = without_echoes(fitted, found.hits, every_view, settings)
        best = min(found.hits, key=lambda hit: hit.log_p, default=None)
        if best is None or best.log_p > np.log(settings.alpha):
            break
        suspects = [view for view in best.views[:2] if not accepted.covers(view)]
        implied = [view for view in suspects if is_implied(view, accepted, holes, seed)]
        if not implied:
            break
        accepted = replace(accepted, views=(*accepted.views, *implied))
    found.cautions += [
        f"given has {column.name!r}, whose values can explain nothing: it holds ids, free text "
        "or lists. Accept a column whose values repeat, or leave it out."
        for column in accepted.columns
        if is_unique_text(column)
    ]
    spent = 0.0 if fitted.strata is None else (fitted.strata.max() + 1) / len(fitted.strata)
    if accepted.columns and not views:
        found.cautions.append(
            f"Every column that could explain the holes in {name} is accepted, so they cannot "
            "fail this check. Accept fewer, or watch their rate with a baseline."
        )
    elif spent > MOST_SPENT:
        found.cautions.append(
            f"The causes accepted for {name} set most rows apart from all others, so a new fault "
            "can go unseen. Accept a column with fewer values, or test more rows at once."
        )
    return found


def search_fitted(
    found: Search,
    views: Sequence[View],
    share: float,
    alpha: float,
    causes: Sequence[View] = (),
) -> None:
    """Search one column under its fitted null: across its units, and also within them."""
    holes = found.holes
    found.compared |= any(_sees_both(holes, view) for view in views)
    unseen = _unseen_causes(holes, views, causes)
    if holes.units is not None and _gains_within(holes):
        units = holes.units
        moving = [view for view in views if varies_within(units, view.bins[holes.rows])]
        if moving:
            share /= 2
            # No difference between units can disturb a comparison of one unit's rows.
            strata = units if holes.strata is None else units * len(units) + holes.strata
            within = replace(holes, strata=renumber(strata), weights=None)
            found.hits += _scan_fitted(within, moving, causes, unseen, share, alpha)
    found.hits += _scan_fitted(holes, views, causes, unseen, share, alpha)


def _sees_both(holes: Holes, view: View) -> bool:
    missing = holes.missing[~view.column.missing[holes.rows]]
    return bool(missing.any() and not missing.all())


def _gains_within(holes: Holes) -> bool:
    assert holes.units is not None and holes.weights is not None
    return bool(holes.weights.mean() < LIGHT_WEIGHT) and varies_within(holes.units, holes.missing)


def _unseen_causes(
    holes: Holes, views: Sequence[View], causes: Sequence[View]
) -> dict[View, frozenset[Column]]:
    """For each view, the accepted causes that it would stand in for where they are missing."""
    variances = holes.chances * (1 - holes.chances)
    holed = [
        (cause.column, cells_of(cause))
        for cause in causes
        if cause.column.holes and variances[cause.column.missing[holes.rows]].sum() > 1
    ]
    if not holed:
        return {}
    cells = {view: cells_of(view) for view in views}
    return {
        view: frozenset(column for column, each in holed if are_related(each, cells[view]))
        for view in views
    }


def _scan_fitted(
    holes: Holes,
    views: Sequence[View],
    causes: Sequence[View],
    unseen: Mapping[View, frozenset[Column]],
    share: float,
    alpha: float,
) -> list[Hit]:
    if not views:
        return []
    total = sum(view.weight for view in views)
    combined = COMBINATION_SHARE if len({view.column for view in (*views, *causes)}) > 1 else 0.0

    @cache
    def batch_without(columns: frozenset[Column]) -> FittedHoles:
        lost: list[Array] = [column.missing[holes.rows] for column in columns]
        return FittedHoles(holes.setting_aside(np.any(lost, axis=0)) if lost else holes)

    def scan_view(view: View) -> list[Hit]:
        batch = batch_without(unseen.get(view, frozenset()))
        part = share * view.weight / total
        found = scan(batch.tally(view), view, part * (1 - combined), alpha)
        return [second_look(batch, hit, part) for hit in found]

    hits = [hit for each in map_threads(scan_view, views, len(holes.missing)) for hit in each]
    if combined:
        batch = batch_without(frozenset[Column]().union(*unseen.values()))
        # A new cause may act only together with an accepted one. If it also shows alone, that is
        # the plainer thing to say.
        told = {*causes, *(hit.views[0] for hit in hits if hit.log_p <= np.log(alpha))}
        for hit in scan_combinations(batch, [*views, *causes], share * combined):
            leading = set(hit.views[:2])
            if leading.isdisjoint(causes) or not leading <= told:
                hits.append(_without(second_look(batch, hit, share / total), causes))
    return [hit for hit in hits if hit.log_p < 0]


def _without(hit: Hit, causes: Sequence[View]) -> Hit:
    """A blend, in terms of the columns that are not accepted."""
    kept = [each for each in zip(hit.views, hit.scores, strict=True) if each[0] not in causes]
    if hit.shape != "blend" or len(kept) < 2:
        return hit
    views, scores = zip(*kept, strict=True)
    return replace(hit, views=views, scores=scores)


def _scan_even(
    batch: EvenHoles, searches: Sequence[Search], views: Sequence[View], share: float, alpha: float
) -> None:
    if not views:
        return
    total = sum(view.weight for view in views)
    own = [sum(view.weight for view in views if view.column is column) for column in batch.columns]
    others = max(total - min(own), 0.5)
    combined = (
        COMBINATION_SHARE if len({view.column for view in views}) > 1 + bool(min(own)) else 0.0
    )

    def scan_view(view: View) -> tuple[list[Hit], list[bool]]:
        tally = batch.tally(view)
        varies = tally.masses[0].sum(axis=1) * tally.scales[0] > 1e-6
        return [*scan(tally, view, share * (1 - combined) * view.weight / others, alpha)], [*varies]

    scans = map_threads(scan_view, views, len(views[0].bins))
    hits = [hit for found, _ in scans for hit in found]
    if combined:
        hits += scan_combinations(batch, views, share * combined)
    for hit in hits:
        searches[hit.place].hits.append(hit)
    for found, varies in zip(searches, np.any([each for _, each in scans], axis=0), strict=True):
        found.compared |= bool(varies)
