"""The experiment that method="refit" sets up for a column's holes, without that column's values.

An imputed value predicts worse than a real one, so a model that sees a column learns from its mask
even under MCAR.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.refit.conditioning import strata, ways_to_leave_out
from missingness.engines.refit.experiment import Experiment, MaskExperiment, TargetExperiment
from missingness.engines.refit.imputers import impute
from missingness.engines.refit.learners import make_learner, outcome_for
from missingness.engines.refit.matrix import as_matrix, can_explain, commonest_levels, with_clocks
from missingness.engines.refit.models.learner import Rng, new_seed
from missingness.engines.refit.rules import rule_flags
from missingness.model.table import Array, Column, Table
from missingness.options import MethodOptions

PILOT_DRAWS = 10


@dataclass(frozen=True, eq=False)
class Trial:
    """An experiment, and the information of its real mask."""

    experiment: Experiment
    observed: float

    @classmethod
    def of(cls, experiment: Experiment) -> "Trial":
        return cls(experiment, float(experiment.information()[0]))


def prepare(table: Table, settings: MethodOptions, task: tuple[RiskSet, Rng]) -> Trial | None:
    """The trial of a risk set, unless there is nothing to compare its holes with."""
    risk_set, rng = task
    return (_mask_trial if table.target is None else _target_trial)(table, risk_set, settings, rng)


def scales(trials: Sequence[Trial], pilot: Array) -> tuple[Array, Array]:
    """Each null's centre and spread, from draws that the p-value does not count."""
    rows = np.array([len(each.experiment.masks) for each in trials])
    variances = np.var(pilot * rows, axis=0, ddof=1)
    # So few draws give a rough variance. One free parameter gives a log-likelihood that of a half.
    return pilot.mean(axis=0), np.sqrt((variances + np.median(variances)) / 2 + 0.5) / rows


def refit_all(trials: Sequence[Trial], rng: Rng) -> Array:
    return np.concatenate([each.experiment.information(rng) for each in trials])


def weakest(trials: Sequence[Trial], rng: Rng) -> Trial:
    """The one that stands out least from its own null. Raw informations do not compare."""
    if len(trials) == 1:
        return trials[0]
    centre, scale = scales(trials, np.array([refit_all(trials, rng) for _ in range(PILOT_DRAWS)]))
    return trials[int(np.argmin((np.array([each.observed for each in trials]) - centre) / scale))]


def _mask_trial(table: Table, risk_set: RiskSet, settings: MethodOptions, rng: Rng) -> Trial | None:
    rows = np.flatnonzero(risk_set.at_risk)
    others = [column for column in table.columns if column not in risk_set.left_out]
    labels = strata(risk_set.missing[rows], _masks(others, rows))
    # A stratum that is all holes, or has none, cannot be shuffled.
    holes, sizes = np.bincount(labels, risk_set.missing[rows]), np.bincount(labels)
    mixed = ((holes > 0) & (holes < sizes))[labels]
    rows, labels = rows[mixed], labels[mixed]
    if not any(can_explain(column.take(rows)) for column in others):
        return None
    masks = risk_set.missing[rows, None]
    learner = make_learner(settings.mask_learner, masks)
    completed = _complete(others, rows, settings, rng)
    return Trial.of(MaskExperiment(masks, completed, labels, learner, new_seed(rng)))


def _target_trial(
    table: Table, risk_set: RiskSet, settings: MethodOptions, rng: Rng
) -> Trial | None:
    """The weakest of the fair ways to test a risk set, so that an alarm holds under them all."""
    assert table.target is not None
    rows = np.flatnonzero(risk_set.at_risk)
    if len(table.target.take(rows).levels) < 2:
        return None
    y = outcome_for(settings.learner, table.target, rows, ranked=True)
    masks = risk_set.missing[rows, None]
    learner, mask_learner = (
        make_learner(each, masks) for each in (settings.learner, settings.mask_learner)
    )
    trials = []
    for left_out in ways_to_leave_out(table, risk_set):
        others = [column for column in table.columns if column not in left_out]
        flags = np.hstack([_masks(others, rows), rule_flags(others, rows, masks[:, 0])])
        completed = [np.hstack([x, flags]) for x in _complete(others, rows, settings, rng)]
        experiment = TargetExperiment(masks, completed, y, learner, mask_learner, new_seed(rng))
        trials.append(Trial.of(experiment))
    return weakest(trials, rng)


def _complete(
    columns: Sequence[Column], rows: Array, settings: MethodOptions, rng: Rng
) -> list[Array]:
    matrix = as_matrix([each.take(rows) for each in with_clocks(columns)], len(rows), ranked=True)
    copies = settings.n_imputations if np.isnan(matrix.values).any() else 1
    completed = (impute(matrix, settings.imputer, rng, matched=True) for _ in range(copies or 1))
    return [np.hstack([x, commonest_levels(x, matrix.levels)]) for x in completed]


def _masks(columns: Sequence[Column], rows: Array) -> Array:
    """The masks that vary in these rows."""
    masks = [mask for each in columns if (mask := each.missing[rows]).any() and not mask.all()]
    return np.array(masks, dtype=bool).reshape(len(masks), len(rows)).T
