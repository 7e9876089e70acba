"""Columns whose holes go together, and so hide from a test of each given all the others.

Where observed values cause holes in a fixed order, some column comes first: its holes follow only
columns outside the block, and given those they say nothing about the target. Such a column is
let go, to help explain the rest. What remains is a block in which no column can come first.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import log_ndtr, ndtri_exp

from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.tails import LOG_2
from missingness.engines.mi_us.least_squares import LeastSquares
from missingness.engines.mi_us.order import FOLLOWS_Z, Order
from missingness.engines.mi_us.responses import Response
from missingness.engines.nuisance.model import Nuisance
from missingness.engines.nuisance.normal_equations import correlations
from missingness.table import Array, Column, Table

FEWEST_MEMBERS = 4
FEWEST_IN_CORE = 3
TOGETHER = 0.1
TOGETHER_Z = 3.0
MEMBER_P = 1e-4
SILENT_P = 0.01
MOST_TRIED_FIRST = 8
STRICTER = 1.3
MOST_ROUNDS = 50
SETS_PER_MEMBER = 2
IN_SETS = 0.85
SEEMING_NATS = 0.001


@dataclass(frozen=True, eq=False)
class Member:
    """All the holes of a column, with the whole block left out of their explanation.

    `log_p` is the screen's, for the response that they say most about, and corrected for that.
    """

    risk_set: RiskSet
    response: Response
    log_p: float


@dataclass(frozen=True)
class IndicatorBlock:
    """The `core` is the part that stands the strictest bar. Both lists start with the weakest."""

    members: Sequence[Member]
    core: Sequence[Member]

    @property
    def log_p(self) -> float:
        return self.core[0].log_p

    def discount(self, log_p: float, order: Order, rows: int) -> float:
        """The evidence that is left given all columns, less what an observed cause could leave.

        Holes that follow each other's values in no fixed order, as in a shuffled questionnaire,
        have no first column either. Each of them, given the others, seems to say a little.
        """
        if order.dependence([member.risk_set.column for member in self.members]).max() < FOLLOWS_Z:
            return log_p
        return float(log_ndtr(ndtri_exp(log_p) + np.sqrt(2 * rows * SEEMING_NATS)))


def find_block(
    table: Table,
    nuisance: Nuisance,
    risk_sets: Sequence[RiskSet],
    responses: Sequence[Response],
    order: Order,
) -> IndicatorBlock | None:
    """By the screen's linear models. Of several blocks, the one with the surest member."""
    wholes = _whole_columns(table, risk_sets)
    if len(wholes) < FEWEST_MEMBERS:
        return None
    weigh = _Scales(nuisance, wholes, responses)
    found, left, log_bar = None, [*wholes], np.log(MEMBER_P)
    for _ in range(MOST_ROUNDS):
        members, linked = weigh(left)
        log_ps = np.array([member.log_p for member in members])
        stays = _in_company(linked, log_ps, log_bar)
        if stays.all():
            core = sorted(members, key=lambda member: -member.log_p)
            if not found and not _is_block(core, weigh, order):
                break
            found = IndicatorBlock(found.members if found else core, core)
            log_bar = STRICTER * log_ps.max()
            stays = log_ps <= log_bar
        left = [column for column, keep in zip(left, stays, strict=True) if keep]
        if len(left) < FEWEST_IN_CORE:
            break
    return found


def doubted(members: Sequence[Member], order: Order) -> list[Member]:
    """From the member that might best come first, judged in two ways by turns.

    Its holes follow the others' values least, or they say least about the target.
    """
    dependence = order.dependence([member.risk_set.column for member in members])
    freest = [members[at] for at in np.argsort(dependence, kind="stable")]
    return [*dict.fromkeys(chain.from_iterable(zip(freest, members, strict=True)))]


class _Scales:
    """Weighs what the holes of some columns say, given none of those columns."""

    def __init__(
        self, nuisance: Nuisance, wholes: Mapping[Column, RiskSet], responses: Sequence[Response]
    ) -> None:
        self.nuisance, self.wholes, self.responses = nuisance, wholes, responses
        self.line = {column: at for at, column in enumerate(wholes, start=len(responses))}
        lines = [*(each.values for each in responses), *(column.missing for column in wholes)]
        factor = nuisance.factor and nuisance.factor.column
        with_factor = all(factor not in risk_set.left_out for risk_set in wholes.values())
        self.system = LeastSquares(nuisance, lines, with_factor)

    def __call__(self, columns: Sequence[Column]) -> tuple[list[Member], Array]:
        """The columns as members, and which pairs of them go together."""
        risk_sets = [self.wholes[column] for column in columns]
        count, left_out = len(self.responses), frozenset().union(*(e.left_out for e in risk_sets))
        dropped = [not left_out.isdisjoint(block.owners) for block in self.nuisance.blocks]
        lines = [*range(count), *(self.line[column] for column in columns)]
        solution = self.system.solve(lines, np.array([False, *dropped]))
        correlation = correlations(next(self.system.residuals([solution])))
        z = np.abs(correlation[count:, :count]) * np.sqrt(solution.spare)
        log_ps = LOG_2 + log_ndtr(-z) - np.log([each.share for each in self.responses])
        members = [
            Member(
                replace(risk_set, left_out=left_out),
                self.responses[line.argmin()],
                float(line.min()),
            )
            for risk_set, line in zip(risk_sets, log_ps, strict=True)
        ]
        bar = max(TOGETHER, TOGETHER_Z / np.sqrt(solution.spare))
        return members, correlation[count:, count:] > bar


def _whole_columns(table: Table, risk_sets: Sequence[RiskSet]) -> dict[Column, RiskSet]:
    """One risk set for all the holes of each column, and of those always missing with it."""
    wholes: dict[Column, RiskSet] = {}
    taken: set[Column] = set()
    for risk_set in risk_sets:
        if (column := risk_set.column) not in taken:
            rows, own = table.rows_for(column), frozenset([column, *risk_set.mates])
            wholes[column] = RiskSet(column, column.missing & rows, rows, own, risk_set.mates)
            taken |= own
    return wholes


def _is_block(members: Sequence[Member], weigh: _Scales, order: Order) -> bool:
    """Not if one member silences the rest: that one is guilty, and they only follow it."""
    if len(members) < FEWEST_MEMBERS or _come_in_sets(members):
        return False
    for first in doubted(members, order)[:MOST_TRIED_FIRST]:
        rest = weigh([member.risk_set.column for member in members if member is not first])[0]
        if np.median([member.log_p for member in rest]) > np.log(SILENT_P):
            return False
    return True


def _come_in_sets(members: Sequence[Member]) -> bool:
    """Whether rows lose a few fixed sets of columns, as with the versions of a form.

    Each set may follow the values that it leaves in place, and then no column comes first either.
    """
    patterns = np.packbits([member.risk_set.missing for member in members], axis=0)
    counts = np.unique(patterns[:, patterns.any(axis=0)], axis=1, return_counts=True)[1]
    return bool(np.sort(counts)[-SETS_PER_MEMBER * len(members) :].sum() > IN_SETS * counts.sum())


def _in_company(linked: Array, log_ps: Array, log_bar: float) -> Array:
    """Those below the bar that go together with enough others, and in the end with the surest."""
    telling = log_ps <= log_bar
    stays = telling & (linked[:, telling].sum(axis=1) >= FEWEST_IN_CORE)
    if not stays.all():
        return np.asarray(stays)
    groups = connected_components(linked, directed=False)[1]
    return np.asarray(groups == groups[log_ps.argmin()])
