"""When the failures of some rows began, got much worse and ended. No p-value depends on it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.engines.history.series import WEEK
from missingness.engines.history.watch import Subject, Watch
from missingness.model.evidence import are_trifles
from missingness.model.limits import OUTAGE_GAP
from missingness.model.plain import Name
from missingness.model.segment import Labels
from missingness.options import GateOptions


@dataclass(frozen=True)
class Run:
    """The places of an incident's `first` and `latest` failure, and of the last that was `news`.

    It `ended` in the period in which its rate came back.
    """

    first: int
    news: int
    latest: int
    ended: int | None = None


class Incidents:
    """Up to the period at that place, as the `settings` would have judged each."""

    def __init__(self, watch: Watch, at: int, settings: GateOptions) -> None:
        self._watch, self._at, found = watch, at, watch.verdicts
        is_sure = found.log_p <= np.log(settings.alpha)
        self._fails = is_sure & ~are_trifles(found.effect, found.gap, settings.min_effect)

    def open_in(self, subject: Subject) -> list[Run]:
        """One for each of its labels that fails. Other rows have one, the oldest that is theirs."""
        own, inside, _ = self._watch.series_in(subject, self._watch.series)
        is_whole = own & (self._watch.series.cell[0] == 0)
        now = self._fails[self._at]
        choices = inside & now, is_whole & now, own & now, inside, is_whole
        chosen = next((np.flatnonzero(each) for each in choices if each.any()), ())
        runs = [run for each in chosen if (run := self._run(int(each))) and run.ended is None]
        conditions = subject.segment.conditions if subject.segment else ()
        is_listed = len(conditions) == 1 and isinstance(conditions[0], Labels)
        return sorted(runs, key=lambda run: run.first)[: None if is_listed and inside.any() else 1]

    def resolved(self, names: Collection[Name]) -> list[Name]:
        """The columns whose rate has just come back, in all the rows that failed."""
        watch, at = self._watch, self._at
        runs: dict[Name, list[Run]] = {}
        for place in np.flatnonzero(self._fails[max(at - WEEK, 0) : at + 1].any(axis=0)):
            if run := self._run(int(place)):
                runs.setdefault(watch.active[watch.series.mark[0, place]].column, []).append(run)
        return [
            name
            for name in names
            if any(x.ended == at for x in runs.get(name, ()))
            and all(x.ended is not None or x.latest < at - 1 for x in runs[name])
        ]

    def _run(self, place: int) -> Run | None:
        """A series' latest. One that passes for a week has become the usual state."""
        series, verdicts = self._watch.series, self._watch.verdicts
        whole = self._watch.whole(self._watch.active[series.mark[0, place]])
        rows, overall = series.rows[:, place], series.hits[:, whole] / series.rows[:, whole].clip(1)
        rates = series.hits[:, place] / rows.clip(1)
        # A cell that only shares in a loss of all rows does not fail by itself.
        is_high = 2 * rates > overall + verdicts.expected[:, whole]
        own = self._fails[:, place]
        fails = own | (is_high & self._fails[:, whole] & verdicts.rises[:, whole])

        def noise(rate: float, *periods: int) -> float:
            return NOTABLE_Z * float(np.sqrt(rate * (1 - rate) * (1 / rows[[*periods]]).sum()))

        def is_much_worse(now: int, before: int) -> bool:
            rise, middle = rates[now] - rates[before], (rates[now] + rates[before]) / 2
            return bool(
                rise >= min(rates[before], OUTAGE_GAP) and rise > noise(middle, now, before)
            )

        def has_receded(now: int, before: int) -> bool:
            return bool(abs(rates[now] - usual) <= abs(rates[now] - rates[before]))

        def is_near(now: int, before: int) -> bool:
            left = (rates[now] - usual) * np.sign(rates[before] - usual)
            return bool(left < max(OUTAGE_GAP / 2, noise(usual, now)))

        run, usual, lowest, passes = None, 0.0, 0, 0
        for at in np.flatnonzero(rows[: self._at + 1]).tolist():
            if at <= series.restart[self._at, place]:
                continue
            if run is None or run.ended is not None:
                is_start = fails[at]
            else:
                has_turned = (rates[at] > usual) != (rates[run.first] > usual)
                is_relapse = has_receded(lowest, run.news) and is_much_worse(at, lowest)
                is_start = fails[at] and (has_turned or is_relapse)
            if is_start:
                run, usual = Run(at, at, at), verdicts.expected[at, place if own[at] else whole]
            elif run is None or run.ended is not None:
                continue
            elif fails[at]:
                run = Run(run.first, at if is_much_worse(at, run.news) else run.news, at)
            elif has_receded(at, run.latest) and is_near(at, run.latest):
                run = replace(run, ended=at)
            elif passes + 1 >= WEEK:
                run = None
            passes = 0 if fails[at] else passes + 1
            lowest = at if (run and run.news == at) or rates[at] < rates[lowest] else lowest
        return run
