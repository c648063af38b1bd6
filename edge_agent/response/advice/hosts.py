"""What the plan knows of a host."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from edge_agent.detection.findings.wording import counted
from edge_agent.response.advice.assets import Way
from edge_agent.response.advice.signs import Sign
from models.policy.preference_facts import HANDLED, TARGET
from models.policy.topology import FARTHEST, IMPORTANT, VITAL
from streams.schema.actions import Action
from streams.schema.findings import Role, Severity

History = Callable[[str], Sequence[Action]]  # of a host, the oldest first
STATES = {"probed": "probed", "entered": "suspected", "confirmed": "compromised"}
RANKS = {kind: rank for rank, kind in enumerate(STATES)}
_ROLE_WORDS = {
    "controller": "it is a controller",
    "domain-controller": "it is a domain controller",
    # The traffic cannot tell the plant's own station from an intruder's machine.
    "station": "it commands a controller, so check whose it is before you cut it off",
}


def gravity(sign: Sign) -> tuple[int, Severity]:
    return RANKS[sign.kind], sign.finding.severity


@dataclass
class KnownHost:
    """A host with the signs against it, and the actions taken so far."""

    address: str
    signs: list[Sign]  # the oldest first
    importance: float
    way: Way | None
    roles: Mapping[str, Role]  # of all hosts
    history: History

    @cached_property
    def most_severe(self) -> Sign:
        return max(reversed(self.signs), key=gravity)

    @property
    def role(self) -> Role | None:
        return self.roles.get(self.address)

    @property
    def hops(self) -> int:
        return self.way.hops if self.way else FARTHEST

    @property
    def is_only_probed(self) -> bool:
        return self.most_severe.kind == "probed"

    @property
    def is_only_a_target(self) -> bool:
        """Whether its most severe sign is another host's finding."""
        return self.most_severe.finding.host != self.address

    @property
    def done(self) -> list[Action]:
        return _done(self.history(self.address))

    def is_isolated(self, address: str, since: float) -> bool:
        """Of this host or a peer. What a host did afterwards shows that an isolation is over."""
        done = (a.proposal for a in _done(self.history(address)) if a.changed >= since)
        return any(proposal.is_block and proposal.target.scope == "host" for proposal in done)

    @property
    def words(self) -> str:
        facts = [f"{STATES[self.most_severe.kind]}: {self.most_severe.words}"]
        if self.role in _ROLE_WORDS:
            facts.append(_ROLE_WORDS[self.role])
        if self.importance >= IMPORTANT:
            facts.append("it is vital" if self.importance == VITAL else "it is important")
        if self.way and self.way.hops:
            facts.append(f"{counted(self.way.hops, 'hop')} from {self.way.asset}")
        return "; ".join(facts)

    @property
    def facts(self) -> tuple[str, ...]:
        """In the terms of `models.policy.preference_facts`."""
        state = self.most_severe.kind
        holding = {
            "important": self.importance == IMPORTANT,
            "vital": self.importance == VITAL,
            "beside an asset": self.hops == 1,
            TARGET: self.is_only_a_target,
            HANDLED: bool(self.done),
        }
        behaviours = {sign.finding.behaviour for sign in self.signs if sign.kind == state}
        named = (STATES[state], self.role, *sorted(behaviours))
        return (*filter(None, named), *(fact for fact, holds in holding.items() if holds))


def _done(actions: Sequence[Action]) -> list[Action]:
    return [action for action in actions if action.state in ("active", "accepted")]
