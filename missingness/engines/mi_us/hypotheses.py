"""The tests of one table, each with its share of alpha, its screen and its confirmation.

The shares follow from the holes alone, before the target is looked at.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from missingness.engines.core.association import standard
from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.tails import TINY
from missingness.engines.mi_us.blocks import blocks_and_rivals
from missingness.engines.mi_us.explain import describe
from missingness.engines.mi_us.many import (
    JointTest,
    common_source_screen,
    quadratic_screen,
    weighted_screen,
)
from missingness.engines.mi_us.models import Models
from missingness.engines.mi_us.order import Order
from missingness.engines.mi_us.screen import screen
from missingness.engines.nuisance.normal_equations import correlations
from missingness.engines.scan.search import SUSPECT
from missingness.model.evidence import Dependence
from missingness.model.table import Array, Column

SPREAD_SHARE = 0.15
# The tests of many indicators get this much for each one past the first, up to a limit.
MANY_SHARE_PER_INDICATOR, MOST_MANY_SHARE = 0.15, 0.6
WEIGHTED_PART, BLOCK_PART = 0.6, 0.15
# Their screens are blunter than their models, whose own p-values hold the level.
MANY_SLACK = 3.0
# Limits on work. They can only raise a p-value.
MOST_TRIES_PER_RISK_SET = 2
FLEXIBLE_AT_ONCE = 3
LEADING_Z, MOST_MEASURED = 1.5, 5
CLEARED = np.log(100 * SUSPECT)

Describe = Callable[[], Dependence]


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """`screened`, and what `confirm` gives, are log p-values corrected for its share of alpha.

    `columns` are those that it is about, unless it is about all of them.
    """

    screened: float
    confirm: Callable[[], tuple[float, Describe]]
    columns: tuple[Column, ...] = ()
    log_slack: float = 0.0

    @property
    def least(self) -> float:
        """The smallest log p-value that its confirmation may give it."""
        return self.screened - self.log_slack


class Hypotheses:
    def __init__(self, models: Models, risk_sets: Sequence[RiskSet]) -> None:
        self.models, self.risk_sets, self.table = models, risk_sets, models.table
        self.blocks, self.rivals = blocks_and_rivals(self.table, risk_sets)
        weights = np.array([each.weight for each in risk_sets])
        weights /= weights.sum()
        # The effective number of indicators is 1 / sum of squared weights.
        self.many_share = min(
            MOST_MANY_SHARE, MANY_SHARE_PER_INDICATOR * (1 / (weights @ weights) - 1)
        )
        self.shares = weights * (1 - self.many_share)
        self.block_share = (
            self.many_share * BLOCK_PART / max(len(self.blocks) + len(self.rivals), 1)
        )
        self.by_response = np.array([each.share for each in models.responses])
        self.screening = screen(models.shared, risk_sets, models.responses)
        by_test = np.outer([1 - SPREAD_SHARE, SPREAD_SHARE], self.by_response)
        self.log_shares = np.log(np.multiply.outer(self.shares, by_test))
        self.screened = (
            np.stack([self.screening.shift_log_p, self.screening.spread_log_p], axis=1)
            - self.log_shares
        )

    def in_order(self) -> list[Hypothesis]:
        """Single indicators and blocks from the surest, and then all indicators together."""
        found: list[Hypothesis] = []
        for rank, at in enumerate(
            np.argsort(self.screened.min(axis=(1, 2)), kind="stable").tolist()
        ):
            # A shift is the plainer finding, so a spread goes first only if it is far surer.
            priority = self.screened[at] / np.array([[1], [4]])
            for flat in np.argsort(priority, axis=None, kind="stable")[:MOST_TRIES_PER_RISK_SET]:
                kind, place = divmod(int(flat), len(self.by_response))
                confirm = partial(self._alone, at, bool(kind), place, rank >= FLEXIBLE_AT_ONCE)
                found.append(
                    Hypothesis(
                        self.screened[at, kind, place], confirm, (self.risk_sets[at].column,)
                    )
                )
        blocks = [each for one in self.blocks for each in self._of_block(one)]
        for block in reversed([*blocks, *map(self._of_rivals, self.rivals)]):
            surer = [at for at, each in enumerate(found) if each.least < block.least]
            found.insert(max(surer, default=-1) + 1, block)
        if self.many_share > TINY:
            found += [self._of_all(is_weighted) for is_weighted in (True, False)]
        return found

    @cached_property
    def _order(self) -> Order:
        return Order(self.risk_sets, self.screening)

    @cached_property
    def _correlation(self) -> Array:
        return correlations(self.screening.residuals)

    def _alone(self, at: int, of_spread: bool, place: int, cheaply: bool) -> tuple[float, Describe]:
        models, risk_set = self.models, self.risk_sets[at]
        response, log_share = models.responses[place], self.log_shares[at, int(of_spread), place]
        score = None
        if cheaply and not of_spread:
            score = models.logistic(risk_set, response, self.screening.causes[at]).score()
        if score is None or score.log_tail - log_share <= CLEARED:
            score = models.fairly(
                risk_set,
                response,
                of_spread,
                np.log(SUSPECT) + log_share,
                self._order.later(risk_set),
            )
        return score.log_tail - log_share, partial(describe, models, [score], self.shares[at])

    def _of_block(self, block: RiskSet) -> list[Hypothesis]:
        """Its members, given each other, must say something between them, and not just one."""
        members = np.flatnonzero([each.column in block.left_out for each in self.risk_sets])
        z, screens = self.screening.z, (quadratic_screen, common_source_screen)

        def gate(places: Array) -> Array:
            correlation = self._correlation[np.ix_(places, places)]
            log_ps = [each(z[places], correlation, len(self.table)) for each in screens]
            return np.asarray(np.min(log_ps, axis=0) + np.log(len(screens)))

        surest = np.abs(z[members]).max(axis=1).argmax()
        log_shares = np.log(self.block_share * self.by_response + TINY)
        screened = np.maximum(gate(members), gate(np.delete(members, surest))) - log_shares
        # This screen only asks whether the block is worth a test, so it need not pay for the share.
        slack = -float(np.log(self.block_share + TINY))

        def confirm(place: int) -> tuple[float, Describe]:
            log_share = float(log_shares[place])
            score = self.models.fairly(
                block, self.models.responses[place], False, np.log(SUSPECT) + log_share
            )
            return score.log_tail - log_share, partial(describe, self.models, [score])

        best = np.argsort(screened, kind="stable")[:MOST_TRIES_PER_RISK_SET].tolist()
        return [
            Hypothesis(screened[at], partial(confirm, at), (block.column, *block.mates), slack)
            for at in best
        ]

    def _of_rivals(self, pair: Sequence[RiskSet]) -> Hypothesis:
        """Both must tell, since one form may be a fallback that the other's values call for."""
        models, rows = self.models, pair[0].rows
        holes = standard(pair[0].missing[rows])
        place = int(np.argmax([abs(standard(r.values[rows]) @ holes) for r in models.responses]))
        response = models.responses[place]
        log_share = float(np.log(self.block_share * self.by_response[place] + TINY))
        no_causes = np.zeros(1, dtype=bool)
        screened = max(models.logistic(each, response, no_causes).score().log_tail for each in pair)

        def confirm() -> tuple[float, Describe]:
            log_bar = np.log(SUSPECT) + log_share
            scores = [models.fairly(each, response, False, log_bar) for each in pair]
            log_p = max(each.log_tail for each in scores)
            return log_p - log_share, partial(describe, models, scores[:1])

        return Hypothesis(screened - log_share, confirm, (pair[0].column, *pair[0].mates))

    def _of_all(self, is_weighted: bool) -> Hypothesis:
        part = (
            WEIGHTED_PART
            if is_weighted
            else 1 - WEIGHTED_PART - BLOCK_PART * bool(self.blocks or self.rivals)
        )
        log_shares = np.log(self.many_share * part * self.by_response)
        screening, models = self.screening, self.models
        if is_weighted:
            screened = weighted_screen(screening) - log_shares
        else:
            screened = (
                quadratic_screen(screening.z, self._correlation, len(self.table)) - log_shares
            )
        place = int(screened.argmin())

        def confirm() -> tuple[float, Describe]:
            suspects = np.flatnonzero(self.screened[:, 0, place] <= np.log(SUSPECT)).tolist()
            log_p, z = JointTest(
                models, screening, self._order, self.risk_sets, suspects, place, is_weighted
            ).confirm(np.log(SUSPECT) + log_shares[place])
            return log_p - log_shares[place], partial(self._describe_all, z, place)

        return Hypothesis(screened[place], confirm, log_slack=np.log(MANY_SLACK))

    def _describe_all(self, z: Mapping[int, float], place: int) -> Dependence:
        ranked = sorted(z or range(len(self.risk_sets)), key=lambda at: -abs(z.get(at, 0)))
        leading = [
            at for rank, at in enumerate(ranked) if rank < 2 or abs(z.get(at, 0)) > LEADING_Z
        ]
        response, causes = self.models.responses[place], self.screening.causes
        scores = [
            self.models.logistic(self.risk_sets[at], response, causes[at]).score()
            for at in leading[:MOST_MEASURED]
        ]
        return describe(self.models, scores, named=[self.risk_sets[at] for at in leading])
