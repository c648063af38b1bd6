"""Which steps the plan may choose among for a host."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from edge_agent.detection.findings.wording import counted
from edge_agent.response.advice.hosts import RANKS, KnownHost, gravity
from edge_agent.response.advice.selection import Selector
from edge_agent.response.advice.signs import is_channel
from edge_agent.response.advice.usable import stops_work
from models.policy import layout
from streams.schema.actions import Proposal
from streams.schema.findings import Finding

# For an option that none of a host's findings has a response for.
RESPONSES = {
    layout.RECONNAISSANCE: "watch",
    layout.ANALYSIS: "scan-host",
    layout.RESPONSE: "block-peer",
    layout.RECOVERY: "restore-host",
}
_OF_A_CONTROLLER = RESPONSES | {layout.ANALYSIS: "check-controller"}
_OPTIONS_OF_VERBS = {
    "investigate": layout.RECONNAISSANCE,
    "scan": layout.ANALYSIS,
    "restore": layout.RECOVERY,
}
_WAITING = ("advised", "pending", "failed")
MAX_SORTS = 6  # of findings whose responses are weighed for one host


def option_of(proposal: Proposal) -> int:
    if _examines_a_service(proposal):
        return layout.ANALYSIS
    return _OPTIONS_OF_VERBS.get(proposal.verb, layout.RESPONSE)


@dataclass
class Host(KnownHost):
    """A host in the plan, with the steps that it can be given."""

    selector: Selector

    @property
    def is_contained(self) -> bool:
        """Whether it is isolated, or the containment of its most severe finding is carried out."""
        finding, done = self.most_severe.finding, (action.proposal for action in self.done)
        own = (proposal for proposal in done if proposal.finding_id == finding.id)
        is_isolated = self.is_isolated(self.address, finding.start)
        return is_isolated or layout.RESPONSE in map(option_of, own)

    @cached_property
    def advice(self) -> list[Proposal]:
        """Its findings' own responses that still wait, those that stop the most first."""
        sorts: dict[object, Finding] = {}
        for sign in sorted(self.signs, key=gravity)[::-1]:  # among equals, the newest first
            sorts.setdefault((sign.finding.behaviour, sign.finding.traits), sign.finding)
        found = filter(None, map(self._own_response, islice(sorts.values(), MAX_SORTS)))
        distinct: dict[object, Proposal] = {}
        for proposal in filter(self._is_of_use, found):
            # Harmless traffic has anomalies too, and a wipe needs more than one finding.
            option = option_of(proposal)
            is_guess = option == layout.RESPONSE and proposal.behaviour == "unknown"
            if not is_guess and option != layout.RECOVERY:
                distinct.setdefault((proposal.response, proposal.target), proposal)
        return sorted(distinct.values(), key=_reach, reverse=True)

    @cached_property
    def offers(self) -> list[Proposal | None]:
        """For each option what the playbook has, unless it is done, turned down or unsafe."""
        own = {option_of(proposal): proposal for proposal in reversed(self.advice)}
        return [own.get(option) or self._further(option) for option in RESPONSES]

    def is_new(self, proposal: Proposal) -> bool:
        return all(action.proposal is not proposal for action in self.history(proposal.host))

    def caveats(self, proposal: Proposal) -> Iterator[str]:
        """Which finding a step answers, what else it cuts, and what it leaves to later steps."""
        target, titles = proposal.target, {s.finding.id: s.finding.title for s in self.signs}
        title = titles.get(proposal.finding_id)
        if proposal.method != "plan" and title not in (None, self.most_severe.finding.title):
            yield f"this step answers: {title}"
        if proposal.is_block and target.scope == "connection" and not target.port:
            yield f"the block covers all {target.proto.upper() or 'traffic'} between the two"
            for controller, member in (target.src, target.dst), (target.dst, target.src):
                if self.roles.get(controller) == "domain-controller" and target.proto != "icmp":
                    yield f"{member} then cannot sign in at {controller}"
        if option_of(proposal) == layout.RESPONSE and target.scope != "host":
            others = (each for each in self.advice if each is not proposal)
            if count := [*map(option_of, others)].count(layout.RESPONSE):
                yield f"its other findings need {counted(count, 'more step')}"

    def _own_response(self, finding: Finding) -> Proposal | None:
        for action in reversed(self.history(finding.host)):
            if action.proposal.finding_id == finding.id and action.proposal.method != "plan":
                return action.proposal if action.state in _WAITING else None
        return self.selector.propose(finding)

    def _further(self, option: int) -> Proposal | None:
        if not self._has_grounds(option):
            return None
        finding = self.most_severe.finding
        about = {finding.id} if option == layout.RESPONSE else {s.finding.id for s in self.signs}
        for action in reversed(self.history(self.address)):
            known = action.proposal
            if known.finding_id in about and option_of(known) == option and self._is_of_use(known):
                return known if action.state in _WAITING else None
        name = (_OF_A_CONTROLLER if self.role == "controller" else RESPONSES)[option]
        planned = self.selector.planned(finding, self.address, name)
        if not planned or not self._is_of_use(planned):
            return None
        return None if self._is_needless(planned) else planned

    def _is_needless(self, planned: Proposal) -> bool:
        """Whether its most severe finding's own response does as well."""
        is_containing = option_of(planned) == layout.RESPONSE
        if not (is_containing or _examines_a_service(planned)):
            return False
        if not (own := self.selector.propose(self.most_severe.finding)):
            return False
        if self.is_only_a_target:
            return (own.response, own.target) == (planned.response, planned.target)
        # A look will do while there is doubt.
        return option_of(own) != layout.RESPONSE and self.most_severe.kind != "confirmed"

    def _has_grounds(self, option: int) -> bool:
        """These hold whatever a model says. An anomaly is no ground: harmless traffic has them."""
        if option not in (layout.RESPONSE, layout.RECOVERY):
            return True
        # A wipe is too much for what may be one mistaken finding.
        least = RANKS["confirmed" if option == layout.RECOVERY else "entered"]
        return any(RANKS[s.kind] >= least and s.finding.behaviour != "unknown" for s in self.signs)

    def _is_of_use(self, proposal: Proposal) -> bool:
        whose = proposal.target.dst if _examines_a_service(proposal) else proposal.host
        if whose != self.address:
            return False
        if proposal.is_block and self.is_isolated(proposal.target.src, proposal.seen):
            return False
        # The selector knows one finding's roles. A role may show only in another, or later.
        return not stops_work(proposal.verb, proposal.effect, proposal.target, self.roles)


def _examines_a_service(proposal: Proposal) -> bool:
    """Such a response to a client's finding is carried out on its target."""
    return proposal.verb in ("investigate", "scan") and proposal.target.scope == "service"


def _reach(proposal: Proposal) -> tuple[bool, ...]:
    """Isolation, then a port, then the channel by which an intruder steers, then other blocks."""
    scope, cuts = proposal.target.scope, proposal.is_block or proposal.target.scope == "domain"
    steers = is_channel(proposal.behaviour, proposal.traits)
    return tuple(cuts and each for each in (scope == "host", scope == "port", steers, True))
