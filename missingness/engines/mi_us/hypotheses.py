"""The tests of one table, each with its share of alpha, its screen and its confirmation.

The shares follow from the holes alone, before the target is looked at.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.tails import TINY
from missingness.engines.mi_us.blocks import block_screen, find_blocks
from missingness.engines.mi_us.explain import describe
from missingness.engines.mi_us.gcm import gcm
from missingness.engines.mi_us.inquiry import Describe, Hypothesis
from missingness.engines.mi_us.many import JointTest, quadratic_screen, weighted_screen
from missingness.engines.mi_us.models import Models
from missingness.engines.mi_us.screen import screen
from missingness.engines.scan.search import SUSPECT
from missingness.model.evidence import Dependence

# Any shares that add up to 1 keep the level. These give most to the commonest source, a shift, and
# to the joint tests what they need for the power of the paper's Table 2.
SPREAD_SHARE, WEIGHTED_SHARE, BLOCK_SHARE = 0.15, 0.6, 0.15
JOINT_SHARE_PER_INDICATOR, MOST_JOINT_SHARE = 0.15, 0.6
# The joint screens are blunter than their models, whose own p-values hold the level.
JOINT_SLACK = np.log(3)
# A limit on work, which can only raise a p-value.
MOST_TRIES_PER_RISK_SET = 2
# For the description: the score from which an indicator is named, and how many are measured.
LEADING_Z, MOST_MEASURED = 1.5, 5


class Hypotheses:
    """`screened` and `log_shares` go by risk set, by shift or spread, and by response."""

    def __init__(self, models: Models, risk_sets: Sequence[RiskSet]) -> None:
        self.models, self.risk_sets = models, risk_sets
        self.blocks = [*find_blocks(models.table, risk_sets)]
        weights = np.array([each.weight for each in risk_sets])
        weights /= weights.sum()
        indicators = 1 / (weights @ weights)
        self.joint_share = min(MOST_JOINT_SHARE, JOINT_SHARE_PER_INDICATOR * (indicators - 1))
        self.shares = weights * (1 - self.joint_share)
        self.by_response = np.array([each.share for each in models.responses])
        by_test = np.outer([1 - SPREAD_SHARE, SPREAD_SHARE], self.by_response)
        self.log_shares = np.log(np.multiply.outer(self.shares, by_test))
        self.screening = screen(models.shared, risk_sets, models.responses)
        self.screened = self.screening.log_p - self.log_shares

    def in_order(self) -> list[Hypothesis]:
        """Single indicators and blocks from the surest, and then all indicators together."""
        found = [*self._singles()]
        for block in reversed([each for one in self.blocks for each in self._of_block(one)]):
            surer = [at for at, each in enumerate(found) if each.least < block.least]
            found.insert(max(surer, default=-1) + 1, block)
        return found + [self._jointly(each) for each in (True, False) if self.joint_share > TINY]

    def _singles(self) -> Iterator[Hypothesis]:
        for at in np.argsort(self.screened.min(axis=(1, 2)), kind="stable").tolist():
            # A shift is the plainer finding, so a spread goes first only if it is far surer.
            priority = self.screened[at] / np.array([[1], [4]])
            for flat in np.argsort(priority, axis=None, kind="stable")[:MOST_TRIES_PER_RISK_SET]:
                kind, place = divmod(int(flat), len(self.by_response))
                confirm = partial(self._alone, at, bool(kind), place)
                yield Hypothesis(
                    self.screened[at, kind, place], confirm, (self.risk_sets[at].column,)
                )

    def _alone(self, at: int, of_spread: bool, place: int) -> tuple[float, Describe]:
        models, log_share = self.models, self.log_shares[at, int(of_spread), place]
        log_bar = np.log(SUSPECT) + log_share
        score = models.fairly(self.risk_sets[at], models.responses[place], of_spread, log_bar)
        return score.log_tail - log_share, partial(describe, models, [score], self.shares[at])

    def _of_block(self, block: RiskSet) -> Iterator[Hypothesis]:
        log_share = float(np.log(self.joint_share * BLOCK_SHARE / len(self.blocks) + TINY))
        log_shares, models = log_share + np.log(self.by_response), self.models
        members = np.flatnonzero([each.column in block.left_out for each in self.risk_sets])
        screened = block_screen(self.screening, members) - log_shares

        def confirm(place: int) -> tuple[float, Describe]:
            score = models.fairly(
                block, models.responses[place], False, np.log(SUSPECT) + log_shares[place]
            )
            return score.log_tail - log_shares[place], partial(describe, models, [score])

        for at in np.argsort(screened, kind="stable")[:MOST_TRIES_PER_RISK_SET].tolist():
            # This screen only asks whether the block is worth a test, so it need not pay its share.
            yield Hypothesis(
                screened[at], partial(confirm, at), (block.column, *block.mates), -log_share
            )

    def _jointly(self, is_weighted: bool) -> Hypothesis:
        rest = 1 - WEIGHTED_SHARE - BLOCK_SHARE * bool(self.blocks)
        share = self.joint_share * (WEIGHTED_SHARE if is_weighted else rest)
        log_shares = np.log(share * self.by_response)
        screened = (weighted_screen if is_weighted else quadratic_screen)(
            self.screening
        ) - log_shares
        place = int(screened.argmin())

        def confirm() -> tuple[float, Describe]:
            suspects = np.flatnonzero(self.screened[:, 0, place] <= np.log(SUSPECT)).tolist()
            test = JointTest(
                self.models, self.screening, self.risk_sets, suspects, place, is_weighted
            )
            log_p, z = test.confirm()
            return log_p - log_shares[place], partial(self._describe_all, z, place)

        return Hypothesis(screened[place], confirm, log_slack=JOINT_SLACK)

    def _describe_all(self, z: Mapping[int, float], place: int) -> Dependence:
        ranked = sorted(z or range(len(self.risk_sets)), key=lambda at: -abs(z.get(at, 0)))
        leading = [*ranked[:2], *(at for at in ranked[2:] if abs(z.get(at, 0)) > LEADING_Z)]
        response, causes = self.models.responses[place], self.screening.causes
        scores = [
            gcm(self.models.logistic(self.risk_sets[at], response, causes[at]))
            for at in leading[:MOST_MEASURED]
        ]
        return describe(self.models, scores, named=[self.risk_sets[at] for at in leading])
