"""The policies that the benchmark compares with the shipped one. All have a shorter course."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor

from bench.cage.flat import Flat
from models.policy.layout import FEATURES
from models.training.policy.attackers import Attacker
from models.training.policy.federation import Course, Progress
from models.training.policy.hierarchy import Hierarchy
from models.training.policy.sites import SITES
from models.weights import Weights, metadata_of

FOLDER = Path(__file__).with_name("trained")
ROUNDS, FURTHER_ROUNDS, SEEDS = 200, 30, (1, 2, 3)
_TOLD = slice(FEATURES.index("severity"), FEATURES.index("containing stops work") + 1)


class Unconditioned(Hierarchy):
    """It sees no role, no stage and no severity."""

    def logits(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        return super().logits(rows.index_fill(2, torch.arange(_TOLD.start, _TOLD.stop), 0))


def _without(attacker: Attacker) -> Course:
    return Course(ROUNDS, attackers={*Attacker} - {attacker})


COURSES = {
    "all_parts": Course(ROUNDS),
    "fixed_reward": Course(ROUNDS, meta_rate=0),
    "no_trained_attacker": _without(Attacker.TRAINED),
    "no_roles_or_stages": Course(ROUNDS, network=Unconditioned),
    "flat": Course(ROUNDS, network=Flat),
    "one_site": Course(ROUNDS, sites=SITES[:1]),
    "without_direct": _without(Attacker.DIRECT),
    "without_sweeping": _without(Attacker.SWEEPING),
}
# These go on from `without_sweeping`.
FURTHER = {
    "sweeping_added": Course(FURTHER_ROUNDS, rate=1e-3),
    "sweeping_alone": Course(FURTHER_ROUNDS, rate=1e-3, attackers={Attacker.SWEEPING}),
}


def course(name: str, seed: int) -> Course:
    start = weights("without_sweeping", seed) if name in FURTHER else None
    return replace((COURSES | FURTHER)[name], seed=seed, start=start)


def save(name: str, seed: int, last: Progress) -> None:
    halves = {key: tensor.astype(np.float16) for key, tensor in last.model.weights.items()}
    learned = json.dumps([round(weight, 2) for weight in last.reward_weights])
    safetensors.numpy.save_file(halves, _path(name, seed), {"reward_weights": learned})


def weights(name: str, seed: int) -> Weights:
    halves = safetensors.numpy.load_file(_path(name, seed))
    return {key: tensor.astype(np.float32) for key, tensor in halves.items()}


def reward_weights(name: str, seed: int) -> list[float]:
    """Alpha, beta and gamma when its training ended."""
    return [*json.loads(metadata_of(_path(name, seed).read_bytes())["reward_weights"])]


def _path(name: str, seed: int) -> Path:
    return FOLDER / f"{name}.{seed}.safetensors"
