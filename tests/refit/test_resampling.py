import io
import sys

import numpy as np
import pytest

from missingness.engines.refit import resampling
from missingness.engines.refit.resampling import enough_exceedances, exceedances, p_value, resample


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
    every = resample(uniform, np.random.default_rng(0), 100, 1)
    some = resample(
        uniform, np.random.default_rng(0), 100, 1, lambda null: exceedances(0.5, null) >= 3
    )
    assert len(every) == 100
    assert np.array_equal(some, every[: np.flatnonzero(every >= 0.5)[2] + 1])


@pytest.mark.parametrize(
    ("terminal", "quiet", "shown"), [(True, 0, True), (True, 60, False), (False, 0, False)]
)
def test_progress_shows_only_for_a_long_run_on_a_terminal(monkeypatch, terminal, quiet, shown):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(resampling, "QUIET_SECONDS", quiet)
    resample(uniform, np.random.default_rng(0), 3, 1)
    assert ("Refitting" in stream.getvalue()) == shown
