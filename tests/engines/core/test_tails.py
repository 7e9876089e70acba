"""The closed-form tails against exact ones."""

import numpy as np
import pytest
from scipy import stats

from missingness.engines.core import tails


@pytest.mark.parametrize(
    ("holes", "rows", "all_holes", "all_rows"),
    [
        (3, 4, 8, 2000),
        (22, 50, 220, 2000),
        (40, 40, 60_000, 200_000),
        (10, 12, 12, 40),
        (0, 30, 500, 1000),
    ],
)
def test_two_by_two_follows_fishers_exact_test(holes, rows, all_holes, all_rows):
    exact = stats.hypergeom(all_rows, all_holes, rows)
    log_p = min(exact.logsf(holes - 1), exact.logcdf(holes))
    found = tails.two_by_two_tail(
        *(np.array([each], float) for each in (holes, rows, all_holes, all_rows))
    )
    assert found[0] == pytest.approx(log_p, abs=0.25)


@pytest.mark.parametrize(("count", "mean"), [(1, 0.001), (4, 0.1), (12, 2), (150, 100)])
def test_a_sum_of_rare_events_has_poissons_tail(count, mean):
    found = tails.sum_tail(count - mean, mean, mean, mean)
    assert found == pytest.approx(stats.poisson.logsf(count - 1, mean), abs=0.15)


@pytest.mark.parametrize("z", [0.2, 2, -4, 10])
def test_a_sum_of_common_events_has_the_normal_tail(z):
    assert tails.sum_tail(3 * z, 9, 0, 0) == pytest.approx(stats.norm.logsf(abs(z)), abs=0.02)


def test_a_sum_of_squares_has_the_chi_square_tail():
    assert tails.quadratic_tail(30 - 5, 10, 40) == pytest.approx(stats.chi2.logsf(30, 5))


def test_tails_keep_their_order_past_the_smallest_float():
    log_ps = tails.chi_square_tail(np.array([1e3, 1e4, 1e5]), 3)
    assert np.isfinite(log_ps).all() and (np.diff(log_ps) < 0).all()
