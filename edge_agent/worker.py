"""One site's way from its topics through the pipeline and back, with nothing lost on a crash."""

import logging
import time
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge_agent import metrics
from edge_agent.files.watcher import Watcher
from edge_agent.pipeline import Output, Pipeline
from edge_agent.response.post import Post
from edge_agent.settings import AgentSettings
from edge_agent.state import Progress, SiteState, write_arrays
from models.model import Model, unpack
from streams import ocsf, rights
from streams.actions import Proposal
from streams.events import CHUNK_BYTES
from streams.findings import Finding
from streams.messages import DeadLetter
from streams.partitions import Merger, Offsets, Run
from streams.publisher import Publisher
from streams.readers.batches import STRETCH
from streams.recording import Step
from streams.subscriber import Subscriber
from streams.topics import SITE_TOPICS

log = logging.getLogger(__name__)
CHECKPOINT_SHARE = 0.05  # of the time, however large the state grows


class SiteWorker:
    def __init__(
        self,
        site: str,
        topics: tuple[str, ...],
        pipeline: Pipeline,
        state: SiteState,
        post: Post,
        publisher: Publisher,
        settings: AgentSettings,
    ) -> None:
        self.site, self.pipeline, self.state = site, pipeline, state
        self._post, self._publisher, self._settings = post, publisher, settings
        self._existing = topics
        self._topics = {kind: publisher.bus.site_topic(kind, site) for kind in SITE_TOPICS}
        group = publisher.bus.agent_group(site)
        self._subscriber = Subscriber(publisher.bus, publisher.bus.inputs(site, topics), group)
        self._merger, self._watcher = Merger(), Watcher(pipeline.file_settings.watch)
        self.progress = state.progress()
        self.progress.audited = min(self.progress.audited, post.ledger.last_entry)
        if arrays := state.arrays():
            pipeline.restore(arrays)
        self._offsets: Offsets = dict(self.progress.offsets)
        self._redo = deque(state.steps(after=self.progress.step))
        self._unsaved = False
        self._next_checkpoint, self._writer = 0.0, ThreadPoolExecutor(1)
        self._saving: tuple[Progress, Future[Path]] | None = None
        self._connected = False
        self.progress.last_event = self.progress.last_event or time.time()
        self._decoding, self._detecting = (
            metrics.Stage(site, "decode"),
            metrics.Stage(site, "detect"),
        )
        self._publishing, self._unconfirmed = metrics.Stage(site, "publish"), 0

    @property
    def outbox(self) -> int:
        """Of all the agent's sites: they share one publisher."""
        return self._publisher.waiting

    def measure(self) -> None:
        now, adopted = time.time(), self.progress.adopted
        metrics.LAG.labels(self.site).set(self.lag)
        metrics.LAST_EVENT.labels(self.site).set(self.progress.last_event)
        for task, version in self.pipeline.versions.items():
            if task not in adopted or adopted[task][0] != version:
                adopted[task] = version, now
            metrics.MODEL.labels(self.site, task).set(version)
            metrics.MODEL_AGE.labels(self.site, task).set(now - adopted[task][1])
        for task, scorer in self.pipeline.scorers.items():
            metrics.DEVICE.labels(task, scorer.device).set(1)

    @property
    def lag(self) -> int:
        return sum(filter(None, self._subscriber.lags().values()))

    def connect(self, seconds: float, other_brokers: Sequence[str]) -> list[str]:
        """Start on any new partitions, and return the input topics that do not exist yet."""
        if not self._connected:
            self._check_cluster(self._subscriber.cluster_id(seconds))
            bus = self._publisher.bus
            rights.require(bus, rights.of_agent(bus, self.site, self._existing))
            for kind, topic in self._topics.items():
                if topic in self._subscriber.topics or not kind.startswith("events"):
                    self._publisher.partitions(topic, seconds)
            self._connected = True
        self._post.connect(seconds, other_brokers)
        return self._subscriber.discover(self._offsets, seconds)

    def step(self, models: Mapping[str, Model], seconds: float) -> None:
        wanted = self._settings.batch_size
        runs = self._subscriber.read(min(wanted, STRETCH), seconds)
        began, busy = time.monotonic(), bool(runs)
        # A stretch at a time, so that messages are still in the processor's cache when decoded.
        while runs:
            wanted -= sum(map(self._decode, runs))
            runs = self._subscriber.read(min(wanted, STRETCH), 0) if wanted > 0 else []
        if busy:
            self._decoding.seconds.observe(time.monotonic() - began)
        if self._redo:
            self._redo_journal()
        else:
            self._advance(models)
            self._post.attend(self.pipeline, self._pass_on)
        while not self.pipeline.examiner.full and (file := self._watcher.take()):
            self.pipeline.examiner.submit(file)
            self._unsaved = True
        self._publish(self.pipeline.examined())
        if busy:
            metrics.BATCH.labels(self.site).observe(time.monotonic() - began)
        if self._saving and self._saving[1].done():
            self._finish_checkpoint()
        if self._unsaved and not self._saving and began >= self._next_checkpoint:
            self._begin_checkpoint(patience=0.5)

    def checkpoint(self, patience: float) -> bool:
        self._finish_checkpoint()
        delivered = self._begin_checkpoint(patience)
        self._finish_checkpoint()
        return delivered

    def _begin_checkpoint(self, patience: float) -> bool:
        """The one order: 1. delivery confirmed, 2. arrays written, 3. their offsets, 4. commit.

        Until the first succeeds the others wait, so a crash repeats findings and never loses one.
        Detection goes on during the second.
        """
        began = time.monotonic()
        delivered = self._publisher.unconfirmed(patience) == 0
        self._publishing.seconds.observe(time.monotonic() - began)
        self._publishing.errors.inc(not delivered)
        if delivered:
            self._publishing.sent.inc(self._unconfirmed)
            self._unconfirmed = 0
        if delivered and self._unsaved:
            progress = replace(self.progress, offsets=tuple(self._offsets.items()))
            file, arrays = self.state.spare_file(), self.pipeline.snapshot()
            self._saving = progress, self._writer.submit(write_arrays, file, arrays)
            self._unsaved = False
        took = time.monotonic() - began
        self._next_checkpoint = began + max(
            self._settings.checkpoint_seconds, took / CHECKPOINT_SHARE
        )
        return delivered

    def _finish_checkpoint(self) -> None:
        if self._saving:
            (progress, arrays), self._saving = self._saving, None
            self.state.save(progress, arrays.result())
            self._subscriber.commit(dict(progress.offsets))
            metrics.CHECKPOINT.labels(self.site).set_to_current_time()

    def keep_baseline(self) -> None:
        self.pipeline.forget_reports()
        self.progress.baseline_events, self._unsaved = self.pipeline.events, True
        self.checkpoint(patience=0)

    def close(self) -> None:
        self._writer.shutdown()
        self._watcher.close()
        self._post.close()
        self.pipeline.close()
        self._subscriber.close()
        self.state.close()

    def _check_cluster(self, cluster_id: str) -> None:
        if self.progress.cluster_id == cluster_id:
            return
        if self.progress.cluster_id:
            log.warning(
                "%s: this is another Kafka cluster, so it is read from its start", self.site
            )
        self._offsets.clear()
        self._redo.clear()
        self.state.clear_journal()
        self.progress.cluster_id, self._unsaved = cluster_id, True
        self.checkpoint(patience=0.5)

    def _decode(self, run: Run) -> int:
        """Returns how much of a batch it fills: a chunk of a file counts as many messages."""
        before = self._merger.decoded
        bad = self._merger.add(run)
        events = self._merger.decoded - before
        self._decoding.received.inc(len(run.values))
        self._decoding.sent.inc(events)
        self._decoding.errors.inc(len(bad))
        self._decoding.dropped.inc(max(len(run.values) - events - len(bad), 0))
        if events:
            self.progress.last_event = time.time()
        metrics.MESSAGES.labels(self.site).inc(len(run.values))
        for index, reason in bad:
            value = run.values[index]
            letter = DeadLetter(
                topic=run.partition.topic,
                partition=run.partition.number,
                offset=run.offsets[index],
                reason=reason,
                size=len(value),
                value=value[:CHUNK_BYTES],
            )
            self._publisher.send(self._topics["deadletters"], msgspec.json.encode(letter))
        self.progress.dead_letters += len(bad)
        metrics.DEAD_LETTERS.labels(self.site).inc(len(bad))
        return len(run.values) * (
            STRETCH if run.partition.topic == self._topics["events.file"] else 1
        )

    def _advance(self, models: Mapping[str, Model]) -> None:
        partitions = self._subscriber.positions.keys()
        # A file's time says nothing about the network's, so nothing waits for one.
        files = {p for p in partitions if p.topic == self._topics["events.file"]}
        cut = self._offsets | self._merger.next_cut(partitions - files - self._subscriber.idle())
        versions = {name: model.version for name, model in models.items()}
        if cut != self._offsets or versions != self.pipeline.versions:
            for name, model in models.items():
                if model.version != self.pipeline.versions[name]:
                    self.state.keep_model(model, first_step=self.progress.step + 1)
                    self.pipeline.swap(model)
            step = Step(tuple(cut.items()), versions)
            self._apply(self.state.write_step(step), step)
        held_back = files if self.pipeline.examiner.full else set()
        self._subscriber.pause_only(self._merger.crowded() | held_back)

    def _pass_on(self) -> None:
        """What people said goes through the journal, so that a replay hears it in its place."""
        audited, feedback = self._post.publish(after=self.progress.audited)
        if feedback:
            step = Step(tuple(self._offsets.items()), self.pipeline.versions, tuple(feedback))
            self._apply(self.state.write_step(step), step)
        self._unsaved |= audited != self.progress.audited
        self.progress.audited = audited

    def _redo_journal(self) -> None:
        """After a crash, go through the same cuts with the same models as before it."""
        while self._redo:
            number, step = self._redo[0]
            positions, idle = self._subscriber.positions, self._subscriber.idle()
            if any(positions.get(p, end) < end and p not in idle for p, end in step.cut):
                return
            if step.versions != self.pipeline.versions:
                for stored in self.state.models():
                    if step.versions.get(stored.task) == stored.version:
                        self.pipeline.swap(unpack(stored))
            self._apply(number, step)
            self._redo.popleft()

    def _apply(self, number: int, step: Step) -> None:
        events = self._merger.take(step.offsets)
        with self._detecting.seconds.time():
            outputs = self.pipeline.hear(step.feedback) + self.pipeline.process(events)
        self._detecting.received.inc(len(events))
        self._publish(outputs)
        self._offsets, self.progress.step, self._unsaved = step.offsets, number, True
        metrics.EVENTS.labels(self.site).inc(len(events))

    def _publish(self, outputs: list[Output]) -> None:
        if proposals := [o for o in outputs if isinstance(o, Proposal)]:
            self._post.stage.received.inc(len(proposals))
            with self._post.stage.seconds.time():
                self._post.propose(proposals, self.pipeline)
        for output in (o for o in outputs if not isinstance(o, Proposal)):
            self._unsaved = True
            self._publisher.send(self._topics["findings"], ocsf.encode(output), output.id)
            self._publishing.received.inc()
            self._unconfirmed += 1
            if isinstance(output, Finding):
                self._detecting.sent.inc()
                self._detecting.errors.inc(output.behaviour == "unexamined")
                self.progress.findings += 1
                metrics.FINDINGS.labels(
                    self.site, output.behaviour, output.severity.name.lower()
                ).inc()
