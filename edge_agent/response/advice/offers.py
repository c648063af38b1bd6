"""What is known of a host, and which steps the plan may choose among for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from edge_agent.detection.findings.wording import counted
from edge_agent.response.advice.assets import Way
from edge_agent.response.advice.selection import Selector
from edge_agent.response.advice.signs import Sign
from edge_agent.response.advice.usable import stops_work
from models.policy import layout
from models.policy.preference_facts import HANDLED, TARGET
from models.policy.topology import FARTHEST, IMPORTANT, VITAL
from streams.schema.actions import Action, Proposal
from streams.schema.findings import Role

RESPONSES = {
    layout.RECONNAISSANCE: "watch",
    layout.ANALYSIS: "scan-host",
    layout.RESPONSE: "block-peer",  # where no finding's own response contains the host
    layout.RECOVERY: "restore-host",
}
_OPTIONS_OF_VERBS = {
    "investigate": layout.RECONNAISSANCE,
    "scan": layout.ANALYSIS,
    "restore": layout.RECOVERY,
}
STATES = {"probed": "probed", "entered": "suspected", "confirmed": "compromised"}
_ROLE_WORDS = {
    "controller": "it is a controller",
    "domain-controller": "it is a domain controller",
    # The traffic cannot tell the plant's own station from an intruder's machine.
    "station": "it commands a controller, so check whose it is before you cut it off",
}
RANKS = {kind: rank for rank, kind in enumerate(STATES)}


def option_of(proposal: Proposal) -> int:
    return _OPTIONS_OF_VERBS.get(proposal.verb, layout.RESPONSE)


@dataclass
class Host:
    """A host in the plan, with the signs against it and the actions taken so far."""

    address: str
    signs: list[Sign]  # the oldest first
    importance: float
    way: Way | None
    roles: Mapping[str, Role]  # of all hosts
    selector: Selector
    actions: Sequence[Action] = ()

    @cached_property
    def most_severe(self) -> Sign:
        return max(reversed(self.signs), key=lambda s: (RANKS[s.kind], s.finding.severity))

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
        return [action for action in self.actions if action.state in ("active", "accepted")]

    @property
    def is_contained(self) -> bool:
        """Whether the containment of its most severe finding has been carried out."""
        finding = self.most_severe.finding
        done = (action.proposal for action in self.done)
        return any(p.finding_id == finding.id and option_of(p) == layout.RESPONSE for p in done)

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

    @cached_property
    def offers(self) -> list[Proposal | None]:
        """For each option what the playbook has, unless it is done, turned down or unsafe."""
        return [self._offer(option) if self._has_grounds(option) else None for option in RESPONSES]

    def is_new(self, proposal: Proposal) -> bool:
        return all(action.proposal is not proposal for action in self.actions)

    def _has_grounds(self, option: int) -> bool:
        """These hold whatever a model says. An anomaly is no ground: harmless traffic has them."""
        if option not in (layout.RESPONSE, layout.RECOVERY):
            return True
        # A wipe is too much for what may be one mistaken finding.
        least = RANKS["confirmed" if option == layout.RECOVERY else "entered"]
        return any(RANKS[s.kind] >= least and s.finding.behaviour != "unknown" for s in self.signs)

    def _offer(self, option: int) -> Proposal | None:
        finding = self.most_severe.finding
        about = {finding.id} if option == layout.RESPONSE else {s.finding.id for s in self.signs}
        for action in reversed(self.actions):
            known = action.proposal
            if known.finding_id in about and option_of(known) == option and self._is_safe(known):
                return known if action.state in ("advised", "pending", "failed") else None
        if option == layout.RESPONSE and not self.is_only_a_target:
            own = self.selector.propose(finding)
            if own and option_of(own) == option:
                if self._is_safe(own):
                    return own
            elif self.most_severe.kind != "confirmed":  # a look will do while there is doubt
                return None
        planned = self.selector.planned(finding, self.address, RESPONSES[option])
        return planned if planned and self._is_safe(planned) else None

    def _is_safe(self, proposal: Proposal) -> bool:
        """The selector knows one finding's roles. A role may show only in another, or later."""
        return not stops_work(proposal.verb, proposal.effect, proposal.target, self.roles)
