"""Columns whose holes go together, and so hide from a test of each given all the others.

If observed values cause the holes, some column comes first: its holes follow only columns outside
the cluster, and given those they say nothing about the target. Such a column is let go, to help
explain the rest. What remains is a cluster in which no column can come first.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.special import log_ndtr

from missingness.engines import regression
from missingness.engines.learning import Learner
from missingness.engines.mi_us.events import Event
from missingness.engines.mi_us.least_squares import LeastSquares
from missingness.engines.mi_us.responses import Response
from missingness.engines.mi_us.screen import Screening
from missingness.engines.tails import LOG_2
from missingness.table import Array, Table

FEWEST_MEMBERS = 3
TOGETHER = 0.1
TOGETHER_Z = 3.0
MEMBER_P = 1e-4
STRICTER = 1.3
MOST_ROUNDS = 50
SETS_PER_MEMBER = 2
IN_SETS = 0.85


@dataclass(frozen=True, eq=False)
class Member:
    """The event number `at`, with the whole cluster left out of its explanation.

    `log_p` is the screen's, for the response that it says most about, and corrected for that.
    """

    at: int
    event: Event
    response: Response
    log_p: float


@dataclass(frozen=True)
class Cluster:
    """The `places` of all its events, and its `core`: the part that stands the strictest bar.

    The core is in order of evidence, the weakest first.
    """

    places: Sequence[int]
    core: Sequence[Member]

    def doubted(self, screening: Screening) -> list[Member]:
        """The members that might best come first, in two ways by turns.

        Their holes follow the others' values least, or they say least about the target.
        """
        inside = [column in self.core[0].event.left_out for column in screening.hidden]
        follows = np.abs(screening.follows[:, inside]).max(axis=1, initial=0)
        freest = sorted(self.core, key=lambda member: follows[member.at])
        return [*dict.fromkeys(chain.from_iterable(zip(freest, self.core, strict=True)))]


def find_cluster(
    table: Table, learner: Learner, events: Sequence[Event], responses: Sequence[Response]
) -> Cluster | None:
    """By the screen's linear models."""
    # An event among some rows only is already tested behind the column that it follows.
    places = np.flatnonzero(
        [np.array_equal(event.at_risk, table.rows_for(event.column)) for event in events]
    )
    if len(places) < FEWEST_MEMBERS:
        return None
    count, log_shares = len(responses), np.log([each.share for each in responses])
    lines = [*(each.values for each in responses), *(event.missing for event in events)]
    factor = learner.factor and learner.factor.column
    system = LeastSquares(
        learner, lines, all(factor not in events[at].left_out for at in places.tolist())
    )
    found, log_bar = None, np.log(MEMBER_P)
    for _ in range(MOST_ROUNDS):
        left_out = frozenset().union(*(events[at].left_out for at in places.tolist()))
        dropped = [False, *(not left_out.isdisjoint(block.owners) for block in learner.blocks)]
        solution = system.solve([*range(count), *(count + places)], np.array(dropped))
        correlation = regression.correlation(next(system.residuals([solution])))
        z = np.abs(correlation[count:, :count]) * np.sqrt(solution.spare)
        log_ps = LOG_2 + log_ndtr(-z) - log_shares
        surest = log_ps.min(axis=1)
        stays = _in_company(correlation[count:, count:], solution.spare, surest <= log_bar)
        if stays.all():
            if not found and _come_in_sets([events[at] for at in places.tolist()]):
                break
            core = [
                Member(
                    int(places[each]),
                    replace(events[places[each]], left_out=left_out),
                    responses[log_ps[each].argmin()],
                    float(surest[each]),
                )
                for each in np.argsort(-surest, kind="stable")
            ]
            widest = found.places if found else [member.at for member in reversed(core)]
            found, log_bar = Cluster(widest, core), STRICTER * surest.max()
            stays = surest <= log_bar
        if len(places := places[stays]) < FEWEST_MEMBERS:
            break
    return found


def _come_in_sets(events: Sequence[Event]) -> bool:
    """Whether rows lose a few fixed sets of columns, as with the versions of a form.

    Each set may follow the values that it leaves in place, and then no column comes first either.
    """
    patterns = np.packbits([event.missing for event in events], axis=0)
    counts = np.unique(patterns[:, patterns.any(axis=0)], axis=1, return_counts=True)[1]
    return bool(np.sort(counts)[-SETS_PER_MEMBER * len(events) :].sum() > IN_SETS * counts.sum())


def _in_company(correlation: Array, spare: float, telling: Array) -> Array:
    """Which of the `telling` events go together with enough of the others."""
    linked = correlation > max(TOGETHER, TOGETHER_Z / np.sqrt(spare))
    return np.asarray(telling & (linked[:, telling].sum(axis=1) >= FEWEST_MEMBERS))
