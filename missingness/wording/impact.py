"""The three sentences that say whether a conclusion depends on the holes."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import pandas as pd

from missingness.model.estimates import Analysis, Change, Estimate, ModelFit, Sweep
from missingness.model.text import Text, join_names, joined
from missingness.options import ImpactOptions
from missingness.results.impact import ImpactResult
from missingness.wording import notebook
from missingness.wording.notes import write, write_all
from missingness.wording.numbers import format_odds

TERMS_NAMED = 4
_mean = attrgetter("mean")


def present(
    found: Analysis, settings: ImpactOptions, data: pd.DataFrame, rows: int, rows_lost: int
) -> ImpactResult:
    """`data` holds the rows that were used, of `rows`."""
    sweeps = tuple(replace(each, step=write(found.steps[each.column])) for each in found.sweeps)
    fits = found.complete_cases, found.joint
    summary = conclude(replace(found, sweeps=sweeps), settings.interval)
    notes = write_all([*found.notes, *found.warnings])
    columns = {
        f"{fit.model}, {units}": [write_estimate(each, ".3g") for each in getattr(fit, units)]
        for units in ("standardised", "original")
        for fit in fits
        if fit
    }
    terms = [each.term for each in found.joint.standardised]
    table = notebook.table(["", *columns], [*zip(terms, *columns.values(), strict=True)])
    after = f"Posterior means, with {settings.interval * 100:g}% intervals.", *notes
    return ImpactResult(
        summary=summary,
        depends=found.depends,
        rows=rows,
        rows_used=len(data),
        rows_lost=rows_lost,
        changes=found.changes,
        tipping_points=found.tipping_points,
        notes=tuple(notes),
        warnings=tuple(write_all(found.warnings)),
        complete_cases=found.complete_cases,
        joint=found.joint,
        sweeps=sweeps,
        imputations=found.imputations,
        settings=settings,
        data=data,
        message=joined([summary, *(Text.of("Note: ", note) for note in notes)], "\n"),
        html=notebook.page(summary, table, notebook.each_in("p", after)),
    )


def write_estimate(estimate: Estimate, form: str = ".2f") -> str:
    return f"{estimate.mean:{form}} ({estimate.lower:{form}} to {estimate.upper:{form}})"


def conclude(found: Analysis, interval: float) -> str:
    if found.is_complete:
        return (
            "The conclusion does not depend on missing values. "
            f"The target and the predictors are filled in all {found.joint.rows:,} rows."
        )
    level, turned, moved = f"{interval * 100:g}%", found.turned, [*found.resized]
    near = list(dict.fromkeys(each.term for each in (*found.changes, *found.tipping_points)))
    if turned:
        resized = [term for term in moved if term not in turned]
        also = f", as does the size of the effect of {_some(resized)}" if resized else ""
        first = f"The conclusion about {_some(turned)} depends on the missing values{also}."
    elif moved:
        first = f"The size of the effect of {_some(moved)} depends on the missing values."
    elif found.depends is None:
        first = "Whether the conclusion depends on the missing values is open: a model is absent."
    else:
        close = f", though it is too close to call for {_some(near)}" if near else ""
        first = f"The conclusion does not depend on the missing values in the models tried{close}."
    second = _compare(found.complete_cases, found.joint, found.changes, moved, level)
    return " ".join([first, second, _tipping(found.sweeps, found.tipping_points, level)])


def _some(terms: Sequence[str]) -> str:
    return join_names(terms, TERMS_NAMED)


def _compare(
    complete_cases: ModelFit | None,
    joint: ModelFit,
    changes: Sequence[Change],
    moved: list[str],
    level: str,
) -> str:
    if complete_cases is None:
        return f"The joint model uses all {joint.rows:,} rows; complete cases give no estimate."
    lost = f"Complete cases lose {joint.rows - complete_cases.rows:,} of {joint.rows:,} rows"
    pairs = {
        ours.term: (ours, theirs)
        for ours, theirs in zip(
            joint.standardised[1:], complete_cases.standardised[1:], strict=True
        )
    }
    firm = [each.term for each in changes if not each.borderline]
    ours, theirs = max(
        (pairs[term] for term in [*firm, *moved] or pairs),
        key=lambda pair: abs(pair[0].mean - pair[1].mean) / pair[0].sd,
    )
    if firm or moved:
        alone, together = write_estimate(theirs), write_estimate(ours)
        return (
            f"{lost} and put {ours.term} at {alone}, against {together} in the joint model "
            f"(standardised, with {level} intervals)."
        )
    return (
        f"{lost} and agree with the joint model; they differ most on {ours.term} "
        f"({theirs.mean:.2f} against {ours.mean:.2f}, standardised)."
    )


def _tipping(sweeps: Sequence[Sweep], tipping_points: Sequence[Change], level: str) -> str:
    if not sweeps:
        return "Missing values that depend on the hidden values themselves were not tried."
    if tip := next((each for each in tipping_points if not each.borderline), None):
        step = next(sweep.step for sweep in sweeps if sweep.column == tip.column)
        if "unclear" not in (tip.joint, tip.other):
            event = f"the sign of {tip.term} turns"
        else:
            verb = "takes in" if tip.other == "unclear" else "no longer includes"
            event = f"the {level} interval of {tip.term} {verb} zero"
        return (
            f"The nearest tipping point: {event} if, in {tip.column}, {step} has "
            f"{format_odds(tip.odds or 1)} times the odds of being missing."
        )
    if any(sweep.failed for sweep in sweeps):
        return "A tipping point cannot be ruled out, since some selection models did not converge."
    odds = [fit.odds or 1 for fit in sweeps[0].fits]
    steps = {sweep.step for sweep in sweeps}
    step = steps.pop() if len(steps) == 1 else "a higher value or another category"
    by_term = zip(*(fit.standardised[1:] for sweep in sweeps for fit in sweep.fits), strict=True)
    ends = [(min(each, key=_mean), max(each, key=_mean)) for each in by_term]
    low, high = max(ends, key=lambda pair: (pair[1].mean - pair[0].mean) / pair[0].sd)
    return (
        f"There is no {'clear ' if tipping_points else ''}tipping point if, in "
        f"{join_names(sweep.column for sweep in sweeps)}, {step} has from "
        f"{format_odds(odds[0])} to {format_odds(odds[-1])} times the odds of being missing; "
        f"{low.term} moves most, between {low.mean:.2f} and {high.mean:.2f}."
    )
