"""Looking for every way in which the tested columns' holes could follow the others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import log_ndtr

from missingness.engines.holes import Holes, unit_correlation
from missingness.engines.mi_mcar.accepted import accepted_views, given_causes
from missingness.engines.mi_mcar.combinations import scan_combinations
from missingness.engines.shapes import Hit, scan
from missingness.engines.tails import LOG_2
from missingness.engines.tally import EvenHoles, FittedHoles
from missingness.engines.views import View
from missingness.parallel import map_threads
from missingness.settings import Settings
from missingness.table import Column, Table

COMBINATION_SHARE = 0.15
MIXED_UNITS = (0.03, 0.97)


@dataclass
class Search:
    """One column's hits. `compared` is false if no other column was known beside its holes."""

    holes: Holes
    hits: list[Hit] = field(default_factory=list)
    compared: bool = False


def search(
    table: Table, tested: Sequence[Column], views: Sequence[View], settings: Settings, share: float
) -> list[Search]:
    """Search each column in `tested`, which has `share` of alpha."""
    searches = {column: Search(Holes.of(table, column)) for column in tested}
    batches: dict[tuple[View, ...], list[Column]] = {}
    for column, found in searches.items():
        accepted = accepted_views(column, views, settings)
        # Where this column is why another is missing, the rows that have the other are no fair sample.
        open_views = tuple(
            view
            for view in views
            if view not in accepted
            and not (settings.given and _follows(view.column, column, settings))
        )
        if not accepted and table.group is None:
            batches.setdefault(open_views, []).append(column)
            continue
        found.holes = given_causes(found.holes, accepted, settings.random_state).weighted_by_unit()
        found.compared = bool(accepted)
        search_fitted(
            found, [view for view in open_views if view.column is not column], share, settings.alpha
        )
    for open_views, columns in batches.items():
        _scan_all(
            EvenHoles(table, columns),
            [searches[each] for each in columns],
            open_views,
            share,
            settings.alpha,
        )
    return list(searches.values())


def search_fitted(found: Search, views: Sequence[View], share: float, alpha: float) -> None:
    """Search one column under its fitted null: across its units, and also within them."""
    holes = found.holes
    if holes.units is not None:
        alike = unit_correlation(holes.units, holes.missing - holes.chances)
        if MIXED_UNITS[0] < alike < MIXED_UNITS[1]:
            share /= 2
            found.hits += _within_units(holes, views, share, alpha)
    _scan_all(FittedHoles(holes), [found], views, share, alpha)


def _follows(holed: Column, cause: Column, settings: Settings) -> bool:
    return bool(holed.holes) and cause.name in settings.given_for(holed.name)


def _scan_all(
    batch: EvenHoles | FittedHoles,
    searches: Sequence[Search],
    views: Sequence[View],
    share: float,
    alpha: float,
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


def _within_units(holes: Holes, views: Sequence[View], share: float, alpha: float) -> list[Hit]:
    """Compare each unit's rows with each other, which no difference between units can disturb."""
    assert holes.units is not None
    strata = holes.units
    if holes.strata is not None:
        strata = np.unique(
            strata * (int(holes.strata.max()) + 1) + holes.strata, return_inverse=True
        )[1]
    batch = FittedHoles(replace(holes, strata=strata, weights=None))
    total = sum(view.weight for view in views)
    hits = []
    for view in views:
        view_share = share * view.weight / total
        for hit in scan(batch.tally(view), view, view_share, alpha):
            if hit.shape == "scatter":
                continue
            bins = np.arange(view.size + 1)
            scores = (
                np.append(hit.scores[0], 0)
                if hit.span is None
                else (bins >= hit.span[0]) & (bins < hit.span[1])
            )
            values = scores[view.bins[holes.rows]] * (holes.missing - batch.chances_beside(view))
            sums = np.bincount(holes.units, values)
            # Holes may come in runs, so the units must also agree with each other.
            z = abs(sums.sum()) / np.sqrt((sums**2).sum() + 1e-9)
            tries = 4 if hit.span is None else 4 * view.size
            agreed = float(log_ndtr(-z) + LOG_2 - np.log(view_share / tries))
            hits.append(replace(hit, log_p=max(hit.log_p, agreed)))
    return hits
