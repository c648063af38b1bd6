"""What analysts have said of findings: which are silenced, and what the models learn from it."""

from collections import defaultdict
from ipaddress import ip_address, ip_network

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from models.examples import Examples
from models.features import behaviour, executable
from models.features.domains import is_shared, is_under
from streams.commands import Ruling
from streams.findings import Finding, Severity, stable_id

MAX_OPEN = 4096  # findings that can still be given a verdict: of the serious, and of the minor
MAX_RULINGS = 4096


class Verdicts(Struct):
    # Each recent finding as the ruling that a false verdict would make of it.
    serious: dict[str, Ruling] = {}
    minor: dict[str, Ruling] = {}
    rulings: dict[str, Ruling] = {}

    def note(self, finding: Finding) -> None:
        self.minor.pop(finding.id, None)
        recent = self.serious if finding.severity >= Severity.MEDIUM else self.minor
        recent[finding.id] = Ruling(
            finding.id,
            "false",
            finding.host,
            finding.tenure,
            finding.behaviour,
            peer_of(finding),
            example=finding.example,
            sha256=finding.file.sha256 if finding.file and finding.behaviour == "malware" else "",
        )
        if len(recent) > MAX_OPEN:
            _thin_out(recent)

    def next_id(self, finding: Finding) -> str:
        """Of a finding that is not silenced. A dismissed one with its id was about another name."""
        identity = finding.id
        while (ruling := self.rulings.get(identity)) and ruling.until and ruling.kind != "true":
            identity = stable_id(identity, "again")
        return identity

    def hear(self, ruling: Ruling) -> None:
        earlier = self.rulings.pop(ruling.id, None)
        if ruling.kind not in ("retract", "lapse"):
            self.rulings[ruling.id] = ruling
        elif ruling.kind == "lapse" and earlier and earlier.taught:
            self.rulings[ruling.id] = replace(earlier, until=0)
        if len(self.rulings) > MAX_RULINGS:
            del self.rulings[min(self.rulings, key=lambda name: self.rulings[name].until)]

    def silence(self, finding: Finding) -> bool:
        return any(
            ruling.until
            and ruling.behaviour == finding.behaviour
            and ruling.tenure in (None, finding.tenure)
            and _holds(ruling.host, finding.host)
            and _is_with(ruling, finding)
            for ruling in self.rulings.values()
        )

    def flow_examples(self) -> Examples:
        width = len(behaviour.FEATURES)
        taught = [r for r in self.rulings.values() if r.taught and len(r.example) == 2 * width]
        rows = np.frombuffer(b"".join(ruling.example for ruling in taught), "<f2")
        labels = np.array([behaviour.CLASSES.index(r.taught) for r in taught], np.int64)
        return Examples(rows.reshape(-1, width).astype(np.float32), labels)

    def file_labels(self) -> dict[str, int]:
        taught = (ruling for ruling in self.rulings.values() if ruling.taught and ruling.sha256)
        return {ruling.sha256: executable.CLASSES.index(ruling.taught) for ruling in taught}


def peer_of(finding: Finding) -> str:
    """The other end. Of many it is what they share, and an alert's has the stage beside it."""
    if finding.file:
        return finding.file.sha256 or finding.file.name
    other = _other_end(finding)
    peer = finding.zone or finding.domain or other
    peer = peer or (f"port {finding.dst_port}" if finding.dst_port else "")
    return (
        f"{peer} {finding.attack.tactic}"
        if finding.behaviour == "alert" and finding.attack
        else peer
    )


def _other_end(finding: Finding) -> str:
    return finding.dst_ip if finding.host == finding.src_ip else finding.src_ip


def _is_with(ruling: Ruling, finding: Finding) -> bool:
    if ruling.peer is None or ruling.peer == peer_of(finding):
        return True
    is_named = is_under(finding.zone or finding.domain, [ruling.peer])
    if ruling.kind == "suppress":
        return is_named or ruling.peer == _other_end(finding)
    return is_named and not is_shared(ruling.peer)


def _thin_out(recent: dict[str, Ruling]) -> None:
    """Forget the oldest of what there is most of, so that a storm pushes out nothing else."""
    groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for identity, case in recent.items():
        groups[case.behaviour][case.host].append(identity)
    by_host = max(groups.values(), key=lambda hosts: sum(map(len, hosts.values())))
    newer = {name: len(own) - at for own in by_host.values() for at, name in enumerate(own)}
    for identity in sorted(newer, key=newer.__getitem__, reverse=True)[: len(newer) // 8]:
        del recent[identity]


def _holds(hosts: str, host: str) -> bool:
    return hosts == host or ("/" in hosts and bool(host) and ip_address(host) in ip_network(hosts))
