"""What an address says about itself."""

from collections.abc import Iterable
from socket import AF_INET, AF_INET6, inet_pton

import numpy as np

from models.features.lookup import Lookup, key_of
from models.features.site import Network, Topology

ADDRESS = np.dtype(
    [
        ("key", "u8"),
        ("subnet", "u2"),
        ("local", "?"),
        ("block", "u1"),  # which of the local ranges it lies in, counted from 1
        ("group", "?"),  # multicast, broadcast or unspecified: no single machine
        ("resolver", "?"),  # these three as configured
        ("proxy", "?"),
        ("nat", "?"),
    ],
    align=True,
)
_PRIVATE = "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 198.18.0.0/15 127.0.0.0/8"
_PRIVATE += " 169.254.0.0/16 fc00::/7 fe80::/10 ::1"
_GROUPS = "224.0.0.0/3 0.0.0.0/8 ff00::/8 ::"
_IPV6 = 1 << 128  # sets the two families apart on one number line


class Ranges:
    def __init__(self, networks: Iterable[Network]) -> None:
        self._spans = [
            (number_of(str(network.range[0])), number_of(str(network.range[-1])))
            for network in networks
        ]

    def find(self, number: int) -> int:
        """Which range holds the address, counted from 1; 0 for none."""
        for place, (first, last) in enumerate(self._spans, start=1):
            if first <= number <= last:
                return place
        return 0


def number_of(address: str) -> int:
    if ":" in address:
        return _IPV6 + int.from_bytes(inet_pton(AF_INET6, address))
    return int.from_bytes(inet_pton(AF_INET, address))


def address_lookup(topology: Topology) -> Lookup:
    local = Ranges(topology.local or map(Network, _PRIVATE.split()))
    groups = Ranges(map(Network, _GROUPS.split()))
    roles = [Ranges(given or ()) for given in (topology.resolvers, topology.proxies, topology.nat)]

    def describe(address: str) -> tuple[int | bool, ...]:
        try:
            number = number_of(address)
        except (OSError, ValueError):  # a DNS answer may hold anything
            number = 0
        subnet = number >> (64 if number >= _IPV6 else 8)
        # Configured ranges are all one site. Two private ranges may as well be two networks.
        block = min(local.find(number), 1) if topology.local else local.find(number)
        # The netmask is unknown, but a local address that ends in 255 is nearly always broadcast.
        group = groups.find(number) or (block and address.endswith(".255"))
        return (
            key_of(address),
            subnet % 65521,
            block,
            block,
            group,
            *(r.find(number) for r in roles),
        )

    return Lookup(ADDRESS, describe)
