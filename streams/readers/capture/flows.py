"""Assign packets to connections, and end connections as Zeek does."""

import math
import struct

from streams.events import Event
from streams.readers.capture.connection import TCP, UDP, Connection, Key
from streams.readers.capture.dns import DnsDialogue
from streams.readers.capture.ip import Datagram, IpLayer
from streams.readers.capture.links import ip_offset
from streams.readers.capture.tcp_services import TcpDialogue
from streams.readers.outcomes import ACK, FIN, PSH, RST, SYN
from streams.readers.values import clipped

MAX_CONNECTIONS = 100_000
_SWEEP_SECONDS = 5.0

_TCP_HEADER = struct.Struct("!HHI4xBB").unpack_from
_PORTS = struct.Struct("!HH").unpack_from
_GTP_PORT = 2152
_BROADCAST = b"\xff\xff\xff\xff"
_UDP_SERVERS = frozenset((53, 67, 69, 88, 123, 137, 161, 162, 389, 443, 514, 1812, 5060, 5353))
_HIGH_TCP_SERVERS = frozenset((1080, 1433, 3128, 3306, 3389, 5432, 5900, 6667, 8000, 8080, 8443))


def _both_ways(*pairs: tuple[int, int]) -> dict[int, int]:
    return dict(pairs) | {reply: request for request, reply in pairs}


# By IP protocol: the ICMP types that come as request and reply.
_ICMP_COUNTERPARTS = {
    1: _both_ways((8, 0), (13, 14), (15, 16), (10, 9), (17, 18)),
    58: _both_ways((128, 129), (130, 131), (133, 134), (135, 136), (139, 140), (144, 145)),
}


