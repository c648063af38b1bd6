"""The network behind each task, and its way in and out of torch."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from models.mapper import lexicon
from models.pe.features import HEADER_FEATURES
from models.tasks import POLICY, Task
from models.training.policy.hierarchy import Hierarchy
from models.weights import Floats, Weights

KERNELS = (8, 3)
STRIDES = (4, 2)
_COSINE_SCALE = 4.0  # so that it varies about as much as a fact does


class Denoiser(nn.Module):
    """An autoencoder whose code also feeds a classifier head."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.encoder = nn.Sequential(*_perceptron(len(task.features), *task.hidden), nn.ReLU())
        self.decoder = _perceptron(task.hidden[-1], len(task.features))
        self.head = _perceptron(task.hidden[-1], len(task.classes))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(self.encoder(rows))
        return logits


class Convolutional(nn.Sequential):
    """Convolves the header features. Any others join them at the first dense layer."""

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        values = rows[:, :HEADER_FEATURES]
        for layer in self:
            values = layer(values)
            if isinstance(layer, nn.Flatten):
                values = torch.cat([values, rows[:, HEADER_FEATURES:]], dim=1)
        return values


class Siamese(nn.Module):
    """A row holds two meanings, then facts. One tower embeds both meanings, and a head weighs
    their cosine and the facts into the odds that the two fit.
    """

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.width = lexicon.WIDTH
        self.tower = _perceptron(self.width, *task.hidden, self.width)
        self.head = nn.Linear(1 + len(task.features) - 2 * self.width, 1)

    def embed(self, meanings: torch.Tensor) -> torch.Tensor:
        return functional.normalize(meanings + self.tower(meanings))

    def facts(self, rows: torch.Tensor) -> torch.Tensor:
        """The head's input."""
        first, second = rows[:, : self.width], rows[:, self.width : 2 * self.width]
        cosine = (self.embed(first) * self.embed(second)).sum(dim=1, keepdim=True)
        return torch.cat([_COSINE_SCALE * cosine, rows[:, 2 * self.width :]], dim=1)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        odds = self.head(self.facts(rows))
        return torch.cat([torch.zeros_like(odds), odds], dim=1)


def _perceptron(*widths: int) -> nn.Sequential:
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def _mlp(task: Task) -> nn.Module:
    return _perceptron(len(task.features), *task.hidden, len(task.classes or task.features))


def _cnn(task: Task) -> nn.Module:
    """No pooling: a feature's place in the row is its meaning."""
    *channels, dense = task.hidden
    length, others = HEADER_FEATURES, len(task.features) - HEADER_FEATURES
    layers: list[nn.Module] = [nn.Unflatten(1, (1, length))]
    for pair, kernel, stride in zip(pairwise((1, *channels)), KERNELS, STRIDES, strict=True):
        layers += [nn.Conv1d(*pair, kernel, stride, padding=kernel // 2), nn.ReLU()]
        length = (length + kernel // 2 * 2 - kernel) // stride + 1
    head = _perceptron(length * channels[-1] + others, dense, len(task.classes))
    return Convolutional(*layers, nn.Flatten(), *head)


def build(task: Task, weights: Weights | None = None) -> nn.Module:
    builders = {"mlp": _mlp, "cnn": _cnn, "dae": Denoiser, "siamese": Siamese}
    network: nn.Module = Hierarchy() if task == POLICY else builders[task.learner](task)
    if weights is not None:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return network


def untrained(task: Task, seed: int) -> Weights:
    torch.manual_seed(seed)
    return weights_of(build(task))


def logits(task: Task, weights: Weights, rows: Floats) -> Floats:
    """For a model that has no graph yet."""
    with torch.no_grad():
        outputs: Floats = build(task, weights)(torch.tensor(rows)).numpy()
    return outputs


def weights_of(network: nn.Module) -> Weights:
    return {name: value.numpy().copy() for name, value in network.state_dict().items()}
