"""Blocks of indicators that go together, and so hide from a test of each given all the others.

A block is tested as one indicator: whether a row lacks more of its columns than most rows do.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.together import TOGETHER, overlaps, phi
from missingness.model.table import Array, Column, Table

FEWEST_MEMBERS = 4
# The correlation that links two indicators, and its standard errors.
LINKED, LINKED_Z = 0.1, 3.0
MOST_BLOCKS = 3


def blocks_and_rivals(
    table: Table, risk_sets: Sequence[RiskSet]
) -> tuple[list[RiskSet], list[list[RiskSet]]]:
    """From the holes alone."""
    columns = [*dict.fromkeys(c for each in risk_sets for c in (each.column, *each.mates))]
    correlation = phi(overlaps([column.missing[table.uniform] for column in columns]))
    return _blocks(table, risk_sets, columns, correlation), _rivals(table, columns, correlation)


def _blocks(
    table: Table, risk_sets: Sequence[RiskSet], holed: Sequence[Column], correlation: Array
) -> list[RiskSet]:
    """The largest first. `correlation` is that of the indicators of `holed`."""
    mates = {mate for each in risk_sets for mate in each.mates}
    columns = [*dict.fromkeys(each.column for each in risk_sets if each.column not in mates)]
    if len(columns) < FEWEST_MEMBERS:
        return []
    places = [holed.index(column) for column in columns]
    linked = correlation[np.ix_(places, places)] > max(
        LINKED, LINKED_Z / np.sqrt(table.uniform.sum())
    )
    in_company = linked.sum(axis=1) >= FEWEST_MEMBERS
    labels = connected_components(linked & np.outer(in_company, in_company), directed=False)[1]
    blocks = []
    for label in np.argsort(-np.bincount(labels), kind="stable")[:MOST_BLOCKS]:
        members = [column for column, own in zip(columns, labels, strict=True) if own == label]
        if len(members) >= FEWEST_MEMBERS:
            with_them = (
                mate for each in risk_sets if each.column in members for mate in each.mates
            )
            first, *rest = dict.fromkeys([*members, *with_them])
            counts = np.sum([column.missing for column in (first, *rest)], axis=0)
            fewest = min(
                int(np.median(counts[table.uniform])) + 1, int(counts[table.uniform].max())
            )
            missing, left_out = (counts >= fewest) & table.uniform, frozenset([first, *rest])
            blocks.append(
                RiskSet(first, missing, table.uniform, left_out, tuple(rest), fewest=fewest)
            )
    return blocks


def _rivals(table: Table, columns: list[Column], correlation: Array) -> list[list[RiskSet]]:
    """Pairs of forms, of which nearly every row has just one. Each would explain the other."""
    labels = connected_components(np.abs(correlation) >= TOGETHER, directed=False)[1]
    rivals = []
    for label in np.unique(labels[correlation.min(axis=1) <= -TOGETHER])[:MOST_BLOCKS]:
        members = np.flatnonzero(labels == label)
        among = correlation[np.ix_(members, members)]
        left_out, pair = frozenset(columns[at] for at in members), []
        for side in divmod(int(among.argmin()), len(members)):
            column = columns[members[side]]
            mates = (columns[at] for at in members[among[side] > 0] if columns[at] is not column)
            missing = column.missing & table.uniform
            pair.append(RiskSet(column, missing, table.uniform, left_out, tuple(mates)))
        rivals.append(pair)
    return rivals
