"""PPO with no hierarchy: one network and one choice among all options and hosts."""

import torch
from torch import Tensor, nn

from models.policy.layout import ALLOWED, FEATURES, OPTIONS, WAIT
from models.training.policy.hierarchy import Policy
from models.training.policy.layers import FORBIDDEN

WIDTH = 72  # for about as many weights as the hierarchy has


class Flat(Policy):
    """The baseline policy: one network with no hierarchy."""

    def __init__(self) -> None:
        super().__init__()
        layers = nn.Linear(len(FEATURES), WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
        self.embed, self.score = nn.Sequential(*layers), nn.Linear(WIDTH, len(OPTIONS))
        self.of_host, self.of_all = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)

    def logs(self, rows: Tensor) -> Tensor:
        own = self.embed(rows[:, :, : len(FEATURES)])
        hidden = self.of_host(own) + self.of_all(own.max(dim=1, keepdim=True).values)
        scores = self.score(hidden.relu())
        acting = torch.where(rows[:, :, ALLOWED] > 0, scores[:, :, :WAIT], FORBIDDEN)
        waiting = scores[:, :, WAIT:].mean(dim=1, keepdim=True).expand(-1, rows.shape[1], -1)
        logits = torch.cat([acting, waiting - torch.tensor(rows.shape[1]).log()], dim=2)
        return (
            logits.transpose(1, 2).flatten(1).log_softmax(dim=1).view(len(rows), len(OPTIONS), -1)
        )
