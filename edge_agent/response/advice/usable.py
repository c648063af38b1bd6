"""Which responses a finding may get at all. These are plain rules, which no model can widen."""

from collections.abc import Sequence

from edge_agent.response.advice.playbook import Response
from edge_agent.response.safety.bar import may_be_a_target
from streams.schema.actions import Target, target_of
from streams.schema.findings import INDISPENSABLE, Finding

_ENDING = ("restore", "delete", "stop")
_PORT_SCAN = {"internal", "many-ports", "failing"}


def usable_for(finding: Finding, playbook: Sequence[Response]) -> dict[int, Target]:
    """The places of the responses that it may get, each with its target."""
    targets = {scope: target_of(finding, scope) for scope in {each.scope for each in playbook}}
    return {
        place: target
        for place, response in enumerate(playbook)
        if (target := targets[response.scope]) and is_usable(response, finding, target)
    }


def is_usable(response: Response, finding: Finding, target: Target) -> bool:
    is_broad = response.scope in ("host", "source", "port") and response.cuts
    if is_broad and "shared" in finding.cautions:  # that would hit many machines
        return False
    if response.scope == "domain" and not may_be_a_target(finding.domain, finding.cautions):
        return False
    if finding.behaviour not in response.answers and _stops_work(response, finding, target):
        return False
    if finding.behaviour == "unknown" and is_drastic(response, finding.traits):
        return False  # harmless traffic is odd too
    return not response.only or bool({*response.only} & {*finding.traits})


def _stops_work(response: Response, finding: Finding, target: Target) -> bool:
    """Whether it takes away what the plant or the office cannot do without."""
    if response.scope == "connection":
        is_resolver = "dns" in finding.traits and "public_resolver" in finding.signals
        is_needed = is_resolver or finding.roles.get(target.dst) == "controller"
        return is_needed and response.cuts
    is_taken_away = response.cuts or response.action in _ENDING
    return is_taken_away and any(finding.roles.get(a) in INDISPENSABLE for a in target.addresses)


def is_drastic(response: Response, traits: Sequence[str]) -> bool:
    """Whether it cannot be undone, or costs much where less would do."""
    # No narrower block stops a host that tries one closed port after another on its neighbours.
    is_needed = response.action == "contain" and _PORT_SCAN.issubset(traits)
    return not response.reversible or (response.cost == "high" and not is_needed)