class FlowTable:
    """Takes frames, from a file or an interface, and returns the events that they complete."""

    def __init__(self) -> None:
        self._ip = IpLayer()
        self._connections: dict[Key, Connection] = {}
        self._dialogues: dict[Key, DnsDialogue | TcpDialogue] = {}
        self._events: list[Event] = []
        self._swept_at = 0.0
        self._packets_since_sweep = 0

    def add(self, ts: float, link_type: int, frame: bytes, wire_length: int) -> list[Event]:
        self._packets_since_sweep += 1
        # Waiting for enough packets keeps the sweeps' cost for each packet constant.
        is_worthwhile = self._packets_since_sweep * 8 > len(self._connections)
        if is_worthwhile and abs(ts - self._swept_at) > _SWEEP_SECONDS:
            self._sweep(ts)
        offset = ip_offset(link_type, frame)
        if offset is not None:
            for datagram in self._ip.datagrams(ts, frame[offset:], wire_length - offset):
                self._add_datagram(datagram)
        return self._take_events()

    def flush(self, now: float = math.inf) -> list[Event]:
        """End the connections that have timed out by `now`; by default, all."""
        self._sweep(now)
        return self._take_events()

    def _take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def _sweep(self, now: float) -> None:
        self._swept_at, self._packets_since_sweep = now, 0
        for datagram in self._ip.expire(now):
            self._add_datagram(datagram)
        for connection in [c for c in self._connections.values() if c.has_expired(now)]:
            self._end(connection)

    def _end(self, connection: Connection) -> None:
        del self._connections[connection.key]
        if dialogue := self._dialogues.pop(connection.key, None):
            dialogue.finish()
        self._events.append(connection.flow())

    def _add_datagram(self, datagram: Datagram, *, tunnelled: bool = False) -> None:
        ts, src, dst, protocol, length, payload = datagram
        if protocol == TCP:
            if len(payload) >= 14:
                self._add_segment(datagram)
            return
        src_port = dst_port = header = 0
        from_server = False
        if protocol == UDP or protocol in _ICMP_COUNTERPARTS:
            header = 8
            if len(payload) < 4:
                return
            if protocol == UDP:
                src_port, dst_port = _PORTS(payload)
                from_server = src_port in _UDP_SERVERS and dst_port not in _UDP_SERVERS
                from_server = from_server and dst != _BROADCAST
            else:
                src_port = payload[0]
                dst_port = _ICMP_COUNTERPARTS[protocol].get(src_port, payload[1])
        key = src, src_port, dst, dst_port, protocol
        connection = self._find(key, ts) or self._open(key, ts, from_server)
        connection.last = max(connection.last, ts)
        side = connection.client if connection.key == key else connection.server
        side.packets += 1
        side.carried += max(0, length - header)
        if protocol == UDP:
            if src_port == 53 or dst_port == 53:
                self._dialogue(connection).add(ts, side is connection.client, payload[8:], True)
            elif dst_port == _GTP_PORT and not tunnelled:
                inner = _gtp_content(payload[8:])
                for carried in self._ip.datagrams(ts, inner, len(inner)):
                    self._add_datagram(carried, tunnelled=True)

    def _add_segment(self, datagram: Datagram) -> None:
        ts, src, dst, _, length, payload = datagram
        src_port, dst_port, sequence, words, flags = _TCP_HEADER(payload)
        flags &= FIN | SYN | RST | PSH | ACK
        header = (words >> 4) * 4
        if not 20 <= header <= length:
            return
        key = src, src_port, dst, dst_port, TCP
        connection = self._find(key, ts)
        if connection and flags & (SYN | ACK) == SYN and _is_reuse(connection, key, sequence):
            self._end(connection)
            connection = None
        if connection is None:
            from_server = (
                bool(flags & ACK) if flags & SYN else _looks_like_reply(src_port, dst_port)
            )
            connection = self._open(key, ts, from_server)
        connection.last = max(connection.last, ts)
        from_client = connection.key == key
        side = connection.client if from_client else connection.server
        side.packets += 1
        if side.add_segment(sequence, flags, length - header):
            self._dialogue(connection).add(
                ts, from_client, payload[header:], len(payload) == length
            )

    def _find(self, key: Key, now: float) -> Connection | None:
        connection = self._connections.get(key) or self._connections.get(_turned(key))
        if connection and connection.has_expired(now):
            self._end(connection)
            return None
        return connection

    def _open(self, key: Key, ts: float, from_server: bool) -> Connection:
        if len(self._connections) >= MAX_CONNECTIONS:
            by_silence = sorted(self._connections.values(), key=lambda c: c.last)
            for connection in by_silence[: MAX_CONNECTIONS // 4]:
                self._end(connection)
        key = _turned(key) if from_server else key
        connection = self._connections[key] = Connection(key, ts)
        return connection

    def _dialogue(self, connection: Connection) -> DnsDialogue | TcpDialogue:
        key = connection.key
        if key not in self._dialogues:
            kind = DnsDialogue if key[3] == 53 or key[4] == UDP else TcpDialogue
            self._dialogues[key] = kind(connection, self._emit)
        return self._dialogues[key]

    def _emit(self, event: Event) -> None:
        self._events.append(clipped(event))


def _turned(key: Key) -> Key:
    return key[2], key[3], key[0], key[1], key[4]


def _is_reuse(connection: Connection, key: Key, sequence: int) -> bool:
    """Whether a SYN opens a new connection on the ports of an old one."""
    side = connection.client if connection.key == key else connection.server
    return connection.is_closed or (side.packets > 0 and side.first_sequence != sequence)


def _looks_like_reply(src_port: int, dst_port: int) -> bool:
    src_serves, dst_serves = (p < 1024 or p in _HIGH_TCP_SERVERS for p in (src_port, dst_port))
    return src_serves and not dst_serves


def _gtp_content(message: bytes) -> bytes:
    """The packet in a GTP-U message that has no extension headers."""
    if len(message) < 12 or message[0] & 0xF4 != 0x30 or message[1] != 255:
        return b""
    return message[12 if message[0] & 3 else 8 :]
