"""All that the mapper knows of a finding: its traits and signals, its service, its ends' roles.

Each observation has a name and a wording. None holds an address, a name or an event's text.
"""

from models.mapper.traits import PHRASES
from models.network.signals import LEADS, WORDS
from streams.schema.findings import Finding, Role

Observed = tuple[str, ...]

_ROLES: dict[Role, str] = {
    "controller": "an industrial controller",
    "domain-controller": "a domain controller",
    "station": "an operator station",
    "server": "a server",
}
ROLES = {
    f"{way}-{role}": f"The {end} is {words}."
    for way, end in (("from", "client"), ("to", "peer"))
    for role, words in _ROLES.items()
}
_SERVICES = {
    21: "ftp",
    22: "ssh",
    23: "telnet",
    25: "smtp",
    88: "kerberos",
    135: "rpc",
    139: "smb",
    389: "ldap",
    445: "smb",
    587: "smtp",
    3389: "rdp",
    5985: "winrm",
    5986: "winrm",
}
# The finding names the peer's domain and no address, since a resolver or a proxy carried it.
CARRIED = "carried"
WORDING = {**WORDS, **PHRASES, **ROLES, **{name: name for name in _SERVICES.values()}}
SUPPORTING = WORDS.keys() - LEADS.keys() - PHRASES.keys()
PLACES = {"inbound", "outbound", "internal", "on-host"}
MANY = {"many-hosts", "many-ports", "many-domains"}
# These say who talked to whom and how fast, and nothing of what was done.
_CIRCUMSTANCES = {
    *PLACES,
    *("dns", "web", "login", "database", "windows", "file", "one-peer", "domain", "rapid"),
}
# These say what was done, so a response can be chosen by them.
BEHAVIOURAL = (PHRASES.keys() - _CIRCUMSTANCES) | LEADS.keys()


def observed_in(finding: Finding) -> Observed:
    """Empty if it has no trait and no signal: who talked to whom tells nothing by itself."""
    if not (finding.traits or finding.signals):
        return ()
    source, peer = finding.src_ip, finding.dst_ip
    roles = {"from": finding.roles.get(source), "to": finding.roles.get(peer)}
    further = {
        "one-peer": source and peer and MANY.isdisjoint(finding.traits),
        CARRIED: finding.domain and not peer,
        _SERVICES.get(finding.dst_port, ""): finding.dst_port in _SERVICES,
        **{f"{way}-{role}": role for way, role in roles.items()},
    }
    held = (name for name, holds in further.items() if holds)
    return (*dict.fromkeys((*finding.traits, *finding.signals, *held)),)
