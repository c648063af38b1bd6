"""The addresses and names that no action may be about."""

import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path

import psutil

from edge_agent.response.settings import is_domain

Address = IPv4Address | IPv6Address
# The second lists the servers behind systemd's local stub.
RESOLVER_FILES = (Path("/etc/resolv.conf"), Path("/run/systemd/resolve/resolv.conf"))


class NeverTouch:
    def __init__(self, entries: Iterable[str]) -> None:
        self._ranges = [ip_network(entry) for entry in entries if not is_domain(entry)]
        self._domains = {entry.lower() for entry in entries if is_domain(entry)}
        self._brokers: set[str] = set()
        self._found: dict[Address, str] = {}

    def inherit(self, earlier: "NeverTouch") -> None:
        """What it has found out about this gateway."""
        self._brokers, self._found = earlier._brokers, earlier._found

    def look_around(self, brokers: Iterable[str]) -> None:
        """Only a new broker's name is waited for: a name server that is down must not stall us."""
        self._keep(_own_addresses(), "this gateway")
        self._keep(_routers(), "a router of this gateway")
        self._keep(_name_servers(), "a DNS server of this gateway")
        new = set(brokers) - self._brokers
        self._brokers = self._brokers | new
        self._resolve(new)
        threading.Thread(target=self._resolve, args=[self._brokers - new], daemon=True).start()

    def address(self, address: Address) -> str:
        """What it is, or nothing if it may be touched."""
        if any(address in listed for listed in self._ranges):
            return "on the never-touch list"
        return self._found.get(address, "")

    def domain(self, domain: str) -> bool:
        """A sinkhole takes all names under its domain with it."""
        return any(
            f".{domain}".endswith(f".{kept}") or kept.endswith(f".{domain}")
            for kept in self._domains | {name.lower() for name in self._brokers}
        )

    def _resolve(self, brokers: Iterable[str]) -> None:
        for name in brokers:
            with suppress(OSError, UnicodeError):  # then no client reaches it either
                self._keep((str(to[0]) for *_, to in socket.getaddrinfo(name, None)), "a broker")

    def _keep(self, addresses: Iterable[str], what: str) -> None:
        for text in addresses:
            with suppress(ValueError):
                self._found.setdefault(ip_address(text.partition("%")[0]), what)


def _own_addresses() -> Iterator[str]:
    for addresses in psutil.net_if_addrs().values():
        yield from (own.address for own in addresses)


def _routers() -> Iterator[str]:
    for fields in _table(Path("/proc/net/route"))[1:]:
        yield str(IPv4Address(socket.ntohl(int(fields[2], 16))))
    for fields in _table(Path("/proc/net/ipv6_route")):
        yield str(IPv6Address(int(fields[4], 16)))


def _name_servers() -> Iterator[str]:
    for path in RESOLVER_FILES:
        yield from (line[1] for line in _table(path) if line[1:] and line[0] == "nameserver")


def _table(path: Path) -> list[list[str]]:
    lines = path.read_text(errors="replace").splitlines() if path.exists() else []
    return [line.split() for line in lines]
