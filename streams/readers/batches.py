"""Many messages to one batch.

Zeek's conn log in plain JSON is the bulk of most topics, so it goes straight into columns. A
stretch in which anything is unusual goes message by message instead, with the same result.
"""

from collections.abc import Sequence
from itertools import compress, repeat
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import field
from numpy.typing import NDArray

from streams.batch import (
    KINDS,
    OUTCOMES,
    PROTOCOLS,
    Batch,
    addresses,
    fields_of,
    looked_up,
    numbers,
    origins,
)
from streams.errors import BadInput
from streams.events import Seconds
from streams.readers.message import decode
from streams.readers.values import MAX_RECORD_BYTES, Memo
from streams.readers.zeek import Conn

STRETCH = 1024  # few enough to stay in the processor's cache
_ENDS = {"src": "orig_h", "dst": "resp_h"}
_WORDS = ("proto", "conn_state", "history", "ip_proto")
_COUNTS = (
    "resp_p orig_bytes resp_bytes missed_bytes orig_pkts resp_pkts orig_ip_bytes resp_ip_bytes"
)


class _PlainConn(Conn, kw_only=True):
    """A word from a fixed set needs no new string, and anything else is not plain."""

    ts: Seconds
    proto: Literal["tcp", "udp", "icmp", "unknown_transport"]
    conn_state: Literal[
        "SF", "S0", "S1", "S2", "S3", "REJ", "OTH", "SH", "SHR", "RSTO", "RSTR", "RSTOS0", "RSTRH"
    ]
    log: Literal["conn"] = field(default="conn", name="_path")
    stream: Literal["conn"] = field(default="conn", name="@stream")


_decode_conn = msgspec.json.Decoder(_PlainConn).decode


class Decoded(NamedTuple):
    batch: Batch
    places: NDArray[np.intp]  # of each event's message
    bad: list[tuple[int, str]]  # the place of each unreadable message, and why


def decode_batch(raws: Sequence[bytes]) -> Decoded:
    batches, places, bad = [], [np.empty(0, np.intp)], []
    for start in range(0, len(raws), STRETCH):
        stretch = raws[start : start + STRETCH]
        flows, plain = _plain_flows(stretch)
        events, others = [], []
        for place in (~plain).nonzero()[0].tolist():
            try:
                if event := decode(stretch[place]):
                    events.append(event)
                    others.append(start + place)
            except BadInput as error:
                bad.append((start + place, str(error)))
        batches += [*flows, *([Batch.of(events)] if events else [])]
        places += [start + plain.nonzero()[0], np.array(others, np.intp)]
    batch, at = Batch.join(batches), np.concatenate(places)
    if (np.diff(at) < 0).any():
        order = at.argsort(kind="stable")
        batch, at = batch[order], at[order]
    return Decoded(batch, at, bad)


def _plain_flows(raws: Sequence[bytes]) -> tuple[list[Batch], NDArray[np.bool_]]:
    none = np.zeros(len(raws), np.bool_)
    if max(map(len, raws)) > MAX_RECORD_BYTES:
        return [], none
    if flows := _conn_columns(raws):
        return [flows], ~none
    plain = np.fromiter(map(bytes.rfind, raws, repeat(b'"conn_state"')), np.intp, len(raws)) > 0
    if not plain.all() and (flows := _conn_columns(list(compress(raws, plain.tolist())))):
        return [flows], plain
    return [], none


def _conn_columns(raws: Sequence[bytes]) -> Batch | None:
    try:
        given = fields_of(list(map(_decode_conn, raws)), _PlainConn)
        found = {name: numbers(given[name], "q") for name in _COUNTS.split()}
        found |= {name: numbers(given[name]) for name in ("ts", "duration")}
        words = zip(*(given[name] for name in _WORDS), strict=True)
        proto, outcome = looked_up(_CODES, words, np.uint8, 2).T
        ends = {end: addresses(given[name]) for end, name in _ENDS.items()}
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, BadInput):
        return None
    # An empty address packs to zeros, as few others do.
    if not all(ends[end][:, 1].all() or all(given[name]) for end, name in _ENDS.items()):
        return None
    sent = np.minimum(found["orig_bytes"], found["orig_ip_bytes"] + found["missed_bytes"])
    received = np.minimum(found["resp_bytes"], found["resp_ip_bytes"] + found["missed_bytes"])
    answered = (proto != PROTOCOLS["tcp"]) & (found["resp_pkts"] + received > 0)
    columns = {
        "ts": found["ts"],
        "duration": found["duration"],
        "dst_port": found["resp_p"],
        "bytes_out": sent,
        "bytes_in": received,
        "packets_out": found["orig_pkts"],
        "kind": np.full(len(raws), KINDS["flow"], np.uint8),
        "outcome": np.where(answered, np.uint8(OUTCOMES["ok"]), outcome),
        "proto": proto,
    }
    return Batch(columns | ends | origins(raws))


def _codes(words: tuple[Any, ...]) -> bytes:
    """What a row's words alone say, asked of the code that reads single rows."""
    row = Conn(0.0, orig_h="::", resp_h="::", **dict(zip(_WORDS, words, strict=True)))
    event = row.event()
    return bytes((PROTOCOLS.get(event.proto, 0), OUTCOMES[event.outcome]))


_CODES = Memo(_codes)
