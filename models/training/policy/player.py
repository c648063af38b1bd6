"""A simulated site's share of a round: play with the fleet's policy, learn, and send the change."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.policy.picture import Index, Picture
from models.tasks import POLICY
from models.training.policy import gateway, reward
from models.training.policy.adversary import Adversary
from models.training.policy.attackers import Attacker
from models.training.policy.critic import Critic
from models.training.policy.curriculum import Curriculum
from models.training.policy.experience import play
from models.training.policy.hierarchy import Policy
from models.training.policy.optimiser import Optimiser, ppo_loss
from models.training.policy.simulator import Simulator
from models.training.policy.sites import Site
from models.weights import Weights

RENEWED = 0.28  # the share of episodes that end with each round
BATCHES, ENTROPY = 8, 0.05  # the bonus falls with the rate
GATEWAY_ROWS, GATEWAY_WEIGHT = 800, 0.15  # in a batch
SHARPNESS = 4  # a gateway's step is to be as likely as this power of its gain
META_SHARE = 0.25  # of the rounds, in which a site also moves the reward's weights


class Coaches(NamedTuple):
    """What the simulated sites share, and what is never shipped."""

    critic: Critic
    adversary: Adversary
    reward_weights: reward.RewardWeights


class Player:
    """`POLICY.local.batch` episodes go on for `POLICY.local.steps` ticks in each round."""

    def __init__(
        self,
        site: Site,
        policy: Policy,
        attackers: Collection[Attacker],
        coaches: Coaches,
        draw: np.random.Generator,
    ) -> None:
        self.site, self._policy, self._coaches, self._draw = site, policy, coaches, draw
        self._curriculum, self._optimiser = Curriculum(attackers), Optimiser(policy)
        self._simulator = Simulator(site, self._curriculum.draw(POLICY.local.batch, draw), draw)
        self._choices: list[tuple[Tensor, Tensor]] = []
        self.loss = 0.0  # damage and cost a tick, in the last round

    def delta(self, start: Weights, rate: float) -> Weights:
        policy, weights = self._policy, self._coaches.reward_weights
        policy.load_state_dict({name: torch.from_numpy(value) for name, value in start.items()})
        rows, taken, before, parts = self._play(rate)
        batches = torch.randperm(len(rows)).chunk(BATCHES)
        if weights.rate and self._draw.random() < META_SHARE:
            some = torch.cat(batches[:2])
            logs = policy.logs(rows[some]).flatten(1).gather(1, taken[some, None])[:, 0]
            weights.learn(reward.slopes(policy, logs, parts[some]))
        advantage, entropy = (
            (parts @ weights.values).clamp(-12, 12),
            ENTROPY * rate / POLICY.local.rate,
        )
        for batch, (backlog, wanted) in zip(batches, self._backlogs(), strict=False):
            logs = policy.logs(rows.index_select(0, batch)).flatten(1)
            loss = ppo_loss(logs, taken[batch], before[batch], advantage[batch], entropy)
            at_gateway = -(wanted * policy.logs(backlog)).sum(dim=(1, 2)).mean()
            self._optimiser.step(loss + GATEWAY_WEIGHT * at_gateway, rate)
        return {name: value.numpy() - start[name] for name, value in policy.state_dict().items()}

    def _play(self, rate: float) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For each choice: the rows, what was taken, how likely that was, and its advantages."""
        simulator, curriculum, (critic, adversary, _) = (
            self._simulator,
            self._curriculum,
            self._coaches,
        )
        ended = (self._draw.random(POLICY.local.batch) < RENEWED).nonzero()[0]
        simulator.begin_again(ended, curriculum.draw(len(ended), self._draw))
        kinds, ticks = simulator.intruders.kind, POLICY.local.steps
        self._choices.clear()
        rows, parts, losses = play(
            simulator, self._choose, adversary, critic, curriculum.novelty(kinds), ticks, rate
        )
        curriculum.note(kinds, losses.mean(axis=0))
        self.loss = float(losses.mean())
        # Each sort of episode is measured by its own typical advantage, or the costly sorts would
        # drown the others. Not by the spread: the few lost assets would drown all else.
        exposure = simulator.picture.topology.exposure
        sorts = 2 * kinds + (exposure[:, :, -1] < exposure[:, :, 0]).any(axis=1)
        sorts = 2 * sorts + simulator.truth.detailed
        sizes = (parts @ reward.OBJECTIVE).abs().mean(dim=0).numpy()
        typical = (np.bincount(sorts, sizes) + sizes.mean()) / (np.bincount(sorts) + 1)
        parts = parts / torch.tensor(typical[sorts, None] + 0.02, dtype=torch.float32)
        taken, before = map(torch.cat, zip(*self._choices, strict=True))
        return rows.flatten(0, 1), taken, before, (parts - parts.mean(dim=(0, 1))).flatten(0, 1)

    @torch.no_grad()
    def _choose(self, _: Picture, rows: Tensor) -> tuple[Index, Index]:
        logs = self._policy.logs(rows).flatten(1)
        taken = logs.exp().multinomial(1)
        self._choices.append((taken[:, 0], logs.gather(1, taken)[:, 0]))
        return np.divmod(taken[:, 0].numpy(), rows.shape[1])

    def _backlogs(self) -> Iterator[tuple[Tensor, Tensor]]:
        """A gateway's rows as people work down its list, with each step's due chance."""
        while True:
            hosts = self._draw.choice(gateway.SIZES)
            picture = gateway.backlog(GATEWAY_ROWS // hosts, hosts, self._draw)
            for _ in range(min(hosts, 4)):
                gains = torch.from_numpy(gateway.gains(picture)).double().transpose(1, 2)
                waiting = torch.full_like(gains[:, :1], gateway.WORTH_DOING**SHARPNESS / hosts)
                odds = torch.cat([gains**SHARPNESS, waiting], dim=1)
                wanted = odds / odds.sum(dim=(1, 2), keepdim=True)
                yield torch.from_numpy(picture.rows()), wanted.float()
                for _ in range(1 + hosts // 12):
                    gateway.carry_out(picture, *gateway.best(picture))
