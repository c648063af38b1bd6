"""Each site's health, from its telemetry: Prometheus often cannot reach a gateway."""

import logging
from collections.abc import Callable, Iterator, Mapping
from math import inf
from operator import attrgetter
from typing import NamedTuple

from aggregator import metrics
from models.tasks import TASKS, Task
from streams.messages import Member, Telemetry, Trial
from streams.share import Share
from streams.signing import Refused
from streams.status import SiteStatus
from streams.trust import Identity

log = logging.getLogger(__name__)
ALIVE_SECONDS = 300.0


class _Heard(NamedTuple):
    report: Telemetry
    sent: float  # no later than it arrived, so that a clock that ran ahead mutes nobody
    arrived: float


_sent: Callable[[_Heard], float] = attrgetter("sent")


class FleetView:
    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        self._heard: dict[tuple[str, str], _Heard] = {}  # by agent and site
        self._sites: dict[str, list[str]] = {}  # each with its agents
        self._first_heard = inf

    @property
    def agents(self) -> list[Member]:
        """All of them, or a region's own."""
        me, everyone = self._identity.member, self._identity.members("agent").values()
        return [agent for agent in everyone if me.role != "region" or agent.region == me.name]

    def follow_roster(self) -> None:
        sites: dict[str, list[str]] = {}
        for agent in self.agents:
            for site in agent.sites:
                sites.setdefault(site, []).append(agent.name)
        for site in sites.keys() - self._sites:
            metrics.HEARD.labels(site)
        for site in self._sites.keys() - sites:
            for gauge in metrics.OF_SITES:
                gauge.remove_by_labels({"site": site})
        self._sites = sites

    def receive(self, raw: bytes, now: float) -> bool:
        """Whether it is genuine and new."""
        try:
            member, report = self._identity.unseal(raw, Telemetry, "agent")
            if report.site not in member.sites:
                raise Refused("signer", f"{member.name} does not serve {report.site!r}")
        except Refused as refusal:
            log.warning("Telemetry was refused: %r", str(refusal))
            return False
        last = self._heard.get((member.name, report.site))
        if not report.sent > (last.sent if last else 0):
            return False
        self._heard[member.name, report.site] = _Heard(report, min(report.sent, now), now)
        self._first_heard = min(self._first_heard, now)
        self._measure(report.site, member.name, now)
        return True

    def has_heard(self, agent: Member) -> bool:
        return bool(self._of(agent))

    def is_young(self, now: float) -> bool:
        """Whether live agents may still be unheard since this process began."""
        return now - self._first_heard < ALIVE_SECONDS

    def may_train(self, agent: Member, task: Task) -> bool:
        """An agent that was never heard is waited for."""
        reports = [heard.report for heard in self._of(agent)]
        return not reports or any(
            report.schemas.get(task.name) == task.schema and task.name not in report.idle
            for report in reports
        )

    def users(self, task: Task, now: float) -> list[Member]:
        """The live agents that take this task's releases."""
        return [
            agent
            for agent in self.agents
            if any(
                heard.report.schemas.get(task.name) == task.schema
                for heard in self._of(agent, since=now - ALIVE_SECONDS)
            )
        ]

    def trials(self, task: str, version: int, since: float = 0) -> dict[str, list[Trial]]:
        found: dict[str, list[Trial]] = {}
        for agent in self.agents:
            for trial in (t for heard in self._of(agent, since) for t in heard.report.trials):
                if (trial.task, trial.version) == (task, version):
                    found.setdefault(agent.name, []).append(trial)
        return found

    def sites(
        self, last_updates: Mapping[str, float], refusals: Mapping[str, str], now: float
    ) -> Iterator[SiteStatus]:
        for agent, site in ((each, served) for each in self.agents for served in each.sites):
            silence = _Heard(Telemetry(0, site, 0, 0, 0, 0, {}), 0, 0)
            report, sent, arrived = self._heard.get((agent.name, site), silence)
            other = (
                t
                for t, schema in report.schemas.items()
                if t in TASKS and TASKS[t].schema != schema
            )
            yield SiteStatus(
                site=site,
                agent=agent.name,
                alive=arrived >= now - ALIVE_SECONDS,
                heard=sent,
                events=report.events,
                lag=report.lag,
                model_versions={t: v for t, v in report.model_versions.items() if t in TASKS},
                other_schemas=tuple(other),
                last_update=last_updates.get(agent.name) or last_updates.get(agent.region, 0),
                last_refusal=refusals.get(agent.name, ""),
                share=report.share,
                needs_restart=report.needs_restart,
                edit_refused=report.edit_refused,
            )

    def _measure(self, site: str, reporter: str, now: float) -> None:
        """A site is as well as the worst of its agents, and unheard while a share has none."""
        names = {reporter, *self._sites.get(site, ())}
        known = sorted(filter(None, (self._heard.get((name, site)) for name in names)), key=_sent)
        newest = {Share.parse(heard.report.share): heard for heard in known}
        agents = max(s.of for s, heard in newest.items() if heard.arrived >= now - ALIVE_SECONDS)
        current = [heard for share, heard in newest.items() if share.of == agents]
        reports = [heard.report for heard in current]
        metrics.HEARD.labels(site).set(min(map(_sent, current)) * (len(current) == agents))
        metrics.EVENTS.labels(site).set(sum(report.events for report in reports))
        metrics.LAG.labels(site).set(sum(report.lag for report in reports))
        metrics.FINDINGS.labels(site).set(sum(report.findings for report in reports))
        metrics.DEAD_LETTERS.labels(site).set(sum(report.dead_letters for report in reports))
        metrics.LAST_EVENT.labels(site).set(min(max(r.last_event for r in reports), now))
        metrics.SITE_OUTBOX.labels(site).set(sum(report.outbox for report in reports))
        metrics.SITE_REFUSED.labels(site).set(any(report.edit_refused for report in reports))
        metrics.SITE_RESTART_KEYS.labels(site).set(max(len(r.needs_restart) for r in reports))
        for task in TASKS:
            if used := [r.model_versions[task] for r in reports if task in r.model_versions]:
                metrics.SITE_VERSION.labels(site, task).set(min(used))

    def _of(self, agent: Member, since: float = 0) -> list[_Heard]:
        known = (self._heard.get((agent.name, site)) for site in agent.sites)
        return [heard for heard in known if heard and heard.arrived >= since]
