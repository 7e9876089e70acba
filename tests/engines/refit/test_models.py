import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

from missingness.engines.refit.imputers import impute
from missingness.engines.refit.matrix import Matrix
from missingness.engines.refit.models.estimators import Estimators
from missingness.engines.refit.models.linear import Linear


def reference_loss(x, y):
    return log_loss(y, LogisticRegression(tol=1e-8, max_iter=500).fit(x, y).predict_proba(x))


def test_masks_fitted_together_match_scikit_learn_one_by_one():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 6))
    masks = rng.random((500, 3)) < expit(x[:, :3] * [0, 1, 6] - [3, 0, 1])
    expected = [reference_loss(x, mask) for mask in masks.T]
    assert Linear().entropy(x, masks, 0) == pytest.approx(expected, abs=2e-4)


def test_classes_match_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 4))
    y = (x + rng.gumbel(size=x.shape)).argmax(axis=1)
    assert Linear().entropy(x, y, 0)[0] == pytest.approx(reference_loss(x, y), abs=2e-4)


def test_a_number_has_the_entropy_of_its_noise():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20_000, 2))
    y = x.sum(axis=1) + 0.5 * rng.normal(size=len(x))
    assert Linear().entropy(x, y, 0)[0] == pytest.approx(np.log(2 * np.pi * np.e / 4) / 2, abs=0.02)


def test_a_model_that_learns_by_heart_still_draws_new_masks():
    rng = np.random.default_rng(0)
    x, masks = rng.normal(size=(400, 2)), rng.random((400, 1)) < 0.5
    drawn = Estimators(DecisionTreeClassifier(), None).sampler(x, masks, 0)(rng)
    assert np.mean(drawn == masks) < 0.6


@pytest.fixture(scope="module")
def mixed():
    """Two correlated numbers and a category that follows them, with holes in the last two."""
    rng = np.random.default_rng(0)
    a = rng.normal(size=900)
    whole = np.column_stack([a, 0.8 * a + 0.6 * rng.normal(size=900), np.digitize(a, [-0.5, 0.5])])
    hidden = rng.random(whole.shape) < [0, 0.4, 0.3]
    return whole, hidden, Matrix(np.where(hidden, np.nan, whole), (0, 0, 3))


@pytest.mark.parametrize("imputer", ["chained", "missforest"])
def test_imputers_recover_mixed_types_and_keep_what_was_observed(mixed, imputer):
    whole, hidden, matrix = mixed
    x = impute(matrix, imputer, np.random.default_rng(1))
    assert set(map(tuple, x[:, 2:])) == {(0, 0), (1, 0), (0, 1)}
    completed = np.column_stack([x[:, :2], x[:, 2:] @ [1, 2]])
    assert np.array_equal(completed[~hidden], whole[~hidden])
    assert np.mean((completed == whole)[hidden[:, 2], 2]) > 0.8
    assert np.corrcoef(completed[hidden[:, 1], 1], whole[hidden[:, 1], 1])[0, 1] > 0.5
    assert np.array_equal(np.isnan(matrix.values), hidden)


def test_chained_draws_differ_by_the_spread_that_is_left(mixed):
    _, hidden, matrix = mixed
    rng = np.random.default_rng(1)
    first, second = (impute(matrix, "chained", rng)[hidden[:, 1], 1] for _ in range(2))
    assert np.std(first - second) / np.sqrt(2) == pytest.approx(0.6, abs=0.08)


def test_matched_draws_are_observed_values_that_follow_the_other_columns():
    rng = np.random.default_rng(0)
    a = rng.normal(size=2000)
    amount = np.where(a + 0.5 * rng.normal(size=2000) > 0.5, rng.lognormal(size=2000), 0)
    hidden = rng.random(2000) < 0.4
    matrix = Matrix(np.column_stack([a, np.where(hidden, np.nan, amount)]), (0, 0))
    drawn = impute(matrix, "chained", rng, matched=True)[hidden, 1]
    assert np.isin(drawn, amount[~hidden]).all()
    assert np.mean(drawn == 0) == pytest.approx(np.mean(amount == 0), abs=0.05)
    assert np.mean((drawn == 0) == (amount[hidden] == 0)) > 0.75
