"""Follows the demo's topics, as any other program could, and tells what happens on them."""

import time
from collections.abc import Callable, Sequence

import msgspec

from models.federation.releasing.release import model_of, verify
from models.model import Model
from models.tasks import FLOW
from streams.export.ocsf import DETECTION_FINDING
from streams.kafka.subscriber import Subscriber
from streams.kafka.topics import Bus
from streams.schema.messages import Telemetry
from streams.trust.roster import Identity

MAX_SHOWN = 15  # findings, for each site


class Audience:
    """Reads the demo's findings, releases and telemetry, and prints the findings."""

    def __init__(
        self, bus: Bus, sites: Sequence[str], identity: Identity, show: Callable[[str], None]
    ) -> None:
        self._identity, self._show = identity, show
        self._handlers: dict[str, Callable[[bytes], None]] = {
            bus.fleet_topic("models"): self._release,
            bus.fleet_topic("telemetry"): self._telemetry,
        }
        for site in sites:
            self._handlers[bus.site_topic("findings", site)] = self._finding
            self._handlers[bus.site_topic("actions", site)] = self._action
        self._subscriber = Subscriber(bus, list(self._handlers))
        self._shown = dict.fromkeys(sites, 0)
        self.models: list[Model] = []
        self.reports: dict[str, Telemetry] = {}
        self.findings: dict[str, str] = {}  # id: source address, for those of medium severity
        self.finding_ids: set[str] = set()
        self.actions = 0

    def listen(self) -> None:
        if len({partition.topic for partition in self._subscriber.positions}) < len(self._handlers):
            self._subscriber.discover({})
        for run in self._subscriber.read(1000, 0.1):
            for raw in run.values:
                self._handlers[run.partition.topic](raw)

    def processed(self, site: str) -> int:
        return self.reports[site].events if site in self.reports else 0

    def version(self, site: str) -> int:
        return self.reports[site].model_versions[FLOW.name] if site in self.reports else 0

    def close(self) -> None:
        for run in self._subscriber.read_to_end():
            for raw in run.values:
                self._handlers[run.partition.topic](raw)
        self._subscriber.close()

    def _release(self, raw: bytes) -> None:
        release = verify(raw, self._identity, time.time())
        if (release.task, release.stage) == (FLOW.name, "head"):
            self.models.append(model_of(release))

    def _telemetry(self, raw: bytes) -> None:
        _, report = self._identity.unseal(raw, Telemetry, "agent")
        self.reports[report.site] = report

    def _action(self, raw: bytes) -> None:
        self.actions += 1

    def _finding(self, raw: bytes) -> None:
        record = msgspec.json.decode(raw)
        if record["class_uid"] != DETECTION_FINDING:
            return
        info, site = record["finding_info"], record["metadata"]["tenant_uid"]
        self.finding_ids.add(info["uid"])
        if not record["is_alert"]:
            return
        self.findings[info["uid"]] = record["evidences"][0].get("src_endpoint", {}).get("ip", "")
        self._shown[site] += 1
        if self._shown[site] <= MAX_SHOWN:
            self._show(f"  {site}: {info['title']}. {info['desc']}")
            if "remediation" in record:
                self._show(f"  {' ' * len(site)}  Advice: {record['remediation']['desc']}.")
        elif self._shown[site] == MAX_SHOWN + 1:
            self._show(f"  {site}: more findings follow; `vedette scan` lists them all.")
