"""method="paper": the published recipe, with all masks in one experiment and every refit run."""

import math
from collections.abc import Sequence

import numpy as np

from missingness.engines.refit.experiment import BLIND, Experiment, MaskExperiment, TargetExperiment
from missingness.engines.refit.findings import Blamed, to_findings
from missingness.engines.refit.imputers import impute
from missingness.engines.refit.learners import make_learner, outcome_for
from missingness.engines.refit.matrix import as_image, as_matrix, can_explain
from missingness.engines.refit.models.learner import Rng, as_columns, is_number, new_seed
from missingness.engines.refit.models.linear import residuals
from missingness.engines.refit.resampling import p_value, resample
from missingness.engines.refit.workers import Workers
from missingness.model.evidence import Evidence, Resampling
from missingness.model.limits import FEWEST_HOLES
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Table
from missingness.options import MethodOptions

MOST_BLAMED = 10


def run(
    table: Table, tested: Sequence[Column], settings: MethodOptions, rng: Rng, workers: Workers
) -> Evidence:
    assert settings.n_resamples
    sample = table.take(np.flatnonzero(table.uniform))
    untested = _untestable(sample, [sample[column.name] for column in tested])
    tested = [column for column in tested if column.name not in untested]
    if not tested:
        return Evidence(untested=untested)
    experiment = _experiment(sample, [sample[column.name] for column in tested], settings, rng)
    observed = experiment.information()
    null = resample(experiment.information, rng, settings.n_resamples, workers)
    total, entropy, totals = (
        float(observed.sum()),
        float(experiment.entropy.sum()),
        null.sum(axis=1),
    )
    if experiment.is_blind(total, totals):
        return Evidence(untested=untested | {column.name: BLIND for column in tested})
    p = p_value(total, totals)
    suspects = []
    if p <= settings.alpha:
        if isinstance(experiment, TargetExperiment):
            blamed = _share_out(experiment, total - totals.mean())
        else:
            blamed = _standing_out(observed, null, settings.alpha)
        suspects = [Blamed(tested[place], p, max(blamed[place], 0.0)) for place in blamed]
    return Evidence(
        p_value=p,
        information=max(total, 0.0),
        dependences=to_findings(table, suspects, settings),
        untested=untested,
        resampling=Resampling(entropy, entropy - total, tuple(totals.tolist())),
        warnings=[Note("sees_imputations")] if _may_see_imputations(settings) else [],
    )


def _untestable(sample: Table, tested: Sequence[Column]) -> dict[Name, Note]:
    causes = {column for column in sample.columns if can_explain(column)}
    reasons = {}
    for column in tested:
        if not FEWEST_HOLES <= column.filled <= len(sample) - FEWEST_HOLES:
            reasons[column.name] = Note("too_rare_in_sample")
        elif sample.target is None and causes <= {column}:
            reasons[column.name] = Note("no_other_column")
    return reasons


def _may_see_imputations(settings: MethodOptions) -> bool:
    """Only posterior draws under a linear model look like the values beside them."""
    safe = settings.imputer == "chained" and settings.mask_learner in ("linear", "logistic")
    return settings.test == "mi_mcar" and not safe


def _experiment(
    table: Table, tested: Sequence[Column], settings: MethodOptions, rng: Rng
) -> Experiment:
    masks = np.column_stack([column.missing for column in tested])
    mask_learner = make_learner(settings.mask_learner, masks)
    if settings.learner == "cnn":
        matrix = as_image(table.columns)
    else:
        matrix = as_matrix(table.columns, len(table), ranked=False)
    completed = [impute(matrix, settings.imputer, rng) for _ in range(settings.n_imputations or 1)]
    if table.target is None:
        return MaskExperiment(masks, completed, np.zeros(len(table)), mask_learner, new_seed(rng))
    y = outcome_for(settings.learner, table.target, np.arange(len(table)), ranked=False)
    pixels = tuple(table.columns.index(column) for column in tested)
    learner = make_learner(settings.learner, masks, math.isqrt(len(table.columns)), pixels)
    return TargetExperiment(masks, completed, y, learner, mask_learner, new_seed(rng))


def _standing_out(observed: Array, null: Array, alpha: float) -> dict[int, float]:
    """The information of each mask that is significant among all of them, or else of the first."""
    every = np.vstack([observed, null])
    excess = observed - null.mean(axis=0)
    scores = (every - every.mean(axis=0)) / (every.std(axis=0) + 1e-12)
    return {
        place: float(excess[place])
        for place, score in enumerate(scores[0])
        if place == excess.argmax() or p_value(score, scores[1:].max(axis=1)) <= alpha
    }


def _share_out(experiment: TargetExperiment, information: float) -> dict[int, float]:
    """Split the information of all masks by their partial correlations with the target."""
    x = experiment.inputs[0]
    holes, errors = (
        residuals(x, as_columns(experiment.masks)),
        residuals(x, as_columns(experiment.y)),
    )
    if is_number(experiment.y):
        errors = np.hstack([errors, residuals(x, np.abs(errors))])
    squares = (holes.T @ errors) ** 2 / ((holes**2).T @ errors**2 + 1e-12)
    strength = np.maximum(np.sum(squares - 1, axis=1), 1e-12)
    return {
        int(place): float(information * strength[place] / strength.sum())
        for place in np.argsort(-strength)[:MOST_BLAMED]
        if strength[place] >= strength.max() / 4
    }
