"""MI-US: do the holes say something about the target that the observed data does not?

A linear screen looks at every event. Only its suspects get flexible models, and the larger of
the two p-values counts, so a clean table stays fast and an alarm has passed both.
"""

from collections.abc import Sequence

import numpy as np

from missingness.engines.association import standard
from missingness.engines.learning import MOST_FEATURES, Learner
from missingness.engines.mi_us.confirm import Confirmer
from missingness.engines.mi_us.events import Event, find_events
from missingness.engines.mi_us.explain import joint_finding, single_finding
from missingness.engines.mi_us.joint import JointTest, Part, screen_echo, screen_jointly
from missingness.engines.mi_us.responses import Response, responses_of
from missingness.engines.mi_us.screen import screen, shape_design
from missingness.engines.views import all_views, in_content_order
from missingness.results import Finding
from missingness.settings import Settings
from missingness.table import Array, Column, Table, row_keys
from missingness.verdict import Evidence, join_names

SUSPECT = 0.05
# The rest of alpha is held back, since the models are estimated and the tails approximate.
SPENT = 0.8
SPREAD_SHARE = 0.15
JOINT_SHARE_PER_EVENT = 0.12
MOST_JOINT_SHARE = 0.5
ECHO_SHARE_PER_EVENT = 0.15
MOST_ECHO_SHARE = 0.5
# The linear screen is blunter than the joint tests that it stands in for.
JOINT_LENIENCE = 3.0
MOST_TRIES_PER_EVENT = 3
MOST_FURTHER_SUSPECTS = 7
FURTHER_WORK = 3e9
DETERMINED = 0.01
SHADOWED = "too few of its holes can be told from those of other columns"


def run(table: Table, tested: Sequence[Column], settings: Settings) -> Evidence:
    assert table.target is not None
    responses = responses_of(table.target)
    keys = row_keys(table.columns)
    events, shadowed = find_events(table, tested, keys)
    untested = {column.name: SHADOWED for column in shadowed}
    if not events:
        return Evidence(untested=untested)
    inquiry = _Inquiry(table, events, responses, keys, settings)
    inquiry.one_by_one()
    for as_echo in (True, False):
        if all(finding.excused for finding in inquiry.findings):
            inquiry.jointly(as_echo)
    return Evidence(
        p_value=float(np.exp(inquiry.log_p)),
        mutual_information=sum(finding.mutual_information for finding in inquiry.findings),
        findings=inquiry.findings,
        untested=untested,
        notes=inquiry.notes,
        warnings=() if inquiry.findings else inquiry.giveaways(),
    )


