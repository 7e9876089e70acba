"""The GLM against scikit-learn's, at the same penalties."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from missingness.engines.core.shifts import matching_shifts
from missingness.engines.impact.rough import rough_logistic
from missingness.engines.nuisance import glm
from missingness.engines.nuisance.normal_equations import Projection

ROWS = 3_000


def problem(width=6, levels=40):
    rng = np.random.default_rng(0)
    features = np.vstack([np.ones(ROWS), rng.normal(size=(width, ROWS))])
    factor = rng.integers(levels, size=ROWS)
    linear = -1 + features[1] - 0.5 * features[2] + 0.7 * rng.normal(size=levels)[factor]
    return features, factor, linear, rng.uniform(0.5, 1.5, ROWS), rng


def reference(columns, penalties, values, weights):
    """scikit-learn has one penalty, so each column is scaled to give it its own."""
    scaled = columns / np.sqrt(penalties)
    if values.dtype != bool:
        return Ridge(1.0, fit_intercept=False).fit(scaled, values, weights).predict(scaled)
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    return model.fit(scaled, values, weights).decision_function(scaled)


@pytest.mark.parametrize("steepness", [1, 50])
def test_a_fixed_ridge(steepness):
    features, *_, rng = problem()
    values = rng.random(ROWS) < expit(steepness * (features[1] - 1))
    fitted = features.T @ rough_logistic(features.T, values, 2.0).centre
    assert fitted == pytest.approx(reference(features.T, 0.25, values, None), abs=0.01)


@pytest.mark.parametrize("binary", [True, False])
def test_chosen_penalties_and_a_factor(binary):
    features, factor, linear, weights, rng = problem()
    values = rng.random(ROWS) < expit(linear) if binary else linear + rng.normal(size=ROWS)
    blocks = np.array([0, 1, 1, 2, 2, 2, 2])
    fit = glm.fit(glm.Design(features.astype(np.float32), blocks, factor), values, weights)
    columns = np.hstack([features.T, np.eye(40)[factor]])
    penalties = np.append(np.maximum(fit.penalties[blocks], 1e-3), [fit.level_penalty] * 40)
    assert fit.linear == pytest.approx(reference(columns, penalties, values, weights), abs=0.02)
    assert fit.edf[1] > 1.9 > fit.edf[2], "the block of noise is shrunk, and the real one is not"
    assert fit.level_penalty == pytest.approx(1 / 0.7**2, rel=0.5)


def test_shifts_make_each_cell_expect_its_holes():
    features, factor, linear, _, rng = problem()
    holes = np.bincount(factor, rng.random(ROWS) < expit(linear))
    shifts = matching_shifts(factor, features[1], holes, 1.0)
    assert np.bincount(factor, expit(features[1] + shifts[factor])) == pytest.approx(
        holes, abs=0.02
    )


def test_a_projection_on_two_large_categories_is_least_squares():
    features, factor, linear, weights, rng = problem()
    second = rng.integers(60, size=ROWS)
    values = linear + rng.normal(size=60)[second] + rng.normal(size=ROWS)
    columns = np.hstack([features.T, np.eye(40)[factor], np.eye(60)[second]])
    left = Projection(features.astype(np.float32), [factor, second], weights)(values)
    assert left == pytest.approx(values - reference(columns, 1e-6, values, weights), abs=0.03)
