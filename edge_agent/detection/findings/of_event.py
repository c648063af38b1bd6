"""An event detector's match, made into a finding.

Matches share a finding if they have the same detector, host, stage and peer. Low ones, and those
from outside, share one whatever their peers.
"""

from collections.abc import Sequence

from edge_agent.detection.detector import EventDetector, Site
from edge_agent.detection.everyday import is_inbound
from edge_agent.detection.expected import Expected
from edge_agent.detection.findings.of_window import cached_id
from models.network.observations import DAY
from streams.export.community import community_id
from streams.schema.events import Event
from streams.schema.findings import Finding, Phrasing, Severity


def event_finding(
    site_name: str, detector: EventDetector, event: Event, site: Site, expected: Sequence[Expected]
) -> Finding | None:
    """None if the operator has declared it as expected."""
    match = detector.explain(event, site)
    name = match.domain or site.peer_name.decode(errors="replace")
    behaviours = detector.behaviour, match.expected_as
    if expected and any(
        entry.covers(each, event, name) for entry in expected for each in behaviours
    ):
        return None

    inbound, on_host = is_inbound(site), event.src_ip == event.dst_ip
    if (inbound and event.dst_ip) or not event.src_ip:
        host, host_name, tenure, other = event.dst_ip, site.dst_name, site.dst_tenure, event.src_ip
    else:
        host, host_name, tenure, other = event.src_ip, site.src_name, site.src_tenure, event.dst_ip
    # A resolver or a proxy only carried it, and must not be mistaken for the peer.
    domain = name if site.carried else match.domain
    is_carried = bool(domain) and (site.dst_proxy or site.dst_resolver or event.dst_port == 53)
    if is_carried and host == event.src_ip:
        other = domain

    attack, is_low = match.attack or detector.attack, match.severity <= Severity.LOW
    tactic = attack.tactic if attack else ""
    has_peer = match.per_peer and not is_low
    peer = (event.src_ip, match.about or domain or event.dst_ip) if has_peer else ""
    owner = site_name, detector.name, host, tenure
    has_port = match.has_port and event.proto in ("tcp", "udp") and not is_carried
    return Finding(
        id=cached_id(*owner, peer, tactic, event.ts // DAY),
        series=cached_id(*owner, "inbound" if inbound else peer, tactic, is_low),
        site=site_name,
        behaviour=detector.behaviour,
        title=match.title,
        reason=match.reason,
        phrasing=Phrasing("", match.counts, "", match.reason) if match.counts else None,
        severity=match.severity,
        confidence=0.5,
        start=event.ts,
        end=event.end,
        attack=attack,
        src_ip="" if on_host else event.src_ip,  # a host's own log does not say who it was
        dst_ip="" if is_carried else event.dst_ip,
        dst_port=event.dst_port if has_port else 0,
        proto=event.proto,
        peers=(other,) if other and not on_host else (),
        domain=domain,
        host=host,
        host_name=host_name.decode(errors="replace"),
        tenure=tenure,
        uid=event.uid,
        community_id="" if on_host else community_id(event),
        detector=detector.method,
        traits=(*match.traits, *_place(event, site, is_carried)),
        cautions=(detector.caution,),
    )


def _place(event: Event, site: Site, is_carried: bool) -> tuple[str, ...]:
    if event.src_ip == event.dst_ip:
        return ("on-host",)
    if not event.src_ip:
        return ()
    if not event.dst_ip:
        return () if site.src_local else ("inbound",)
    if is_carried or not site.dst_local:
        return ("outbound",)
    return ("internal",) if site.src_local else ("inbound",)
