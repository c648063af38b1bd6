"""Each site's health, from its telemetry: Prometheus often cannot reach a gateway."""

import logging

from aggregator import metrics
from models.tasks import TASKS
from streams.messages import Telemetry
from streams.signing import Identity, Refused

log = logging.getLogger(__name__)


class FleetView:
    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        self._heard = {site: 0.0 for member in identity.roster.members for site in member.sites}
        for site in self._heard:
            metrics.HEARD.labels(site).set(0)

    def receive(self, raw: bytes, now: float) -> None:
        try:
            member, report = self._identity.unseal(raw, Telemetry, signed_by="agent")
            if report.site not in member.sites:
                raise Refused("signer", f"{member.name} does not serve {report.site!r}")
        except Refused as refusal:
            log.warning("Telemetry was refused: %r", str(refusal))
            return
        if not report.sent > self._heard[report.site]:
            return
        self._heard[report.site] = min(report.sent, now)
        metrics.HEARD.labels(report.site).set(self._heard[report.site])
        metrics.EVENTS.labels(report.site).set(report.events)
        metrics.LAG.labels(report.site).set(report.lag)
        for task in TASKS.keys() & report.model_versions.keys():
            metrics.SITE_VERSION.labels(report.site, task).set(report.model_versions[task])
