"""A response on its way from proposal to its end."""

import re
from ipaddress import IPv6Address, ip_address
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from streams.schema.findings import Caution, Finding

MAX_SECONDS, MAX_ACTIVE = 7 * 86_400, 1000
MAX_ALSO = 16
PENDING_SECONDS = 86_400
REMOTE = ("webhook", "openc2")  # the actuators that leave the work to another machine
QUIC_PORTS = (443, 8443)

Verb = Literal[
    "deny", "contain", "investigate", "scan", "update", "restore", "redirect", "delete", "stop"
]
# connection: a source, a peer and a port. port: a source and a port. service: a peer and a port.
Scope = Literal["connection", "port", "service", "source", "host", "domain", "file"]
Effect = Literal["", "block", "limit", "quarantine"]
Cost = Literal["low", "medium", "high"]
Method = Literal["known", "blend", "ask", "plan"]
Mode = Literal["advise", "approve", "enforce"]
State = Literal[
    "advised",  # nothing is done unless a person does it
    "pending",  # it waits for an approval
    "refused",  # by the guard, whatever a person says
    "active",
    "accepted",  # a person approved it, and it is theirs to do
    "rejected",
    "undone",
    "expired",
    "failed",
]
ENDED: tuple[State, ...] = ("rejected", "undone", "expired")
Decision = Literal["approve", "reject", "undo"]
_ADDRESSED: tuple[Scope, ...] = ("connection", "port", "service", "source", "host")
EFFECTS: dict[Effect, tuple[Scope, ...]] = {
    "block": _ADDRESSED,
    "limit": _ADDRESSED,
    "quarantine": ("file",),
}
HOST_NAME = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z0-9-]{1,63}")
SHA256 = re.compile("[0-9a-f]{64}")
_NEEDS = {
    "connection": ("src", "dst"),
    "port": ("src", "port"),
    "service": ("dst", "port"),
    "source": ("src",),
    "host": ("src",),
    "domain": ("domain",),
    "file": ("sha256",),
}


class Target(Struct, frozen=True, omit_defaults=True):
    """What is left empty matches anything. A host or a source is `src`, in both directions."""

    scope: Scope
    src: str = ""
    dst: str = ""
    proto: str = ""
    port: int = 0
    domain: str = ""
    sha256: str = ""
    path: str = ""
    also: tuple["Target", ...] = ()  # the same host at another address, or channel by another way

    @property
    def parts(self) -> list["Target"]:
        """One for each rule that a firewall needs."""
        return [replace(self, also=()), *self.also]

    @property
    def addresses(self) -> list[str]:
        return [*dict.fromkeys(end for part in self.parts for end in (part.src, part.dst) if end)]

    @property
    def is_whole(self) -> bool:
        return len(self.also) <= MAX_ALSO and all(
            part.scope == self.scope and part._is_one_thing for part in self.parts
        )

    @property
    def _is_one_thing(self) -> bool:
        return not self.also and bool(
            all(getattr(self, part) for part in _NEEDS[self.scope])
            and all(map(_is_one_machine, filter(None, (self.src, self.dst))))
            and not (self.src and self.dst and (":" in self.src) != (":" in self.dst))
            and self.proto in (("tcp", "udp") if self.port else ("", "tcp", "udp", "icmp"))
            and 0 <= self.port <= 65535
            and (not self.domain or HOST_NAME.fullmatch(self.domain))
            and (not self.sha256 or SHA256.fullmatch(self.sha256))
        )

    def __str__(self) -> str:
        if self.also:
            return " and ".join(map(str, self.parts))
        if self.scope not in ("connection", "port", "service"):
            return self.src or self.domain or self.path or self.sha256
        service = f" {self.proto}/{self.port}" if self.port else f" {self.proto}".rstrip()
        return f"{self.src or 'anyone'} to {self.dst or 'anyone'}{service}"


