"""Columns whose holes go together, and so hide from a test of each given all the others.

Where observed values cause holes in a fixed order, some column comes first: its holes follow only
columns outside the cluster, and given those they say nothing about the target. Such a column is
let go, to help explain the rest. What remains is a cluster in which no column can come first.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import log_ndtr, ndtri_exp

from missingness.engines import regression
from missingness.engines.learning import Learner
from missingness.engines.mi_us.events import Event
from missingness.engines.mi_us.least_squares import LeastSquares
from missingness.engines.mi_us.order import FOLLOWS_Z, Order
from missingness.engines.mi_us.responses import Response
from missingness.engines.tails import LOG_2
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
    """All the holes of a column, with the whole cluster left out of their explanation.

    `log_p` is the screen's, for the response that they say most about, and corrected for that.
    """

    event: Event
    response: Response
    log_p: float


@dataclass(frozen=True)
class Cluster:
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
        if order.dependence([member.event.column for member in self.members]).max() < FOLLOWS_Z:
            return log_p
        return float(log_ndtr(ndtri_exp(log_p) + np.sqrt(2 * rows * SEEMING_NATS)))


def find_cluster(
    table: Table,
    learner: Learner,
    events: Sequence[Event],
    responses: Sequence[Response],
    order: Order,
) -> Cluster | None:
    """By the screen's linear models. Of several clusters, the one with the surest member."""
    wholes = _whole_columns(table, events)
    if len(wholes) < FEWEST_MEMBERS:
        return None
    weigh = _Scales(learner, wholes, responses)
    found, left, log_bar = None, [*wholes], np.log(MEMBER_P)
    for _ in range(MOST_ROUNDS):
        members, linked = weigh(left)
        log_ps = np.array([member.log_p for member in members])
        stays = _in_company(linked, log_ps, log_bar)
        if stays.all():
            core = sorted(members, key=lambda member: -member.log_p)
            if not found and not _is_cluster(core, weigh, order):
                break
            found = Cluster(found.members if found else core, core)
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
    dependence = order.dependence([member.event.column for member in members])
    freest = [members[at] for at in np.argsort(dependence, kind="stable")]
    return [*dict.fromkeys(chain.from_iterable(zip(freest, members, strict=True)))]


class _Scales:
    """Weighs what the holes of some columns say, given none of those columns."""

    def __init__(
        self, learner: Learner, wholes: Mapping[Column, Event], responses: Sequence[Response]
    ) -> None:
        self.learner, self.wholes, self.responses = learner, wholes, responses
        self.line = {column: at for at, column in enumerate(wholes, start=len(responses))}
        lines = [*(each.values for each in responses), *(column.missing for column in wholes)]
        factor = learner.factor and learner.factor.column
        with_factor = all(factor not in event.left_out for event in wholes.values())
        self.system = LeastSquares(learner, lines, with_factor)

    def __call__(self, columns: Sequence[Column]) -> tuple[list[Member], Array]:
        """The columns as members, and which pairs of them go together."""
        events = [self.wholes[column] for column in columns]
        count, left_out = len(self.responses), frozenset().union(*(e.left_out for e in events))
        dropped = [not left_out.isdisjoint(block.owners) for block in self.learner.blocks]
        lines = [*range(count), *(self.line[column] for column in columns)]
        solution = self.system.solve(lines, np.array([False, *dropped]))
        correlation = regression.correlation(next(self.system.residuals([solution])))
        z = np.abs(correlation[count:, :count]) * np.sqrt(solution.spare)
        log_ps = LOG_2 + log_ndtr(-z) - np.log([each.share for each in self.responses])
        members = [
            Member(
                replace(event, left_out=left_out), self.responses[line.argmin()], float(line.min())
            )
            for event, line in zip(events, log_ps, strict=True)
        ]
        bar = max(TOGETHER, TOGETHER_Z / np.sqrt(solution.spare))
        return members, correlation[count:, count:] > bar


def _whole_columns(table: Table, events: Sequence[Event]) -> dict[Column, Event]:
    """One event for all the holes of each column, and of those that are always missing with it."""
    wholes: dict[Column, Event] = {}
    taken: set[Column] = set()
    for event in events:
        if (column := event.column) not in taken:
            rows, own = table.rows_for(column), frozenset([column, *event.mates])
            wholes[column] = Event(column, column.missing & rows, rows, own, event.mates)
            taken |= own
    return wholes


def _is_cluster(members: Sequence[Member], weigh: _Scales, order: Order) -> bool:
    """Not if one member silences the rest: that one is guilty, and they only follow it."""
    if len(members) < FEWEST_MEMBERS or _come_in_sets(members):
        return False
    for first in doubted(members, order)[:MOST_TRIED_FIRST]:
        rest = weigh([member.event.column for member in members if member is not first])[0]
        if np.median([member.log_p for member in rest]) > np.log(SILENT_P):
            return False
    return True


def _come_in_sets(members: Sequence[Member]) -> bool:
    """Whether rows lose a few fixed sets of columns, as with the versions of a form.

    Each set may follow the values that it leaves in place, and then no column comes first either.
    """
    patterns = np.packbits([member.event.missing for member in members], axis=0)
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
