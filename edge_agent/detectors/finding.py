"""A detector's account of a sighting, made into a finding."""

from msgspec.structs import replace

from edge_agent.detectors.detector import Account, Sighting
from edge_agent.detectors.observed import cautions_of, traits_of
from models.features.observer import DAY, View
from streams.community import community_id
from streams.findings import Finding, Severity, stable_id


def finding_of(site: str, behaviour: str, s: Sighting, account: Account) -> Finding:
    event, reason = s.event, account.reason
    source = event.src_ip if account.one_source else ""
    domain = (
        ""
        if not account.one_target
        else s.domain
        if s["names"] > 1 and s["view"] == View.DOMAIN
        else s.name
    )
    # A resolver or a proxy only carried it, and must not be mistaken for the peer.
    carried = bool(domain) and s["carried"]
    target = s.target if account.one_target and not carried else ""
    inbound = s["dst_local"] and not s["src_local"]
    ours = "src" if s["reflected"] or (source and not (inbound and account.one_target)) else "dst"
    if source and (s["src_nat"] or s["src_proxy"] or s["src_resolver"]):
        reason += f" {source} stands for other machines, and the one behind this is not visible."
    # A scan is one finding however its targets change, and a name outlives its addresses.
    peer = "" if s["view"] == View.CONTACTS else s.domain if domain else target
    has_port = account.one_port and not carried and event.proto != "icmp" and not s["reflected"]
    return Finding(
        id=stable_id(site, behaviour, source, s[f"{ours}_tenure"], peer, s["end"] // DAY),
        site=site,
        behaviour=behaviour,
        title=account.title,
        reason=reason,
        severity=Severity.HIGH if account.grave else Severity.LOW,
        confidence=0.0,
        start=s["first_failure" if account.from_first_failure else "start"],
        end=s["end"],
        events=s["count"],
        attack=account.attack,
        src_ip=source,
        dst_ip=target,
        dst_port=event.dst_port if has_port else 0,
        proto="udp" if s["quic"] else event.proto,
        domain=domain,
        zone=s.zone if domain else "",
        host=event.src_ip if ours == "src" else event.dst_ip,
        host_name=s[f"{ours}_name"].decode(errors="replace"),
        tenure=s[f"{ours}_tenure"],
        uid=event.uid,
        community_id=community_id(replace(event, proto="udp") if s["quic"] else event),
        traits=traits_of(s),
        cautions=cautions_of(s, account),
        measures={name: round(float(s[name]), 3) for name in account.measures},
    )
