"""What an operator can tell the features about a site. All of it is optional."""

from ipaddress import IPv4Network, IPv6Network, ip_network

from msgspec import Struct


class Network:
    """An address or a CIDR range in the configuration."""

    def __init__(self, text: str) -> None:
        self.range: IPv4Network | IPv6Network = ip_network(text)


class Topology(Struct, frozen=True, forbid_unknown_fields=True):
    local: tuple[Network, ...] = ()  # in place of the private ranges
    # Each of these is recognised from the traffic unless it is set; an empty list means none.
    resolvers: tuple[Network, ...] | None = None
    proxies: tuple[Network, ...] | None = None
    nat: tuple[Network, ...] | None = None

    @property
    def local_ranges(self) -> list[IPv4Network | IPv6Network]:
        return [network.range for network in self.local]
