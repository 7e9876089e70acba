"""MI-MCAR's search, beyond a model, with each column's evidence kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.drift.pooling import Sample
from missingness.engines.holes import Holes
from missingness.engines.mi_mcar.combinations import scan_combinations
from missingness.engines.shapes import Hit, scan
from missingness.engines.tally import FittedHoles
from missingness.engines.views import View
from missingness.parallel import map_threads
from missingness.settings import Name
from missingness.table import Array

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
        return self.hit.log_p - float(np.log(self.share))


def holes_under(
    sample: Sample, linear: Array, weights: Array | None, strata: Array | None = None
) -> Holes:
    """The holes under a model whose level is free. Without a group, each row is a unit."""
    units = sample.units
    if weights is not None and units is None:
        units = np.arange(len(linear))
    offset = linear if np.ptp(linear) > 1e-9 else None
    return Holes(sample.column, sample.rows, sample.missing, strata, offset, units, weights)


def find_leads(holes: Holes, views: Sequence[View], alpha: float) -> list[Lead]:
    views = [view for view in views if view.column is not holes.column]
    if not views or holes.missing.all() or not holes.missing.any():
        return []
    batch = FittedHoles(holes)
    total = sum(view.weight for view in views)

    def along(view: View) -> list[Lead]:
        share = (1 - COMBINED_SHARE) * view.weight / total
        return [Lead(hit, share) for hit in scan(batch.tally(view), view, 1.0, alpha * share)]

    leads = [lead for each in map_threads(along, views, len(holes.missing)) for lead in each]
    return leads + [Lead(hit, COMBINED_SHARE) for hit in scan_combinations(batch, views, 1.0)]
