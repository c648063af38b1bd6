"""A stretch of play in the simulator, and what it leaves to learn from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.policy.layout import FEATURES
from models.policy.picture import Index, Picture
from models.training.policy import reward
from models.training.policy.adversary import Adversary
from models.training.policy.critic import Critic
from models.training.policy.simulator import Simulator
from models.weights import Floats

# From the picture and its rows: an option and a host in each network.
Defence = Callable[[Picture, Tensor], tuple[Index, Index]]


class Stretch(NamedTuple):
    """All is by tick, then by network."""

    rows: Tensor
    advantages: Tensor  # in each part of the reward
    losses: Floats  # damage and cost


def play(
    simulator: Simulator,
    defence: Defence,
    adversary: Adversary,
    critic: Critic,
    novelty: Floats,
    ticks: int,
    rate: float,
) -> Stretch:
    """The critic and the adversary learn from it at once."""
    rows, secrets, rewards = [torch.from_numpy(simulator.picture.rows())], [simulator.secrets()], []
    for _ in range(ticks):
        adversary.give_orders(simulator)
        outcome = simulator.step(*defence(simulator.picture, rows[-1]))
        rewards.append(reward.parts(outcome, novelty))
        rows.append(torch.from_numpy(simulator.picture.rows()))
        secrets.append(simulator.secrets())
    seen, earned = torch.stack(rows), torch.from_numpy(np.array(rewards))
    states = torch.cat([seen[..., : len(FEATURES)], torch.from_numpy(np.array(secrets))], dim=3)
    advantages = critic.judge(states, earned, rate)
    adversary.learn(-advantages @ reward.OBJECTIVE)
    return Stretch(seen[:-1], advantages, (-earned @ reward.OBJECTIVE).numpy())
