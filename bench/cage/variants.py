"""The policies that the benchmark compares with the shipped one. All have the same short course."""

from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from bench.cage.flat import FlatLearner
from models.policy.layout import ANCHORS
from models.training.policy.attackers import Attacker
from models.training.policy.federation import Course
from models.training.policy.sites import SITES
from models.weights import Floats, Weights

FOLDER = Path(__file__).with_name("trained")
ROUNDS, FURTHER_ROUNDS = 80, 24


def no_embedding(traits: NDArray[np.int64]) -> Floats:
    return np.zeros((len(traits), len(ANCHORS)), np.float32)


COURSES = {
    "short": Course(ROUNDS),
    "flat": Course(ROUNDS, student=FlatLearner),
    "unconditioned": Course(ROUNDS, embed=no_embedding),
    "one_site": Course(ROUNDS, sites=SITES[:1]),
    "without_direct": Course(ROUNDS, attackers={*Attacker} - {Attacker.DIRECT}),
    "without_sweeping": Course(ROUNDS, attackers={*Attacker} - {Attacker.SWEEPING}),
}
# These go on from `without_sweeping`.
FURTHER = {
    "sweeping_added": Course(FURTHER_ROUNDS),
    "sweeping_alone": Course(FURTHER_ROUNDS, attackers={Attacker.SWEEPING}),
}


def path(name: str) -> Path:
    return FOLDER / f"{name}.safetensors"


def weights(name: str) -> Weights:
    return safetensors.numpy.load_file(path(name))
