"""Which hosts matter most, and how near others are to them."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import ip_address
from typing import NamedTuple

from msgspec import Struct

from models.network.site.topology import Network
from models.policy.topology import FARTHEST, IMPORTANT, ORDINARY, VITAL

Neighbours = dict[str, set[str]]
_address = lru_cache(4096)(ip_address)  # each plan asks about the same hosts


class Assets(Struct, frozen=True, forbid_unknown_fields=True):
    """The `assets` section of a site: its vital and its important hosts."""

    vital: tuple[Network, ...] = ()
    important: tuple[Network, ...] = ()

    def importance(self, host: str) -> float:
        for listed, importance in ((self.vital, VITAL), (self.important, IMPORTANT)):
            for network in listed:
                if _address(host) in network.range:
                    return importance
        return ORDINARY


class Way(NamedTuple):
    """The nearest asset to a host, and the number of hops to it."""

    hops: int
    asset: str


def neighbours_of(pairs: Iterable[tuple[str, str]]) -> Neighbours:
    neighbours: Neighbours = defaultdict(set)
    for one, other in pairs:
        neighbours[one].add(other)
        neighbours[other].add(one)
    return neighbours


def ways_to_assets(assets: Assets, neighbours: Neighbours) -> dict[str, Way]:
    """To the vital hosts, or to the important ones where none is named vital."""
    top = VITAL if assets.vital else IMPORTANT
    found = sorted(host for host in neighbours if assets.importance(host) == top)
    ways = {host: Way(0, host) for host in found}
    for hops in range(1, FARTHEST):
        for host, way in [(host, way) for host, way in ways.items() if way.hops == hops - 1]:
            ways |= dict.fromkeys(neighbours[host].difference(ways), Way(hops, way.asset))
    return ways
