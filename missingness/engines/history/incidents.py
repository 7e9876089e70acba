"""When the failures of some rows began, got much worse and ended. No p-value depends on it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from missingness.engines.history.series import NOTABLE_Z, WEEK
from missingness.engines.history.watch import Subject, Watch
from missingness.model.evidence import are_trifles
from missingness.model.limits import OUTAGE_GAP
from missingness.model.plain import Name
from missingness.model.table import Array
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

    def open_in(self, subject: Subject) -> Run | None:
        """By its own cells where those were counted, and otherwise by all rows."""
        own, inside, _ = self._watch.series_in(subject, self._watch.series)
        is_whole = own & (self._watch.series.cell[0] == 0)
        now = self._fails[self._at]
        choices = inside & now, is_whole & now, own & now, inside, is_whole
        chosen = next((np.flatnonzero(each) for each in choices if each.any()), None)
        run = None if chosen is None else self._run(chosen)
        return run if run and run.ended is None else None

    def resolved(self, names: Collection[Name]) -> list[Name]:
        """The columns whose rate has just come back, in all the rows that failed."""
        watch, at = self._watch, self._at
        runs: dict[Name, list[Run]] = {}
        for place in np.flatnonzero(self._fails[max(at - WEEK, 0) : at + 1].any(axis=0)):
            if run := self._run(np.array([place])):
                runs.setdefault(watch.active[watch.series.mark[0, place]].column, []).append(run)
        return [
            name
            for name in names
            if any(x.ended == at for x in runs.get(name, ()))
            and all(x.ended is not None or x.latest < at - 1 for x in runs[name])
        ]

    def _run(self, places: Array) -> Run | None:
        """The latest of some series together. One that passes for a week has become usual."""
        series, verdicts, span = self._watch.series, self._watch.verdicts, slice(self._at + 1)
        sizes, hits, own = (x[span, places] for x in (series.rows, series.hits, self._fails))
        rows = sizes.sum(axis=1)
        rates = hits.sum(axis=1) / rows.clip(1)
        # A cell that only shares in a loss of all rows does not fail by itself.
        whole = self._watch.whole(self._watch.active[series.mark[0, places[0]]])
        overall = series.hits[span, whole] / series.rows[span, whole].clip(1)
        is_high = 2 * hits > sizes * (overall + verdicts.expected[span, whole])[:, None]
        lost = own | (is_high & (self._fails & verdicts.rises)[span, whole, None])
        joins = (own & (lost.cumsum(axis=0) == 1)).any(axis=1)
        run, usual, passes = None, 0.0, 0
        for at in np.flatnonzero(rows).tolist():
            if at <= series.restart[self._at, places].min():
                continue
            is_open = run is not None and run.ended is None
            if lost[at].any():
                if run and is_open and (rates[at] > usual) == (rates[run.first] > usual):
                    is_news = joins[at] or _is_much_worse(rates, rows, run.news, at)
                    run = replace(run, news=at if is_news else run.news, latest=at)
                else:
                    surest = places[own[at].argmax()] if own[at].any() else whole
                    run, usual = Run(at, at, at), verdicts.expected[at, surest]
                passes = 0
            elif run and is_open:
                if abs(rates[at] - usual) <= abs(rates[at] - rates[run.latest]):
                    run = replace(run, ended=at)
                elif (passes := passes + 1) >= WEEK:
                    run = None
        return run


def _is_much_worse(rates: Array, rows: Array, before: int, now: int) -> bool:
    """Twice the rate, or an outage's gap more, and clearly so."""
    rise, middle = rates[now] - rates[before], (rates[now] + rates[before]) / 2
    noise = np.sqrt(middle * (1 - middle) * (1 / rows[now] + 1 / rows[before]))
    return bool(rise >= min(rates[before], OUTAGE_GAP) and rise > NOTABLE_Z * noise)
