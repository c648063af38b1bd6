"""A site's part in distillation: its triage network stays at home, and its answers travel."""

import logging
from collections.abc import Sequence

import msgspec

from edge_agent import metrics
from edge_agent.child import Child
from edge_agent.fleet import shadow
from edge_agent.fleet.packer import Packer
from edge_agent.fleet.trainer import LIMIT_SECONDS, Trainer
from edge_agent.pipeline import Pipeline
from models.examples import Examples
from models.federation.distilling import distillation
from models.federation.lesson import Lesson
from models.federation.releasing import rollout
from models.federation.releasing.reference import ReferenceCheck
from models.model import Model
from models.tasks import SHIFT
from models.weights import from_bytes, to_bytes
from streams.schema.messages import Update

log = logging.getLogger(__name__)


class Distiller(Trainer):
    """Trains the agent's own triage network towards the fleet's consensus."""

    def __init__(self, interval: float, origin: Model, pack: Packer) -> None:
        super().__init__(interval, "models.learning.distil")
        self.origin, self._pack, self._check = origin, pack, ReferenceCheck(origin)
        self._trained: Model | None = None

    def start_round(self, consensus: Model, labelled: Examples) -> None:
        origin, task = self.origin, self.origin.task
        weights = to_bytes(origin.weights), to_bytes(consensus.weights)
        lesson = Lesson(task.name, *weights, b"", labelled.to_bytes(), consensus.version)

        def train(child: Child) -> Update | None:
            answer = child.ask(msgspec.msgpack.encode(lesson), LIMIT_SECONDS)
            self._trained = Model(task, from_bytes(answer, origin.weights), consensus.version)
            delta = distillation.shift_of(origin, self._trained) - consensus.weights[SHIFT]
            return self._pack(consensus, delta.ravel(), len(labelled)) if labelled else None

        if labelled or consensus.version:
            self._run(consensus, train)

    def adopt(self, models: dict[str, Model], pipelines: Sequence[Pipeline]) -> None:
        """No aggregator sees this network, so the agent is its own check and its own canary."""
        if self._running or not self._trained:
            return
        trained, self._trained = self._trained, None
        used = models[trained.task.name]
        doubts = [rollout.objection(shadow.trial(p, used, trained)) for p in pipelines]
        if any(doubts) or not self._check(trained):
            log.warning("The distilled model is not used: %s", max(doubts) or "it forgets too much")
            metrics.MODELS_REFUSED.labels("distilled").inc()
        else:
            version = max(trained.version, used.version + 1)
            models[trained.task.name] = Model(trained.task, trained.weights, version)
