"""MI-MCAR's search, beyond a model, with each column's evidence kept apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from missingness.engines.drift.pooling import Pool, Sample
from missingness.engines.holes import Holes
from missingness.engines.mi_mcar.combinations import scan_combinations
from missingness.engines.mi_mcar.search import search
from missingness.engines.shapes import Hit, scan
from missingness.engines.tally import FittedHoles
from missingness.engines.views import View
from missingness.errors import MissingnessError
from missingness.parallel import map_threads
from missingness.settings import Name, Settings
from missingness.table import Array, Column
from missingness.verdict import MOST_HOLED_COLUMNS

COMBINED_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class Lead:
    """A hit whose p-value is corrected within its view, which has `share` of the search."""

    hit: Hit
    share: float

    @property
    def column(self) -> Name | None:
        """None for several columns at once."""
        return self.hit.views[0].column.name if len(self.hit.views) == 1 else None

    @property
    def log_p(self) -> float:
        return self.hit.log_p - math.log(self.share)


def holes_under(sample: Sample, linear: Array, weights: Array | None) -> Holes:
    """The holes under a model whose level is free in each batch.

    Rows that are usually missing have a level of their own, since leaving out the rows where
    another column is missing can change them beyond recognition.
    """
    units = sample.units
    if weights is not None and units is None:
        units = np.arange(len(linear))
    offset = linear if np.ptp(linear) > 1e-9 else None
    strata = 2 * sample.batches + (linear > 0)
    return Holes(sample.column, sample.rows, sample.missing, strata, offset, units, weights)


def check_holed(count: int) -> None:
    if count > MOST_HOLED_COLUMNS:
        raise MissingnessError(
            f"{count:,} columns have holes, and the limit is {MOST_HOLED_COLUMNS:,}. "
            "Pass exclude=[...] for those that need no baseline."
        )


def screen(pool: Pool, columns: Sequence[Column], views: Sequence[View]) -> dict[Column, list[Hit]]:
    """The plain search, which takes many columns at once and so is far quicker.

    Where a column has no clear cause, only what this finds can be a lead.
    """
    table, *more = pool.tables
    if more or table.group is not None or len(columns) < 2:
        return {}
    searches = search(table, columns, views, Settings("mi_mcar"), share=1.0)
    return {found.holes.column: found.hits for found in searches}


def find_leads(
    holes: Holes,
    views: Sequence[View],
    alpha: float,
    suspects: Sequence[Hit] | None = None,
    however_weak: bool = False,
) -> list[Lead]:
    """The leads whose p-value is below 1 for the whole search, or else within their own view."""
    views = [view for view in views if view.column is not holes.column]
    if not views or holes.missing.all() or not holes.missing.any():
        return []
    batch = FittedHoles(holes)
    total = sum(view.weight for view in views)

    def along(view: View) -> list[Lead]:
        share = (1 - COMBINED_SHARE) * view.weight / total
        scanned = 1.0 if however_weak else share
        hits = scan(batch.tally(view), view, scanned, alpha * share / scanned)
        return [Lead(replace(hit, log_p=hit.log_p + math.log(scanned)), share) for hit in hits]

    singles, combined = views, True
    if suspects is not None:
        named = {hit.views[0] for hit in suspects if len(hit.views) == 1}
        singles = [view for view in views if view in named]
        combined = any(len(hit.views) > 1 for hit in suspects)
    leads = [lead for each in map_threads(along, singles, len(holes.missing)) for lead in each]
    if combined:
        leads += [Lead(hit, COMBINED_SHARE) for hit in scan_combinations(batch, views, 1.0)]
    return leads
