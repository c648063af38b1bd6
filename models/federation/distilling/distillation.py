"""Federated distillation, for agents whose triage networks differ or must stay at home.

A site sends no weights, only how far its answers on shared synthetic states have moved from the
starting model's. Each site then fits its own network to the fleet's mean of those shifts.
"""

from functools import cache

import numpy as np

from models.examples import Examples
from models.model import Model
from models.pe.features import HEADER_FEATURES
from models.runtime.inference import Scorer
from models.tasks import ANSWERS, SHIFT, STATES
from models.weights import Floats


@cache
def rehearsed() -> Examples:
    """Their headers are the same in every release, so that a stored consensus keeps its meaning."""
    return Examples.read(ANSWERS.shipped("states"))


@cache
def states() -> Floats:
    """The rehearsed rows, then crosses of two: a model moves most between what it knows."""
    rows, draw = rehearsed().rows, np.random.RandomState(0)  # whose stream numpy never changes
    first, second = rows[draw.randint(len(rows), size=(2, STATES - len(rows)))]
    of_first = np.ones(first.shape, bool)
    of_first[:, :HEADER_FEATURES] = draw.rand(len(first), HEADER_FEATURES) < 0.5
    return np.vstack([rows, np.where(of_first, first, second)])


def shift_of(origin: Model, trained: Model) -> Floats:
    return Scorer(trained)(states()) - Scorer(origin)(states())


def targets(origin: Model, consensus: Model) -> Floats:
    moved = (Scorer(origin)(states()) + consensus.weights[SHIFT]).clip(min=1e-6)
    return np.asarray(moved / moved.sum(axis=1, keepdims=True), np.float32)
