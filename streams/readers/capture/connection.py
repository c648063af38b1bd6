"""The counters and state of one connection."""

import hashlib
import socket

from streams.events import Event, Kind, Outcome
from streams.readers.outcomes import FIN, RST, SYN, tcp_outcome
from streams.readers.values import ADDRESSES, Memo, protocol

TCP, UDP = 6, 17
Key = tuple[bytes, int, bytes, int, int]  # source, its port, destination, its port, protocol

# Zeek's timeouts, in seconds of silence.
_UNOPENED_OR_CLOSED = 5.0
_DNS_IDLE = 10.0
_DATAGRAM_IDLE = 60.0
_TCP_IDLE = 300.0


def address_text(packed: bytes) -> str:
    family = socket.AF_INET if len(packed) == 4 else socket.AF_INET6
    return ADDRESSES[socket.inet_ntop(family, packed)]


_TEXTS = Memo(address_text)
_PROTOCOLS = [protocol(str(number)) for number in range(256)]


class Side:
    """What one end has sent."""

    __slots__ = ("_advanced", "_next", "carried", "first_sequence", "flags", "packets")

    def __init__(self) -> None:
        self.packets = self.carried = self.flags = self._advanced = 0
        self.first_sequence: int | None = None
        self._next: int | None = None

    def add_segment(self, sequence: int, flags: int, length: int) -> bool:
        """Count a TCP segment, and say whether it brings new data."""
        self.flags |= flags
        if flags & SYN:
            self.first_sequence = sequence
            sequence += 1
        if flags & RST or not (length or flags & SYN):
            return False
        if self._next is None:
            self._next = sequence
        self.carried += length
        gain = (sequence + length - self._next + 2**31) % 2**32 - 2**31
        if gain <= 0:
            return False
        self._advanced += gain
        self._next = sequence + length
        return length > 0

    @property
    def stream_bytes(self) -> int:
        # Sequence numbers leave out retransmissions, and what was carried bounds a stray number.
        return min(self._advanced, self.carried)


class Connection:
    __slots__ = ("client", "key", "last", "server", "service", "start", "uid")

    def __init__(self, key: Key, ts: float) -> None:
        self.key = key
        self.start = self.last = ts
        self.client, self.server = Side(), Side()
        self.service = ""
        self.uid = "P" + hashlib.blake2b(repr((key, ts)).encode(), digest_size=8).hexdigest()

    @property
    def is_closed(self) -> bool:
        sent, received = self.client.flags, self.server.flags
        return bool((sent | received) & RST or sent & received & FIN)

    def has_expired(self, now: float) -> bool:
        silence = now - self.last
        if silence <= _UNOPENED_OR_CLOSED:
            return False
        if self.key[4] != TCP:
            return silence > (_DNS_IDLE if self.key[3] == 53 else _DATAGRAM_IDLE)
        is_unopened = self.client.flags == SYN and not self.server.packets
        return is_unopened or self.is_closed or silence > _TCP_IDLE

    def event(
        self, kind: Kind, ts: float, outcome: Outcome = "", name: str = "", detail: str = ""
    ) -> Event:
        src, src_port, dst, dst_port, number = self.key
        return Event(
            kind,
            ts,
            _TEXTS[src],
            src_port,
            _TEXTS[dst],
            dst_port,
            _PROTOCOLS[number],
            self.uid,
            outcome,
            service=self.service,
            name=name,
            detail=detail,
            sensor="capture",
        )

    def flow(self) -> Event:
        client, server = self.client, self.server
        event = self.event("flow", self.start)
        event.duration = round(self.last - self.start, 6)
        event.packets_out, event.packets_in = client.packets, server.packets
        if self.key[4] == TCP:
            event.outcome = tcp_outcome(client.flags, server.flags)
            event.bytes_out, event.bytes_in = client.stream_bytes, server.stream_bytes
        else:
            event.outcome = "ok" if server.packets else "unanswered"
            event.bytes_out, event.bytes_in = client.carried, server.carried
        return event
