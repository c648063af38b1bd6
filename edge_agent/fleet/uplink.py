"""The agent's side of the fleet: when it trains, and what it sends."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from edge_agent import metrics
from edge_agent.correlation import teaching
from edge_agent.fleet.distiller import Distiller
from edge_agent.fleet.examples import training_examples
from edge_agent.fleet.image_trainer import ImageTrainer
from edge_agent.fleet.packer import Packer
from edge_agent.fleet.releases import Releases
from edge_agent.fleet.telemetry import Reporter
from edge_agent.fleet.trainer import MIN_EXAMPLES, Trainer, WeightTrainer
from edge_agent.pipeline import Pipeline
from edge_agent.settings import AgentSettings
from edge_agent.worker import SiteWorker
from models.examples import Examples
from models.images.rounds import open_round
from models.mapper import knowledge
from models.model import Model
from models.tasks import (
    ANSWERS,
    FLOW,
    IMAGE,
    IMAGE_BASIS,
    MAPPER,
    NOVELTY,
    PLAN_ANSWERS,
    SIGNALS,
    TASKS,
    TRIAGE,
    Task,
)
from streams.kafka import rights
from streams.kafka.publisher import Publisher
from streams.kafka.topic_watch import TopicWatch
from streams.kafka.topics import Bus, FleetTopic
from streams.schema.messages import Update, VerdictTimes
from streams.schema.status import Standing
from streams.trust.chunks import split
from streams.trust.roster import Identity

log = logging.getLogger(__name__)
NEWS_SECONDS = 10.0  # until a new verdict is reported, so that those which follow it come along


class Fleet:
    """An agent's link to its fleet: it adopts releases, and sends updates and telemetry."""

    def __init__(
        self,
        bus: Bus,
        identity: Identity,
        settings: AgentSettings,
        origins: Mapping[str, Model],
        state_dir: Path,
        pack: Packer,
        images: ImageTrainer | None = None,
        distiller: Distiller | None = None,
    ) -> None:
        self._bus, self._identity, self._settings = bus, identity, settings
        self._origins, self.publisher = origins, Publisher(bus)
        self.releases = Releases(bus, identity, origins, state_dir)
        self._trainer = WeightTrainer(settings.train_seconds, pack)
        self._images, self._distiller = images, distiller
        self._trainers = [each for each in (self._trainer, images, distiller) if each]
        self._next_telemetry = self._next_look = 0.0
        # By task, the time of the newest verdict: in force, in the last training, and sent.
        self._given, self._training, self._trained = (dict[str, float]() for _ in range(3))
        self._connected, self._reporter = (
            False,
            Reporter(self.releases, settings.telemetry_seconds),
        )
        self._stage = metrics.Stage("", "fleet")
        self.brokers, self.standing = bus.hosts, Standing()
        self._watch = TopicWatch(bus, [bus.fleet_topic("models"), bus.fleet_topic("trust")])

    def connect(self, seconds: float) -> None:
        if self._watch.look(seconds) and self._watch.renewed:
            log.warning("The fleet's bus is read anew: %s", self._watch)
            self.releases.downlink.start_again(self._watch.renewed)
            self._watch.renewed.clear()
            self._connected = False
        if not self._connected:
            for kind in ("updates", "models", "trust", "telemetry"):
                self.publisher.partitions(self._bus.fleet_topic(kind), seconds)
            rights.require(self._bus, rights.of_contributor(self._bus))
            self.brokers = self._bus.hosts + self.releases.downlink.messages.brokers(seconds)
            self._connected = not self.releases.downlink.connect(seconds)
            self._watch.look(seconds)  # asking for a topic may just have made it

    def adopt(self, models: dict[str, Model]) -> None:
        self.releases.adopt(models, self._distiller.origin.task.name if self._distiller else "")

    def contribute(self, models: dict[str, Model], workers: Sequence[SiteWorker]) -> None:
        now, pipelines = time.monotonic(), [worker.pipeline for worker in workers]
        for update in filter(None, (trainer.finished() for trainer in self._trainers)):
            self._send_update(workers, update)
        if self._distiller:
            self._distiller.adopt(models, pipelines)
        # An update from an outdated model would only be refused.
        if now >= self._next_look and self.releases.downlink.is_current:
            self._next_look = now + min(self._settings.train_seconds, 5)
            if self._note_verdicts(pipelines):
                self._next_telemetry = min(self._next_telemetry, now + NEWS_SECONDS)
            self._train(models, pipelines)
        if now >= self._next_telemetry:
            self._next_telemetry = now + self._settings.telemetry_seconds
            with self._stage.seconds.time():
                self._report(workers)

    def close(self, workers: Sequence[SiteWorker]) -> None:
        for trainer in self._trainers:
            trainer.close()
        self._report(workers, stopped=True)
        workers[0].outbox.drain("fleet", 2)
        self.releases.downlink.close()

    def _tasks(self, pipeline: Pipeline) -> list[Task]:
        return [FLOW, NOVELTY, SIGNALS, MAPPER, PLAN_ANSWERS, self._triage(pipeline)]

    def _triage(self, pipeline: Pipeline) -> Task:
        return ANSWERS if self._distiller else pipeline.files.task

    def _note_verdicts(self, pipelines: Sequence[Pipeline]) -> bool:
        """Whether there is a new one."""
        earlier, self._given = self._given, {}
        for pipeline in pipelines:
            rulings = pipeline.correlation.verdicts.rulings.values()
            for name, given in teaching.newest(rulings, time.time()).items():
                task = self._triage(pipeline).name if name == TRIAGE.name else name
                self._given[task] = max(self._given.get(task, 0), given)
        return self._given != earlier

    def _is_due(self, trainer: Trainer, task: str) -> bool:
        release = self.releases.head_releases.get(task)
        has_verdicts = self._given.get(task, 0) > self._training.get(task, 0)
        is_called = bool(release and release.called)
        return trainer.is_due(self.releases.heads[task], is_called, has_verdicts)

    def _fewest(self, task: Task) -> int:
        """One verdict makes for more rounds, so it is enough only where the aggregator says so."""
        release = self.releases.head_releases.get(task.name)
        is_enough = release and release.on_verdicts and task.name in self._given
        return 1 if task == ANSWERS or is_enough else MIN_EXAMPLES

    def _train(self, models: dict[str, Model], pipelines: Sequence[Pipeline]) -> None:
        """Start on the task that has waited longest, of those that have examples."""
        if not (self._identity.is_enrolled and self._settings.train):
            return
        heads = self.releases.heads
        if self._images and self._images.is_due(open_round(models)):
            self._images.start_round(models)
        if self._distiller and self._is_due(self._distiller, ANSWERS.name):
            labelled = Examples.join(
                *(training_examples(pipeline, ANSWERS)[1] for pipeline in pipelines)
            )
            self._distiller.start_round(heads[ANSWERS.name], labelled)
            self._training[ANSWERS.name] = self._given.get(ANSWERS.name, 0)
        tasks = {task.name for p in pipelines for task in self._tasks(p) if task != ANSWERS}
        due = [heads[task] for task in sorted(tasks) if self._is_due(self._trainer, task)]
        for head in sorted(due, key=self._trainer.last_trained):
            ordinary, labelled = map(
                Examples.join, *(training_examples(p, head.task) for p in pipelines)
            )
            cases = np.vstack([pipeline.advice.selector.cases for pipeline in pipelines])
            packed = knowledge.pack(cases) if head.task == MAPPER else b""
            origin, fewest = self._origins[head.task.name], self._fewest(head.task)
            if self._trainer.start(origin, head, ordinary, labelled, packed, fewest):
                self._training[head.task.name] = self._given.get(head.task.name, 0)
                return

    def _send_update(self, workers: Sequence[SiteWorker], update: Update) -> None:
        self._trained[update.task] = newest = self._training.get(update.task, 0)
        verdicts = {self._identity.member.name: newest} if newest else {}
        self._send(workers, "updates", self._identity.seal(replace(update, verdicts=verdicts)))
        metrics.UPDATES.labels(update.task).inc()

    def _report(self, workers: Sequence[SiteWorker], stopped: bool = False) -> None:
        verdicts = {
            task: VerdictTimes(given, self._trained.get(task, 0), self._settings.train)
            for task, given in self._given.items()
        }
        for worker in workers:
            pipeline, tasks = worker.pipeline, self._tasks(worker.pipeline)
            idle = [
                t.name
                for t in tasks
                if sum(map(len, training_examples(pipeline, t))) < self._fewest(t)
            ]
            if self._images:
                tasks += [IMAGE_BASIS, IMAGE]
            report = self._reporter.report(
                worker, tasks, idle if self._settings.train else [*TASKS], self.standing
            )
            report = replace(report, stopped=stopped, verdicts=verdicts)
            self._send(workers, "telemetry", self._identity.seal(report))

    def _send(self, workers: Sequence[SiteWorker], kind: FleetTopic, sealed: bytes) -> None:
        """The first site's outbox carries all that the agent owes the fleet."""
        self._stage.received.inc()
        for _, part in split(sealed, "", self._identity):
            workers[0].outbox.send(kind, part, self._identity.member.name)
        self._stage.sent.inc()