class Proposal(Struct, frozen=True, kw_only=True):
    """A response that is proposed for a finding, with the evidence that the guard weighs."""

    id: str
    finding_id: str
    host: str
    behaviour: str
    traits: tuple[str, ...]
    observed: tuple[str, ...] = ()  # the traits, signals and roles that the mapper read
    cautions: tuple[Caution, ...]
    seen: float  # when the evidence ended, by the sensor's clock
    minor: bool
    confidence: float = 0.0  # the model's, in the finding
    domain: str = ""  # the name of the finding's peer
    response: str  # a playbook entry's id
    title: str
    verb: Verb
    target: Target
    effect: Effect = ""
    seconds: int = 0
    cost: Cost = "low"
    reversible: bool = True
    method: Method
    chance: float = 0.0  # that it fits, where the mapper chose it
    similarity: float  # of the finding and the response
    nearest: dict[str, float]  # known attacks
    runners_up: tuple[str, ...]
    cuts: tuple[str, ...] = ()  # recent traffic that it would stop

    @property
    def is_block(self) -> bool:
        """Whether it means just what a packet filter does with a `deny`."""
        return self.effect == "block"

    @property
    def passes_for_block(self) -> bool:
        """Whether its verb and addresses alone would be read as a block, though it is none."""
        is_addressed = self.target.scope in _ADDRESSED
        return is_addressed and self.verb in ("deny", "contain") and not self.is_block


class Action(Struct, frozen=True, kw_only=True):
    """A proposal, and what has become of it."""

    proposal: Proposal
    mode: Mode
    state: State
    changed: float
    detail: str = ""  # why it is in this state, or what its actuator reported
    actuator: str = ""  # empty for a step that a person takes
    expires: float = 0.0  # once it has been active, or may have been
    is_ending: bool = False  # it is to be undone, which has failed so far and is tried again
    round: int = 0  # how often it has been in force before

    def at(self, now: float) -> "Action":
        """As it stands by the clock. An action ends on time, also with no agent to say so."""
        if self.state == "active" and self.expires <= now:
            return replace(self, state="expired", detail="", is_ending=False)
        if self.state == "pending" and self.changed < now - PENDING_SECONDS:
            return replace(self, state="expired", detail="nobody approved it within a day")
        return self

    def decisions(self, now: float) -> tuple[Decision, ...]:
        """What a person can still say of it."""
        state = self.at(now).state
        if self.proposal.minor or state == "refused":
            return ()
        if state in ("active", "accepted"):
            return ("undo",)
        if self.is_in_doubt(now):
            return "approve", "undo"
        if state == "expired" and self.expires and self.proposal.effect == "quarantine":
            return ("undo",)  # the file stays where it is until then
        return ("approve",) if state in ENDED else ("approve", "reject")

    def is_in_doubt(self, now: float) -> bool:
        """Its actuator never answered, so it may be in force."""
        return self.state == "failed" and self.expires > now


def target_of(finding: Finding, scope: Scope) -> Target | None:
    """None when the finding does not name what a response of this scope needs."""
    src, dst = finding.src_ip, finding.dst_ip
    proto = finding.proto if finding.proto in ("tcp", "udp", "icmp") else ""
    port = finding.dst_port if proto in ("tcp", "udp") else 0
    match scope:
        case "connection" if src and dst and (":" in src) == (":" in dst):
            return _with_fallback(Target(scope, src, dst, proto, port), finding)
        case "port" if src and port:
            return _with_fallback(Target(scope, src, "", proto, port), finding)
        case "service" if dst and port:
            return _with_fallback(Target(scope, "", dst, proto, port), finding)
        case "source" if src:
            return Target(scope, src)
        case "host" if finding.host:
            return Target(scope, finding.host)
        case "domain" if HOST_NAME.fullmatch(finding.domain):
            return Target(scope, domain=finding.domain)
        case "file" if finding.file and SHA256.fullmatch(finding.file.sha256):
            return Target(scope, sha256=finding.file.sha256, path=finding.file.path)
    return None


def is_domain(entry: str) -> bool:
    return bool(HOST_NAME.fullmatch(entry.lower())) and not entry[-1].isdigit()


def _with_fallback(target: Target, finding: Finding) -> Target:
    """A QUIC client that is blocked goes on over TCP."""
    is_quic = target.proto == "udp" and (target.port in QUIC_PORTS or "web" in finding.traits)
    return replace(target, also=(replace(target, proto="tcp"),)) if is_quic else target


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
