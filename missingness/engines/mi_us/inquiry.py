"""Sharing alpha among the risk sets, and following up the screen's suspects."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from missingness.engines.core.binning import all_binnings, in_content_order
from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.mi_us.blocks import FEWEST_MEMBERS, doubted, find_block
from missingness.engines.mi_us.confirm import Confirmer, Score
from missingness.engines.mi_us.explain import block_finding, joint_finding, single_finding
from missingness.engines.mi_us.joint import (
    JointPart,
    JointTest,
    screen_common_source,
    screen_echo,
    screen_jointly,
)
from missingness.engines.mi_us.order import Order
from missingness.engines.mi_us.quick import QuickTest
from missingness.engines.mi_us.responses import Response
from missingness.engines.mi_us.screen import screen, shape_design
from missingness.engines.nuisance.model import MOST_FEATURES, Nuisance
from missingness.engines.nuisance.normal_equations import correlations
from missingness.notes import Note
from missingness.options import MethodOptions
from missingness.results.evidence import Dependence
from missingness.table import Array, Table

SUSPECT = 0.05
# The rest of alpha is held back, since the models are estimated and the tails approximate.
SPENT = 0.8
# A block must pass several tests at once, and so seldom draws on that reserve.
BLOCK_SHARE = 1 - SPENT
SPREAD_SHARE = 0.15
JOINT_SHARE_PER_RISK_SET = 0.12
MOST_JOINT_SHARE = 0.5
ECHO_SHARE_PER_RISK_SET = 0.15
MOST_ECHO_SHARE = 0.5
# A cheaper test is blunter than the one that it stands in for.
JOINT_LENIENCE = 3.0
QUICK_LENIENCE = 100.0
MOST_TRIES_PER_RISK_SET = 3
MOST_FURTHER_SUSPECTS = 7
FURTHER_WORK = 3e9


class Inquiry:
    """One run of the test. Each method tries an alternative, and adds to the findings."""

    def __init__(
        self,
        table: Table,
        risk_sets: Sequence[RiskSet],
        responses: Sequence[Response],
        keys: Array,
        settings: MethodOptions,
    ) -> None:
        self.table, self.risk_sets, self.responses, self.settings = (
            table,
            risk_sets,
            responses,
            settings,
        )
        binnings = in_content_order(all_binnings(table.columns), keys)
        self.confirmer = Confirmer(table, binnings, settings.random_state)
        self.shared = Nuisance(
            binnings, slice(None), table.units, settings.random_state, table.columns
        )
        shape_design(self.shared, responses)
        self.screening = screen(self.shared, risk_sets, responses)
        weights = np.array([risk_set.weight for risk_set in risk_sets])
        weights /= weights.sum()
        more_risk_sets = 1 / (weights @ weights) - 1
        self.joint_share = min(MOST_JOINT_SHARE, JOINT_SHARE_PER_RISK_SET * more_risk_sets)
        echoing = np.count_nonzero(self.screening.echoes.any(axis=(1, 2)))
        self.echo_share = min(MOST_ECHO_SHARE, ECHO_SHARE_PER_RISK_SET * echoing)
        self.shares = weights * (1 - self.joint_share) * (1 - self.echo_share)
        self.joint_share *= 1 - self.echo_share
        self.shares *= SPENT
        self.joint_share *= SPENT
        self.echo_share *= SPENT
        # A risk set that has been examined counts jointly for what the examination left of it.
        self.z = self.screening.z.copy()
        self.log_alpha = float(np.log(settings.alpha))
        self.log_suspect = float(np.log(max(settings.alpha, SUSPECT)))
        cost = len(table) * min(len(self.shared.blocks) + 30, MOST_FEATURES) ** 2
        self.affordable = min(MOST_FURTHER_SUSPECTS, int(FURTHER_WORK // cost))
        self.log_p = 0.0
        # Once a suspect has needed the models, the screen's near misses may be its own errors.
        self.trusts_screen = True
        self.findings: list[Dependence] = []
        self.notes: list[Note] = []
        self.reported: set[RiskSet] = set()
        self.refuted: list[dict[RiskSet, JointPart]] = [{} for _ in responses]
        self._quick_tests: dict[int, QuickTest] = {}

    @property
    def has_failed(self) -> bool:
        return not all(finding.is_trifle(self.settings.min_effect) for finding in self.findings)

    @cached_property
    def correlation(self) -> Array:
        """Of the screen's scores."""
        return correlations(self.screening.residuals)

    @cached_property
    def order(self) -> Order:
        return Order(self.risk_sets, self.screening)

    def as_block(self) -> None:
        """Only where the holes, given all the other columns, still say something between them."""
        if len(self.risk_sets) < FEWEST_MEMBERS:
            return
        screens = [screen_jointly, screen_common_source]
        log_ps = [each(self.z, self.correlation, len(self.table)) for each in screens]
        log_shares = np.log([each.share / len(screens) for each in self.responses])
        if (log_p := float((log_ps - log_shares).min())) > self.log_alpha:
            return
        block = find_block(self.table, self.shared, self.risk_sets, self.responses, self.order)
        if block is None:
            return
        log_share = float(np.log(BLOCK_SHARE))
        log_p = max(block.discount(log_p, self.order, len(self.table)), block.log_p - log_share)
        # One member with an explanation would undo the block, so the weakest result counts.
        lead = block.core[-1]
        others = [each for each in doubted(block.core, self.order) if each is not lead]
        for member in [*others[: self.affordable or 1], lead]:
            if log_p <= self.log_alpha:
                log_bar = self.log_alpha if member is lead else -np.inf
                score = self.confirmer.confirm(member.risk_set, member.response, False, log_bar)
                log_p = max(log_p, score.log_p - log_share - float(np.log(member.response.share)))
        if log_p > self.log_alpha:
            return
        finding = block_finding(self.table, block, score, self.responses, log_p)
        # A trifle is left to the other tests, which may say more of it.
        if not finding.is_trifle(self.settings.min_effect):
            self.log_p = log_p
            self.findings.append(finding)
            names = set(finding.names)
            self.reported.update(
                risk_set for risk_set in self.risk_sets if risk_set.column.name in names
            )

    def one_by_one(self) -> None:
        by_test = np.outer(
            [1 - SPREAD_SHARE, SPREAD_SHARE], [each.share for each in self.responses]
        )
        log_shares = np.log(np.multiply.outer(self.shares, by_test))
        screened = np.stack([self.screening.shift, self.screening.spread], axis=1) - log_shares
        suspect = screened <= self.log_suspect
        self.trusts_screen = not suspect.any()
        if self.trusts_screen:
            self.log_p = float(screened.min(initial=self.log_p))
        order = np.argsort(screened.min(axis=(1, 2)), kind="stable")
        waiting = [
            int(at) for at in order if suspect[at].any() and self.risk_sets[at] not in self.reported
        ]
        # Once the verdict is in, further findings get a fixed amount of work.
        further, examined = self.affordable, 0
        while waiting:
            if self.has_failed:
                if not further:
                    break
                further -= 1
            at = waiting.pop(0)
            name = self.risk_sets[at].column.name
            if not any(
                each.column == name and not each.is_trifle(self.settings.min_effect)
                for each in self.findings
            ):
                self._examine(at, screened[at], log_shares[at], examined >= (self.affordable or 1))
                examined += 1
        if waiting:
            names = dict.fromkeys(self.risk_sets[at].column.name for at in waiting)
            self.notes.append(Note("also_suspect", columns=[*names]))

    def jointly(self, as_echo: bool) -> None:
        places = [at for at, risk_set in enumerate(self.risk_sets) if risk_set not in self.reported]
        share = self.echo_share if as_echo else self.joint_share
        if not share or len(places) < (1 if as_echo else 2):
            return
        log_shares = np.log([share * each.share for each in self.responses])
        if as_echo:
            screened = screen_echo(self.screening) - log_shares
        else:
            correlation = self.correlation[np.ix_(places, places)]
            screened = screen_jointly(self.z[places], correlation, len(self.table)) - log_shares
        place = int(screened.argmin())
        log_p = float(screened[place])
        if log_p <= self.log_suspect + np.log(JOINT_LENIENCE):
            test = JointTest(
                self._quick(place), place, self.z[:, place], self.refuted[place], self.order
            )
            joint = test.confirm(places, as_echo, self.log_suspect + log_shares[place])
            log_p = max(log_p - np.log(JOINT_LENIENCE), joint.log_p - float(log_shares[place]))
            if log_p <= self.log_alpha:
                first = max(joint.z, key=lambda risk_set: abs(joint.z[risk_set]))
                score = self.confirmer.confirm(first, self.responses[place], False, -np.inf)
                self.findings.append(joint_finding(self.table, joint.z, score, log_p))
        elif not self.trusts_screen:
            return
        self.log_p = min(self.log_p, log_p)

    def _examine(self, at: int, screened: Array, log_shares: Array, quickly_first: bool) -> None:
        risk_set = self.risk_sets[at]
        # A shift is the plainer finding, so a spread goes first only if it is far surer.
        tries = sorted(
            np.argwhere(screened <= self.log_suspect).tolist(),
            key=lambda each: screened[*each] / (1 + 3 * each[0]),
        )
        for of_spread, place in tries[:MOST_TRIES_PER_RISK_SET]:
            log_share = log_shares[of_spread, place]
            log_bar = self.log_suspect + log_share
            cleared = self._clear(at, place, log_bar) if quickly_first and not of_spread else None
            score = cleared or self.confirmer.confirm(
                risk_set,
                self.responses[place],
                bool(of_spread),
                log_bar,
                later=self.order.later(risk_set),
            )
            log_p = float(max(screened[of_spread, place], score.log_p - log_share))
            self.log_p = min(self.log_p, log_p)
            if log_p <= self.log_alpha:
                self.reported.add(risk_set)
                self.findings.append(
                    single_finding(
                        self.table, score, self.responses, log_p, self.shares[at], self.settings
                    )
                )
                return
            if not of_spread:
                self.refuted[place][risk_set] = JointPart.of(score, self.table.units)
                self.z[at, place] = min(self.z[at, place], score.z, key=abs)

    def _clear(self, at: int, place: int, log_bar: float) -> Score | None:
        """The quick test's score, if it is so far from the bar that the full one can be spared."""
        score = self._quick(place).score(at)
        return score if score.log_p > log_bar + np.log(QUICK_LENIENCE) else None

    def _quick(self, place: int) -> QuickTest:
        if place not in self._quick_tests:
            self._quick_tests[place] = QuickTest(
                self.confirmer, self.shared, self.screening, self.risk_sets, self.responses[place]
            )
        return self._quick_tests[place]
