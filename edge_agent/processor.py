"""Feeds a site's pipeline in an order that the journal can repeat after a crash."""

import time
from collections.abc import Collection, Mapping

from edge_agent import faults, metrics
from edge_agent.dispatcher import Dispatcher
from edge_agent.files.watcher import Watcher
from edge_agent.ingest.clocks import SensorClocks
from edge_agent.ingest.site_input import SiteInput
from edge_agent.pipeline import Output, Pipeline
from edge_agent.state.checkpoints import Checkpoints
from edge_agent.state.journal import Journal
from edge_agent.state.site_state import Progress
from models.model import Model
from models.network.netflow.joiner import WAIT_SECONDS
from streams.kafka.partitions import Partition
from streams.recording import Step
from streams.schema.batch import Batch
from streams.schema.commands import Journalled, Refresh


class Processor:
    """Journals each step, runs the pipeline on it, and hands the output to the dispatcher."""

    def __init__(
        self,
        site: str,
        pipeline: Pipeline,
        source: SiteInput,
        journal: Journal,
        dispatcher: Dispatcher,
        checkpoints: Checkpoints,
        progress: Progress,
    ) -> None:
        self._site, self._pipeline, self._input, self._journal = site, pipeline, source, journal
        self._dispatcher, self._checkpoints, self._progress = dispatcher, checkpoints, progress
        self._clocks, self._detecting = SensorClocks(site), metrics.Stage(site, "detect")
        self._flows_due = time.monotonic() + WAIT_SECONDS

    def advance(self, models: Mapping[str, Model]) -> None:
        """Process the events that are ready, with these models."""
        offsets = self._input.ready_offsets()
        versions = {name: model.version for name, model in models.items()}
        if offsets != self._input.offsets or versions != self._pipeline.versions:
            self._journal.adopt(models)
            self._take_step(Step(tuple(offsets.items()), versions))
        self._input.throttle(pause_files=self._pipeline.files.examiner.full)

    def follow_logs(self) -> bool:
        """True if they, or the interface, had new events. These bypass the journal."""
        if self._pipeline.files.examiner.full or not (events := self._input.follow()):
            return False
        self._process(events)
        return True

    def finish_capture(self) -> None:
        """Before a stop, since the connections that are open cannot be read again."""
        for events in self._input.tap.finish() if self._input.tap else ():
            self._process(events)

    def examine_files(self, watcher: Watcher) -> None:
        """Submit the watched folders' new files, and send the findings of those that are done."""
        examiner = self._pipeline.files.examiner
        while not examiner.full and (file := watcher.take()):
            examiner.submit(file)
            self._checkpoints.is_owed = True
        if outputs := self._pipeline.examined():
            self.report(outputs)

    def report(self, outputs: list[Output]) -> None:
        """For what is found apart from the journal."""
        self._dispatcher.send(outputs)
        self._checkpoints.is_owed = True

    def apply_feedback(self, *feedback: Journalled) -> None:
        """It goes through the journal, so that a replay applies it between the same events."""
        offsets = tuple(self._input.offsets.items())
        self._take_step(Step(offsets, self._pipeline.versions, feedback))

    def refresh_findings(self) -> None:
        """Publish the findings whose totals have grown, as far as their updates are due."""
        if is_due := time.monotonic() >= self._flows_due:
            self._flows_due = time.monotonic() + WAIT_SECONDS
        now, releases = time.time(), is_due and self._pipeline.netflow.is_holding
        if releases or self._pipeline.correlation.has_news(now, self._pipeline.events):
            self.apply_feedback(Refresh(now, releases))

    def redo_journal(self) -> None:
        """After a crash, take the same steps with the same models as before it.

        A broker that is away or silent is waited for: going on would skip a step's events.
        """
        while self._journal.unfinished and self._input.intake.has_begun:
            number, step = self._journal.unfinished[0]
            if not self._input.has_read_to(step.offsets):
                return
            self._journal.restore_models(step)
            self._apply(number, step)
            self._journal.unfinished.popleft()

    def rewind(self, partition: Partition, offset: int) -> None:
        """Like `start_again`, for a partition that now ends before what was read of it."""
        self._process_held()
        self._input.offsets[partition] = offset
        self.start_again(())

    def start_again(self, topics: Collection[str]) -> None:
        """Read these from their start. The journal ends, since its offsets name other messages."""
        self._process_held()
        self._input.reopen(topics)
        self._journal.clear()
        self._checkpoints.save_now(patience=0)

    def _process_held(self) -> None:
        offsets = tuple(self._input.held_offsets().items())
        self._apply(self._progress.step, Step(offsets, self._pipeline.versions))
        self._input.reset_merger()

    def _take_step(self, step: Step) -> None:
        self._apply(self._journal.write(step), step)

    def _apply(self, number: int, step: Step) -> None:
        self._dispatcher.send(self._pipeline.apply_feedback(step.feedback))
        self._process(self._input.take(step.offsets))
        self._progress.step = number

    def _process(self, events: Batch) -> None:
        detection = self._pipeline.detection
        lost_before = detection.lost_channels
        with self._detecting.seconds.time():
            outputs = self._pipeline.process(events)
        if lost := detection.lost_channels - lost_before:
            faults.note(self._site, "history_lost", detection.loss_in_words(lost))
        self._clocks.note(events)
        self._detecting.received.inc(len(events))
        self._dispatcher.send(outputs)
        self._checkpoints.is_owed = True
        metrics.EVENTS.labels(self._site).inc(len(events))
