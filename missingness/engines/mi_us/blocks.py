"""Blocks of indicators that go together, and so hide from a test of each given all the others.

A block is tested as one indicator: whether a row lacks more of its columns than most rows do.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import log_ndtr

from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.tails import LOG_2
from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.engines.core.together import overlaps, phi
from missingness.engines.mi_us.many import quadratic_log_p
from missingness.engines.mi_us.screen import Screening
from missingness.engines.nuisance.normal_equations import correlations
from missingness.model.table import Array, Table

# Conventions, which the holes alone settle: a block's size, and the correlation that links two.
FEWEST_MEMBERS, MOST_BLOCKS, LINKED = 4, 3, 0.1


def find_blocks(table: Table, risk_sets: Sequence[RiskSet]) -> Iterator[RiskSet]:
    """From the holes alone, the largest first."""
    mates, rows = {mate for each in risk_sets for mate in each.mates}, table.uniform
    columns = [*dict.fromkeys(each.column for each in risk_sets if each.column not in mates)]
    if len(columns) < FEWEST_MEMBERS:
        return
    linked = phi(overlaps([x.missing[rows] for x in columns])) > max(
        LINKED, NOTABLE_Z / rows.sum() ** 0.5
    )
    in_company = linked.sum(axis=1) >= FEWEST_MEMBERS
    labels = connected_components(linked & np.outer(in_company, in_company), directed=False)[1]
    for label in np.argsort(-np.bincount(labels), kind="stable")[:MOST_BLOCKS]:
        if (
            len(members := [columns[at] for at in np.flatnonzero(labels == label)])
            >= FEWEST_MEMBERS
        ):
            with_them = (x for each in risk_sets if each.column in members for x in each.mates)
            first, *rest = every = dict.fromkeys([*members, *with_them])
            counts = np.sum([column.missing for column in every], axis=0)
            fewest = min(int(np.median(counts[rows])) + 1, int(counts[rows].max()))
            yield RiskSet(
                first, (counts >= fewest) & rows, rows, frozenset(every), tuple(rest), None, fewest
            )


def block_screen(screening: Screening, members: Array) -> Array:
    """For each response: its members must say something between them, and not just the surest."""
    z, rows = screening.z[members], screening.residuals.shape[1]
    correlation = correlations(screening.residuals[members])

    def log_p(kept: Array) -> Array:
        """In any direction, or along the sum that the others predict best: what they share."""
        among = correlation[np.ix_(kept, kept)]
        variances, axes = np.linalg.eigh(among)
        spread = np.sqrt(max(variances[0], 0) + 0.01 + len(kept) / rows)
        shared = LOG_2 + log_ndtr(-np.abs(axes[:, 0] @ z[kept]) / spread)
        return np.asarray(LOG_2 + np.minimum(shared, quadratic_log_p(z[kept], among, rows)))

    every = np.arange(len(members))
    return np.asarray(
        np.maximum(log_p(every), log_p(np.delete(every, np.abs(z).max(axis=1).argmax())))
    )
