"""The paper's three networks. Each gives the log density of an outcome, row by row."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

HIDDEN = 64
COMPONENTS = 5
SMALLEST_SCALE = 0.02


class Density(nn.Module):
    def log_density(self, x: Tensor, outcome: Tensor) -> Tensor:
        """A row for each row. Masks get a column each, by the chain rule."""
        raise NotImplementedError

    def sample(self, x: Tensor, noise: Tensor) -> Tensor:
        """Masks drawn one after another, from a uniform `noise` for each cell."""
        masks = torch.zeros_like(noise)
        for place in range(noise.shape[1]):
            masks[:, place] = 1
            chance = self.log_density(x, masks)[:, place].exp()
            masks[:, place] = (noise[:, place] < chance).float()
        return masks


class Made(Density):
    """A masked autoencoder (Germain et al. 2015): each mask sees `x` and the masks before it."""

    into_hidden: Tensor
    into_output: Tensor
    earlier: Tensor

    def __init__(self, inputs: int, masks: int) -> None:
        super().__init__()
        width = max(HIDDEN, 2 * masks)
        # A hidden unit of degree d sees the first d masks; those of degree 0 see only x.
        degrees = (torch.arange(width) % masks) * (torch.arange(width) >= width // 2)
        order = torch.arange(masks)
        self.register_buffer("into_hidden", (order[None, :] < degrees[:, None]).float())
        self.register_buffer("into_output", (degrees[None, :] <= order[:, None]).float())
        self.register_buffer("earlier", (order[None, :] < order[:, None]).float())
        self.context = nn.Linear(inputs, width)
        self.hidden = nn.Linear(masks, width, bias=False)
        self.direct = nn.Linear(masks, masks, bias=False)
        self.output = nn.Linear(width, masks)

    def logits(self, x: Tensor, masks: Tensor) -> Tensor:
        signs = 2 * masks - 1
        hidden = self.context(x) + functional.linear(signs, self.hidden.weight * self.into_hidden)
        deep = functional.linear(
            hidden.relu(), self.output.weight * self.into_output, self.output.bias
        )
        return deep + functional.linear(signs, self.direct.weight * self.earlier)

    def log_density(self, x: Tensor, outcome: Tensor) -> Tensor:
        return functional.logsigmoid((2 * outcome - 1) * self.logits(x, outcome))


class BernoulliMixture(Density):
    """A mixture density network for masks: within a component, they are independent."""

    def __init__(self, inputs: int, masks: int) -> None:
        super().__init__()
        self.body = perceptron(inputs, COMPONENTS * (1 + masks))

    def log_density(self, x: Tensor, outcome: Tensor) -> Tensor:
        output = self.body(x).reshape(len(x), COMPONENTS, -1)
        weights = output[:, :, :1].log_softmax(dim=1)
        cells = functional.logsigmoid((2 * outcome[:, None, :] - 1) * output[:, :, 1:])
        so_far: Tensor = torch.cat([weights, cells], dim=2).cumsum(dim=2).logsumexp(dim=1)
        return so_far.diff(dim=1)


class GaussianMixture(Density):
    """A mixture density network (Bishop 1994) for a standardised number."""

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def log_density(self, x: Tensor, outcome: Tensor) -> Tensor:
        weights, shifts, spreads = self.body(x).chunk(3, dim=1)
        # Components that start apart do not collapse into one.
        means = shifts + torch.linspace(-1, 1, COMPONENTS)
        scales = functional.softplus(spreads) + SMALLEST_SCALE
        each = -0.5 * ((outcome[:, None] - means) / scales) ** 2 - scales.log()
        mixed: Tensor = (weights.log_softmax(dim=1) + each).logsumexp(dim=1, keepdim=True)
        return mixed - 0.5 * math.log(2 * math.pi)


class Classifier(Density):
    """A mixture of distributions over classes is one such distribution."""

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def log_density(self, x: Tensor, outcome: Tensor) -> Tensor:
        return -functional.cross_entropy(self.body(x), outcome, reduction="none")[:, None]


def perceptron(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, outputs))


def convolutions(side: int, outputs: int) -> nn.Module:
    """The CNN of the paper's appendix C, on two channels: the completed image and its mask."""
    pooled = math.ceil(side / 8)
    return nn.Sequential(
        nn.Conv2d(2, 8, kernel_size=5, stride=2, padding=2),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.ReLU(),
        nn.Conv2d(8, 16, kernel_size=3, padding=1),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(0.1),
        nn.Linear(16 * pooled**2, outputs),
    )
