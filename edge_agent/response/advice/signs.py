"""What findings say about each host, in the few terms that the policy knows."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from streams.schema.events import BETRAYS_SENDER
from streams.schema.findings import Finding, Incident, Severity

_WAYS_IN = {"remote-execution", "let-in", "exploit"}
_CHANNELS = ("beacon", "exfiltration", "tunnel")
# The tactics of ATT&CK for ICS that change a controller.
_CHANGES = ("TA0104", "TA0106", "TA0107", "TA0109")


class Sign(NamedTuple):
    """What one finding shows of one host: that it is probed, suspected or compromised."""

    host: str
    kind: Literal["probed", "entered", "confirmed"]
    finding: Finding

    @property
    def words(self) -> str:
        finding = self.finding
        other = finding.src_ip if finding.src_ip != self.host else ""
        return f"{finding.title} from {other}" if other else finding.title


def signs_of(incident: Incident) -> Iterator[Sign]:
    """Of its own host, and of the local hosts that this one has turned on."""
    for finding in incident.findings:
        if finding.severity < Severity.MEDIUM:
            continue
        got_in = bool(_WAYS_IN.intersection(finding.traits))
        got_in |= finding.attack is not None and finding.attack.tactic in _CHANGES
        if finding.behaviour == "spoof":  # the host is the one whose address was claimed
            yield Sign(incident.host, "probed", finding)
            continue
        if "inbound" in finding.traits and finding.src_ip != incident.host:
            yield Sign(incident.host, "entered" if got_in else "probed", finding)
            continue
        # A single behaviour may be a mistake; a graver incident has several, or has done harm.
        sure = incident.severity >= Severity.HIGH
        yield Sign(incident.host, "confirmed" if sure else "entered", finding)
        is_call = is_channel(finding.behaviour, finding.traits)
        # An alert on a shell's answer is about the host that answered; its peer is the intruder.
        is_call |= BETRAYS_SENDER in finding.title
        is_attacked = "internal" in finding.traits and (got_in or not is_call)
        if is_attacked and finding.dst_ip not in ("", incident.host):
            yield Sign(finding.dst_ip, "entered" if got_in else "probed", finding)


def is_channel(behaviour: str, traits: Sequence[str]) -> bool:
    """Whether the peer is the intruder's own server, and so no victim."""
    return behaviour in _CHANNELS or "command" in traits
