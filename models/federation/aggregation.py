"""From a round's contributions to one step: zero, clip, discount the late, apply a rule."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from models.federation.clipping import Bounds, Mask, clip, first_bounds
from models.federation.contribution import Contribution
from models.federation.rules import mean, median, multi_krum, reputation, trimmed_mean
from models.model import Model
from models.weights import Floats, Weights

Rule = Literal["reputation", "mean", "median", "trimmed_mean", "multi_krum"]
DEFAULT_RULE: Rule = "reputation"
LATE = 0.5  # what is left of an update for each round that it is late


class Aggregate(NamedTuple):
    step: Floats
    memory: Weights  # for the next round
    zeroed: tuple[str, ...] = ()  # agents
    shortened: tuple[str, ...] = ()
    distrusted: tuple[str, ...] = ()


def combine(model: Model, parts: Sequence[Contribution], memory: Weights, rule: Rule) -> Aggregate:
    sent = [part.delta for part in parts]
    if "bounds" in memory:
        clipped = clip(sent, Bounds(*memory["bounds"].tolist()))
    else:
        clipped = clip(sent, first_bounds(sent, model.task.length))
    worth = np.array([LATE**part.age for part in parts], np.float32)
    if rule == "reputation":
        step, distrusted, memory = reputation.combine(model, parts, clipped, worth, memory)
    else:
        step, distrusted = _memoryless(clipped.updates * worth[:, None], parts, rule)
    bounds = np.array([clipped.bounds.norm, clipped.bounds.largest_value], np.float32)
    named = (
        tuple(part.agent for part in compress(parts, which))
        for which in (clipped.zeroed, clipped.shortened, distrusted)
    )
    return Aggregate(step, memory | {"bounds": bounds}, *named)


def _memoryless(updates: Floats, parts: Sequence[Contribution], rule: Rule) -> tuple[Floats, Mask]:
    members, nobody = [part.members for part in parts], np.zeros(len(parts), bool)
    if rule == "multi_krum":
        return multi_krum.combine(updates, members)
    if rule == "mean":
        return mean.combine(updates, [part.examples for part in parts], members), nobody
    return (median if rule == "median" else trimmed_mean).combine(updates, members), nobody


def accelerate(model: Model, found: Aggregate) -> Aggregate:
    """The global tier's momentum, in Nesterov's form, which overshoots less than the plain one."""
    momentum = model.task.momentum
    velocity = found.step + momentum * found.memory.get("velocity", np.float32(0))
    step = np.asarray(found.step + momentum * velocity, np.float32)
    return found._replace(step=step, memory=found.memory | {"velocity": velocity})


def halted(memory: Weights) -> Weights:
    """After a rejection or a rollback the momentum is gone, and what is known of agents stays."""
    return {name: kept for name, kept in memory.items() if name != "velocity"}
