"""The last word on every action. It is plain rules: no model or playbook can widen them."""

from ipaddress import ip_address
from typing import NamedTuple

from edge_agent.response.never_touch import NeverTouch
from edge_agent.response.settings import ResponseSettings
from streams.actions import MAX_SECONDS, Proposal

_CAUTIONS = {
    "forgeable": "the evidence could be forged, since it shows no completed handshake",
    "shared": "an address stands for many machines",
    "industrial": "an address speaks an industrial protocol",
}


class Guard(NamedTuple):
    settings: ResponseSettings
    never_touch: NeverTouch

    def forbids(self, proposal: Proposal) -> str:
        """Why it may not be done, whoever approves; empty if it may."""
        target = proposal.target
        if not target.is_whole:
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
