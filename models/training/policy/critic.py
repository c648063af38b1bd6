"""An estimate of what a state is worth, in each part of the reward. It sees the secrets."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.policy.layout import FEATURES
from models.training.policy.optimiser import Optimiser
from models.training.policy.reward import PARTS
from models.training.policy.simulator import SECRETS

DISCOUNT, TRACE = 0.97, 0.5  # gamma, and the lambda of the generalised advantage
SCALE = 5.0  # of the values
WIDTH, BATCHES = 64, 8


class Critic(nn.Module):
    """The value network."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(len(FEATURES) + SECRETS, WIDTH)
        layers = nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
        self.value = nn.Sequential(*layers, nn.Linear(WIDTH, len(PARTS)))
        self._optimiser = Optimiser(self)

    def forward(self, states: Tensor) -> Tensor:
        values: Tensor = SCALE * self.value(self.embed(states).relu_().sum(dim=1) / 4)
        return values

    def judge(self, states: Tensor, rewards: Tensor, rate: float) -> Tensor:
        """Each choice's advantages; then it learns. Both are by tick, with one state more."""
        with torch.no_grad():
            values = torch.stack([self(each) for each in states])
        advantages = rewards + DISCOUNT * values[1:] - values[:-1]
        for tick in reversed(range(len(rewards) - 1)):
            advantages[tick] += DISCOUNT * TRACE * advantages[tick + 1]
        states, returns = states.flatten(0, 1), (values[:-1] + advantages).flatten(0, 1)
        for batch in torch.randperm(len(returns)).chunk(BATCHES):
            estimates = self(states.index_select(0, batch))
            self._optimiser.step(
                functional.huber_loss(estimates, returns[batch], delta=SCALE), rate
            )
        return advantages
