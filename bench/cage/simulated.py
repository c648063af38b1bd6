"""Two trials in our own simulators, since CybORG has neither a trained attacker nor a gateway."""

import numpy as np
import torch

from bench.cage.judge import Defender
from models.training.policy import gateway
from models.training.policy.adversary import Adversary
from models.training.policy.attackers import Attacker
from models.training.policy.critic import Critic
from models.training.policy.experience import play
from models.training.policy.simulator import Simulator
from models.training.policy.sites import Site

UNMET = Site("depot", (5, 5, 2))  # no defender was trained at a site of this build
ROUNDS, EPISODES, TICKS, RENEWED, CRITIC_RATE = 150, 96, 16, 0.25, 3e-3
TEST_EPISODES, TEST_TICKS = 500, 60
PLANS, PLAN_STEPS = 200, 4  # of each size


def against_a_new_attacker(defender: Defender, seed: int) -> float:
    """The loss a tick to an attacker that is trained from nothing against this very defender."""
    torch.manual_seed(seed)
    draw, adversary, critic = np.random.default_rng(seed), Adversary(), Critic()
    kinds, novelty = np.full(EPISODES, Attacker.TRAINED), np.zeros(EPISODES, np.float32)
    simulator = Simulator(UNMET, kinds, draw)
    for _ in range(ROUNDS):
        ended = (draw.random(EPISODES) < RENEWED).nonzero()[0]
        simulator.begin_again(ended, kinds[ended])
        play(
            simulator,
            lambda seen, _: defender(seen),
            adversary,
            critic,
            novelty,
            TICKS,
            CRITIC_RATE,
        )
    simulator = Simulator(UNMET, np.full(TEST_EPISODES, Attacker.TRAINED), np.random.default_rng(0))
    lost = 0.0
    for _ in range(TEST_TICKS):
        adversary.give_orders(simulator)
        outcome = simulator.step(*defender(simulator.picture))
        lost += float(np.mean(outcome.damage + outcome.cost))
    return lost / TEST_TICKS


def at_a_gateway(defender: Defender) -> float:
    """The share of a plan's first steps that gain at least 80% of what the best step would."""
    draw, good = np.random.default_rng(0), []
    for hosts in gateway.SIZES:
        picture = gateway.backlog(PLANS, hosts, draw)
        for _ in range(PLAN_STEPS):
            option, host = defender(picture)
            gains = np.pad(gateway.gains(picture), ((0, 0), (0, 0), (0, 1)))
            best = gains.max(axis=(1, 2))
            good += [*(gains[np.arange(PLANS), host, option] >= 0.8 * best)[best > 0]]
            gateway.carry_out(picture, option, host)
    return float(np.mean(good))
