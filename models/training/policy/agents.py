"""The four agents. Each scores the hosts for its own option."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.policy.layout import FEATURES, HISTORY, SIGNS, TICKS
from models.training.policy.layers import WIDTH, briefed, perceptron

CHANNELS, KERNEL = 6, 2


class Reconnaissance(nn.Module):
    """Where to watch, or to set a decoy: a convolution over each host's history."""

    def __init__(self) -> None:
        super().__init__()
        self.kernel = nn.Linear(KERNEL * len(SIGNS), CHANNELS)
        self.score = perceptron((TICKS - KERNEL + 1) * CHANNELS + len(FEATURES) - HISTORY.stop, 1)

    def forward(self, features: Tensor, brief: Tensor) -> Tensor:
        # The convolution as one product with a banded matrix: the rows need no reshaping.
        last = (TICKS - KERNEL) * len(SIGNS)
        starts = range(0, last + 1, len(SIGNS))
        band = torch.cat([functional.pad(self.kernel.weight, (at, last - at)) for at in starts])
        bias = self.kernel.bias.repeat(len(starts))
        lately = functional.linear(features[..., HISTORY], band, bias).relu()
        return briefed(self.score, torch.cat([lately, features[..., HISTORY.stop :]], -1), brief)


class Analysis(nn.Module):
    """Which host to examine: a graph network over who talks to whom."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(len(FEATURES), WIDTH)
        self.score = perceptron(2 * WIDTH, 1)

    def forward(self, features: Tensor, brief: Tensor, links: Tensor) -> Tensor:
        own = self.embed(features).relu()
        from_neighbours = links / links.sum(dim=2, keepdim=True).clamp(min=1) @ own
        return briefed(self.score, torch.cat([own, from_neighbours], dim=2), brief)


class Response(nn.Module):
    """Which host to contain."""

    def __init__(self) -> None:
        super().__init__()
        self.worth = perceptron(len(FEATURES), 1)

    def forward(self, features: Tensor, brief: Tensor) -> Tensor:
        return briefed(self.worth, features, brief)


class Recovery(nn.Module):
    """Which host to restore. It is built as `Response` is, but stored files name it otherwise."""

    def __init__(self) -> None:
        super().__init__()
        self.score = perceptron(len(FEATURES), 1)

    def forward(self, features: Tensor, brief: Tensor) -> Tensor:
        return briefed(self.score, features, brief)
