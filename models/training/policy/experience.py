"""What a stretch of play leaves to learn from, and the parts that all learners share."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.policy.layout import ALLOWED, FEATURES

DISCOUNT = 0.97
FORBIDDEN = -1e4  # a logit
WIDTH = 32


class Experience(NamedTuple):
    """One entry for each choice that was made."""

    rows: Tensor
    option: Tensor
    host: Tensor
    chances: Tensor  # the policy's output then
    advantage: Tensor
    surprise: Tensor  # the reward and the next value, less this value
    next_rows: Tensor
    next_chances: Tensor

    def among(self, which: Tensor) -> "Experience":
        return Experience(*(column[which] for column in self))

    def batches(self, count: int, epochs: int) -> Iterator["Experience"]:
        for _ in range(epochs if len(self.rows) >= 8 * count else 0):
            yield from map(self.among, torch.randperm(len(self.rows)).chunk(count))


def perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.ReLU(), nn.Linear(WIDTH, outputs))


def features(rows: Tensor) -> Tensor:
    return rows[:, :, : len(FEATURES)]


def only_allowed(scores: Tensor, rows: Tensor, option: int) -> Tensor:
    return torch.where(rows[:, :, ALLOWED.start + option] > 0, scores, FORBIDDEN)


def host_chance(taken: Experience) -> Tensor:
    """Of the host that was taken, given its option."""
    of_option = taken.chances[torch.arange(len(taken.host)), :, taken.option]
    return of_option.gather(1, taken.host[:, None])[:, 0] / of_option.sum(dim=1)


def ppo_loss(
    logits: Tensor, taken: Tensor, before: Tensor, advantage: Tensor, entropy: float
) -> Tensor:
    """The clipped objective of Schulman et al. (2017), with a bonus for keeping choices open."""
    logs = logits.log_softmax(dim=1)
    ratio = logs.gather(1, taken[:, None])[:, 0].exp() / before
    gain = torch.minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)
    return (entropy * (logs.exp() * logs).sum(dim=1) - gain).mean()
