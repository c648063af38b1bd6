"""Zeek's conn and dns logs in plain JSON, straight into columns."""

from itertools import chain
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, field

from streams.batch import OUTCOMES, PROTOCOLS, Columns, Fields, numbers
from streams.readers import bulk, zeek_record
from streams.readers.bulk import Dialect, Mask
from streams.readers.values import Memo

_CONN_WORDS = ("proto", "conn_state", "history", "ip_proto")
_COUNTS: tuple[str, ...] = ("orig_bytes", "resp_bytes", "missed_bytes", "orig_pkts", "resp_pkts")
_COUNTS += ("orig_ip_bytes", "resp_ip_bytes")


class _PlainConn(zeek_record.Conn, kw_only=True):
    """A word from a fixed set needs no new string, and anything else is not plain."""

    proto: Literal["tcp", "udp", "icmp", "unknown_transport"]
    conn_state: Literal[
        "SF", "S0", "S1", "S2", "S3", "REJ", "OTH", "SH", "SHR", "RSTO", "RSTR", "RSTOS0", "RSTRH"
    ]
    # Their range is checked a column at a time.
    orig_bytes: int = 0
    resp_bytes: int = 0
    missed_bytes: int = 0
    orig_pkts: int = 0
    orig_ip_bytes: int = zeek_record.NO_LIMIT
    resp_pkts: int = 0
    resp_ip_bytes: int = zeek_record.NO_LIMIT
    log: Literal["conn"] = field(default="conn", name="_path")
    stream: Literal["conn"] = field(default="conn", name="@stream")
    schema_version: None = None


class _PlainDns(zeek_record.Dns, kw_only=True):
    qtype_name: Annotated[str, Meta(min_length=1)]
    answers: tuple[str, ...] = ()  # type: ignore[assignment]
    log: Literal["dns"] = field(default="dns", name="_path")
    stream: Literal["dns"] = field(default="dns", name="@stream")
    conn_state: None = None
    schema_version: None = None


def _conn_columns(given: Fields) -> tuple[Columns, Mask]:
    columns, sound = _common(given)
    columns |= bulk.codes("flow", _CONN_CODES, *(given[name] for name in _CONN_WORDS))
    # Unsigned, so that the sum of two cannot overflow.
    counts, in_range = bulk.counts(given, _COUNTS)
    count = dict(zip(_COUNTS, counts, strict=True))
    missed, packets = count["missed_bytes"], count["orig_pkts"] + count["resp_pkts"]
    missed = np.where(missed // zeek_record.MAX_MISSED_PER_PACKET < packets, missed, 0)
    sent = np.minimum(count["orig_bytes"], count["orig_ip_bytes"] + missed)
    received = np.minimum(count["resp_bytes"], count["resp_ip_bytes"] + missed)
    answered = (columns["proto"] != PROTOCOLS["tcp"]) & (count["resp_pkts"] + received > 0)
    columns |= {
        "duration": numbers(given["duration"]),
        **dict.fromkeys(("bytes_out", "logged_out"), sent.astype(np.float64)),
        **dict.fromkeys(("bytes_in", "logged_in"), received.astype(np.float64)),
        "packets_out": count["orig_pkts"].astype(np.float64),
        "outcome": np.where(answered, np.uint8(OUTCOMES["ok"]), columns["outcome"]),
    }
    return columns, sound & in_range


def _dns_columns(given: Fields) -> tuple[Columns, Mask]:
    columns, sound = _common(given)
    said = given["answers"]
    words = given["proto"], given["rcode"], given["rcode_name"], map(bool, said)
    answers = bulk.answers(chain.from_iterable(said), bulk.owners(said), len(given))
    texts = bulk.questions(given["query"], given["qtype_name"], answers)
    columns |= bulk.codes("dns", _DNS_CODES, *words)
    return columns | texts, sound


def _common(given: Fields) -> tuple[Columns, Mask]:
    ts, timed = bulk.times(given["ts"])
    ends, addressed = bulk.ends(given["orig_h"], given["resp_h"])
    ends["src_port"] = numbers(given["orig_p"], "q").astype(np.float64)
    ends["dst_port"] = numbers(given["resp_p"], "q").astype(np.float64)
    return ends | {"ts": ts, "sensor": np.zeros(len(ts), np.uint8)}, timed & addressed


def _conn_code(words: tuple[Any, ...]) -> int:
    fields = dict(zip(_CONN_WORDS, words, strict=True))
    return bulk.code_of(zeek_record.Conn(0.0, orig_h="::", resp_h="::", **fields).event())


def _dns_code(words: tuple[Any, ...]) -> int:
    fields = dict(zip(("proto", "rcode", "rcode_name"), words, strict=False))
    row = zeek_record.Dns(0.0, orig_h="::", resp_h="::", answers=[""] * words[-1], **fields)
    return bulk.code_of(row.event())


_CONN_CODES, _DNS_CODES = Memo(_conn_code), Memo(_dns_code)
CONN = Dialect(zeek_record.CONN_MARKER, msgspec.json.Decoder(_PlainConn), _conn_columns)
DNS = Dialect(zeek_record.DNS_MARKER, msgspec.json.Decoder(_PlainDns), _dns_columns)
