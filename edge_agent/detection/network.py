"""Network detection as the pipeline uses it: events in, findings out."""

from collections.abc import Callable, Mapping, Sequence

from edge_agent.detection.detector import Detector, EventDetector, WindowDetector
from edge_agent.detection.detectors.signals import Signals
from edge_agent.detection.engine import DetectionEngine
from edge_agent.detection.examples import ExampleBuffer
from edge_agent.detection.findings.of_pair import pair_findings
from edge_agent.detection.findings.roles import name_roles
from edge_agent.detection.indicators import Indicators
from edge_agent.detection.matching import matches
from edge_agent.detection.thresholds import configured
from edge_agent.settings import SiteSettings
from models.network import behaviour
from models.network.observations import View
from models.network.observer import LEAST_TRACKED, Observed, Observer
from models.network.tracking.table import Keys
from models.network.tracking.totals import Totals
from models.runtime.inference import Scorer
from models.stateful import Stateful
from models.tasks import LABELS
from streams.schema.batch import Batch
from streams.schema.findings import Finding
from streams.schema.labels import read_labels


class NetworkDetection:
    """One site's observer, its detection engine, and the examples that it keeps for training."""

    def __init__(self, site: str, settings: SiteSettings, detectors: Sequence[Detector]) -> None:
        self._site, self._detectors = site, detectors
        labels = read_labels(settings.labels, LABELS) if settings.labels else []
        self.examples = ExampleBuffer(labels)
        self.observer = Observer(settings.network, settings.max_tracked)
        self.engine = DetectionEngine(site, settings.max_tracked or LEAST_TRACKED)
        self.indicators = Indicators(self.observer.pairs.lists)
        self.lost_channels = 0  # since the start, for want of room
        self.on_observed: Callable[[Observed], None] = lambda _: None
        self.configure(settings)

    @property
    def host_days(self) -> float:
        return float(self.observer.tables["site"].columns["host_hours"].sum()) / 24

    def configure(self, settings: SiteSettings) -> None:
        self.observer.configure(settings.network)
        self.indicators.configure(self.observer.pairs.lists)
        detectors = [configured(each, settings.thresholds) for each in self._detectors]
        self.engine.configure(settings, [d for d in detectors if isinstance(d, WindowDetector)])
        self._on_events = [d for d in detectors if isinstance(d, EventDetector)]
        self._weighs_pairs = any(isinstance(each, Signals) for each in detectors)
        self.expected = settings.expected

    def use(self, scorers: Mapping[str, Scorer]) -> None:
        self.engine.use(scorers)

    def findings(self, events: Batch) -> list[tuple[int, Finding]]:
        """Each with the row of the event that completed it."""
        observed = self.observer.observe(events)
        self.on_observed(observed)
        found: list[tuple[int, Finding]] = []
        if seen := observed.due:
            features = behaviour.encode(seen)
            found, suspect = self.engine(seen, features, observed.raised)
            self.examples.note(seen, features, suspect)
        if self._weighs_pairs:
            found += pair_findings(self._site, observed, self.engine.weigher, self.expected)
        others = [row for row, _ in found]
        ends = observed.context.src_local, observed.context.dst_local
        marked = observed._replace(events=self.indicators.mark(observed.events, *ends))
        found += matches(self._site, self._on_events, marked, self.expected, others)
        name_roles(observed, found)
        return [(observed.rows.item(row), finding) for row, finding in found]

    def totals(self, view: int, behaviour_name: str, keys: Keys) -> list[Totals]:
        """What the entities behind open findings have done by now."""
        totals = self.observer.totals(view, keys)
        if view > View.DOMAIN:
            return self.engine.repeats.within_attack(behaviour_name, keys, totals)
        return totals

    def renew_baseline(self) -> None:
        self.engine.baseline.renew(self.examples.ordinary().rows)

    def sweep(self) -> None:
        """Forget entities down to the tables' capacity."""
        self.lost_channels += self.observer.sweep()
        self.engine.weigher.history.sweep(self.observer.growth)
        for table in self.engine.tables.values():
            table.sweep(self.observer.growth)

    def loss_in_words(self, channels: int) -> str:
        return (
            f"{channels:,} channels were forgotten within two hours of their last use, so a slow "
            f"beacon may be missed. Raise sites.{self._site}.max_tracked: a channel takes 1 kB"
        )

    def forget_reports(self) -> None:
        self.engine.tables["raised"].clear()
        self.observer.tables["pair_days"].clear()

    def parts(self) -> dict[str, Stateful]:
        """By their names in a checkpoint."""
        return {
            **self.observer.tables,
            **self.engine.tables,
            "history": self.observer.pairs.history,
            "suspects": self.engine.weigher.history,
            **self.engine.budgets,
            "notebook": self.examples,
            "normal": self.engine.baseline,
            "traffic": self.observer.traffic,
            "aliases": self.observer.aliases,
            "local_talk": self.observer.local_talk,
            "duplicates": self.observer.duplicates,
            "redeliveries": self.observer.redeliveries,
        }
