"""Splitting the holes into risk sets that can each be tested fairly.

Conditioning on a column that is missing whenever this one is would hide the risk set, and ignoring
a column that is known beside it would miss a cause. So a column that follows another's holes (a
later wave of a study, a column from the same join) is tested among the rows that have the other,
and the holes that they share are tested once, without either.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from missingness.engines.core.indicator import Indicator, hole_entropy
from missingness.engines.core.information import entropy
from missingness.engines.core.thresholds import FEWEST_IN_CELL
from missingness.engines.core.together import go_together, lie_within
from missingness.model.table import Array, Column, Table


@dataclass(frozen=True, eq=False)
class RiskSet:
    """Holes in `column` among the rows `at_risk`, to be explained without the `left_out`.

    In a block, a row counts as `missing` if it lacks `fewest` or more of `column` and its `mates`.
    """

    column: Column
    missing: Array
    at_risk: Array
    left_out: frozenset[Column]
    mates: tuple[Column, ...] = ()
    leader: Column | None = None
    fewest: int = 0

    def indicator(self, table: Table) -> Indicator:
        own = Indicator.of(table, self.column, self.rows)
        if self.fewest:
            own = replace(own, keep_missing=table.keep, keep_filled=table.keep)
        return replace(own, missing=self.missing[self.rows])

    def entropy(self, table: Table) -> float:
        """Of all its column's holes, or of a block's own indicator."""
        return (
            float(entropy(self.missing[self.rows].mean()))
            if self.fewest
            else hole_entropy(table, self.column)
        )

    @cached_property
    def rows(self) -> Array | slice:
        return slice(None) if self.at_risk.all() else np.flatnonzero(self.at_risk)

    @property
    def weight(self) -> float:
        """Its claim on alpha: that of its columns, by the part of their holes that it covers."""
        covered = np.count_nonzero(self.missing) / np.count_nonzero(self.column.missing)
        return float((1 + len(self.mates)) * covered)


def find_risk_sets(
    table: Table, tested: Sequence[Column], keys: Array
) -> tuple[list[RiskSet], list[Column]]:
    """Also gives the columns whose holes are all but those of a column that is not tested."""
    holed = [column for column in table.columns if column.filled < len(table)]
    holed.sort(key=lambda column: (column.holes, int(keys[column.missing].sum())))
    masks = np.array([column.missing for column in holed])
    totals = np.array([np.count_nonzero(mask & table.uniform) for mask in masks])
    shares = totals / max(int(table.uniform.sum()), 1)
    rates = np.array([_rates(masks, column.missing & table.rows_for(column)) for column in holed])
    implies = np.array(
        [
            lie_within(rates[at], shares, shares[at], int(masks[at].sum()), leniently=True)
            for at in range(len(holed))
        ]
    )
    np.fill_diagonal(implies, False)
    together = go_together(table, holed)
    wanted = set(tested)
    is_tested = np.array([column in wanted for column in holed])
    # An untested column must not take the holes that it shares with a tested one out of the test.
    may_lead = implies & np.triu(np.ones_like(implies), 1) & (is_tested[:, None] | ~implies.T)

    risk_sets, shadowed = [], []
    for at in np.flatnonzero(is_tested):
        column, leader = holed[at], None
        at_risk, follows = table.rows_for(column), implies[at]
        if may_lead[:, at].any():
            cover = may_lead[:, at] * rates[:, at] * [each.holes for each in holed]
            leader = holed[int(cover.argmax())]
            at_risk = at_risk & ~leader.missing
            missing = column.missing & at_risk
            among = _rates(masks, at_risk)
            follows = lie_within(
                _rates(masks, missing), among, among[at], int(missing.sum()), leniently=True
            )
            follows[at] = False
        missing = column.missing & at_risk
        found = []
        if follows.any():
            shared = masks[follows].all(axis=0)
            left_out = frozenset([column, *(holed[each] for each in np.flatnonzero(follows))])
            mates = tuple(holed[each] for each in np.flatnonzero(follows & together[at]))
            found.append(RiskSet(column, missing & shared, at_risk, left_out, mates, leader))
            at_risk = at_risk & ~shared
        own = column.missing if at_risk.all() else missing & at_risk
        found.append(RiskSet(column, own, at_risk, frozenset([column]), (), leader))
        found = [each for each in found if _can_vary(each)]
        risk_sets += found
        if not found and (leader is None or leader not in tested):
            shadowed.append(column)
    return risk_sets, shadowed


def _rates(masks: Array, rows: Array) -> Array:
    return np.asarray(masks[:, np.flatnonzero(rows)].sum(axis=1) / max(np.count_nonzero(rows), 1))


def _can_vary(risk_set: RiskSet) -> bool:
    holes = np.count_nonzero(risk_set.missing)
    return bool(min(holes, np.count_nonzero(risk_set.at_risk) - holes) >= FEWEST_IN_CELL)
