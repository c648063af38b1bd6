"""Where a response would strike, given what was observed. These facts hold for any attack."""

from collections.abc import Set
from typing import Protocol

from models.mapper.observed import CARRIED, MANY, PLACES
from streams.schema.actions import Cost, Effect, Scope, Verb
from streams.schema.findings import INDISPENSABLE

_COSTS = {"low": 0.0, "medium": 0.5, "high": 1.0}
_KINDS = {
    **dict.fromkeys(("deny", "contain"), "cuts"),
    **dict.fromkeys(("investigate", "scan"), "looks"),
    **dict.fromkeys(("update", "restore", "delete"), "mends"),
    "stop": "stops",
    "redirect": "diverts",
}
KINDS = (*dict.fromkeys(_KINDS.values()), "slows")
DISRUPTIVE = ("cuts", "stops", "slows")
AIMS = (
    *KINDS,
    "cost",
    "is kept for such findings",
    "is the narrowest block that stops it",
    "is wider than that",
    "strikes the victim",
    "helps the victim",
    "is out of the site's reach",
    "stops a program inside the site",
    "disturbs an indispensable host",
)


class Entry(Protocol):
    """What the mapper reads of a playbook's entry. It never sees the id, so any may be new."""

    @property
    def text(self) -> str: ...
    @property
    def action(self) -> Verb: ...
    @property
    def scope(self) -> Scope: ...
    @property
    def effect(self) -> Effect: ...
    @property
    def cost(self) -> Cost: ...
    @property
    def only(self) -> tuple[str, ...]: ...
    @property
    def is_own(self) -> bool: ...


def kind_of(entry: Entry) -> str:
    return {"limit": "slows", "block": "cuts"}.get(entry.effect, _KINDS[entry.action])


def aim_of(seen: Set[str], entry: Entry) -> tuple[float, ...]:
    """A value for each of `AIMS`."""
    kind, inbound = kind_of(entry), "inbound" in seen
    scope = "host" if entry.scope == "source" and not inbound else entry.scope
    disrupts = kind in DISRUPTIVE
    is_at_victim = scope == "service" or (inbound and scope == "host")
    if "many-sources" in seen:  # no block stops a crowd, short of cutting the victim off
        is_narrowest = kind == "diverts"
    else:
        is_narrowest = kind == "cuts" and scope in _narrowest(seen)
    ends = ("from",) if scope == "host" and not inbound else ("from", "to")
    needed = (f"{end}-{role}" for end in ends for role in INDISPENSABLE)
    return (
        *(kind == each for each in KINDS),
        _COSTS[entry.cost],
        not PLACES.issuperset(entry.only),
        is_narrowest,
        disrupts and not (is_narrowest or is_at_victim) and scope in ("host", "port"),
        disrupts and is_at_victim,
        is_at_victim and not disrupts and "outbound" not in seen,
        # Another's service, or a name that the host asks of an outside server itself.
        (scope == "service" and "outbound" in seen)
        or (scope == "domain" and "dns" in seen and CARRIED not in seen),
        kind == "stops" and "internal" in seen,
        disrupts and not seen.isdisjoint(needed),
    )


def _narrowest(seen: Set[str]) -> tuple[Scope, ...]:
    """The scopes of the least block that stops all that was seen."""
    if "file" in seen:
        return ("file",)
    if "inbound" in seen:
        return "source", "connection"
    if "many-hosts" in seen:
        return ("port",)
    if CARRIED in seen:
        return ("domain",)
    return ("connection",) if "one-peer" in seen and MANY.isdisjoint(seen) else ("host",)
