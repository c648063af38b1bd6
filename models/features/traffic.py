"""A sample of who has talked to whom lately, to tell what a block would cut."""

from collections.abc import Mapping
from ipaddress import IPv6Address

import numpy as np

from models.features.table import Column, Index, Keys
from streams.actions import Target
from streams.batch import PROTOCOLS, Batch, addresses

SLOTS = 16_384  # a channel takes the slot of its hash, from whichever had it
MAX_LISTED = 10
LATELY_SECONDS = 86_400
_SHAPES = {"src": "2u8", "dst": "2u8", "proto": "u1", "dst_port": "u2", "ts": "f8"}
_NAMES = {number: name for name, number in PROTOCOLS.items()}


class Traffic:
    def __init__(self) -> None:
        self._columns = {name: np.zeros(SLOTS, shape) for name, shape in _SHAPES.items()}

    def note(self, batch: Batch, rows: Index, channels: Keys) -> None:
        slots = (channels % SLOTS).astype(np.intp)
        for name, column in self._columns.items():
            column[slots] = batch.columns[name].take(rows, axis=0)

    def cut_by(self, target: Target, now: float) -> tuple[str, ...]:
        seen = self._columns
        hit = seen["ts"] > max(now - LATELY_SECONDS, 0)
        if target.scope in ("host", "source"):
            hit &= self._has("src", target.src) | self._has("dst", target.src)
        else:
            hit &= self._has("src", target.src) & self._has("dst", target.dst)
            hit &= (seen["proto"] == PROTOCOLS.get(target.proto)) | (not target.proto)
            hit &= (seen["dst_port"] == target.port) | (not target.port)
        rows = hit.nonzero()[0]
        listed = dict.fromkeys(map(self._words, rows[np.argsort(-seen["ts"][rows])][:MAX_LISTED]))
        return (*listed, *[f"and {len(rows) - MAX_LISTED} more"] * (len(rows) > MAX_LISTED))

    def snapshot(self) -> dict[str, Column]:
        return self._columns

    def restore(self, snapshot: Mapping[str, Column]) -> None:
        self._columns = {name: column.copy() for name, column in snapshot.items()}

    def _has(self, end: str, address: str) -> Column:
        return np.asarray((self._columns[end] == addresses([address])).all(axis=1) | (not address))

    def _words(self, row: int) -> str:
        seen = self._columns
        ends = (IPv6Address(seen[end][row].astype(">u8").tobytes()) for end in ("src", "dst"))
        src, dst = (str(address.ipv4_mapped or address) for address in ends)
        proto = _NAMES.get(seen["proto"][row], "ip")
        return str(Target("connection", src, dst, proto, int(seen["dst_port"][row])))
