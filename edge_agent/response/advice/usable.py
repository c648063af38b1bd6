"""Which responses a finding may get at all. These are plain rules, which no model can widen."""

from collections.abc import Mapping, Sequence

from edge_agent.response.advice.playbook import Response
from edge_agent.response.safety.bar import may_be_a_target
from streams.schema.actions import Effect, Target, Verb, target_of
from streams.schema.findings import INDISPENSABLE, Finding, Role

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
    cuts = _cuts(response.action, response.effect)
    is_broad = response.scope in ("host", "source", "port") and cuts
    if is_broad and "shared" in finding.cautions:  # that would hit many machines
        return False
    if response.scope == "domain" and not may_be_a_target(finding.domain, finding.cautions):
        return False
    if finding.behaviour not in response.answers:
        is_resolver = "dns" in finding.traits and "public_resolver" in finding.signals
        if is_resolver and cuts and response.scope == "connection":
            return False
        if stops_work(response.action, response.effect, target, finding.roles):
            return False
    if finding.behaviour == "unknown" and is_drastic(response, finding.traits):
        return False  # harmless traffic is odd too
    return not response.only or bool({*response.only} & {*finding.traits})


def stops_work(verb: Verb, effect: Effect, target: Target, roles: Mapping[str, Role]) -> bool:
    """Whether it takes away what the plant or the office cannot do without."""
    if target.scope == "connection":
        client, peer = roles.get(target.src), roles.get(target.dst)
        # Replication, or a controller's reports. A station may be an intruder's, and is left out.
        is_between = client in ("controller", "domain-controller") and peer in INDISPENSABLE
        return _cuts(verb, effect) and (peer == "controller" or is_between)
    is_needed = any(roles.get(address) in INDISPENSABLE for address in target.addresses)
    return is_needed and takes_away(verb, effect, target)


def takes_away(verb: Verb, effect: Effect, target: Target) -> bool:
    """Whether it cuts off, stops or wipes more of a host than its traffic with one peer."""
    is_wide = target.scope in ("host", "source", "port", "service")
    return is_wide and (_cuts(verb, effect) or verb in _ENDING)


def is_drastic(response: Response, traits: Sequence[str]) -> bool:
    """Whether it cannot be undone, or costs much where less would do."""
    # No narrower block stops a host that tries one closed port after another on its neighbours.
    is_needed = response.action == "contain" and _PORT_SCAN.issubset(traits)
    return not response.reversible or (response.cost == "high" and not is_needed)


def _cuts(verb: Verb, effect: Effect) -> bool:
    """Whether it stops or slows traffic."""
    return verb in ("deny", "contain") or effect in ("block", "limit")
