"""Events as columns: the form in which they go through the pipeline."""

import socket
import struct
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, cast, get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray

from streams.events import Event, Kind, Outcome
from streams.readers.message import decode
from streams.readers.values import ADDRESSES, Memo

KINDS = {kind: code for code, kind in enumerate(get_args(Kind))}
OUTCOMES = {outcome: code for code, outcome in enumerate(get_args(Outcome))}
PROTOCOLS = {"tcp": 6, "udp": 17, "icmp": 1}
IPV4_PREFIX = bytes(10) + b"\xff\xff"
_TCP_HEADERS, _OTHER_HEADERS = 60, 42  # typical bytes a packet, on Ethernet
_NUMBERS = "ts duration dst_port bytes_out bytes_in packets_out packets_in headers_counted"

Columns = dict[str, NDArray[Any]]


class Batch:
    """Columns of equal length. `origin` holds each Event, or for a flow perhaps its message."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns["ts"])

    def __getitem__(self, which: slice | NDArray[np.intp]) -> "Batch":
        return Batch({name: column[which] for name, column in self.columns.items()})

    def event(self, row: int) -> Event:
        origin = self.columns["origin"][row]
        return cast(Event, decode(origin) if isinstance(origin, bytes) else origin)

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
        given = fields_of(events, Event)
        found = {name: numbers(given[name]) for name in _NUMBERS.split()}
        words = zip(given["kind"], given["outcome"], given["proto"], strict=True)
        kind, outcome, proto = looked_up(_CODES, words, np.uint8, 3).T
        # Payload, so that sensors which count headers give the same features as those that do not.
        headers = found.pop("headers_counted") * np.where(proto == 6, _TCP_HEADERS, _OTHER_HEADERS)
        found["bytes_out"] = np.maximum(found["bytes_out"] - headers * found["packets_out"], 0)
        found["bytes_in"] = np.maximum(found["bytes_in"] - headers * found.pop("packets_in"), 0)
        ends = {"src": addresses(given["src_ip"]), "dst": addresses(given["dst_ip"])}
        return Batch(
            found | ends | {"kind": kind, "outcome": outcome, "proto": proto} | origins(events)
        )


def fields_of(records: Sequence[Struct], kind: type[Struct]) -> dict[str, tuple[Any, ...]]:
    """Each field's values. Like the functions below, it runs no Python for each record."""
    columns = zip(*map(astuple, records), strict=True) if records else repeat(())
    return dict(zip(kind.__struct_fields__, columns, strict=False))


def numbers(values: Sequence[float], form: str = "d") -> NDArray[np.float64]:
    packed = struct.Struct(f"{len(values)}{form}").pack(*values)
    return np.frombuffer(packed, form).astype(np.float64)


def looked_up(
    memo: Memo[Any, bytes], keys: Iterable[object], dtype: Any, width: int
) -> NDArray[Any]:
    return np.frombuffer(b"".join(map(memo.__getitem__, keys)), dtype).reshape(-1, width)


def addresses(texts: Iterable[str]) -> NDArray[Any]:
    """Two 64-bit halves a row, with IPv4 mapped into IPv6. Raises BadInput."""
    return looked_up(_PACKED_ADDRESSES, texts, ">u8", 2).astype(np.uint64)


def origins(records: Sequence[object]) -> Columns:
    return {"origin": np.fromiter(records, object, len(records))}


def _pack(address: str) -> bytes:
    canonical = address and ADDRESSES[address]  # a file may come from no known host
    if ":" in canonical:
        return socket.inet_pton(socket.AF_INET6, canonical)
    return IPV4_PREFIX + socket.inet_aton(canonical) if canonical else bytes(16)


_PACKED_ADDRESSES = Memo(_pack)
_CODES: Memo[tuple[Kind, Outcome, str], bytes] = Memo(
    lambda key: bytes((KINDS[key[0]], OUTCOMES[key[1]], PROTOCOLS.get(key[2], 0)))
)
EMPTY = Batch.of([])
