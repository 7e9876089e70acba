"""method="refit": an experiment for each column's holes, which never sees that column's values.

An imputed value predicts worse than a real one, so a model that sees a column learns from its mask
even under MCAR. The statistic is the largest of the experiments' standardised informations. Each
draws its masks apart from the others, which errs on the safe side where real ones go together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from missingness.engines.mi_us.events import Event, find_events
from missingness.engines.refit.conditioning import strata, ways_to_leave_out
from missingness.engines.refit.experiment import Experiment, MaskExperiment, TargetExperiment
from missingness.engines.refit.findings import Suspect, to_findings
from missingness.engines.refit.imputers import impute
from missingness.engines.refit.learners import make_learner, predicts_classes
from missingness.engines.refit.matrix import as_matrix, as_outcome, can_explain, with_clocks
from missingness.engines.refit.models.learner import Rng, new_seed
from missingness.engines.refit.resampling import enough_exceedances, exceedances, p_value, resample
from missingness.results import Resampling
from missingness.settings import Settings
from missingness.table import Array, Column, Table, row_keys
from missingness.verdict import Evidence

PILOT_DRAWS = 10
NOTHING_TO_COMPARE = "nothing that could be compared with its holes varies in those rows"


@dataclass(frozen=True, eq=False)
class _Trial:
    """`weight` turns the experiment's information into that of the whole table."""

    event: Event
    experiment: Experiment
    observed: float
    weight: float


def run(table: Table, tested: Sequence[Column], settings: Settings, rng: Rng) -> Evidence:
    assert settings.n_resamples and settings.n_jobs
    events, shadowed = find_events(table, tested, row_keys(table.columns))
    prepare = _mask_trial if table.target is None else _target_trial
    trials = [trial for event in events if (trial := prepare(table, event, settings, rng))]
    reached = {each.event.column for each in trials}
    skipped = [
        column
        for event in events
        if event.column not in reached
        for column in (event.column, *event.mates)
    ]
    untested = {
        column.name: NOTHING_TO_COMPARE
        for column in (*shadowed, *skipped)
        if column in tested and column not in reached
    }
    if not trials:
        return Evidence(untested=untested)

    refit = partial(_refit_all, [each.experiment for each in trials])
    centre, scale = np.zeros(1), np.ones(1)
    if len(trials) > 1:
        centre, scale = _scales(trials, resample(refit, rng, PILOT_DRAWS, settings.n_jobs))
    scores = (np.array([each.observed for each in trials]) - centre) / scale
    first = int(scores.argmax())
    enough = enough_exceedances(settings.n_resamples, settings.alpha)

    def largest(null: Array) -> Array:
        return np.asarray(((null - centre) / scale).max(axis=1))

    def settled(null: Array) -> bool:
        return exceedances(scores[first], largest(null)) >= enough

    null = resample(refit, rng, settings.n_resamples, settings.n_jobs, settled)
    measured = [
        Suspect(
            each.event.column,
            p_value(score, largest(null)),
            max(each.observed - float(by_chance), 0.0) * each.weight,
            each.event.mates,
        )
        for each, score, by_chance in zip(trials, scores, null.mean(axis=0), strict=True)
    ]
    suspects = [each for each in measured if each.p_value <= settings.alpha]
    entropy = float(trials[first].experiment.entropy[0])
    return Evidence(
        p_value=measured[first].p_value,
        mutual_information=sum(each.information for each in suspects or [measured[first]]),
        findings=to_findings(table, suspects, settings),
        untested=untested,
        resampling=Resampling(
            entropy,
            entropy - trials[first].observed,
            tuple((centre[first] + scale[first] * largest(null)).tolist()),
        ),
    )


def _refit_all(experiments: Sequence[Experiment], rng: Rng) -> Array:
    return np.concatenate([each.information(rng) for each in experiments])


def _scales(trials: Sequence[_Trial], pilot: Array) -> tuple[Array, Array]:
    """Each null's centre and spread, from draws that the p-value does not count."""
    rows = np.array([len(each.experiment.masks) for each in trials])
    variances = np.var(pilot * rows, axis=0, ddof=1)
    # So few draws give a rough variance. One free parameter gives a log-likelihood that of a half.
    return pilot.mean(axis=0), np.sqrt((variances + np.median(variances)) / 2 + 0.5) / rows


def _mask_trial(table: Table, event: Event, settings: Settings, rng: Rng) -> _Trial | None:
    rows = np.flatnonzero(event.at_risk)
    others = [column for column in table.columns if column not in event.left_out]
    labels = strata(event.missing[rows], _masks(others, rows))
    # A stratum that is all holes, or has none, cannot be shuffled.
    holes, sizes = np.bincount(labels, event.missing[rows]), np.bincount(labels)
    mixed = ((holes > 0) & (holes < sizes))[labels]
    rows, labels = rows[mixed], labels[mixed]
    if not any(can_explain(column.take(rows)) for column in others):
        return None
    learner = make_learner(settings.mask_learner, len(rows))
    completed = _complete(others, rows, settings, rng)
    masks = event.missing[rows, None]
    return _trial(table, event, MaskExperiment(masks, completed, labels, learner, new_seed(rng)))


def _target_trial(table: Table, event: Event, settings: Settings, rng: Rng) -> _Trial | None:
    """The weakest of the fair ways to test the event, so that an alarm holds under all of them."""
    assert table.target is not None
    rows = np.flatnonzero(event.at_risk)
    target = table.target.take(rows)
    if len(target.levels) < 2:
        return None
    y = as_outcome(target, predicts_classes(settings.learner, table.target), ranked=True)
    learners = [make_learner(each, len(rows)) for each in (settings.learner, settings.mask_learner)]
    trials = []
    for left_out in ways_to_leave_out(table, event, settings):
        others = [column for column in table.columns if column not in left_out]
        completed = [
            np.hstack([x, _masks(others, rows)]) for x in _complete(others, rows, settings, rng)
        ]
        experiment = TargetExperiment(
            event.missing[rows, None], completed, y, learners[0], learners[1], new_seed(rng)
        )
        trials.append(_trial(table, event, experiment))
    return min(trials, key=lambda each: each.observed)


def _trial(table: Table, event: Event, experiment: Experiment) -> _Trial:
    sampled = event.column.missing[table.rows_for(event.column)]
    rate = event.column.holes / table.rows
    # Rare holes are sampled more often, and a weak dependence scales with their variance.
    weight = len(experiment.masks) / len(sampled) * rate * (1 - rate) / float(sampled.var())
    return _Trial(event, experiment, float(experiment.information()[0]), weight)


def _complete(columns: Sequence[Column], rows: Array, settings: Settings, rng: Rng) -> list[Array]:
    matrix = as_matrix([each.take(rows) for each in with_clocks(columns)], len(rows), ranked=True)
    copies = settings.n_imputations if np.isnan(matrix.values).any() else 1
    return [impute(matrix, settings.imputer, rng) for _ in range(copies or 1)]


def _masks(columns: Sequence[Column], rows: Array) -> Array:
    """The masks that vary in these rows."""
    masks = [mask for each in columns if (mask := each.missing[rows]).any() and not mask.all()]
    return np.array(masks, dtype=bool).reshape(len(masks), len(rows)).T
