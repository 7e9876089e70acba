"""Holes that lie within another column's share its causes, and may be too few to show them."""

from collections.abc import Collection, Iterator

import numpy as np

from missingness.engines.core.indicator import Indicator
from missingness.engines.core.together import TOGETHER, lie_within
from missingness.model.evidence import Causes, Split
from missingness.model.limits import FEWEST_HOLES
from missingness.model.plain import Name
from missingness.model.proposal import Ground
from missingness.model.segment import Feature, Missing, Segment
from missingness.model.table import Table
from missingness.options import McarOptions


def wider_holes(table: Table, barred: Collection[Name], settings: McarOptions) -> Iterator[Ground]:
    """For each such column, the narrowest other. Columns that go together share a finding."""
    holed = sorted((x for x in table.columns if x.holes >= FEWEST_HOLES), key=lambda x: x.holes)
    for column in (x for x in holed if settings.columns is None or x.name in settings.columns):
        own = Indicator.of(table, column)
        for other in (x for x in holed if x.holes * TOGETHER**2 > column.holes):
            if other.name in (*barred, *settings.given_for(column.name)) or other.is_free_text:
                continue
            counts = own.count(other.missing[own.rows].astype(np.intp), own.propensities, 2)
            rate, share = counts.holes[1:] / counts.holes.sum(), counts.rows[1:] / counts.rows.sum()
            sizes = column.holes / table.rows, int(own.missing.sum())
            if lie_within(rate, share, *sizes, leniently=True).all():
                where = Segment((Missing(Feature(other.name)),))
                yield Ground(column.name, Causes((Split(where, counts.rate(1), counts.rate(0)),)))
                break
