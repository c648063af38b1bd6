import numpy as np
import pytest
import torch

from bench.cage import rules
from models.model import shipped
from models.policy import layout
from models.policy.picture import choice
from models.runtime.inference import Scorer
from models.tasks import POLICY
from models.training.policy import reward
from models.training.policy.adversary import Adversary
from models.training.policy.attackers import EXPLOIT, MOVES, SCAN, Attacker
from models.training.policy.critic import Critic
from models.training.policy.curriculum import Curriculum
from models.training.policy.experience import play
from models.training.policy.federation import Course, train
from models.training.policy.hierarchy import Hierarchy
from models.training.policy.optimiser import Optimiser, ppo_loss
from models.training.policy.simulator import Simulator
from models.training.policy.sites import SITES

COUNT = 100


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


def simulator_of(attacker):
    return Simulator(SITES[0], np.full(COUNT, attacker), np.random.default_rng(5))


def loss_a_tick(defender, attacker=Attacker.DIRECT, adversary=None):
    simulator, losses = simulator_of(attacker), []
    for _ in range(50):
        if adversary:
            adversary.give_orders(simulator)
        outcome = simulator.step(*defender(simulator.picture))
        losses.append(outcome.damage + outcome.cost)
    return np.mean(losses)


def by(model):
    policy = Scorer(model)
    return lambda picture: choice(policy(picture.rows()))


@pytest.mark.parametrize("attacker", [Attacker.DIRECT, Attacker.SWEEPING, Attacker.ADAPTIVE])
def test_the_shipped_policy_beats_the_best_rule_which_beats_doing_nothing(attacker):
    defenders = by(shipped(POLICY)), rules.best_rule, rules.nothing
    ours, rule, idle = (loss_a_tick(defender, attacker) for defender in defenders)
    assert ours < rule < idle / 2


def test_with_nobody_there_nothing_is_lost():
    assert loss_a_tick(rules.nothing, Attacker.NOBODY) == 0
    assert loss_a_tick(by(shipped(POLICY)), Attacker.NOBODY) < 0.01


def test_the_core_cannot_be_reached_without_a_foothold_in_the_middle():
    simulator, asset = simulator_of(Attacker.TRAINED), SITES[0].asset

    def attack(host):
        for move in (SCAN,) * 7 + (EXPLOIT,) * 3:  # it may begin with a pause
            simulator.intruders.orders[:] = host * MOVES + move - SCAN
            simulator.step(*rules.nothing(simulator.picture))
        return simulator.picture.suspected[:, host].mean()

    assert attack(asset) == 0
    assert attack(asset - 1) > 0.9
    assert attack(asset) > 0.9


def test_a_few_federated_rounds_improve_on_where_they_began_and_move_the_rewards_weights():
    first, *_, last = train(Course(10, sites=SITES[:2]))
    assert loss_a_tick(by(last.model)) < 0.7 * loss_a_tick(by(first.model))
    assert last.reward_weights != first.reward_weights


@pytest.mark.parametrize("option", range(layout.WAIT), ids=layout.OPTIONS[: layout.WAIT])
def test_the_hierarchy_learns_the_option_and_the_host_that_pay(option):
    policy, marked = Hierarchy(), layout.FEATURES.index("importance")
    rows, optimiser = torch.zeros(200, 3, len(layout.FEATURES) + 3), Optimiser(policy)
    rows[:, :, layout.ALLOWED], rows[:, 1, marked] = 1, 1
    for _ in range(30):
        logs = policy.logs(rows).flatten(1)
        drawn = logs.exp().multinomial(1)
        paid = (drawn[:, 0] == 3 * option + 1).float()
        before = logs.detach().gather(1, drawn)[:, 0]
        optimiser.step(ppo_loss(logs, drawn[:, 0], before, paid - paid.mean(), 0.01), 0.01)
    assert policy(rows)[0, 1, option] > 0.7


def test_the_reward_weights_drop_a_part_that_misleads_and_balance_the_others():
    policy, weights = torch.nn.Linear(8, 4), reward.RewardWeights(rate=0.3)
    weights.values, states = torch.tensor([1.6, 0.4, 1.0]), torch.randn(4000, 8)
    for _ in range(60):
        logs = policy(states).log_softmax(dim=1)
        taken = logs.exp().multinomial(1)
        paid = torch.nn.functional.one_hot(taken[:, 0], 4)[
            :, :3
        ].float()  # each part for one action
        weights.learn(reward.slopes(policy, logs.gather(1, taken)[:, 0], paid - paid.mean(dim=0)))
    alpha, beta, gamma = weights.values.tolist()
    assert gamma < 0.1 * alpha
    assert alpha == pytest.approx(beta, rel=0.15)


def test_the_adversary_learns_to_cost_its_defender_more():
    adversary, critic, novelty = Adversary(), Critic(), np.zeros(COUNT, np.float32)
    for _ in range(25):
        simulator = simulator_of(Attacker.TRAINED)
        play(simulator, lambda seen, _: rules.best_rule(seen), adversary, critic, novelty, 24, 3e-3)
    trained, untrained = (
        loss_a_tick(rules.best_rule, Attacker.TRAINED, each) for each in (adversary, Adversary())
    )
    assert trained > 1.3 * untrained


def test_the_curriculum_leans_to_the_hardest_attacker_and_drops_none_that_it_has():
    curriculum, draw = Curriculum({*Attacker} - {Attacker.DIRECT}), np.random.default_rng(0)
    before = np.bincount(curriculum.draw(4000, draw))
    for _ in range(60):
        kinds = curriculum.draw(200, draw)
        curriculum.note(kinds, kinds == Attacker.TRAINED)
    after = np.bincount(curriculum.draw(4000, draw))
    assert after[Attacker.TRAINED] > 1.5 * before[Attacker.TRAINED]
    assert (after > before / 2).tolist() == [True, False, True, True, True]
