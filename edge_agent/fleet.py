"""The agent's side of the fleet: releases in, updates and telemetry out."""

import hashlib
import logging
import time
from collections.abc import Mapping, Sequence

import numpy as np

from edge_agent import metrics
from edge_agent.image_trainer import ImageTrainer
from edge_agent.pipeline import Pipeline
from edge_agent.settings import AgentSettings
from edge_agent.trainer import Trainer
from edge_agent.worker import SiteWorker
from models.examples import Examples
from models.images.rounds import open_round
from models.mapper import knowledge
from models.model import Model, unpack
from models.tasks import FLOW, MAPPER, NOVELTY
from streams.errors import BadInput
from streams.messages import Release, Telemetry
from streams.publisher import BusError, Publisher
from streams.signing import Identity, Refused
from streams.subscriber import Subscriber
from streams.topics import FLEET_TOPICS, Bus

log = logging.getLogger(__name__)
MAX_UNSENT = 100  # with the fleet bus away, newer messages are worth no more than these


def verify(raw: bytes, identity: Identity, now: float) -> Model:
    _, release = identity.unseal(raw, Release, signed_by="aggregator")
    if hashlib.sha256(release.tensors).hexdigest() != release.sha256:
        raise Refused("hash", "the weights are not those that the manifest names")
    if release.expires < now:
        raise Refused("expired", f"{release.task} model {release.version} has expired")
    try:
        return unpack(release)
    except BadInput as error:
        raise Refused("schema", str(error)) from error


class Fleet:
    def __init__(
        self,
        bus: Bus,
        identity: Identity,
        settings: AgentSettings,
        origins: Mapping[str, Model],
        images: ImageTrainer | None = None,
    ) -> None:
        self._bus, self._identity, self._settings = bus, identity, settings
        self._origins, self._publisher = origins, Publisher(bus)
        self._releases = Subscriber(bus, [bus.fleet_topic("models")])
        self._trainer, self._images = Trainer(settings.train_seconds), images
        self._trainers = [self._trainer, *([images] if images else [])]
        self._next_telemetry = self._next_look = 0.0
        self.brokers = bus.hosts

    def connect(self, seconds: float) -> None:
        if not self._releases.positions:
            for kind in FLEET_TOPICS:
                self._publisher.partitions(self._bus.fleet_topic(kind), seconds)
            self._releases.discover({}, seconds)
            self.brokers += self._releases.brokers(seconds)

    def adopt(self, models: dict[str, Model]) -> None:
        for run in self._releases.read(100, 0):
            for raw in run.values:
                try:
                    model = verify(raw, self._identity, time.time())
                except Refused as refusal:
                    log.warning("A release was refused: %r", str(refusal))
                    metrics.MODELS_REFUSED.labels(refusal.reason).inc()
                    continue
                if model.version > models[model.task.name].version:
                    log.info("Adopting %s model %d", model.task.name, model.version)
                    models[model.task.name] = model

    def contribute(self, models: dict[str, Model], workers: Sequence[SiteWorker]) -> None:
        now = time.monotonic()
        for update in filter(None, (trainer.finished() for trainer in self._trainers)):
            self._send(self._bus.fleet_topic("updates"), self._identity.seal(update))
            metrics.UPDATES.labels(update.task).inc()
        if self._images and self._images.is_due(open_round(models)) and self._is_current():
            self._images.start_round(models)
        if now >= self._next_look:
            self._train(models, [worker.pipeline for worker in workers])
        if now >= self._next_telemetry:
            self._next_telemetry = now + self._settings.telemetry_seconds
            self._report(workers)

    def close(self, workers: Sequence[SiteWorker]) -> None:
        for trainer in self._trainers:
            trainer.close()
        self._report(workers)
        self._unsent(seconds=2)
        self._releases.close()

    def _train(self, models: dict[str, Model], pipelines: Sequence[Pipeline]) -> None:
        """Start on the task that has waited longest, of those that have examples."""
        tasks = {FLOW.name, NOVELTY.name, MAPPER.name} | {p.file_settings.task for p in pipelines}
        due = [models[task] for task in sorted(tasks) if self._trainer.is_due(models[task])]
        if not due or not self._is_current():
            return
        for model in sorted(due, key=self._trainer.last_trained):
            ordinary, labelled = map(Examples.join, *(p.examples(model.task) for p in pipelines))
            cases = np.vstack([pipeline.selector.cases for pipeline in pipelines])
            packed = knowledge.pack(cases) if model.task == MAPPER else b""
            origin = self._origins[model.task.name]
            if self._trainer.start(origin, model, ordinary, labelled, packed):
                return
        self._next_look = time.monotonic() + 1

    def _is_current(self) -> bool:
        """An update from an outdated model would only be refused."""
        return bool(self._releases.positions) and self._releases.idle() == set(
            self._releases.positions
        )

    def _report(self, workers: Sequence[SiteWorker]) -> None:
        for worker in workers:
            live = worker.pipeline.events - worker.progress.baseline_events
            counts = live, worker.progress.findings, worker.progress.dead_letters
            report = Telemetry(
                time.time(), worker.site, *counts, worker.lag, worker.pipeline.versions
            )
            self._send(self._bus.fleet_topic("telemetry"), self._identity.seal(report))

    def _send(self, topic: str, value: bytes) -> None:
        if self._unsent() < MAX_UNSENT:
            self._publisher.send(topic, value, self._identity.member.name)

    def _unsent(self, seconds: float = 0) -> int:
        try:
            return self._publisher.unconfirmed(seconds)
        except BusError as error:  # the fleet's troubles never stop detection
            log.error("%s", error)
            return 0
