"""One step of Adam on a loss, and the loss of PPO."""

import torch
from torch import Tensor

CLIP = 0.2


class Optimiser:
    """Adam's state for one network. The learner gives the rate each time."""

    def __init__(self, network: torch.nn.Module) -> None:
        self._weights: list[Tensor] = list(network.parameters())
        self._adam = torch.optim.Adam(self._weights, betas=(0.9, 0.99), fused=True)

    def step(self, loss: Tensor, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate
        self._adam.zero_grad()
        torch.autograd.backward(loss, inputs=self._weights)
        self._adam.step()


def ppo_loss(
    logs: Tensor, taken: Tensor, before: Tensor, advantage: Tensor, entropy: float
) -> Tensor:
    """The clipped objective of Schulman et al. (2017), with a bonus for keeping choices open.

    `logs` holds the logarithm of each choice's chance, and `before` that of the one taken, then.
    """
    ratio = (logs.gather(1, taken[:, None])[:, 0] - before).exp()
    gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
    logs = logs.clamp(min=-30)  # smaller chances would be denormal numbers, which are slow
    return (entropy * (logs.exp() * logs).sum(dim=1) - gain).mean()
