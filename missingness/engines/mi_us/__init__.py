"""MI-US: do the holes say something about the target that the observed data does not?

A linear screen looks at every event. Only its suspects get flexible models, and the larger of
the two p-values counts, so a clean table stays fast and an alarm has passed both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from missingness.engines.learning import Learner
from missingness.engines.mi_us.confirm import Confirmer, Score
from missingness.engines.mi_us.events import Event, find_events
from missingness.engines.mi_us.explain import joint_finding, single_finding
from missingness.engines.mi_us.joint import confirm_jointly, screen_jointly
from missingness.engines.mi_us.responses import Response, responses_of
from missingness.engines.mi_us.screen import Screening, screen, shape_design
from missingness.engines.views import all_views, in_content_order
from missingness.results import Finding
from missingness.settings import Settings
from missingness.table import Column, Table, row_keys
from missingness.verdict import Evidence, join_names

SUSPECT = 0.05
SPREAD_SHARE = 0.2
JOINT_SHARE_PER_EVENT = 0.08
MOST_JOINT_SHARE = 0.45
MOST_TRIES_PER_EVENT = 3
ENOUGH_FINDINGS = 5


def run(table: Table, tested: Sequence[Column], settings: Settings) -> Evidence:
    assert table.target is not None
    responses = responses_of(table.target)
    keys = row_keys(table.columns)
    events, shadowed = find_events(table, tested, keys)
    untested = {
        column.name: "too few of its holes can be told from those of other columns"
        for column in shadowed
    }
    if not events:
        return Evidence(untested=untested)
    views = in_content_order(all_views(table.columns), keys)
    shared = Learner(views, slice(None), table.units, settings.random_state, table.columns)
    shape_design(shared, responses)
    inquiry = _Inquiry(
        table,
        events,
        responses,
        screen(shared, events, responses),
        Confirmer(table, views, settings.random_state),
        settings,
    )
    inquiry.one_by_one()
    if len(events) > 1 and all(finding.excused for finding in inquiry.findings):
        inquiry.jointly(shared)
    return Evidence(
        p_value=float(np.exp(inquiry.log_p)),
        mutual_information=sum(finding.mutual_information for finding in inquiry.findings),
        findings=inquiry.findings,
        untested=untested,
        notes=inquiry.notes,
    )


@dataclass
class _Inquiry:
    table: Table
    events: Sequence[Event]
    responses: Sequence[Response]
    screening: Screening
    confirmer: Confirmer
    settings: Settings
    log_p: float = 0.0
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    shifts: dict[tuple[Event, Response], Score] = field(default_factory=dict)

    @property
    def joint_share(self) -> float:
        return min(MOST_JOINT_SHARE, JOINT_SHARE_PER_EVENT * (len(self.events) - 1))

    @property
    def log_alpha(self) -> float:
        return float(np.log(self.settings.alpha))

    @property
    def log_suspect(self) -> float:
        return max(self.log_alpha, float(np.log(SUSPECT)))

    def one_by_one(self) -> None:
        share = (1 - self.joint_share) / len(self.events)
        by_response = [each.share for each in self.responses]
        log_shares = np.log(share * np.outer([1 - SPREAD_SHARE, SPREAD_SHARE], by_response))
        screened = np.stack([self.screening.shift, self.screening.spread], axis=1) - log_shares
        suspect = screened <= self.log_suspect
        self.log_p = float(screened[~suspect].min(initial=0.0))
        order = np.argsort(screened.min(axis=(1, 2)), kind="stable")
        waiting = [at for at in order if suspect[at].any()]
        while waiting and sum(not each.excused for each in self.findings) < ENOUGH_FINDINGS:
            at = waiting.pop(0)
            event = self.events[at]
            if any(event.column.name == each.column and not each.excused for each in self.findings):
                continue
            # A shift is the plainer finding, so it is tried first.
            tries = sorted(
                zip(*np.nonzero(suspect[at]), strict=True),
                key=lambda each: screened[at][each] / (1 + 3 * each[0]),
            )
            for of_spread, place in tries[:MOST_TRIES_PER_EVENT]:
                response, log_share = self.responses[place], log_shares[of_spread, place]
                score = self.confirmer.confirm(
                    event, response, bool(of_spread), self.log_suspect + log_share
                )
                if not of_spread:
                    self.shifts[event, response] = score
                log_p = float(max(screened[at, of_spread, place], score.log_p - log_share))
                self.log_p = min(self.log_p, log_p)
                if log_p <= self.log_alpha:
                    self.findings.append(
                        single_finding(
                            self.table, score, self.responses, log_p, share, self.settings
                        )
                    )
                    break
        if waiting:
            names = dict.fromkeys(self.events[at].column.name for at in waiting)
            self.notes.append(f"Also suspect, and not examined further: {join_names(names)}.")

    def jointly(self, shared: Learner) -> None:
        log_shares = np.log([self.joint_share * each.share for each in self.responses])
        # An event that has been examined counts for what the examination left of it.
        z = self.screening.z.copy()
        for (event, response), score in self.shifts.items():
            cell = self.events.index(event), self.responses.index(response)
            reported = any(finding.column == event.column.name for finding in self.findings)
            z[cell] = 0.0 if reported else min(z[cell], score.z, key=abs)
        screened = screen_jointly(z, self.screening.residuals) - log_shares
        best = int(screened.argmin())
        if screened[best] > self.log_suspect:
            self.log_p = min(self.log_p, float(screened[best]))
            return
        response = self.responses[best]
        reported = {finding.column for finding in self.findings}
        shared.add_trees_on(
            [
                view
                for view in shared.views
                if not any(view.column in event.left_out for event in self.events)
            ],
            response.values,
        )
        scores = [
            self.shifts.get((event, response)) or self.confirmer.quickly(event, response, shared)
            for event in self.events
            if event.column.name not in reported
        ]
        log_p = float(max(screened[best], confirm_jointly(self.table, scores) - log_shares[best]))
        self.log_p = min(self.log_p, log_p)
        if log_p <= self.log_alpha:
            self.findings.append(joint_finding(self.table, scores, log_p, self.settings))
