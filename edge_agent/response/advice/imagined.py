"""A finding made up from the names of observations, to see which response it would get."""

from collections.abc import Sequence
from typing import get_args

from models.mapper.traits import PHRASES
from models.network.signals import WORDS
from streams.schema.files import File
from streams.schema.findings import Finding, Role, Severity


def imagined(observed: Sequence[str], behaviour: str) -> Finding:
    """It names what a real finding with these traits, signals and roles would."""
    said = set(observed)
    host, peer = "10.0.0.5", "10.0.0.9" if "internal" in said else "192.0.2.9"
    source, target = (peer, host) if "inbound" in said else (host, peer)
    ends = {"from": source, "to": target}
    return Finding(
        id="",
        site="",
        title="",
        reason="",
        behaviour=behaviour,
        severity=Severity.LOW if behaviour == "minor" else Severity.MEDIUM,
        confidence=1,
        start=0,
        end=0,
        host=host,
        src_ip="" if "many-sources" in said else source,
        dst_ip="" if said & {"many-hosts", "many-domains", "domain", "file", "on-host"} else target,
        dst_port=0 if said & {"many-ports", "file", "on-host"} else 443,
        proto="tcp",
        domain="peer.example" if "domain" in said else "",
        file=File("trial.exe", "0" * 64, 0) if "file" in said else None,
        traits=tuple(name for name in observed if name in PHRASES),
        signals=tuple(name for name in observed if name in WORDS and name not in PHRASES),
        roles={ends[way]: r for way in ends for r in get_args(Role) if f"{way}-{r}" in said},
    )
