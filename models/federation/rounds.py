"""The round, as pure functions. The aggregator and the benchmarks both call these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from models.federation import compression
from models.federation.contribution import Contribution
from models.federation.private import privacy
from models.federation.robust import aggregation
from models.federation.robust.aggregation import Aggregate
from models.federation.settings import RoundSettings
from models.mapper import knowledge
from models.model import Model
from models.weights import Weights, flatten, unflatten
from streams.errors import BadInput
from streams.schema.messages import Update
from streams.trust.signing import Refused

DEFAULTS = RoundSettings()


@dataclass(frozen=True)
class Round:
    """An open round: its starting model, and what aggregation keeps between rounds."""

    model: Model  # the head, from which agents train
    memory: Weights = field(default_factory=dict, compare=False)


class Closed(NamedTuple):
    """A round's result, and the agents whose updates were cut down or distrusted."""

    following: Round
    accepted: bool
    zeroed: tuple[str, ...] = ()  # agents
    shortened: tuple[str, ...] = ()
    distrusted: tuple[str, ...] = ()


def age_of(head: Model, update: Update, bases: Mapping[int, str]) -> int:
    """`bases` holds the hash of each version from which an update is still taken."""
    name = f"this fleet's {head.task.name} model"
    if update.schema != head.task.schema:
        raise Refused("schema", f"it was trained on other features than {name} has")
    if bases.get(update.base_version) != update.base_sha256:
        raise Refused("round", f"it does not start from {name} {head.version}")
    return head.version - update.base_version


def screen(head: Model, update: Update, agent: str, now: float, age: int = 0) -> Contribution:
    try:
        delta = compression.unpack(update.tensors, head.size)
        knowledge.unpack(update.cases)
    except BadInput as error:
        raise Refused("tensors", str(error)) from error
    return Contribution(agent, now, update.examples, delta, update.cases, age)


def is_due(settings: RoundSettings, arrivals: Sequence[float], agents: int, now: float) -> bool:
    if not arrivals:
        return False
    overdue = now - min(arrivals) >= settings.deadline_seconds
    enough = len(arrivals) >= min(settings.min_updates, agents)
    return enough and (overdue or len(arrivals) >= settings.quorum * agents)


def close(
    current: Round,
    parts: Sequence[Contribution],
    acceptable: Callable[[Model], bool],
    settings: RoundSettings = DEFAULTS,
    blind: bool = False,
) -> Closed:
    """A version never goes down: a rejected round gives the old weights a new one.

    `blind` is for sums that were encrypted, in which no single update can be looked at.
    """
    model = current.model
    if settings.privacy or blind:
        noise = settings.privacy.noise if settings.privacy else 0.0
        found = Aggregate(privacy.bounded_mean(parts, model.task.length, noise), current.memory)
    else:
        found = aggregation.combine(model, parts, current.memory, settings.rule)
        # Outcomes are facts, so they stay also when the network's step is rejected.
        model = _with_cases(model, [part for part in parts if part.agent not in found.distrusted])
    step, memory, *named = aggregation.accelerate(model, found)
    # A step that is right may still overshoot, and would do so again in every round.
    for share in (1,) if settings.privacy else (1, 0.5, 0.25):
        moved = unflatten(flatten(model.learnt) + share * step, like=model.learnt)
        candidate = Model(model.task, model.weights | moved, model.version + 1)
        if acceptable(candidate):
            kept = memory if share == 1 else aggregation.halted(memory)
            return Closed(Round(candidate, kept), True, *named)
    return Closed(reset(Round(model, memory), model.weights), False, *named)


def reset(current: Round, weights: Weights) -> Round:
    head = Model(current.model.task, weights, current.model.version + 1)
    return Round(head, aggregation.halted(current.memory))


def _with_cases(model: Model, parts: Sequence[Contribution]) -> Model:
    known = model.weights.get(knowledge.KNOWLEDGE)
    if known is None:
        return model
    merged = knowledge.merge(known, [knowledge.unpack(part.cases) for part in parts])
    return Model(model.task, model.weights | {knowledge.KNOWLEDGE: merged}, model.version)
