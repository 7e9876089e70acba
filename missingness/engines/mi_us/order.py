"""Which holes come after which values, as one visit's reading decides whether the next is made.

Later holes are an effect of an earlier column, so conditioning on them can make its holes look
informative. Under a cause that is observed, each column is innocent given the earlier ones alone.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import shortest_path

from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.mi_us.screen import Screening
from missingness.model.table import Array, Column

FOLLOWS_Z = 4.0
ONE_WAY = 2.5
FAINT = 0.25


class Order:
    """`strength` is, by holed column, the t-score of each other one's holes on its values."""

    def __init__(self, risk_sets: Sequence[RiskSet], screening: Screening) -> None:
        tested = [column for risk_set in risk_sets for column in (risk_set.column, *risk_set.mates)]
        self.columns = [*dict.fromkeys([*tested, *screening.hidden])]
        self.place = {column: at for at, column in enumerate(self.columns)}
        self.strength = np.zeros((len(self.columns), len(self.columns)), dtype=np.float32)
        # A timestamp is there more than once: as a time, and as an hour.
        sources = np.array(self._places(screening.hidden), dtype=np.intp)
        for risk_set, scores in zip(risk_sets, np.abs(screening.follows), strict=True):
            for at in self._places([risk_set.column, *risk_set.mates]):
                np.maximum.at(self.strength[:, at], sources, scores)

    def later(self, risk_set: RiskSet) -> frozenset[Column]:
        """The columns whose holes follow the risk set's values at any remove, one way only."""
        own = self._places([column for column in risk_set.left_out if column in self.place])
        after = self._reaches[own].any(axis=0) & ~self._reaches[:, own].any(axis=1)
        return frozenset(self.columns[at] for at in np.flatnonzero(after).tolist())

    @cached_property
    def _reaches(self) -> Array:
        # A column's strong links to later holes give its own holes faint links to later values.
        leads = self.strength > np.maximum(FOLLOWS_Z, FAINT * self.strength.max(axis=1))
        leads &= self.strength > ONE_WAY * self.strength.T
        return np.asarray(np.isfinite(shortest_path(leads, unweighted=True)))

    def _places(self, columns: Sequence[Column]) -> list[int]:
        return [self.place[column] for column in columns]
