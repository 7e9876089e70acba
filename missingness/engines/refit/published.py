"""method="paper": the recipe as published, with all masks in one experiment and every refit run."""

from collections.abc import Sequence

import numpy as np

from missingness.engines.refit.experiment import Experiment, MaskExperiment, TargetExperiment
from missingness.engines.refit.imputers import impute
from missingness.engines.refit.learners import make_learner, predicts_classes
from missingness.engines.refit.matrix import as_image, as_matrix, as_outcome
from missingness.engines.refit.models.learner import Rng, new_seed
from missingness.engines.refit.resampling import p_value, resample
from missingness.results import Resampling
from missingness.settings import Settings
from missingness.table import Column, Table
from missingness.verdict import Evidence


def run(table: Table, tested: Sequence[Column], settings: Settings, rng: Rng) -> Evidence:
    assert settings.n_resamples and settings.n_jobs
    experiment = _experiment(table, tested, settings, rng)
    observed = experiment.information()
    null = resample(experiment.information, rng, settings.n_resamples, settings.n_jobs)
    total, entropy = float(observed.sum()), float(experiment.entropy.sum())
    return Evidence(
        p_value(total, null.sum(axis=1)),
        total,
        resampling=Resampling(entropy, entropy - total, tuple(null.sum(axis=1).tolist())),
    )


def _experiment(table: Table, tested: Sequence[Column], settings: Settings, rng: Rng) -> Experiment:
    masks = np.column_stack([column.missing for column in tested])
    mask_learner = make_learner(settings.mask_learner, table, tested)
    if settings.learner == "cnn":
        matrix = as_image(table.columns)
    else:
        matrix = as_matrix(table.columns, len(table), ranked=False)
    completed = [impute(matrix, settings.imputer, rng) for _ in range(settings.n_imputations or 1)]
    if table.target is None:
        return MaskExperiment(masks, completed, np.zeros(len(table)), mask_learner, new_seed(rng))
    y = as_outcome(table.target, predicts_classes(settings.learner, table.target), ranked=False)
    learner = make_learner(settings.learner, table, tested)
    return TargetExperiment(masks, completed, y, learner, mask_learner, new_seed(rng))
