import os
import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy.stats import norm

import missingness
from benchmarks.scenarios import SCENARIOS

pytestmark = pytest.mark.neural
QUICK = {"method": "paper", "alpha": 0.2, "n_resamples": 4}


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="the neural extra is not installed")


@pytest.fixture
def neural(torch):
    from missingness.engines.refit.models import neural

    return neural


@pytest.mark.parametrize("name", ["Made", "BernoulliMixture"])
def test_the_chances_of_all_masks_sum_to_one(torch, neural, name):
    torch.manual_seed(0)
    network = getattr(neural.networks, name)(3, 5)
    masks = torch.tensor(list(product([0.0, 1.0], repeat=5)))
    x = torch.randn(1, 3).expand(len(masks), 3)
    assert network.log_density(x, masks).sum(dim=1).exp().sum().item() == pytest.approx(1, abs=1e-5)


def test_made_sees_x_and_exactly_the_earlier_masks(torch, neural):
    torch.manual_seed(0)
    made = neural.networks.Made(2, 6)
    by_x, by_mask = torch.autograd.functional.jacobian(made.logits, (torch.randn(2), torch.ones(6)))
    assert np.array_equal(by_mask.numpy() != 0, np.tri(6, k=-1, dtype=bool))
    assert (by_x != 0).all()


@pytest.mark.parametrize("name", ["Made", "Mixture"])
def test_masks_that_go_together_are_learned_and_drawn_together(neural, name):
    rng = np.random.default_rng(0)
    first, other = rng.random((2, 3000)) < 0.5
    masks, nothing = np.column_stack([first, other, first]), np.empty((3000, 0))
    learner = getattr(neural, name)()
    assert learner.entropy(nothing, masks, 0) == pytest.approx([np.log(2), np.log(2), 0], abs=0.03)
    drawn = learner.sampler(nothing, masks, 0)(rng)
    assert np.mean(drawn[:, 0] == drawn[:, 2]) > 0.97
    assert np.mean(drawn[:, 0] == drawn[:, 1]) == pytest.approx(0.5, abs=0.05)


def test_the_mixture_recovers_a_density_with_two_peaks(torch, neural):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4000, 1))
    y = 0.5 * x[:, 0] + rng.choice([-1, 1], size=4000, p=[0.3, 0.7]) + 0.25 * rng.normal(size=4000)
    grid = np.linspace(-3, 4, 701)
    network = neural.Mixture().fit(x, y, 0)
    fitted = network.log_density(torch.ones(701, 1), torch.tensor(grid).float()).exp().numpy()[:, 0]
    exact = 0.3 * norm.pdf(grid, -0.5, 0.25) + 0.7 * norm.pdf(grid, 1.5, 0.25)
    assert fitted.sum() * 0.01 == pytest.approx(1, abs=0.01)
    assert np.abs(fitted - exact).sum() * 0.01 / 2 < 0.1


@pytest.fixture
def images():
    """Noise in 6 by 6 pixels. Only the holes of two pixels tell the label."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((600, 36))).add_prefix("p")
    table["label"] = rng.integers(2, size=600)
    for pixel in ("p14", "p21"):
        table[pixel] = table[pixel].mask(rng.random(600) < np.where(table.label, 0.9, 0.1))
    return table


def test_the_cnn_reads_the_mask_channel(torch, images):
    state = torch.get_rng_state()
    result = missingness.mi_us(images, "label", learner="cnn", **QUICK)
    assert not result.passed
    assert result.mutual_information > 0.3 > max(result.resampling.null_distribution)
    assert torch.equal(state, torch.get_rng_state())


def test_the_cnn_needs_a_square_image(torch, images):
    with pytest.raises(missingness.MissingnessError, match=r"square image.*there are 35"):
        missingness.mi_us(images, "label", learner="cnn", exclude=["p0"], **QUICK)


def test_made_finds_an_interaction(torch):
    table = SCENARIOS["mar_interaction"].table(0).drop(columns="y")
    with pytest.warns(missingness.MissingnessWarning, match="own imputed values"):
        result = missingness.mi_mcar(table, mask_learner="made", **QUICK)
    assert result.mutual_information > max(result.resampling.null_distribution) + 0.03


def test_the_mixture_finds_that_both_tails_are_hidden(torch):
    table = SCENARIOS["mnar_both_tails"].table(0)
    options = {**QUICK, "method": "refit", "learner": "mdn", "mask_learner": "mdn"}
    result = missingness.mi_us(table, "y", **options)
    assert not result.passed
    assert result.mutual_information > 0.02


def test_the_callers_precision_and_threads_as_workers_change_nothing(torch, images):
    options = {**QUICK, "learner": "cnn", "mask_learner": "made"}
    expected = missingness.mi_us(images, "label", **options).resampling
    torch.set_default_dtype(torch.float64)
    try:
        with parallel_config(backend="threading"):
            assert missingness.mi_us(images, "label", n_jobs=2, **options).resampling == expected
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_the_callers_thread_count_is_kept(torch):
    script = """
import numpy as np, pandas as pd, torch, missingness
torch.set_num_threads(2)
before = torch.__config__.parallel_info()
table = pd.DataFrame({"a": range(40), "b": [np.nan, 1] * 20, "y": range(40)})
missingness.mi_us(table, "y", method="paper", learner="mdn", alpha=0.5, n_resamples=1)
assert torch.__config__.parallel_info() == before, torch.__config__.parallel_info()
"""
    free = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    finished = subprocess.run([sys.executable, "-c", script], env=free, capture_output=True)
    assert finished.returncode == 0, finished.stderr.decode()
