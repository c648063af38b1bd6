"""The last word on every action. It is plain rules: no model or playbook can widen them."""

from ipaddress import IPv6Address, ip_address
from typing import NamedTuple

from edge_agent.response.never_touch import NeverTouch
from edge_agent.response.settings import ResponseSettings
from streams.actions import HOST_NAME, MAX_SECONDS, SHA256, Proposal, Target

_CAUTIONS = {
    "forgeable": "the evidence could be forged, since it shows no completed handshake",
    "shared": "an address stands for many machines",
    "industrial": "an address speaks an industrial protocol",
}
_NEEDS = {
    "connection": ("src", "dst"),
    "port": ("src", "port"),
    "service": ("dst", "port"),
    "source": ("src",),
    "host": ("src",),
    "domain": ("domain",),
    "file": ("sha256",),
}


class Guard(NamedTuple):
    settings: ResponseSettings
    never_touch: NeverTouch

    def forbids(self, proposal: Proposal) -> str:
        """Why it may not be done, whoever approves; empty if it may."""
        target = proposal.target
        if not _is_whole(target):
            return "its target is not one well-formed address, name or file"
        if proposal.verb == "investigate" and not proposal.effect:
            return ""
        for text in filter(None, (target.src, target.dst)):
            if what := self.never_touch.address(ip_address(text)):
                return f"{text} is {what}"
        if target.domain and self.never_touch.domain(target.domain):
            return f"{target.domain} is on the never-touch list"
        return ""

    def is_full(self, active: int) -> str:
        most = self.settings.max_active
        return f"{most} actions are in force, which is the most allowed" if active >= most else ""

    def wants_a_person(self, proposal: Proposal, now: float, overruled: bool) -> list[str]:
        """Why it may not be done unattended."""
        age = now - proposal.seen
        cautions = () if proposal.target.scope == "file" else proposal.cautions
        doubts = {
            **{_CAUTIONS[caution]: True for caution in cautions},
            f"the evidence is {abs(age):,.0f} s {'old' if age > 0 else 'ahead of the clock'}": not (
                abs(age) <= self.settings.max_age_seconds
            ),
            "it cannot be undone": not proposal.reversible,
            "it has no expiry": not 0 < proposal.seconds <= MAX_SECONDS,
            "a person has lately rejected or undone the like": overruled,
        }
        return [doubt for doubt, holds in doubts.items() if holds]


def _is_whole(target: Target) -> bool:
    return bool(
        all(getattr(target, part) for part in _NEEDS[target.scope])
        and all(map(_is_one_machine, filter(None, (target.src, target.dst))))
        and not (target.src and target.dst and (":" in target.src) != (":" in target.dst))
        and target.proto in (("tcp", "udp") if target.port else ("", "tcp", "udp", "icmp"))
        and 0 <= target.port <= 65535
        and (not target.domain or HOST_NAME.fullmatch(target.domain))
        and (not target.sha256 or SHA256.fullmatch(target.sha256))
    )


def _is_one_machine(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    # Either would be a second spelling of an address on the never-touch list.
    if isinstance(address, IPv6Address) and (address.scope_id or address.ipv4_mapped):
        return False
    everyone = address.is_multicast or address.is_unspecified or text == "255.255.255.255"
    return not (everyone or address.is_loopback)
