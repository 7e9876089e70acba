"""The scan, beyond a column's model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.engines.core.indicator import Indicator
from missingness.engines.drift.pooling import Pool
from missingness.engines.scan.nulls import FittedNull
from missingness.engines.scan.search import scan, scan_each
from missingness.engines.scan.shapes import Hit
from missingness.model.table import Array, Column

FEWEST_ODD_ROWS = 3


def under_model(indicator: Indicator, linear: Array, weights: Array | None) -> Indicator:
    """The holes under a model whose level is free in each batch.

    Rows that are usually missing have a level of their own, since leaving out the rows where
    another column is missing can change them beyond recognition.
    """
    units = indicator.units
    if weights is not None and units is None:
        units = np.arange(len(linear))
    offset = linear if np.ptp(linear) > 1e-9 else None
    strata = 2 * indicator.stratum + (linear > 0)
    return replace(indicator, strata=strata, offset=offset, units=units, weights=weights)


def screen(
    pool: Pool, columns: Sequence[Column], binnings: Sequence[Binning]
) -> dict[Column, list[Hit]]:
    """The scan without a model, which takes many columns at once and so is far quicker.

    Where a column has no clear cause, only what this finds can be a lead.
    """
    are_sampled = len(pool.tables) > 1 and any(each.draws is not None for each in pool.tables)
    if are_sampled or pool.group is not None or len(columns) < 2:
        return {}
    table = pool.as_table() if len(pool.tables) > 1 else pool.tables[0]
    return scan_each(table, columns, binnings, share=1.0)


def find_leads(
    null: Indicator, binnings: Sequence[Binning], suspects: Sequence[Hit] | None = None
) -> list[Hit]:
    # Where the model accounts for all but a row or two, nothing can show.
    if np.abs(null.missing - null.propensities).sum() < FEWEST_ODD_ROWS:
        return []
    return scan(FittedNull(null), binnings, suspects=suspects)
