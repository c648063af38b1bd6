"""One site's way from its input through the pipeline and back, with nothing lost on a crash."""

import secrets
import time
from collections import deque
from collections.abc import Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge_agent import checkpoint_file, faults, metrics, recovery
from edge_agent.clocks import SensorClocks
from edge_agent.files.watcher import Watcher
from edge_agent.intake import Intake, WentBack
from edge_agent.outbox import Outbox
from edge_agent.pipeline import Output, Pipeline
from edge_agent.response.assembly import responder_of
from edge_agent.response.desk import Signers
from edge_agent.response.post import Post
from edge_agent.settings import AgentSettings, SiteSettings
from edge_agent.state import Progress, SiteState
from models.model import Model
from streams import ocsf, rights
from streams.actions import Proposal
from streams.batch import Batch
from streams.events import CHUNK_BYTES
from streams.findings import Finding, Severity
from streams.messages import DeadLetter
from streams.partitions import Merger, Offsets, Partition, Run
from streams.publisher import BusError, Publisher
from streams.readers.batches import STRETCH
from streams.readers.follow import Follower
from streams.readers.source import Problem
from streams.recording import Step
from streams.topics import SITE_TOPICS, Bus

CHECKPOINT_SHARE = 0.05  # of the time, however large the state grows
RECHECK_SECONDS = 2.0
MAX_LINES = 8192  # of followed logs in a batch: each is an object, not a row of columns


