"""Training the networks, and offering them as learners."""

import copy
import math
import threading
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from missingness.engines.refit.models import networks
from missingness.engines.refit.models.learner import Learner, Rng, Sampler, is_masks, is_number
from missingness.model.table import Array

BATCH = 128
SCORING_BATCH = 2048
LEARNING_RATE = 0.01
STEPS_PER_CHECK = 20
PATIENCE = 3
MOST_CHECKS = 100
HELD_OUT = 0.2
MOST_HELD_OUT = 5000
# PyTorch has one generator and one default dtype for the process, so threads take turns.
_TURN = threading.RLock()


class Network(Learner):
    @abstractmethod
    def build(self, x: Array, outcome: Array) -> networks.Density: ...

    def fit(self, x: Array, outcome: Array, seed: int) -> networks.Density:
        with _repeatable(seed):
            network = self.build(x, outcome)
            self.train(network, _inputs(x), _tensor(outcome))
        return network.eval().requires_grad_(False)

    def train(self, network: networks.Density, x: Tensor, outcome: Tensor) -> None:
        """Train until the loss on held-out rows stops falling, and keep the best weights."""
        order = torch.randperm(len(x))
        held = min(math.ceil(HELD_OUT * len(x)), MOST_HELD_OUT)
        check, rest = order[:held], order[held:]
        optimiser = torch.optim.Adam(network.parameters(), lr=LEARNING_RATE)
        lowest, best, best_round = math.inf, network.state_dict(), 0
        for this_round in range(MOST_CHECKS):
            for rows in rest[torch.randint(len(rest), (STEPS_PER_CHECK, BATCH))]:
                _step(network, optimiser, x[rows], outcome[rows])
            loss = float(_log_loss(network, x[check], outcome[check]).sum())
            if loss < lowest:
                lowest, best, best_round = loss, copy.deepcopy(network.state_dict()), this_round
            elif this_round - best_round >= PATIENCE:
                break
        network.load_state_dict(best)

    def entropy(self, x: Array, outcome: Array, seed: int) -> Array:
        network = self.fit(x, outcome, seed)
        with _repeatable(seed):
            return _log_loss(network, _inputs(x), _tensor(outcome))

    def sampler(self, x: Array, masks: Array, seed: int) -> Sampler:
        return partial(_draw, self.fit(x, masks, seed), x, masks.shape[1])


class Made(Network):
    def build(self, x: Array, outcome: Array) -> networks.Density:
        return networks.Made(max(x.shape[1], 1), outcome.shape[1])


class Mixture(Network):
    def build(self, x: Array, outcome: Array) -> networks.Density:
        inputs = max(x.shape[1], 1)
        if is_masks(outcome):
            return networks.BernoulliMixture(inputs, outcome.shape[1])
        return _head(outcome)(networks.perceptron(inputs, _outputs(outcome)))


@dataclass(frozen=True)
class Convolutional(Network):
    """`pixels` says where in the image, read row by row, each tested mask lies."""

    side: int
    pixels: tuple[int, ...]
    fewest_steps: int = 75

    def with_masks(self, x: Array, masks: Array) -> Array:
        channels = np.zeros((len(x), 2, self.side**2), dtype=np.float32)
        channels[:, 0], channels[:, 1, self.pixels[: masks.shape[1]]] = x, masks
        return channels.reshape(len(x), 2, self.side, self.side)

    def build(self, x: Array, outcome: Array) -> networks.Density:
        network = _head(outcome)(networks.convolutions(self.side, _outputs(outcome)))
        network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        return network

    def train(self, network: networks.Density, x: Tensor, outcome: Tensor) -> None:
        """One pass over the rows (more for few rows), with a rate that falls to zero."""
        passes = math.ceil(self.fewest_steps / math.ceil(len(x) / BATCH))
        batches = [
            rows for _ in range(passes) for rows in torch.split(torch.randperm(len(x)), BATCH)
        ]
        optimiser = torch.optim.Adam(network.parameters(), lr=2 * LEARNING_RATE)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(batches))
        for rows in batches:
            _step(network, optimiser, x[rows], outcome[rows])
            schedule.step()


def _head(outcome: Array) -> type[networks.GaussianMixture | networks.Classifier]:
    return networks.GaussianMixture if is_number(outcome) else networks.Classifier


def _outputs(outcome: Array) -> int:
    return 3 * networks.COMPONENTS if is_number(outcome) else int(outcome.max()) + 1


def _step(
    network: networks.Density, optimiser: torch.optim.Optimizer, x: Tensor, outcome: Tensor
) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(-network.log_density(x, outcome).sum(dim=1).mean())
    optimiser.step()


def _log_loss(network: networks.Density, x: Tensor, outcome: Tensor) -> Array:
    with torch.no_grad():
        batches = [torch.split(each, SCORING_BATCH) for each in (x, outcome)]
        parts = map(network.log_density, *batches)
        return -torch.cat(list(parts)).double().mean(dim=0).numpy()


def _draw(network: networks.Density, x: Array, masks: int, rng: Rng) -> Array:
    with _repeatable(0):
        return network.sample(_inputs(x), _tensor(rng.random((len(x), masks)))).bool().numpy()


def _inputs(x: Array) -> Tensor:
    """A model of p(R) has no inputs, and gets a constant."""
    return _tensor(x if x.shape[1] else np.zeros((len(x), 1)))


def _tensor(values: Array) -> Tensor:
    return torch.tensor(values, dtype=torch.long if values.dtype.kind == "i" else torch.float32)


@contextmanager
def one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _repeatable(seed: int) -> Iterator[None]:
    """One thread, single precision and a fixed seed, leaving the caller's own as they were."""
    with _TURN, one_thread(), torch.random.fork_rng(devices=[]), torch.enable_grad():
        dtype = torch.get_default_dtype()
        torch.set_default_dtype(torch.float32)
        try:
            torch.default_generator.manual_seed(seed)
            yield
        finally:
            torch.set_default_dtype(dtype)
