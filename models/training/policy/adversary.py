"""The attacker that is trained against the defender: the other side of equation 16.

It earns what the defender loses. It knows only what its own moves have shown it.
"""

import numpy as np
import torch
from torch import Tensor, nn

from models.training.policy.attackers import MOVES, VIEW, Attacker
from models.training.policy.layers import FORBIDDEN, WIDTH, perceptron
from models.training.policy.optimiser import Optimiser, ppo_loss
from models.training.policy.simulator import Simulator

BATCHES, RATE, ENTROPY = 4, 5e-3, 0.03


class Adversary(nn.Module):
    """One network for all the trained intruders: it scores each move on each host."""

    def __init__(self) -> None:
        super().__init__()
        self.embed, self.score = nn.Linear(VIEW, WIDTH), perceptron(2 * WIDTH, MOVES)
        self._optimiser, self._which = Optimiser(self), np.zeros(0, np.intp)
        self._played: list[tuple[Tensor, ...]] = []

    def forward(self, view: Tensor, possible: Tensor) -> Tensor:
        own = self.embed(view).relu()
        scores = self.score(torch.cat([own, own.mean(dim=1, keepdim=True).expand_as(own)], dim=2))
        return torch.where(possible, scores, FORBIDDEN).flatten(1).log_softmax(dim=1)

    @torch.no_grad()
    def give_orders(self, simulator: Simulator) -> None:
        intruders = simulator.intruders
        self._which = (intruders.kind == Attacker.TRAINED).nonzero()[0]
        if len(self._which):
            view, possible = map(
                torch.from_numpy, intruders.view(self._which, simulator.truth.worth)
            )
            logs = self(view, possible)
            orders = logs.exp().multinomial(1)
            intruders.orders[self._which] = orders[:, 0].numpy()
            self._played.append((view, possible, orders[:, 0], logs.gather(1, orders)[:, 0]))

    def learn(self, advantages: Tensor) -> None:
        """By PPO, from the orders since last time. Its advantages are by tick, then by network."""
        if not self._played:
            return
        view, possible, orders, before = map(torch.cat, zip(*self._played, strict=True))
        own = advantages[:, self._which].flatten()
        own = (own - own.mean()) / (own.std(correction=0) + 1e-6)
        for batch in torch.randperm(len(own)).chunk(BATCHES):
            logs = self(view[batch], possible[batch])
            loss = ppo_loss(logs, orders[batch], before[batch], own[batch], ENTROPY)
            self._optimiser.step(loss, RATE)
        self._played.clear()