class SiteWorker:
    def __init__(
        self,
        site: str,
        configured: SiteSettings,
        pipeline: Pipeline,
        bus: Bus,
        folder: Path,
        settings: AgentSettings,
        responders: Signers,
    ) -> None:
        """The pipeline comes with the starting models, and goes on with the last ones adopted."""
        self.site, self.pipeline, self._settings = site, pipeline, settings
        self._starts, self._configured = dict(pipeline.models), configured
        with recovery.reserve(folder, site):
            torn = recovery.set_aside_torn(folder, site)
            self.state = SiteState(folder, site)
            self.outbox = Outbox(folder, site, int(settings.outbox_mb * (1 << 20)))
            responder = responder_of(site, configured, folder)
        self.publisher, self._bus, self._existing = Publisher(bus), bus, configured.topics
        share = configured.own_share
        self.post = Post(site, responder, responders, self.publisher, self.outbox, share)
        self.progress = recovery.resume(site, self.state, pipeline)
        self._check_ledger("torn_ledger" in torn)
        for model in {m.task.name: m for m in recovery.kept_models(site, self.state)}.values():
            pipeline.swap(model)

        self._topics = {kind: bus.site_topic(kind, site) for kind in SITE_TOPICS}
        self._watcher, self._clocks = Watcher(pipeline.file_settings.watch), SensorClocks(site)
        self.follower: Follower | None = None
        if configured.follow:
            self.follower = Follower(configured.follow, self.progress.logs, self._complain)
        self._offsets: Offsets = dict(self.progress.offsets)
        self._intake = Intake(self.publisher, site, configured, self._offsets)
        self._merger = Merger()
        # Followed logs are not in the journal, so there is no order to go through again.
        self._redo = deque([] if self.follower else self._unfinished_steps())
        self._unsaved = self._connected = self.is_busy = False
        self._next_checkpoint, self._writer = 0.0, ThreadPoolExecutor(1)
        self._saving: tuple[Progress, Future[Path]] | None = None
        self.progress.last_event = self.progress.last_event or time.time()
        self._decoding, self._detecting = (
            metrics.Stage(site, "decode"),
            metrics.Stage(site, "detect"),
        )
        self._publishing, self._unconfirmed = metrics.Stage(site, "publish"), 0
        self._check_share(str(share))

    def measure(self) -> None:
        now, adopted = time.time(), self.progress.adopted
        metrics.LAG.labels(self.site).set(self.lag)
        metrics.OUTBOX_BYTES.labels(self.site).set(self.outbox.size)
        metrics.LAST_EVENT.labels(self.site).set(self.progress.last_event)
        for task, version in self.pipeline.versions.items():
            if task not in adopted or adopted[task][0] != version:
                adopted[task] = version, now
            metrics.MODEL.labels(self.site, task).set(version)
            metrics.MODEL_AGE.labels(self.site, task).set(now - adopted[task][1])
        metrics.DEVICE.clear()  # a model may have left CUDA
        for task, scorer in self.pipeline.scorers.items():
            metrics.DEVICE.labels(task, scorer.device).set(1)

    @property
    def title(self) -> str:
        share = self._configured.own_share
        return f"share {share} of {self.site}" if share.of > 1 else self.site

    @property
    def lag(self) -> int:
        return self._intake.backlog

    def connect(self, seconds: float) -> list[str]:
        """Start on any new partitions, and return the input topics that do not exist yet."""
        if not self._connected:
            self._check_cluster(self._intake.cluster_id(seconds))
            rights.require(self._bus, rights.of_agent(self._bus, self.site, self._existing))
            for kind, topic in self._topics.items():
                if topic in self._intake.topics or not kind.startswith("events"):
                    self.publisher.partitions(topic, seconds)
            self.outbox.open("site", self.publisher)
            self._connected = True
        self.post.connect(seconds)
        self._check_topics(seconds)
        return self._intake.begin(seconds)

    def step(self, models: Mapping[str, Model], seconds: float, is_idle: bool = False) -> None:
        if self.outbox.is_choked:
            self.outbox.pump()
            self.post.tick(self.pipeline)
            time.sleep(seconds)
            return
        wanted = self._settings.batch_size
        seconds *= not (self.follower and self.follower.behind)
        runs = self._read(1 if is_idle else wanted, seconds)
        began, busy = time.monotonic(), bool(runs)
        # A stretch at a time, so that messages are still in the processor's cache when decoded.
        while runs:
            wanted -= sum(map(self._decode, runs))
            runs = self._read(wanted, 0) if wanted > 0 else []
        if busy:
            self._decoding.seconds.observe(time.monotonic() - began)
        else:
            self._intake.pass_emptied()
        if self._redo:
            self._redo_journal()
            self.post.tick(self.pipeline)
        else:
            self._advance(models)
            busy |= self._follow()
            self.post.plan(self.pipeline, self.progress.findings)
            self.post.attend(self.pipeline, self._pass_on)
        while not self.pipeline.examiner.full and (file := self._watcher.take()):
            self.pipeline.examiner.submit(file)
            self._unsaved = True
        self._publish(self.pipeline.examined())
        self.outbox.pump()
        self.is_busy = busy or bool(self.outbox.waiting("site"))
        if busy:
            metrics.BATCH.labels(self.site).observe(time.monotonic() - began)
        if self._saving and self._saving[1].done():
            self._finish_checkpoint()
        if self._unsaved and not self._saving and began >= self._next_checkpoint:
            self._begin_checkpoint()

    def checkpoint(self, patience: float) -> bool:
        """Gives Kafka that long to confirm. True if all is saved."""
        self._finish_checkpoint()
        self.outbox.drain("site", patience)
        self._begin_checkpoint()
        self._finish_checkpoint()
        return not self._unsaved

    def _begin_checkpoint(self) -> None:
        """The one order: 1. output confirmed or on disk, 2. arrays, 3. their offsets, 4. commit.

        Until the first succeeds the others wait, so a crash repeats findings and never loses one.
        Detection goes on while the arrays reach the disk.
        """
        began = time.monotonic()
        safe = self.outbox.keep() and not self.post.is_behind
        self._publishing.seconds.observe(time.monotonic() - began)
        self._publishing.errors.inc(not safe)
        if safe:
            self._publishing.sent.inc(self._unconfirmed)
            self._unconfirmed = 0
        if safe and self._unsaved:
            progress = replace(
                self.progress,
                offsets=tuple(self._offsets.items()),
                logs=self.follower.positions() if self.follower else self.progress.logs,
                mark=secrets.randbits(53),
            )
            with faults.writing(self.site, "the checkpoint"):
                file = self.state.spare_file()
                checkpoint_file.write(file, self.pipeline.snapshot(), progress.mark)
                self._saving = progress, self._writer.submit(checkpoint_file.sync, file)
                self._unsaved = False
        took = time.monotonic() - began
        self._next_checkpoint = began + max(
            self._settings.checkpoint_seconds, took / CHECKPOINT_SHARE
        )

    def _finish_checkpoint(self) -> None:
        if not self._saving:
            return
        (progress, arrays), self._saving = self._saving, None
        unsaved, self._unsaved = self._unsaved, True
        with faults.writing(self.site, "the checkpoint"):
            self.state.save(progress, arrays.result())
            self._unsaved = unsaved
            if self._intake.has_begun:
                self._intake.commit(dict(progress.offsets))
            metrics.CHECKPOINT.labels(self.site).set_to_current_time()

    def keep_baseline(self) -> None:
        self.pipeline.forget_reports()
        self.progress.baseline_events, self._unsaved = self.pipeline.events, True
        self.checkpoint(patience=0)

    def close(self) -> None:
        self.outbox.keep()
        self._writer.shutdown()
        for part in (self._watcher, self.follower, self.post, self.pipeline, self._intake):
            if part:
                part.close()
        self.outbox.close()
        self.state.close()

    def _unfinished_steps(self) -> list[tuple[int, Step]]:
        try:
            return self.state.steps(after=self.progress.step)
        except ValueError as error:
            faults.note(self.site, "torn_state", f"the journal is passed over: {error}")
            return []

    def _check_ledger(self, is_torn: bool) -> None:
        ledger = self.post.ledger
        if not is_torn and self.progress.audited <= ledger.last_entry:
            return
        if not is_torn:
            faults.note(self.site, "torn_ledger", "it has lost entries, so all is back to advice")
        self.progress.audited = ledger.last_entry
        with ledger.alone():
            ledger.halt_for_damage(time.time())

    def _check_share(self, share: str) -> None:
        """Every offset is kept, so a partition that comes back goes on where the state left it."""
        before, self.progress.share = self.progress.share, share
        if before != share and (self._offsets or self._redo):
            told = f"it was {before} and is {share}; verdicts and actions do not move with hosts"
            faults.note(self.site, "share_changed", told)
            self._start_again(())

    def _check_cluster(self, cluster_id: str) -> None:
        if self.progress.cluster_id == cluster_id:
            return
        if self.progress.cluster_id:
            told = "this is another Kafka cluster, so it is read from its start"
            faults.note(self.site, "topic_recreated", told)
        self.progress.cluster_id, self.progress.topic_ids = cluster_id, {}
        self._start_again({partition.topic for partition in self._offsets})

    def _check_topics(self, seconds: float) -> bool:
        """True if one was deleted and made again; its old offsets then mean nothing."""
        ids, known = self._intake.topic_ids(seconds), self.progress.topic_ids
        renewed = {topic for topic in ids.keys() & known.keys() if ids[topic] != known[topic]}
        self.progress.topic_ids = known | ids
        if renewed:
            told = f"{', '.join(sorted(renewed))} was made again, so it is read from its start"
            faults.note(self.site, "topic_recreated", told)
            self._start_again(renewed)
        return bool(renewed)

    def _start_again(self, topics: Collection[str]) -> None:
        """The journal ends here, since its cuts no longer name the same messages."""
        self._judge_held()
        self._offsets = {p: at for p, at in self._offsets.items() if p.topic not in topics}
        if topics or self._intake.has_begun:
            self._intake.close()
            self._intake = Intake(self.publisher, self.site, self._configured, self._offsets)
        self._redo.clear()
        with faults.writing(self.site, "the journal"):
            self.state.clear_journal()
        self._unsaved = True
        self.checkpoint(patience=0)

    def _judge_held(self) -> None:
        cut = self._offsets | self._merger.next_cut(awaited=())
        self._apply(self.progress.step, Step(tuple(cut.items()), self.pipeline.versions))
        self._merger = Merger()

    def _read(self, wanted: int, seconds: float) -> list[Run]:
        try:
            return self._intake.read(min(wanted, STRETCH), seconds)
        except WentBack as back:
            self._went_back(back.partition, back.offset)
            return []

    def _went_back(self, partition: Partition, offset: int) -> None:
        """All partitions are then read anew, from where their events were judged."""
        try:
            is_new = self._check_topics(RECHECK_SECONDS)
        except BusError:
            is_new = False
        if not is_new:
            told = f"{partition.topic} went back to offset {offset}, and is read from there"
            faults.note(self.site, "offsets_rewound", told)
            self._judge_held()
            self._offsets[partition] = offset
            self._start_again(())
        with suppress(BusError):  # then the next `connect` does it
            self._intake.begin(RECHECK_SECONDS)

    def _follow(self) -> bool:
        if not self.follower or self.pipeline.examiner.full:
            return False
        if events := self.follower.read(min(self._settings.batch_size, MAX_LINES)):
            for counter in (self._decoding.received, self._decoding.sent):
                counter.inc(len(events))
            self.progress.last_event, self._unsaved = time.time(), True
            self._process(Batch.of(events))
        return bool(events)

    def _complain(self, problem: Problem) -> None:
        faults.note(self.site, "log_unreadable", repr(str(problem)))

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
            self.outbox.send("deadletters", msgspec.json.encode(letter), None)
        self.progress.dead_letters += len(bad)
        metrics.DEAD_LETTERS.labels(self.site).inc(len(bad))
        return len(run.values) * (
            STRETCH if run.partition.topic == self._topics["events.file"] else 1
        )

    def _advance(self, models: Mapping[str, Model]) -> None:
        partitions = self._intake.positions.keys()
        # A file's time says nothing about the network's, so nothing waits for one.
        files = {p for p in partitions if p.topic == self._topics["events.file"]}
        cut = self._offsets | self._merger.next_cut(partitions - files - self._intake.idle())
        versions = {name: model.version for name, model in models.items()}
        if cut != self._offsets or versions != self.pipeline.versions:
            for name, model in models.items():
                if model.version != self.pipeline.versions[name]:
                    with faults.writing(self.site, "the model"):
                        self.state.keep_model(model, first_step=self.progress.step + 1)
                    self.pipeline.swap(model)
            self._take_step(Step(tuple(cut.items()), versions))
        held_back = files if self.pipeline.examiner.full else set()
        self._intake.pause_only(self._merger.crowded() | held_back)

    def _pass_on(self) -> bool:
        """What people said goes through the journal, so that a replay hears it in its place."""
        before = self.progress.audited
        self.progress.audited, feedback = self.post.publish(after=before)
        if feedback:
            cut = tuple(self._offsets.items())
            self._take_step(Step(cut, self.pipeline.versions, tuple(feedback)))
        self._unsaved |= self.progress.audited != before
        return self.progress.audited != before

    def _take_step(self, step: Step) -> None:
        number = self.progress.step
        # Without its entry, a restart reads the same events, only perhaps in another order.
        with faults.writing(self.site, "the journal"):
            number = self.state.write_step(step)
        self._apply(number, step)

    def _redo_journal(self) -> None:
        """After a crash, go through the same cuts with the same models as before it.

        A broker that is away or silent is waited for: going on would skip the cut's events.
        """
        while self._redo and self._intake.has_begun:
            number, step = self._redo[0]
            positions, lags = self._intake.positions, self._intake.lags()
            if any(positions.get(p, end) < end and lags[p] != 0 for p, end in step.cut):
                return
            for task, version in step.versions.items() - self.pipeline.versions.items():
                kept = recovery.kept_models(self.site, self.state, version)
                for model in (*self._starts.values(), *kept):
                    if (model.task.name, model.version) == (task, version):
                        self.pipeline.swap(model)
            self._apply(number, step)
            self._redo.popleft()

    def _apply(self, number: int, step: Step) -> None:
        self._publish(self.pipeline.hear(step.feedback))
        self._process(self._merger.take(step.offsets))
        self._offsets, self.progress.step, self._unsaved = step.offsets, number, True

    def _process(self, events: Batch) -> None:
        with self._detecting.seconds.time():
            outputs = self.pipeline.process(events)
        self._clocks.note(events)
        self._detecting.received.inc(len(events))
        self._publish(outputs)
        metrics.EVENTS.labels(self.site).inc(len(events))

    def _publish(self, outputs: list[Output]) -> None:
        for output in (o for o in outputs if not isinstance(o, Proposal)):
            self._unsaved = True
            minor = output.severity < Severity.MEDIUM
            self.outbox.send("findings", ocsf.encode(output), output.id, minor)
            self._publishing.received.inc()
            self._unconfirmed += 1
            if isinstance(output, Finding):
                self._detecting.sent.inc()
                self._detecting.errors.inc(output.behaviour == "unexamined")
                self.progress.findings += 1
                metrics.FINDINGS.labels(
                    self.site, output.behaviour, output.severity.name.lower()
                ).inc()
        if proposals := [o for o in outputs if isinstance(o, Proposal)]:
            self.outbox.pump()  # findings need not wait for the ledger to reach the disk
            self.post.stage.received.inc(len(proposals))
            with self.post.stage.seconds.time():
                self.post.propose(proposals, self.pipeline)
