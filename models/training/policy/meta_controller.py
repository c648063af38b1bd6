"""The meta-controller: a transformer over the hosts, which briefs the agents and chooses one."""

import torch
from torch import Tensor, nn

from models.policy.layout import FEATURES, OPTIONS, WAIT
from models.training.policy.layers import WIDTH, perceptron

HEADS = 4


class MetaController(nn.Module):
    """One block, read at a summary token. So only that token asks, and time is linear in hosts."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = perceptron(len(FEATURES), WIDTH)
        self.keys = nn.Linear(WIDTH, HEADS)  # each head's key, already multiplied by its query
        self.mix = nn.Linear(HEADS * WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.feed_forward = perceptron(WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, len(OPTIONS))
        self.of_host = nn.Linear(WIDTH, WIDTH, bias=False)
        self.of_all = nn.Linear(WIDTH, WIDTH, bias=False)
        self.trust = nn.Parameter(torch.ones(WAIT))  # in each agent's own score of its work

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Its leaning to each option, and its brief on each host."""
        tokens = self.embed(features).relu()
        attention = (4 * self.keys(tokens)).transpose(1, 2).softmax(dim=2)
        summary = self.norm(self.mix((attention @ tokens).flatten(1)) + tokens.max(dim=1).values)
        summary = summary + self.feed_forward(summary)
        return self.head(summary), self.of_host(tokens) + self.of_all(summary)[:, None]
