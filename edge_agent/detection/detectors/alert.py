"""A signature sensor's alerts, such as Suricata's. Their words give their stage and severity."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from edge_agent.detection import samples
from edge_agent.detection.detector import EventDetector, Match, Site, Sites
from edge_agent.detection.everyday import is_inbound, of_category
from edge_agent.detection.findings.wording import between
from edge_agent.detection.samples import (
    HOST,
    OUTSIDER,
    Example,
    must_match,
    must_not_match,
    must_stay_low,
)
from streams.readers.values import serves_by_ports
from streams.schema.batch import Batch, Mask
from streams.schema.events import BETRAYS_SENDER, Alert, Event
from streams.schema.findings import Attack, Severity


class Meaning(NamedTuple):
    """What a kind of signature says about an intrusion."""

    tactic: str
    severity: Severity
    like: str  # the behaviour under which an operator would declare it as expected
    traits: tuple[str, ...]


def _means(tactic: str, severity: Severity, like: str = "alert", traits: str = "") -> Meaning:
    return Meaning(tactic, severity, like, tuple(traits.split()))


_LOW, _MEDIUM, _HIGH = Severity.LOW, Severity.MEDIUM, Severity.HIGH
_NOTHING = _means("", _LOW)
# The first pattern that fits "SIGNATURE | CATEGORY" decides. Rule sets' own priorities are no
# guide: many a scan has the highest, and most alerts of the second are about harmless traffic.
_MEANINGS = {
    r"^suricata |\b(et|etpro|gpl) (info|hunting|dns|games|chat|icmp_info)\b": _NOTHING,
    r"\b(et|etpro) (cins|drop|tor|compromised|policy)\b": _NOTHING,
    # Most of these are classed as trojans, but name a library that any program may use.
    r"\b(et|etpro) user_agents\b": _NOTHING,
    r"exfil": _means("TA0010", _HIGH, "exfiltration", "one-peer upload"),
    r"\bc[n&]c\b|\bc2\b|command and control|trojan|malware": _means(
        "TA0011", _HIGH, "beacon", "command one-peer"
    ),
    r"brute.?force|credential theft": _means(
        "TA0006", _MEDIUM, "brute", "login one-peer refused rapid"
    ),
    r"\bscan|nmap|multiple web server 4": _means("TA0043", _MEDIUM, "scan", "probing many-ports"),
    r"lateral|psexec|\b(admin|c)\$ share": _means(
        "TA0008", _MEDIUM, "lateral", "one-peer remote-execution"
    ),
    r"attack_response|web.?shell|successful \w+ privilege gain": _means(
        "TA0002", _HIGH, traits="infected"
    ),
    r"exploit|injection|shellcode|web (application )?attack|privilege gain": _means(
        "TA0001", _MEDIUM, traits="one-peer exploit"
    ),
    r"\bd?dos\b|denial of service": _means("TA0040", _MEDIUM, "flood", "one-peer volume"),
    r"\bsudo\b|changed uid|privilege escalation": _means("TA0004", _LOW),
}


@lru_cache(maxsize=4096)
def meaning_of(signature: str, category: str, priority: int) -> Meaning:
    text = f"{signature[:500]} | {category[:100]}".lower()
    found = next((meaning for words, meaning in _MEANINGS.items() if re.search(words, text)), None)
    # An operator's own rule of the highest priority counts, whatever it is called.
    return found or (_means("", _MEDIUM, traits="infected") if priority == 1 else _NOTHING)


class SignatureAlert(EventDetector, frozen=True):
    """Every alert but Zeek's notices and intel hits."""

    name = behaviour = "alert"
    attack = None
    kinds, fields = ("alert",), (Event.name, Event.alert)
    method = "signature"

    def rule(self, events: Batch, site: Sites) -> Mask:
        return ~of_category(events, "notice", "intel")

    def explain(self, event: Event, site: Site) -> Match:
        alert, on_host = event.alert or Alert(), event.src_ip == event.dst_ip
        meaning = meaning_of(event.name, alert.category, alert.priority)
        inbound, is_scan = is_inbound(site), meaning.like == "scan"
        # The internet probes every public address all day, and being scanned is no intrusion.
        is_background = (inbound and not meaning.tactic) or (is_scan and (inbound or on_host))
        is_answer = BETRAYS_SENDER in event.name and serves_by_ports(event.src_port, event.dst_port)
        rule = f" (rule {alert.signature_id})" if alert.signature_id else ""
        return Match(
            event.name[:200] or "Alert",
            f"A sensor raised this alert{rule} {between(event)}.",
            Severity.LOW if is_background else meaning.severity,
            Attack(meaning.tactic, *alert.techniques[:1]) if meaning.tactic else None,
            meaning.traits,
            expected_as=meaning.like,
            per_peer=not is_scan,
            has_port=not is_answer,
        )

    def examples(self) -> Iterator[Example]:
        def alert(name: str, category: str = "", **ends: str) -> list[Event]:
            return [samples.event("alert", name=name, alert=Alert(7, category), **ends)]

        trojan = "A Network Trojan was detected"
        yield must_match("a check-in", alert("ET MALWARE Some RAT CnC Checkin", trojan))
        yield must_stay_low("a library", alert("ET USER_AGENTS Some library", trojan))
        probe = alert("ET SCAN Potential SSH Scan", src_ip=OUTSIDER, dst_ip=HOST)
        yield must_stay_low("a scan from outside", probe)
        yield must_not_match("a notice", alert("Scan::Port_Scan", "notice"))
