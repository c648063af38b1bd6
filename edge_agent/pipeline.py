"""Events in, findings out. It knows neither Kafka nor the wall clock."""

from collections.abc import Iterable, Iterator, Sequence

from edge_agent.correlation.correlator import Correlator
from edge_agent.correlation.store import DEFAULT_CAPACITY, Capacity
from edge_agent.detection.detector import Detector
from edge_agent.detection.detectors import DETECTORS
from edge_agent.detection.network import NetworkDetection
from edge_agent.files.file_triage import FileTriage
from edge_agent.response.advice.advisor import Advisor
from edge_agent.response.safety.bar import may_be_acted_on
from edge_agent.response.safety.site_view import SiteView
from edge_agent.settings import SiteSettings
from models.images.settings import OFF, ImageSettings
from models.model import Model
from models.network.netflow.joiner import Joiner
from models.runtime.inference import Device, Scorer
from models.tasks import IMAGE, PLAN_ANSWERS
from streams.schema.actions import Proposal
from streams.schema.batch import Batch
from streams.schema.commands import Journalled, Outcome, Refresh
from streams.schema.findings import Finding, Incident
from streams.schema.plans import Choice

Output = Finding | Incident | Proposal
SWEEP_EVENTS, FIRST_EVENTS = 32_768, 256


class Pipeline:
    """One site's network detection, file triage, correlation and advice, and the models they use.

    It passes events and findings from one part to the next. For anything else, use the part.
    """

    def __init__(
        self,
        site: str,
        settings: SiteSettings,
        models: Iterable[Model],
        device: Device = "cpu",
        file_workers: int = 1,
        detectors: Sequence[Detector] = DETECTORS,
        images: ImageSettings = OFF,
        capacity: Capacity = DEFAULT_CAPACITY,
    ) -> None:
        self.events = 0  # processed since the site's state was created
        self.models, self._device = {model.task.name: model for model in models}, device
        self.scorers = {
            name: Scorer(m, device) for name, m in self.models.items() if m.task.is_shipped
        }
        self.files = FileTriage(
            site, settings, self.models[IMAGE.name], images, device, file_workers
        )
        self.netflow = Joiner(settings.max_tracked)
        self.detection = NetworkDetection(site, settings, detectors)
        self.view = SiteView(self.detection.observer, self.detection.indicators, settings)
        self.correlation = Correlator(self.detection, settings.own_share, capacity)
        self.advice = Advisor(settings, self.scorers, self.correlation, self.view)
        self.advice.preferences.use(self.models[PLAN_ANSWERS.name])
        self.detection.use(self.scorers)
        self.detection.configure(settings)
        self.correlation.allowlist.of_site = settings.allow

    @property
    def versions(self) -> dict[str, int]:
        return {name: model.version for name, model in self.models.items()}

    def configure(self, settings: SiteSettings) -> None:
        """Apply new settings, and keep all that has been learned."""
        self.advice.configure(settings)  # first, since only this can fail
        self.detection.configure(settings)
        self.view.configure(settings)
        self.correlation.allowlist.of_site = settings.allow

    def swap(self, model: Model) -> None:
        """Use this model for its task from the next event on."""
        if model is self.models[model.task.name]:
            return
        self.models[model.task.name] = model
        if model.task.is_shipped:
            self.scorers[model.task.name] = Scorer(model, self._device)
            self.detection.use(self.scorers)
            self.advice.use(self.scorers)
        elif model.task == IMAGE:
            self.files.use_image_model(model)
        elif model.task == PLAN_ANSWERS:
            self.advice.preferences.use(model)

    def process(self, events: Batch) -> list[Output]:
        """Executables are examined in the background; their findings come from a later call."""
        events = self.netflow.joined(events)
        outputs: list[Output] = []
        while events:
            # State is dropped at fixed places in the stream, so that a replay drops the same.
            to_sweep = SWEEP_EVENTS - self.events % SWEEP_EVENTS
            # A new site renews its baseline sooner: whenever its events have doubled.
            to_renewal = min(
                to_sweep, max(2 ** self.events.bit_length(), FIRST_EVENTS) - self.events
            )
            part, events = events[:to_renewal], events[to_renewal:]
            outputs += self._process_slice(part)
            if len(part) == to_renewal:
                self.detection.renew_baseline()
            if len(part) == to_sweep:
                self.detection.sweep()
                self.correlation.allowlist.sweep()
        return outputs + self.examined()

    def examined(self, wait: bool = False) -> list[Output]:
        """The output for executables that are done. At the end of the input, wait for all."""
        scorer = self.scorers[self.files.task.name]
        findings = self.files.findings(scorer, self.detection.indicators, wait)
        return [output for finding in findings for output in self._report(finding, self.events)]

    def report_earlier(self, seen: Finding, events: Batch) -> list[Output]:
        """For a finding in events that were processed long ago."""
        if self.correlation.verdicts.has_dismissed(seen.id):
            return []
        self.correlation.allowlist.note(events, self.events)
        return [*self._report(seen, self.events + len(events))]

    def apply_feedback(self, feedback: Sequence[Journalled]) -> list[Output]:
        """Returns the findings and incidents that it changes."""
        for outcome in (each for each in feedback if isinstance(each, Outcome)):
            self.advice.selector.learn(outcome)
        for choice in (each for each in feedback if isinstance(each, Choice)):
            self.advice.preferences.learn(choice)
        outputs: list[Output] = []
        if any(isinstance(each, Refresh) and each.releases_flows for each in feedback):
            outputs += self.process(self.netflow.overdue())
        others = (each for each in feedback if not isinstance(each, Outcome | Choice))
        return [*outputs, *self.correlation.apply(others)]

    def close(self) -> None:
        self.files.examiner.close()

    def _process_slice(self, events: Batch) -> Iterator[Output]:
        rows, first = events.is_kind("file").nonzero()[0], self.events
        listed = [self.files.submit(event, self.detection.indicators) for event in events[rows]]
        self.correlation.allowlist.note(events, first)
        findings_and_ticks: list[tuple[int, Finding | float]] = [
            *((row, each) for row, each in zip(rows.tolist(), listed, strict=True) if each),
            *self.detection.findings(events),
            *self.correlation.clock.ticks(events, self.events),
        ]
        self.events += len(events)
        for row, item in sorted(findings_and_ticks, key=lambda pair: pair[0]):
            if isinstance(item, Finding):
                yield from self._report(item, first + row)
            else:
                yield from self.correlation.store.close_quiet(item)

    def _report(self, seen: Finding, number: int) -> Iterator[Output]:
        """Open or update the finding that a detection belongs to, and propose a response.

        `number` counts the site's events before the one that completed it.
        """
        if self.correlation.allowlist.hides(seen, number):
            return
        if self.correlation.verdicts.silence(seen):
            return
        if self.view.is_own_name(seen.domain):
            seen.cautions = (*dict.fromkeys((*seen.cautions, "own-domain")),)
        ongoing = self.correlation.identify(seen)
        is_news = not ongoing or seen.severity > ongoing.finding.severity
        is_measured = seen.entity and seen.is_serious
        proposal = self.advice.selector.propose(seen) if is_news or is_measured else None
        seen.advice = proposal.title if proposal else ""
        records = self.correlation.record(seen, ongoing)
        # The same advice is proposed again: its block may have run out, or await this evidence.
        is_same = ongoing and seen.advice == ongoing.finding.advice
        yield from records[:1]
        if proposal and (is_news or is_same or may_be_acted_on(seen)):
            yield proposal
        yield from records[1:]
