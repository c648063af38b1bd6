"""The final check on every action. It is plain rules: no model or playbook can widen them."""

from ipaddress import ip_address
from typing import NamedTuple

from edge_agent.response.advice.assets import Assets
from edge_agent.response.safety import bar
from edge_agent.response.safety.never_touch import NeverTouch
from edge_agent.response.settings import ResponseSettings
from streams.schema.actions import MAX_SECONDS, Proposal


class Guard(NamedTuple):
    """Says whether an action is forbidden, or needs a person's approval."""

    settings: ResponseSettings
    never_touch: NeverTouch
    assets: Assets = Assets()

    def forbids(self, proposal: Proposal) -> str:
        """Why it may not be done, whoever approves; empty if it may."""
        target = proposal.target
        if not target.is_whole:
            return "its target is not one well-formed address, name or file"
        if proposal.verb == "investigate" and not proposal.effect:
            return ""
        for text in target.addresses:
            if what := self.never_touch.address(ip_address(text)):
                return f"{text} is {what}"
        if target.dst and self.never_touch.name(proposal.domain):
            return f"{proposal.domain} is on the never-touch list"
        for domain in filter(None, (part.domain for part in target.parts)):
            if what := self.never_touch.domain(domain):
                return f"{domain} is {what}"
            if not bar.may_be_a_target(domain, proposal.cautions):
                return f"{domain} is a public suffix, or a shared domain, or the site's own"
        return ""

    def is_full(self, active: int) -> str:
        most = self.settings.max_active
        return f"{most} actions are in force, which is the most allowed" if active >= most else ""

    def wants_a_person(self, proposal: Proposal, now: float, overruled: bool) -> list[str]:
        """Why it may not be done unattended."""
        age = now - proposal.seen
        shortfalls = bar.shortfalls(proposal, self.settings.rule_of(proposal), self.assets)
        doubts = {
            **dict.fromkeys(shortfalls, True),
            f"the evidence is {abs(age):,.0f} s {'old' if age > 0 else 'ahead of the clock'}": not (
                abs(age) <= self.settings.max_age_seconds
            ),
            "the mapper is unsure that it fits": proposal.method == "ask",
            "it cannot be undone": not proposal.reversible,
            "it has no expiry": not 0 < proposal.seconds <= MAX_SECONDS,
            "a person has lately rejected or undone the like": overruled,
        }
        return [doubt for doubt, holds in doubts.items() if holds]