class _Inquiry:
    """Shares alpha among the events, and follows up the screen's suspects."""

    def __init__(
        self,
        table: Table,
        events: Sequence[Event],
        responses: Sequence[Response],
        keys: Array,
        settings: Settings,
    ) -> None:
        self.table, self.events, self.responses, self.settings = table, events, responses, settings
        views = in_content_order(all_views(table.columns), keys)
        self.confirmer = Confirmer(table, views, settings.random_state)
        self.shared = Learner(views, slice(None), table.units, settings.random_state, table.columns)
        shape_design(self.shared, responses)
        self.screening = screen(self.shared, events, responses)
        weights = np.array([event.weight for event in events])
        weights /= weights.sum()
        more_events = 1 / (weights @ weights) - 1
        self.joint_share = min(MOST_JOINT_SHARE, JOINT_SHARE_PER_EVENT * more_events)
        echoing = np.count_nonzero(self.screening.echoes.any(axis=(1, 2)))
        self.echo_share = min(MOST_ECHO_SHARE, ECHO_SHARE_PER_EVENT * echoing)
        self.shares = weights * (1 - self.joint_share) * (1 - self.echo_share)
        self.joint_share *= 1 - self.echo_share
        self.shares *= SPENT
        self.joint_share *= SPENT
        self.echo_share *= SPENT
        # An event that has been examined counts jointly for what the examination left of it.
        self.z = self.screening.z.copy()
        self.log_alpha = float(np.log(settings.alpha))
        self.log_suspect = float(np.log(max(settings.alpha, SUSPECT)))
        self.log_p = 0.0
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self.reported: set[Event] = set()
        self.refuted: list[dict[Event, Part]] = [{} for _ in responses]

    def giveaways(self) -> list[str]:
        """A warning if one column all but determines the target, which leaves nothing to test."""
        if self.screening.unexplained[:, 0].max() > 0.2:
            return []
        first = standard(self.responses[0].values)
        for view in self.shared.views:
            bins = np.append(view.coarse(view.size if view.is_named else 64), view.size)[view.bins]
            sizes = np.bincount(bins)
            left = len(bins) - np.bincount(bins, first) ** 2 @ (1 / np.maximum(sizes, 1))
            spare = len(bins) - np.count_nonzero(sizes)
            if spare > len(bins) / 2 and left < DETERMINED * spare:
                name = view.column.name
                return [
                    f"{name} all but determines {self.settings.target}, so the holes have nothing "
                    f"left to say about it. If {name} is derived from it, "
                    f"pass exclude={[*self.settings.exclude, name]!r}."
                ]
        return []

    def one_by_one(self) -> None:
        by_test = np.outer(
            [1 - SPREAD_SHARE, SPREAD_SHARE], [each.share for each in self.responses]
        )
        log_shares = np.log(np.multiply.outer(self.shares, by_test))
        screened = np.stack([self.screening.shift, self.screening.spread], axis=1) - log_shares
        suspect = screened <= self.log_suspect
        self.log_p = float(screened[~suspect].min(initial=0.0))
        order = np.argsort(screened.min(axis=(1, 2)), kind="stable")
        waiting = [int(at) for at in order if suspect[at].any()]
        # Once the verdict is in, further findings get a fixed amount of work.
        cost = len(self.table) * min(len(self.shared.blocks) + 30, MOST_FEATURES) ** 2
        further = min(MOST_FURTHER_SUSPECTS, int(FURTHER_WORK // cost))
        while waiting:
            if not all(each.excused for each in self.findings):
                if not further:
                    break
                further -= 1
            at = waiting.pop(0)
            name = self.events[at].column.name
            if not any(each.column == name and not each.excused for each in self.findings):
                self._examine(at, screened[at], log_shares[at])
        if waiting:
            names = dict.fromkeys(self.events[at].column.name for at in waiting)
            self.notes.append(f"Also suspect, and not examined further: {join_names(names)}.")

    def _examine(self, at: int, screened: Array, log_shares: Array) -> None:
        event = self.events[at]
        # A shift is the plainer finding, so a spread goes first only if it is far surer.
        tries = sorted(
            np.argwhere(screened <= self.log_suspect).tolist(),
            key=lambda each: screened[*each] / (1 + 3 * each[0]),
        )
        for of_spread, place in tries[:MOST_TRIES_PER_EVENT]:
            log_share = log_shares[of_spread, place]
            score = self.confirmer.confirm(
                event, self.responses[place], bool(of_spread), self.log_suspect + log_share
            )
            log_p = float(max(screened[of_spread, place], score.log_p - log_share))
            self.log_p = min(self.log_p, log_p)
            if log_p <= self.log_alpha:
                self.reported.add(event)
                self.findings.append(
                    single_finding(
                        self.table, score, self.responses, log_p, self.shares[at], self.settings
                    )
                )
                return
            if not of_spread:
                self.refuted[place][event] = Part.of(score, self.table.units)
                self.z[at, place] = min(self.z[at, place], score.z, key=abs)

    def jointly(self, as_echo: bool) -> None:
        events = {at: event for at, event in enumerate(self.events) if event not in self.reported}
        share = self.echo_share if as_echo else self.joint_share
        if not share or len(events) < (1 if as_echo else 2):
            return
        log_shares = np.log([share * each.share for each in self.responses])
        if as_echo:
            screened = screen_echo(self.screening) - log_shares
        else:
            screened = screen_jointly(self.z, self.screening.residuals, [*events]) - log_shares
        place = int(screened.argmin())
        log_p, response = float(screened[place]), self.responses[place]
        if log_p <= self.log_suspect + np.log(JOINT_LENIENCE):
            test = JointTest(
                self.confirmer,
                self.shared,
                self.screening,
                events,
                place,
                response,
                self.refuted[place],
            )
            joint = test.confirm(as_echo)
            log_p = max(log_p - np.log(JOINT_LENIENCE), joint.log_p - float(log_shares[place]))
            if log_p <= self.log_alpha:
                first = max(joint.z, key=lambda event: abs(joint.z[event]))
                score = self.confirmer.confirm(first, response, False, -np.inf)
                self.findings.append(
                    joint_finding(self.table, joint.z, score, log_p, self.settings)
                )
        self.log_p = min(self.log_p, log_p)
