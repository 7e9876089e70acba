"""Collinear columns are ordinary input."""

import numpy as np

from missingness.engines.nuisance.normal_equations import inverse_root


def test_a_regular_matrix_gets_its_inverse():
    lines = np.random.default_rng(0).normal(size=(6, 40))
    root = inverse_root(lines @ lines.T)
    np.testing.assert_allclose(root.T @ root, np.linalg.inv(lines @ lines.T), atol=1e-12)


def test_a_matrix_that_rounding_left_indefinite_still_gives_the_fit():
    rng = np.random.default_rng(0)
    lines = rng.normal(size=(4, 200)) * [[1], [1e3], [1e-2], [1]]
    lines, values = np.vstack([lines, lines[0] - lines[3]]), rng.normal(size=200)
    gram = lines @ lines.T
    gram[-1, -1] *= 1 - 1e-6
    assert np.linalg.eigvalsh(gram)[0] < 0
    root = inverse_root(gram)
    best = lines.T @ np.linalg.lstsq(lines.T, values, rcond=None)[0]
    np.testing.assert_allclose(lines.T @ (root.T @ root @ lines @ values), best, atol=1e-4)
