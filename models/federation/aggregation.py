"""From a round's contributions to one step."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from models.federation.clipping import Bounds, clip
from models.federation.contribution import Contribution
from models.federation.rules import mean
from models.model import Model
from models.weights import Floats, Weights

Rule = Literal["mean"]
DEFAULT_RULE: Rule = "mean"
LATE = 0.5  # what is left of an update for each round that it is late


class Aggregate(NamedTuple):
    step: Floats
    memory: Weights  # for the next round
    zeroed: tuple[str, ...] = ()  # agents
    shortened: tuple[str, ...] = ()
    distrusted: tuple[str, ...] = ()


def combine(model: Model, parts: Sequence[Contribution], memory: Weights, rule: Rule) -> Aggregate:
    bounds = Bounds(*memory.get("bounds", np.zeros(0)).tolist())
    clipped = clip(np.stack([part.delta for part in parts]), bounds)
    updates = clipped.updates * np.array([[LATE**part.age] for part in parts], np.float32)
    following = np.array([clipped.bounds.norm, clipped.bounds.largest_value], np.float32)
    return Aggregate(
        mean.combine(updates, [part.examples for part in parts]), memory | {"bounds": following}
    )


def accelerate(model: Model, found: Aggregate) -> Aggregate:
    """The global tier's momentum."""
    step = found.step + model.task.momentum * found.memory.get("velocity", np.float32(0))
    return found._replace(step=step, memory=found.memory | {"velocity": step})


def halted(memory: Weights) -> Weights:
    """After a rejection or a rollback the momentum is gone, and what is known of agents stays."""
    return {name: kept for name, kept in memory.items() if name != "velocity"}
