"""From a round's contributions to one step: zero, clip, discount the late, apply a rule."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from models.federation.contribution import Contribution
from models.federation.robust.clipping import Bounds, clip, first_bounds
from models.federation.rules import RULES
from models.federation.rules.rule import Gathered
from models.model import Model
from models.weights import Floats, Weights

LATE = 0.5  # what is left of an update for each round that it is late


class Aggregate(NamedTuple):
    """A round's combined step, and the agents whose updates were cut down or distrusted."""

    step: Floats
    memory: Weights  # for the next round
    zeroed: tuple[str, ...] = ()  # agents
    shortened: tuple[str, ...] = ()
    distrusted: tuple[str, ...] = ()


def combine(model: Model, parts: Sequence[Contribution], memory: Weights, rule: str) -> Aggregate:
    sent = [part.delta for part in parts]
    if "bounds" in memory:
        clipped = clip(sent, Bounds(*memory["bounds"].tolist()))
    else:
        clipped = clip(sent, first_bounds(sent, model.task.length))
    worth = np.array([LATE**part.age for part in parts], np.float32)
    step, distrusted, kept = RULES[rule](Gathered(model, parts, clipped, worth, memory))
    norm = max(clipped.bounds.norm, model.task.least_bound)
    bounds = np.array([norm, clipped.bounds.largest_value], np.float32)
    named = (
        tuple(part.agent for part in compress(parts, which))
        for which in (clipped.zeroed, clipped.shortened, distrusted)
    )
    return Aggregate(step, memory | (kept or {}) | {"bounds": bounds}, *named)


def accelerate(model: Model, found: Aggregate) -> Aggregate:
    """The global tier's momentum, in Nesterov's form, which overshoots less than the plain one."""
    momentum = model.task.momentum
    velocity = found.step + momentum * found.memory.get("velocity", np.float32(0))
    step = np.asarray(found.step + momentum * velocity, np.float32)
    return found._replace(step=step, memory=found.memory | {"velocity": velocity})


def halted(memory: Weights) -> Weights:
    """After a rejection or a rollback the momentum is gone, and what is known of agents stays."""
    return {name: kept for name, kept in memory.items() if name != "velocity"}
