"""What an operator allows a site's agent to do."""

from collections.abc import Iterable
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge_agent.detection.expected import BEHAVIOURS
from edge_agent.signed_endpoint import check_url
from models.network.site.topology import Network
from streams.schema.actions import MAX_ACTIVE, Mode, Proposal, is_domain

Ordering = Literal["policy", "severity"]


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    """Sets the mode for the proposals that it matches."""

    mode: Mode
    network: Network | None = None  # that holds the finding's host
    response: str = ""
    behaviour: str = ""
    vital: bool = False  # whether its mode also holds for vital assets

    def __post_init__(self) -> None:
        if self.behaviour not in ("", "malware", *BEHAVIOURS):
            raise ValueError(f"{self.behaviour!r} is not one of malware, {', '.join(BEHAVIOURS)}")

    def covers(self, proposal: Proposal) -> bool:
        inside = not self.network or (
            bool(proposal.host) and ip_address(proposal.host) in self.network.range
        )
        is_named = self.response in ("", proposal.response)
        return inside and is_named and self.behaviour in ("", proposal.behaviour)

    def names_vital(self, listed: Iterable[Network]) -> bool:
        """By its key, or by a network that lies wholly within one of these vital ones."""
        ends = (self.network.range[0], self.network.range[-1]) if self.network else ()
        is_within = bool(ends) and any(all(end in each.range for end in ends) for each in listed)
        return self.vital or is_within


class WebhookSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `response.webhook` section of a site."""

    url: str
    secret_file: Path
    responses: Annotated[tuple[str, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        check_url(self.url)


class ResponseSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `response` section of a site."""

    mode: Mode = "advise"
    rules: tuple[Rule, ...] = ()
    order_by: Ordering = "severity"
    never_touch: tuple[str, ...] = ()  # addresses, ranges and domains
    max_active: Annotated[int, Meta(ge=0, le=MAX_ACTIVE)] = 50
    max_burst: Annotated[int, Meta(ge=1)] = 10  # unattended actions in five minutes
    max_age_seconds: Annotated[float, Meta(gt=0)] = 300.0
    nftables: bool = True
    enforcer: Path | None = None  # the socket of the process that runs nft for the agent
    webhook: WebhookSettings | None = None
    openc2: tuple[str, ...] = ()  # responses that go to the orders topic

    def __post_init__(self) -> None:
        for entry in self.never_touch:
            try:
                is_domain(entry) or ip_network(entry)
            except ValueError:
                wanted = "an address, a range like 10.0.0.0/8, or a domain like vault.example"
                hint = "A domain is in ASCII, has no *, and covers all names under it"
                raise ValueError(f"never_touch: {entry!r} is not {wanted}. {hint}") from None

    @property
    def acts(self) -> bool:
        return {self.mode, *(rule.mode for rule in self.rules)} != {"advise"}

    @property
    def named_responses(self) -> set[str]:
        hooked = self.webhook.responses if self.webhook else ()
        return {*self.openc2, *hooked, *(rule.response for rule in self.rules)} - {""}

    def rule_of(self, proposal: Proposal) -> Rule | None:
        return next((rule for rule in self.rules if rule.covers(proposal)), None)

    def mode_of(self, proposal: Proposal) -> Mode:
        return (self.rule_of(proposal) or self).mode
