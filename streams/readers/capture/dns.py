"""DNS messages on the wire, with each query joined to its answer."""

import struct
from collections.abc import Callable

from streams.events import Event
from streams.readers.capture.connection import TCP, Connection, address_text
from streams.readers.outcomes import dns_outcome
from streams.readers.values import domain

_HEADER = struct.Struct("!HHHH4x").unpack_from
_QUESTION = struct.Struct("!H2x").unpack_from
_RESOURCE = struct.Struct("!H6xH").unpack_from
_ADDRESS_SIZES = {1: 4, 28: 16}
_TYPES = {
    1: "A",
    2: "NS",
    5: "CNAME",
    6: "SOA",
    10: "NULL",
    12: "PTR",
    13: "HINFO",
    15: "MX",
    16: "TXT",
    25: "KEY",
    28: "AAAA",
    33: "SRV",
    35: "NAPTR",
    43: "DS",
    48: "DNSKEY",
    64: "SVCB",
    65: "HTTPS",
    251: "IXFR",
    252: "AXFR",
    255: "*",
}
_ANSWER_TIMEOUT = 10.0
_MAX_OPEN_QUERIES = 256


class DnsDialogue:
    def __init__(self, connection: Connection, emit: Callable[[Event], None]) -> None:
        self._connection, self._emit = connection, emit
        self._open: dict[tuple[int, str], Event] = {}

    def add(self, ts: float, from_client: bool, data: bytes, is_whole: bool) -> None:
        # Over TCP a length comes first, and some clients send it in a segment of its own.
        if self._connection.key[4] == TCP and data[6:8] == b"\0\1":
            data = data[2:]
        try:
            identity, flags, questions, answers = _HEADER(data)
            if questions != 1:
                return
            name, offset = _question_name(data)
            (record_type,) = _QUESTION(data, offset)
        except (struct.error, IndexError, ValueError):
            return
        self._connection.service = "dns"
        self._give_up_before(ts - _ANSWER_TIMEOUT)
        key = identity, name
        event = self._open.get(key)
        if event is None:
            detail = _TYPES.get(record_type) or f"query-{record_type}"
            event = self._open[key] = self._connection.event("dns", ts, "unanswered", name, detail)
            if from_client == bool(flags & 0x8000):  # as between two servers that both use port 53
                event.src_ip, event.dst_ip = event.dst_ip, event.src_ip
                event.src_port, event.dst_port = event.dst_port, event.src_port
        if flags & 0x8000:
            event.outcome = dns_outcome(flags & 15)
            event.answers = _addresses(data, offset + 4, answers)
            self._emit(self._open.pop(key))

    def finish(self) -> None:
        self._give_up_before(float("inf"))

    def _give_up_before(self, deadline: float) -> None:
        while self._open:
            key, oldest = next(iter(self._open.items()))
            if oldest.ts >= deadline and len(self._open) < _MAX_OPEN_QUERIES:
                return
            self._emit(self._open.pop(key))


def _question_name(message: bytes) -> tuple[str, int]:
    labels, offset = [], 12
    while size := message[offset]:
        # The first name has nothing before it to point to.
        if size > 63 or offset > 12 + 255:
            raise ValueError("not a name")
        labels.append(message[offset + 1 : offset + 1 + size])
        offset += 1 + size
    return domain(b".".join(labels).decode("ascii", "backslashreplace")), offset + 1


def _addresses(message: bytes, offset: int, count: int) -> tuple[str, ...]:
    found = []
    try:
        for _ in range(count):
            while 0 < (size := message[offset]) < 0xC0:
                offset += 1 + size
            offset += 2 if size else 1
            record_type, size = _RESOURCE(message, offset)
            data = message[offset + 10 : offset + 10 + size]
            offset += 10 + size
            if len(data) == size == _ADDRESS_SIZES.get(record_type):
                found.append(address_text(data))
    except (struct.error, IndexError):
        pass  # a cut message still gives its first answers
    return tuple(found)
