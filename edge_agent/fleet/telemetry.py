"""What an agent tells the fleet about a site: counts, trials and keys' names, never an address."""

import time
from collections.abc import Sequence

from edge_agent.fleet import shadow
from edge_agent.fleet.releases import Releases
from edge_agent.pipeline import Pipeline
from edge_agent.worker import SiteWorker
from models.tasks import Task
from streams.schema.messages import MAX_KEYS, MAX_PACE, Telemetry, Trial
from streams.schema.status import Standing

WATCH_SECONDS = 7 * 86_400  # for so long a release is compared with the one before it


class Reporter:
    """Builds each site's telemetry report, with its trials of new models."""

    def __init__(self, releases: Releases, pace: float) -> None:
        self._releases, self._pace, self._reported = releases, min(pace, MAX_PACE), 0.0
        self._trials: dict[str, tuple[object, tuple[Trial, ...]]] = {}

    def report(
        self, worker: SiteWorker, tasks: Sequence[Task], idle: Sequence[str], standing: Standing
    ) -> Telemetry:
        """No round is to wait for this site's update of an `idle` task."""
        pipeline, progress = worker.pipeline, worker.progress
        # The aggregator would take reports from a clock that was set back for replays.
        self._reported = max(time.time(), self._reported + 0.001)
        return Telemetry(
            sent=self._reported,
            site=worker.site,
            events=pipeline.events - progress.baseline_events,
            findings=progress.findings,
            dead_letters=progress.dead_letters,
            lag=worker.input.intake.backlog,
            model_versions=pipeline.versions,
            schemas={task.name: task.schema for task in tasks},
            idle=tuple(idle),
            trials=self._trials_at(worker.site, pipeline, tasks),
            last_event=progress.last_event,
            outbox=worker.outbox.waiting("site"),
            share=progress.share,
            needs_restart=standing.needs_restart[:MAX_KEYS],
            edit_refused=bool(standing.refusal),
            pace=self._pace,
        )

    def _trials_at(self, site: str, pipeline: Pipeline, tasks: Sequence[Task]) -> tuple[Trial, ...]:
        pairs, used = [], pipeline.models
        for name in (task.name for task in tasks if task.has_canaries):
            candidate = self._releases.candidates.get(name)
            if candidate and candidate.version > used[name].version:
                pairs.append((used[name], candidate))
            earlier, replaced = self._releases.previous.get(name, (used[name], 0))
            if earlier.version < used[name].version and time.monotonic() - replaced < WATCH_SECONDS:
                pairs.append((earlier, used[name]))
        # A quiet site's trials come out the same, and are not worked out again.
        seen = (
            pipeline.events,
            len(pipeline.files.examples),
            len(pipeline.correlation.verdicts.rulings),
            pipeline.advice.preferences.revision,
        )
        inputs = seen, [(a.task.name, a.version, b.version) for a, b in pairs]
        if self._trials.get(site, (None,))[0] != inputs:
            self._trials[site] = inputs, tuple(shadow.trial(pipeline, *pair) for pair in pairs)
        return self._trials[site][1]
