"""The round, as pure functions. The aggregator and the benchmarks both call these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from models.federation import fedavg
from models.federation.clipping import Bounds, clip
from models.mapper import knowledge
from models.model import Model
from models.weights import Floats, flatten, from_bytes, unflatten
from streams.errors import BadInput
from streams.messages import Update
from streams.signing import Refused

COMBINE = {"delta": fedavg.combine}


class RoundSettings(Struct, frozen=True, forbid_unknown_fields=True):
    quorum: Annotated[float, Meta(gt=0, le=1)] = 1.0  # the share of agents that closes a round
    deadline_seconds: Annotated[float, Meta(gt=0)] = 600.0  # from a round's first update
    min_updates: Annotated[int, Meta(ge=1)] = 2  # at the deadline, unless the fleet is smaller
    last_version: Annotated[int, Meta(ge=0)] | None = None  # training stops here


@dataclass(frozen=True)
class Round:
    model: Model
    bounds: Bounds = field(default_factory=Bounds)
    # The last step, for a task with momentum. Empty at the start and after a rejection.
    velocity: Floats = field(default_factory=lambda: np.zeros(0, np.float32), compare=False)


class Contribution(NamedTuple):
    agent: str
    arrived: float
    examples: int
    delta: Floats
    cases: bytes = b""  # for the knowledge base


class Closed(NamedTuple):
    following: Round
    accepted: bool
    zeroed: int
    shortened: int


def screen(current: Round, update: Update, agent: str, now: float) -> Contribution:
    model = current.model
    if update.schema != model.task.schema:
        raise Refused("schema", "it was trained on other features")
    if (update.base_version, update.base_sha256) != (model.version, model.sha256):
        raise Refused("round", f"it does not start from this fleet's model {model.version}")
    try:
        delta = flatten(from_bytes(update.tensors, like=model.learnt))
        knowledge.unpack(update.cases)
    except BadInput as error:
        raise Refused("tensors", str(error)) from error
    return Contribution(agent, now, update.examples, delta, update.cases)


def is_due(settings: RoundSettings, arrivals: Sequence[float], agents: int, now: float) -> bool:
    if not arrivals:
        return False
    overdue = now - min(arrivals) >= settings.deadline_seconds
    enough = len(arrivals) >= min(settings.min_updates, agents)
    return enough and (overdue or len(arrivals) >= settings.quorum * agents)


def close(
    current: Round, contributions: Sequence[Contribution], acceptable: Callable[[Model], bool]
) -> Closed:
    """A version never goes down: a rejected round gives the old weights a new one."""
    model = current.model
    clipped = clip(np.stack([part.delta for part in contributions]), current.bounds)
    step = COMBINE[model.task.contribution](clipped.updates, [p.examples for p in contributions])
    if current.velocity.size:
        step = step + model.task.momentum * current.velocity
    if (known := model.weights.get(knowledge.KNOWLEDGE)) is not None:
        # Outcomes are facts, so they stay also when the network's step is rejected.
        reports = [knowledge.unpack(part.cases) for part in contributions]
        merged = {knowledge.KNOWLEDGE: knowledge.merge(known, reports)}
        model = Model(model.task, model.weights | merged, model.version)
    weights = model.weights | unflatten(flatten(model.learnt) + step, like=model.learnt)
    candidate = Model(model.task, weights, model.version + 1)
    accepted = acceptable(candidate)
    released = candidate if accepted else Model(model.task, model.weights, candidate.version)
    velocity = step if accepted and model.task.momentum else step[:0]
    following = Round(released, clipped.bounds, velocity)
    return Closed(following, accepted, clipped.zeroed, clipped.shortened)
