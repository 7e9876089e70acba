"""The columns that a test of one column's holes against the target might fairly do without.

A column whose holes follow this one's values is a collider: to condition on it opens a path to the
target. Yet it may also be a cause, and the data cannot tell which.
"""

from collections.abc import Collection, Sequence

from missingness.engines.core.binning import Binning
from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.scan.search import SUSPECT, scan_each, significant
from missingness.model.limits import FEWEST_HOLES
from missingness.model.table import Column, Table


def colliders(
    table: Table, risk_set: RiskSet, binnings: Sequence[Binning]
) -> list[frozenset[Column]]:
    """Those whose holes follow the risk set's values more surely than its own follow theirs, and
    all whose holes follow them.
    """

    def followers(holed: Sequence[Column], causes: Collection[Column]) -> dict[Column, float]:
        own = [each for each in binnings if each.column in causes]
        found = scan_each(table, holed, own, 1 / max(len(holed), 1))
        return {
            column: min(each.log_p for each in hits)
            for column, hits in found.items()
            if significant(hits, SUSPECT)
        }

    holed = [
        column
        for column in table.columns
        if column not in risk_set.left_out
        and FEWEST_HOLES <= column.filled <= len(table) - FEWEST_HOLES
    ]
    every = followers(holed, risk_set.left_out)
    back = {each: sum(followers([risk_set.column], [each]).values()) for each in every}
    return [frozenset(x for x in every if every[x] < back[x]), frozenset(every)]
