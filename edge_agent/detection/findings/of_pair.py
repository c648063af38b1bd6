"""A pair's weighed signals, made into a finding."""

from collections.abc import Iterator, Sequence

import numpy as np

from edge_agent.detection.detector import Site
from edge_agent.detection.everyday import is_inbound
from edge_agent.detection.expected import Expected
from edge_agent.detection.findings.of_window import cached_id
from edge_agent.detection.findings.wording import in_sentences
from edge_agent.detection.weighing import Weigher
from models.network.names.domains import is_shared, zone_of
from models.network.names.facts import has_public_suffix, registered_domain
from models.network.observations import DAY
from models.network.observer import Observed
from models.network.signals import CLASSES, LEADS, PLACES
from models.network.signals.injection import EXPLOIT, WEB_SHELL
from models.network.signals.pairs import PAIR
from models.network.signals.signal import Lead
from models.network.site.facts import SiteFacts
from models.network.typed import rows_of
from streams.export.community import community_id
from streams.schema.events import Event
from streams.schema.findings import Attack, Caution, Finding, Severity

# For a pair whose leading signals all usually mean another behaviour.
_OTHERWISE = {
    "web": WEB_SHELL,
    "exploit": Lead("exploit", "Exploit", EXPLOIT),
    "c2": Lead("c2", "Command channel", Attack("TA0011", "T1071", "Application Layer Protocol")),
}
_TRAITS = {
    "c2": ("command",),
    "exfiltration": ("upload",),
    "mining": ("infected",),
    "web": ("web", "exploit"),
    "exploit": ("exploit",),
    "credential": ("refused",),
    "lateral": ("windows", "remote-execution"),
    "scan": ("probing",),
    "flood": ("volume",),
}
_QUOTED = 160  # characters


def pair_findings(
    site: str, observed: Observed, weigher: Weigher, expected: Sequence[Expected]
) -> Iterator[tuple[int, Finding]]:
    """Each with the row of the event that brought its last signal."""
    due = observed.pairs
    if not len(due.key):
        return
    weighed = weigher("pairs", due.raised, observed.events.end[due.raised.rows])
    # The client's leg shows the same as a proxy's or resolver's own, and names the client.
    is_relayed = weighed.flags[:, PLACES["relay"]]
    kept = ((weighed.chance >= weigher.low) & ~is_relayed).nonzero()[0]
    rows = due.raised.rows[kept]
    facts = rows_of(vars(observed.context.facts(rows)), np.arange(len(rows)))
    events = observed.events[rows]
    for at, row, event, known in zip(kept.tolist(), rows.tolist(), events, facts, strict=True):
        names, around = weighed.names(at), SiteFacts(**known)
        counted = weigher.counted(names)
        lead = _lead(CLASSES[weighed.behaviour[at]], counted)
        finding = _finding(site, lead, event, around)
        if any(entry.covers(lead.behaviour, event, finding.domain) for entry in expected):
            continue
        finding.reason += f" {in_sentences(counted)}{_quote(event) if due.is_leading[at] else ''}"
        if "ftp_out" in names and event.service != "ftp":  # a data port, which is used once
            finding.dst_port = 0
        if weighed.chance[at] >= weigher.serious:
            finding.severity = Severity.HIGH if weighed.in_outbreak[at] else Severity.MEDIUM
        finding.confidence, finding.signals = round(weighed.chance.item(at), 3), names
        finding.entity, finding.events = (PAIR, due.key.item(at)), due.totals.calls.item(at)
        finding.start, finding.model_version = due.totals.first_seen.item(at), weigher.version
        yield row, finding


def _lead(behaviour: str, counted: Sequence[str]) -> Lead:
    leads = [LEADS[name] for name in counted if name in LEADS]
    fitting = (lead for lead in leads if lead.behaviour == behaviour)
    return next(fitting, _OTHERWISE.get(behaviour, leads[0]))


def _finding(site_name: str, lead: Lead, event: Event, site: Site) -> Finding:
    is_query, is_arp = event.kind == "dns", event.kind == "arp"
    name = "" if is_arp else site.peer_name.decode(errors="replace")
    zone = name
    if is_query and lead.behaviour == "tunnel":
        name = registered_domain(event.name) if has_public_suffix(event.name) else ""
        zone = zone_of(event.name) if name and is_shared(name) else name
    # A resolver or a proxy only carried it, and must not be mistaken for the peer.
    is_carried = bool(name) and (site.carried or is_query)
    target = "" if is_carried else event.dst_ip
    if inbound := is_inbound(site):
        host, host_name, tenure = event.dst_ip, site.dst_name, site.dst_tenure
    else:
        host, host_name, tenure = event.src_ip, site.src_name, site.src_tenure
    # As a window detector's, so that a tunnel or an upload that both see is one finding.
    peer = registered_domain(name) if name and not inbound else target
    series = site_name, lead.behaviour, event.src_ip, tenure, peer
    if is_arp:
        series = site_name, lead.behaviour, event.sender, 0, ""
    has_port = event.proto != "icmp" and not is_carried
    cautions: dict[Caution, bool] = {
        "unconfirmed": True,
        "shared": site.src_nat or site.src_proxy or site.src_resolver,
        "industrial": site.src_industrial or site.dst_industrial or lead.behaviour == "ics",
        "shared-domain": bool(name) and is_shared(name),
        "own-domain": bool(name) and site.dst_local,
    }
    place = "inbound" if inbound else "internal" if site.dst_local else "outbound"
    # These calls succeed only under an account that the intruder holds.
    held = ("let-in",) if lead.attack.technique.startswith(("T1003", "T1550", "T1558")) else ()
    through = ("dns", "domain") if is_query else ("one-peer",)
    return Finding(
        id=cached_id(*series, event.end // DAY),
        series=cached_id(*series),
        site=site_name,
        behaviour=lead.behaviour,
        title=lead.title,
        reason=_who(event, name, target),
        severity=Severity.LOW,
        confidence=0.0,
        start=event.ts,
        end=event.end,
        attack=lead.attack,
        src_ip=event.src_ip,
        dst_ip=target,
        dst_port=event.dst_port if has_port else 0,
        proto=event.proto,
        domain=name,
        zone=zone if name else "",
        host=host,
        host_name=host_name.decode(errors="replace"),
        tenure=tenure,
        uid=event.uid,
        community_id="" if is_arp else community_id(event),
        detector="signals",
        traits=(place, *through, *_TRAITS.get(lead.behaviour, ()), *held),
        cautions=tuple(caution for caution, holds in cautions.items() if holds),
    )


def _who(event: Event, name: str, target: str) -> str:
    if event.kind == "arp":
        return f"The machine {event.sender} told {event.dst_ip} that it is {event.src_ip}."
    if not target:
        return f"{event.src_ip} asked for {name}, through {event.dst_ip}."
    address = f"[{target}]" if ":" in target else target
    place = target if event.proto == "icmp" else f"{address}:{event.dst_port}"
    return f"{event.src_ip} contacted {f'{name} ({place})' if name else place}."


def _quote(event: Event) -> str:
    """What the event that raised a signal said."""
    said = {
        "http": (event.detail, event.uri),
        "dns": (event.detail, event.name),
        "tls": (event.subject,),
        "arp": (),
    }.get(event.kind, (event.operation, event.target, event.query, event.name))
    text = " ".join(filter(None, said))
    return text and f" Seen: {text[:_QUOTED]}{'...' if len(text) > _QUOTED else ''}"
