"""Each defender of the benchmark, by name."""

from functools import partial

import torch

from bench.cage import rules, variants
from bench.cage.judge import Defender
from models.model import shipped
from models.policy.picture import choice
from models.runtime.inference import Scorer
from models.tasks import POLICY

RULES: dict[str, Defender] = {
    "nothing": rules.nothing,
    "best_rule": rules.best_rule,
    "severity": rules.by_severity,
    "severity_restoring_all": partial(rules.by_severity, restore_from=0),
}


def defender(name: str, seed: int = 0) -> Defender:
    """A rule, the shipped policy, or a variant that was trained with that seed."""
    torch.set_num_threads(1)
    if name in RULES:
        return RULES[name]
    if name == POLICY.name:
        policy = Scorer(shipped(POLICY))
        return lambda picture: choice(policy(picture.rows()))
    network = (variants.COURSES | variants.FURTHER)[name].network().requires_grad_(False)
    network.load_state_dict({n: torch.tensor(w) for n, w in variants.weights(name, seed).items()})
    return lambda picture: choice(network(torch.from_numpy(picture.rows())).numpy())
