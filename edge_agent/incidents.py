"""Joins the findings about one host into an incident."""

from functools import reduce

from msgspec.structs import replace

from streams.findings import Finding, Incident, Severity, stable_id
from streams.share import Share

QUIET_SECONDS = 2 * 86_400  # a behaviour that goes on is reported daily, and keeps it open
MAX_LISTED = 25
MAX_OPEN = 5000


class Incidents:
    def __init__(self, open_by_host: dict[str, Incident], share: Share) -> None:
        self._share = share
        self.open = open_by_host  # the least recently changed first

    def join(self, finding: Finding) -> list[Incident]:
        """Gives the finding its incident's id, and returns the incidents whose picture changed."""
        key, changed = _key(finding), []
        if key in self.open and finding.start - self.open[key].end > QUIET_SECONDS:
            changed.append(self._close(key))
        if key not in self.open and len(self.open) >= MAX_OPEN:
            changed.append(self._close(next(iter(self.open))))
        before = self.open.pop(key, None)
        incident = before or _opened_by(finding, self._new_id(finding))
        finding.incident_id = incident.id
        after = self.open[key] = _with(incident, replace(finding, evidence=None))
        if before is None:
            changed.append(after)
        elif _picture(after) != _picture(before):
            changed.append(replace(after, activity="update"))
        return changed

    def refresh(self, finding: Finding) -> None:
        """Put newer evidence in the place of a finding that was already reported."""
        if incident := self.open.get(_key(finding)):
            listed = (
                replace(old, reason=finding.reason, events=finding.events, end=finding.end)
                if old.id == finding.id and old.events < finding.events
                else old
                for old in incident.findings
            )
            incident = replace(incident, findings=tuple(listed), end=max(incident.end, finding.end))
            self.open[_key(finding)] = incident

    def dismiss(self, finding_id: str) -> list[Incident]:
        """A finding was false: its incident goes on without it, if anything serious is left."""
        for key, incident in self.open.items():
            others = [listed for listed in incident.findings if listed.id != finding_id]
            if len(others) == len(incident.findings):
                continue
            if all(listed.severity < Severity.MEDIUM for listed in others):
                return [self._close(key)]
            rebuilt = reduce(_with, others, _opened_by(others[0], incident.id))
            self.open[key] = replace(rebuilt, count=incident.count - 1)
            return [replace(self.open[key], activity="update")]
        return []

    def close_quiet(self, now: float) -> list[Incident]:
        quiet = [key for key, incident in self.open.items() if now - incident.end > QUIET_SECONDS]
        return [self._close(key) for key in quiet]

    def _new_id(self, finding: Finding) -> str:
        return self._share.own_id(stable_id(finding.site, "incident", finding.id))

    def _close(self, key: str) -> Incident:
        return replace(self.open.pop(key), activity="close")


def _key(finding: Finding) -> str:
    return f"{finding.host or finding.id} {finding.tenure}"


def _picture(incident: Incident) -> object:
    serious = {listed.id for listed in incident.findings if listed.severity >= Severity.MEDIUM}
    return incident.severity, incident.stages.keys(), serious


def _opened_by(finding: Finding, identity: str) -> Incident:
    return Incident(
        id=identity,
        site=finding.site,
        host=finding.host,
        severity=finding.severity,
        start=finding.start,
        end=finding.end,
    )


def _with(incident: Incident, finding: Finding) -> Incident:
    others = [listed for listed in incident.findings if listed.id != finding.id]
    # Where some must go, repeats of a behaviour go before its first finding.
    everything = [*others, finding]
    firsts = {
        (listed.behaviour, listed.attack): listed.id for listed in reversed(everything)
    }.values()
    kept = sorted(everything, key=lambda listed: (listed.id not in firsts, -listed.severity))
    stages = dict(incident.stages)
    if max(finding.severity, incident.severity) >= Severity.MEDIUM:
        # A minor alert is a stage only as the probing before an intrusion, or as a step within it.
        probes = (listed for listed in others if listed.attack and listed.attack.tactic == "TA0043")
        for told in (*probes, finding):
            if told.attack and (told.severity >= Severity.MEDIUM or told.behaviour == "alert"):
                stages[told.attack.tactic] = min(
                    stages.get(told.attack.tactic, told.start), told.start
                )
    return replace(
        incident,
        host_name=finding.host_name or incident.host_name,
        severity=max(incident.severity, _severity(everything)),
        start=min(incident.start, finding.start),
        end=max(incident.end, finding.end),
        count=incident.count + (len(others) == len(incident.findings)),
        findings=tuple(sorted(kept[:MAX_LISTED], key=lambda listed: listed.start)),
        stages=stages,
    )


def _severity(findings: list[Finding]) -> Severity:
    """The gravest finding's, and a step more for each further stage that the host reached."""
    gravest = max(finding.severity for finding in findings)
    stages = {
        finding.attack.tactic
        for finding in findings
        if finding.attack
        and finding.severity >= Severity.MEDIUM
        and "inbound" not in finding.traits
    }
    return Severity(
        min(max(gravest, Severity.LOW + len(stages) if stages else 0), Severity.CRITICAL)
    )
