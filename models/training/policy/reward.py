"""The reward's three parts (equation 12), and how their weights are learned (13 to 15)."""

import numpy as np
import torch
from torch import Tensor, nn

from models.training.policy.simulator import Outcome
from models.weights import Floats

PARTS = ("security", "efficiency", "adaptation")
# The meta-objective J is what a site really loses: the damage and the cost, with no bonus.
OBJECTIVE = torch.tensor([1.0, 1.0, 0.0])
ADAPTATION = 0.05  # for evicting an attacker that was never met


def parts(outcome: Outcome, novelty: Floats) -> Floats:
    each = -outcome.damage, -outcome.cost, ADAPTATION * novelty * outcome.evicted
    return np.stack(each, axis=1, dtype=np.float32)


def slopes(policy: nn.Module, logs: Tensor, advantages: Tensor) -> Tensor:
    """For each part, the policy gradient. `logs` is of the choices that were made."""
    weights = list(policy.parameters())
    each = (torch.autograd.grad(logs @ part, weights, retain_graph=True) for part in advantages.T)
    return torch.stack([torch.cat([slope.flatten() for slope in part]) for part in each])


class RewardWeights:
    """Alpha, beta and gamma. They move by a meta-gradient, as in Xu et al. (2018).

    The policy steps along the weighted sum of the parts' slopes. What that step does for J is its
    product with J's slope on later episodes, so that product is differentiated by the weights.
    Adam ignores a slope's length, and so only the directions are compared.
    """

    def __init__(self, rate: float) -> None:
        self.values, self.rate = torch.ones(len(PARTS)), rate
        self._earlier: Tensor | None = None

    def learn(self, later: Tensor) -> None:
        if self._earlier is not None:
            weights = self.values.clone().requires_grad_()
            progress = torch.cosine_similarity(weights @ self._earlier, OBJECTIVE @ later, dim=0)
            (slope,) = torch.autograd.grad(progress, weights)
            self.values = (self.values + self.rate * slope).clamp(min=0)
        self._earlier = later
