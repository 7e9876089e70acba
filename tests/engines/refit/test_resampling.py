from types import SimpleNamespace

import numpy as np
import pytest

from missingness.engines.refit.resampling import enough_exceedances, exceedances, p_value, resample
from missingness.engines.refit.trials import Trial, weakest
from missingness.engines.refit.workers import start_workers


def uniform(rng):
    return rng.random(1)


def test_p_value_adds_one_and_counts_near_ties():
    assert p_value(0.3, np.array([0.1, 0.2, 0.1 + 0.2 - 1e-13, 0.5])) == 3 / 5


@pytest.mark.parametrize(("count", "alpha"), [(19, 0.05), (50, 0.05), (199, 0.01), (199, 0.05)])
def test_stopping_early_keeps_the_verdict_and_a_valid_p_value(count, alpha):
    draws = np.random.default_rng(0).random((4000, count + 1))
    enough, early, full = enough_exceedances(count, alpha), [], []
    for observed, *null in draws:
        null = np.array(null)
        stop = np.searchsorted(np.cumsum(null >= observed), enough) + 1
        early.append(p_value(observed, null[:stop]))
        full.append(p_value(observed, null))
    early, full = np.array(early), np.array(full)
    assert np.array_equal(early <= alpha, full <= alpha)
    assert np.any(early <= alpha)
    for level in (alpha, 0.1, 0.3, 0.6):
        assert np.mean(early <= level) <= level + 3 * np.sqrt(level * (1 - level) / len(early))


def test_draws_end_as_soon_as_the_verdict_is_settled():
    def settled(null):
        return exceedances(0.5, null) >= 3

    with start_workers(1) as workers:
        every = resample(uniform, np.random.default_rng(0), 100, workers)
        some = resample(uniform, np.random.default_rng(0), 100, workers, settled)
    assert len(every) == 100
    assert np.array_equal(some, every[: np.flatnonzero(every >= 0.5)[2] + 1])


def test_the_weakest_trial_is_the_one_that_its_own_null_explains():
    def trial(observed, by_chance):
        def information(rng):
            return rng.normal(by_chance, 0.001, size=1)

        return Trial(SimpleNamespace(masks=np.zeros(1000), information=information), observed)

    small_but_clear, large_by_chance = trial(0.01, 0.0), trial(0.05, 0.05)
    assert weakest([small_but_clear, large_by_chance], np.random.default_rng(0)) is large_by_chance
