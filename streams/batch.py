"""Events as columns: the form in which they go through the pipeline."""

import socket
import struct
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import compress
from operator import iadd
from typing import Any, cast, get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray

from streams.events import Event, Kind, Outcome, Sensor
from streams.readers.message import decode
from streams.readers.values import ADDRESSES, Memo

KINDS = {kind: code for code, kind in enumerate(get_args(Kind))}
OUTCOMES = {outcome: code for code, outcome in enumerate(get_args(Outcome))}
SENSORS = {sensor: code for code, sensor in enumerate(get_args(Sensor))}
PROTOCOLS = {"tcp": 6, "udp": 17, "icmp": 1}
IPV4_PREFIX = bytes(10) + b"\xff\xff"
_TCP_HEADERS, _OTHER_HEADERS = 60, 42  # typical bytes a packet, on Ethernet
_NUMBERS = "ts duration src_port dst_port bytes_out bytes_in packets_out packets_in headers_counted"

Columns = dict[str, NDArray[Any]]


class Texts(Struct, gc=False):
    """The texts of an event that was read in bulk."""

    name: str
    detail: str
    answers: tuple[str, ...]


class Batch:
    """Columns of equal length.

    `origin` holds each Event. For one that was read in bulk it holds many messages end to end, of
    which its own goes from `start` to `stop`. `texts` holds its Texts or Event, except for a flow.
    `logged_out` and `logged_in` are the sensor's own byte counts, which may include headers.
    """

    def __init__(self, columns: Columns) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns["ts"])

    def __getitem__(self, which: slice | NDArray[np.intp]) -> "Batch":
        return Batch({name: column[which] for name, column in self.columns.items()})

    def event(self, row: int) -> Event:
        origin = self.columns["origin"][row]
        if not isinstance(origin, bytes):
            return cast(Event, origin)
        return cast(Event, decode(origin[self.columns["start"][row] : self.columns["stop"][row]]))

    def events(self, kind: Kind) -> Iterable[tuple[int, Event]]:
        rows = (self.columns["kind"] == KINDS[kind]).nonzero()[0].tolist()
        return zip(rows, map(self.event, rows), strict=True)

    @staticmethod
    def join(parts: Sequence["Batch"]) -> "Batch":
        parts = [part for part in parts if part] or [EMPTY]
        if len(parts) == 1:
            return parts[0]
        return Batch({n: np.concatenate([p.columns[n] for p in parts]) for n in parts[0].columns})

    @staticmethod
    def of(events: Sequence[Event]) -> "Batch":
        given = Fields.of(events, Event)
        found = {name: numbers(given[name]) for name in _NUMBERS.split()}
        words = zip(given["kind"], given["outcome"], given["proto"], given["sensor"], strict=True)
        kind, outcome, proto, sensor = looked_up(_CODES, words, np.uint8, 4).T
        counted, packets_in = found.pop("headers_counted"), found.pop("packets_in")
        found |= {"logged_out": found["bytes_out"], "logged_in": found["bytes_in"]}
        found["bytes_out"] = payload(found["bytes_out"], counted * found["packets_out"], proto)
        found["bytes_in"] = payload(found["bytes_in"], counted * packets_in, proto)
        ends = {"src": addresses(given["src_ip"]), "dst": addresses(given["dst_ip"])}
        codes = {"kind": kind, "outcome": outcome, "proto": proto, "sensor": sensor}
        whole = dict.fromkeys(("origin", "texts"), np.fromiter(events, object, len(events)))
        span = dict.fromkeys(("start", "stop"), np.zeros(len(events), np.intp))
        return Batch(found | ends | codes | whole | span)


class Fields:
    """Each field's values. Like the functions below, it runs no Python for each record."""

    def __init__(self, values: list[Any], kind: type[Struct]) -> None:
        """`values` holds all fields of the first record, then of the second, and so on."""
        self._values, self._kind, self._names = values, kind, kind.__struct_fields__

    @staticmethod
    def of(records: Iterable[Struct], kind: type[Struct]) -> "Fields":
        return Fields(reduce(iadd, map(astuple, records), []), kind)

    def among(self, wanted: NDArray[np.bool_]) -> "Fields":
        marks = wanted.repeat(len(self._names)).tobytes()
        return Fields(list(compress(self._values, marks)), self._kind)

    def __len__(self) -> int:
        return len(self._values) // len(self._names)

    def __getitem__(self, name: str) -> list[Any]:
        return self._values[self._names.index(name) :: len(self._names)]


def numbers(values: Sequence[float], form: str = "d") -> NDArray[Any]:
    return np.frombuffer(struct.Struct(f"{len(values)}{form}").pack(*values), form)


def payload(size: NDArray[Any], packets: NDArray[Any], proto: NDArray[Any]) -> NDArray[Any]:
    """So that sensors which count headers give the same features as those that do not."""
    headers = np.where(proto == PROTOCOLS["tcp"], _TCP_HEADERS, _OTHER_HEADERS)
    return np.asarray(np.maximum(size - headers * packets, 0))


def looked_up(
    memo: Memo[Any, bytes], keys: Iterable[object], dtype: Any, width: int
) -> NDArray[Any]:
    return np.frombuffer(b"".join(map(memo.__getitem__, keys)), dtype).reshape(-1, width)


def addresses(texts: Iterable[str]) -> NDArray[Any]:
    """Two 64-bit halves a row, with IPv4 mapped into IPv6. Raises BadInput."""
    return looked_up(PACKED_ADDRESSES, texts, ">u8", 2).astype(np.uint64)


def _pack(address: str) -> bytes:
    canonical = address and ADDRESSES[address]  # a file may come from no known host
    if ":" in canonical:
        return socket.inet_pton(socket.AF_INET6, canonical)
    return IPV4_PREFIX + socket.inet_aton(canonical) if canonical else bytes(16)


PACKED_ADDRESSES = Memo(_pack)
_CODES: Memo[tuple[Kind, Outcome, str, Sensor], bytes] = Memo(
    lambda key: bytes((KINDS[key[0]], OUTCOMES[key[1]], PROTOCOLS.get(key[2], 0), SENSORS[key[3]]))
)
EMPTY = Batch.of([])
