"""One site in the running agent: its parts are put together here, and each gets its turn."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge_agent import faults, metrics
from edge_agent.dispatcher import Dispatcher, message_of
from edge_agent.files.watcher import Watcher
from edge_agent.history.questions.service import Questions
from edge_agent.history.site_history import SiteHistory
from edge_agent.ingest import continuity
from edge_agent.ingest.intake import WentBack
from edge_agent.ingest.site_input import SiteInput
from edge_agent.outputs.outputs import Outputs
from edge_agent.pipeline import Pipeline
from edge_agent.processor import Processor
from edge_agent.response.assembly import parts_of, responder_of
from edge_agent.response.control.command_handler import Signers
from edge_agent.response.control.own_indicators import OwnIndicators
from edge_agent.response.control.publishing import LedgerPublisher
from edge_agent.response.control.service import ResponseService
from edge_agent.settings import RELOADED, AgentSettings, SiteSettings
from edge_agent.state import recovery
from edge_agent.state.checkpoints import Checkpoints
from edge_agent.state.journal import Journal
from edge_agent.state.outbox import Outbox
from edge_agent.state.site_state import SiteState
from edge_agent.state.site_topics import SiteTopics
from edge_agent.state.unsaved import Unsaved
from models.model import Model
from streams.kafka import rights
from streams.kafka.publisher import BusError, Publisher
from streams.kafka.topics import SITE_TOPICS, Bus
from streams.local_topics import Message
from streams.trust.signing import GatewayKey

RECHECK_SECONDS, REFRESH_SECONDS = 2.0, 2.0


class SiteWorker:
    """Runs one site from its input to its output, and loses nothing in a crash."""

    def __init__(
        self,
        site: str,
        configured: SiteSettings,
        pipeline: Pipeline,
        bus: Bus,
        folder: Path,
        settings: AgentSettings,
        responders: Signers,
        console: str = "",
    ) -> None:
        """The pipeline comes with the starting models, and goes on with the last ones adopted."""
        self.site, self.pipeline, self.publisher = site, pipeline, Publisher(bus)
        self._configured, self._folder, self._batch_size = configured, folder, settings.batch_size
        starts, share = dict(pipeline.models), configured.own_share
        limit = int(settings.outbox_mb * (1 << 20))
        with recovery.reserve(folder, site):
            torn = recovery.set_aside_torn(folder, site)
            self.state = SiteState(folder, site)
            self.outbox = Outbox(folder, site, limit)
            self._topics = topics = SiteTopics(
                site, folder, self.outbox, bool(bus.brokers), configured.reads_locally, limit
            )
            self._unsaved = Unsaved(folder, site)
            self._responder, key = responder_of(site, configured, folder), GatewayKey(folder)
        self.ledger = self._responder.ledger
        self.progress = progress = recovery.resume(site, self.state, pipeline)
        self._unsaved.resume(pipeline.correlation)
        recovery.check_ledger(site, self.ledger, progress, "torn_ledger" in torn)
        for model in {m.task.name: m for m in recovery.kept_models(site, self.state)}.values():
            pipeline.swap(model)

        self._audit_log = LedgerPublisher(site, share, key, self.ledger, topics)
        topics.begin(self._earlier_messages())
        self._own_indicators = OwnIndicators(folder, site)
        is_kept = configured.history.enabled
        self._history = (
            SiteHistory(site, folder, configured, pipeline, progress) if is_kept else None
        )
        self._questions = Questions(site, str(share), folder, is_kept)
        known = pipeline.correlation, pipeline.advice, pipeline.view, self._own_indicators
        self.responses = ResponseService(
            self._responder, responders, self.publisher, self._audit_log, *known, self._questions
        )
        self._watcher = Watcher(configured.files.watch)
        self.input = SiteInput(
            site, configured, self.publisher, self.outbox, progress, settings.batch_size
        )
        self._journal = Journal(site, self.state, progress, pipeline, starts)
        if not self.input.is_local:  # those events are not in it, so there is no order to repeat
            self._journal.recall()
        self._outputs = Outputs(site, configured.outputs, folder, self.outbox, console)
        dispatcher = Dispatcher(
            site, topics, self._outputs, self.responses, progress, self._unsaved
        )
        self.checkpoints = Checkpoints(
            site,
            settings.checkpoint_seconds,
            self.state,
            pipeline,
            dispatcher,
            self.input,
            self._history,
        )
        self._processor = Processor(
            site, pipeline, self.input, self._journal, dispatcher, self.checkpoints, progress
        )
        self._connected = self.is_busy = False
        self.worked = 0.0  # seconds that the last turn spent on events
        self._refreshed = time.monotonic()
        progress.last_event = progress.last_event or time.time()
        has_history = bool(self.input.offsets or self._journal.unfinished)
        if continuity.has_new_share(site, progress, str(share), has_history):
            self._processor.start_again(())

    @property
    def title(self) -> str:
        share = self._configured.own_share
        return f"share {share} of {self.site}" if share.of > 1 else self.site

    def configure(self, settings: SiteSettings) -> None:
        """Take over the keys of `RELOADED`. If one is wrong, BadConfiguration leaves all as is."""
        settings = replace(self._configured, **{key: getattr(settings, key) for key in RELOADED})
        parts = parts_of(self.site, settings, self._folder, self.ledger)
        self.pipeline.configure(settings)
        self._responder.configure(*parts)
        self._outputs.configure(settings.outputs)
        if self._history:
            self._history.configure(settings)
        self._configured = settings

    def connect(self, seconds: float) -> list[str]:
        """Start on any new partitions, and return the input topics that do not exist yet."""
        if not self._connected:
            bus, cluster = self.publisher.bus, self.input.intake.cluster_id(seconds)
            if continuity.has_new_cluster(self.site, self.progress, cluster):
                self.progress.audit_offsets = ()
                self._processor.start_again({partition.topic for partition in self.input.offsets})
            rights.require(bus, rights.of_agent(bus, self.site, self._configured.topics))
            for topic in (bus.site_topic(kind, self.site) for kind in SITE_TOPICS):
                if topic not in self.input.intake.optional:
                    self.publisher.partitions(topic, seconds)
            self.outbox.open("site", self.publisher)
            self._connected = True
        self.responses.connect(self.progress, seconds)
        self._check_topics(seconds)
        return self.input.intake.begin(seconds)

    def step(
        self,
        models: Mapping[str, Model],
        seconds: float,
        is_idle: bool = False,
        keep_up: Callable[[], None] = lambda: None,
    ) -> None:
        """One turn, which waits that long for input. `keep_up` reloads the configuration."""
        self.worked = 0.0
        if self.responses.is_starting:
            self.responses.listen(seconds)
            self._topics.pump()
            self.is_busy = True
            return
        if self._topics.is_choked:
            self._topics.pump()
            self.responses.tick()
            time.sleep(seconds)
            return
        began, busy = time.monotonic(), False
        try:
            runs = self.input.read(1 if is_idle else self._batch_size, seconds)
            began, busy = time.monotonic(), bool(runs)
            self.input.fill_batch(runs)
        except WentBack as back:
            self._went_back(back)
        keep_up()  # an edit made while we waited holds for these events
        self.pipeline.detection.indicators.use_shared(self._own_indicators.listed, "own")
        if self._journal.unfinished:
            self._processor.redo_journal()
            self.responses.tick()
        else:
            if self._history and (found := self._history.step()) is not None:
                self._processor.report(found)
                busy = True
            self._processor.advance(models)
            busy |= self._processor.follow_logs()
            if time.monotonic() - self._refreshed >= REFRESH_SECONDS:
                self._refreshed = time.monotonic()
                self._processor.refresh_findings()
            is_looking = bool(self._history and self._history.is_looking_back)
            if lost := self._unsaved.overdue(self.pipeline.correlation, busy or is_looking):
                self._processor.report([*lost])
            self._respond()
        self._processor.examine_files(self._watcher)
        self._outputs.tick()
        for reply in self._questions.replies():  # only Kafka has askers who cannot read the disk
            self.outbox.send("audit", msgspec.json.encode(reply), self.site, minor=True)
        self._topics.pump()
        is_sending = self._connected and bool(self.outbox.waiting("site"))
        self.is_busy = busy or is_sending or self._questions.is_busy
        if busy:
            self.worked = time.monotonic() - began
            metrics.BATCH.labels(self.site).observe(self.worked)
        self.checkpoints.tick()

    def stop(self, patience: float) -> bool:
        """The last checkpoint, for which Kafka gets that long to confirm. True if all is saved."""
        self.responses.resign()
        self._processor.finish_capture()
        if not self._journal.unfinished:
            self._processor.refresh_findings()
        return self.checkpoints.save_now(patience)

    def keep_baseline(self) -> None:
        """Save what the pipeline has learned from archived logs, without their findings."""
        self.pipeline.correlation.forget_reports()
        self.progress.baseline_events, self.checkpoints.is_owed = self.pipeline.events, True
        self.checkpoints.save_now(patience=0)

    def close(self) -> None:
        self._topics.close()
        for part in (self.checkpoints, self._watcher, self.responses, self.pipeline, self.input):
            part.close()
        self._questions.close()
        if self._history:
            self._history.close()
        for store in (self._outputs, self.outbox, self._unsaved, self.state):
            store.close()

    def _earlier_messages(self) -> Iterator[Message]:
        """What the state holds from before the site had local topics."""
        store = self.pipeline.correlation.store
        yield from (message_of(copy(each).record()) for each in store.findings.values())
        yield from map(message_of, store.incidents.values())
        yield from self._audit_log.up_to(self.progress.audited)

    def _respond(self) -> None:
        """The response service only writes to the ledger. The pipeline learns of it from there."""
        responses = self.responses
        responses.plan(self.progress.findings)
        responses.listen()
        with faults.writing(self.site, "the ledger"):
            while responses.handle_command():
                self._catch_up_with_ledger()  # the next command must find this one's verdicts
            responses.decide()
            if now := responses.tick():
                self._catch_up_with_ledger()  # a jump of the clock may have moved a silence
                responses.end_lapsed(now)
        self._relay_ledger()

    def _catch_up_with_ledger(self) -> None:
        while self._relay_ledger():
            pass

    def _relay_ledger(self) -> bool:
        """Apply and publish the ledger's next entries. False if there were none."""
        entries = self.ledger.entries(self.progress.audited)
        if feedback := [entry.feedback for _, entry in entries if entry.feedback]:
            # Plans are not in the journal, so each choice goes there with what its plan held.
            choices = self.pipeline.advice.preferences.choices_in(feedback)
            self._processor.apply_feedback(*feedback, *choices)  # so an answer follows its effects
        for self.progress.audited, entry in entries:
            self._audit_log.publish(entry)
        self.checkpoints.is_owed |= bool(entries)
        return bool(entries)

    def _check_topics(self, seconds: float) -> bool:
        """True if a topic was made anew, and is now read from its start."""
        ids = self.input.intake.topic_ids(seconds)
        if renewed := continuity.renewed_topics(self.site, self.progress, ids):
            self._processor.start_again(renewed)
        return bool(renewed)

    def _went_back(self, back: WentBack) -> None:
        """A partition ends before what was read of it: it was made anew, or lost messages."""
        try:
            is_new = self._check_topics(RECHECK_SECONDS)
        except BusError:
            is_new = False
        if not is_new:
            where = f"{back.partition.topic} went back to offset {back.offset}"
            faults.note(self.site, "offsets_rewound", f"{where}, and is read from there")
            self._processor.rewind(back.partition, back.offset)
        with suppress(BusError):  # then the next `connect` does it
            self.input.intake.begin(RECHECK_SECONDS)
