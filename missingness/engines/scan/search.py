"""The scan: every shape along every binning, and their combinations, under one share of alpha."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.engines.scan.combinations import scan_combinations
from missingness.engines.scan.nulls import FittedNull, Tally, UniformNull
from missingness.engines.scan.shapes import Hit, along
from missingness.model.table import Column, Table
from missingness.parallel import map_threads

# Steps that can move a p-value are taken at this fixed level, and never at alpha.
SUSPECT = 0.05
# What the products and the linear predictor get between them. Any share keeps the level.
COMBINATION_SHARE = 0.15
# Small binnings are scanned together, as far as that stays in the processor's cache.
CELLS_AT_ONCE = 8_000


def scan(
    null: UniformNull | FittedNull,
    binnings: Sequence[Binning],
    share: float = 1.0,
    *,
    partners: Sequence[Binning] = (),
    suspects: Sequence[Hit] | None = None,
) -> list[Hit]:
    """The hits with a corrected p-value below 1, where each tested column has `share` of alpha.

    `partners` are tried only in combinations. With `suspects` from a cheaper scan, the rest is
    skipped and keeps its share.
    """
    if len(null.columns) == 1:
        binnings = [each for each in binnings if each.column is not null.columns[0]]
    if not binnings:
        return []
    own = min(sum(b.weight for b in binnings if b.column is column) for column in null.columns)
    others = max(sum(each.weight for each in binnings) - own, 0.5)
    can_combine = len({each.column for each in (*binnings, *partners)}) > 1 + bool(own)
    combined = COMBINATION_SHARE * can_combine

    def run(some: Sequence[Binning]) -> list[Hit]:
        shares = [share * (1 - combined) * each.weight / others for each in some]
        return list(along(Tally.of(null, some), some, shares))

    singles = binnings
    if suspects is not None:
        named = {hit.binnings[0] for hit in suspects if hit.column is not None}
        singles = [each for each in binnings if each in named]
        can_combine &= any(hit.column is None for hit in suspects)
    cells = np.cumsum([each.size * len(null.columns) for each in singles]) // CELLS_AT_ONCE
    batches = ([*compress(singles, cells == each)] for each in np.unique(cells))
    rows = len(null.indicator.missing if isinstance(null, FittedNull) else binnings[0].bins)
    hits = [hit for hits in map_threads(run, batches, rows) for hit in hits]
    if can_combine:
        hits += scan_combinations(null.beside(None), [*binnings, *partners], share * combined)
    return hits


def scan_each(
    table: Table, columns: Sequence[Column], binnings: Sequence[Binning], share: float
) -> dict[Column, list[Hit]]:
    """The hits of each column, against holes that fall on any row alike. One pass serves all."""
    found: dict[Column, list[Hit]] = {column: [] for column in columns}
    for hit in scan(UniformNull(table, columns), binnings, share) if columns else ():
        found[columns[hit.place]].append(hit)
    return found


def significant(hits: Sequence[Hit], alpha: float) -> list[Hit]:
    return [hit for hit in hits if hit.log_p <= math.log(alpha)]
