"""Simulated sites train one policy, through the same rounds as a fleet's other models."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from models.federation import rounds
from models.federation.contribution import Contribution
from models.federation.settings import RoundSettings
from models.model import Model
from models.tasks import POLICY
from models.training.network import weights_of
from models.training.policy.adversary import Adversary
from models.training.policy.attackers import Attacker
from models.training.policy.critic import Critic
from models.training.policy.hierarchy import Hierarchy, Policy
from models.training.policy.player import Coaches, Player
from models.training.policy.reward import RewardWeights
from models.training.policy.sites import SITES, Site
from models.weights import Weights, flatten

SETTINGS = RoundSettings(rule="mean")  # no simulated site lies
LAST_RATE = 0.05  # of the first


@dataclass(frozen=True)
class Course:
    """The settings of one federated training run of the policy."""

    rounds: int
    sites: Sequence[Site] = SITES
    attackers: Collection[Attacker] = tuple(Attacker)
    network: Callable[[], Policy] = Hierarchy
    start: Weights | None = None
    seed: int = 0
    rate: float = POLICY.local.rate  # in the first round
    meta_rate: float = 0.03  # of the reward's weights; 0 keeps them fixed


class Progress(NamedTuple):
    """How things stand after a round."""

    model: Model
    loss: float  # a tick, the mean over the sites
    reward_weights: list[float]


def train(course: Course) -> Iterator[Progress]:
    torch.set_num_threads(1)
    torch.manual_seed(course.seed)
    draw = np.random.default_rng(course.seed)
    coaches = Coaches(Critic(), Adversary(), RewardWeights(course.meta_rate))
    players = [Player(s, course.network(), course.attackers, coaches, draw) for s in course.sites]
    current = rounds.Round(Model(POLICY, course.start or weights_of(course.network())))
    for number in range(course.rounds):
        rate = course.rate * (1 - (1 - LAST_RATE) * number / course.rounds)
        parts = [
            Contribution(p.site.name, 0.0, 1, flatten(p.delta(current.model.weights, rate)))
            for p in players
        ]
        current = rounds.close(current, parts, lambda _: True, SETTINGS).following
        loss = float(np.mean([player.loss for player in players]))
        weights = coaches.reward_weights.values.tolist()
        yield Progress(Model(POLICY, current.model.weights), loss, weights)
