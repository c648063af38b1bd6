"""A batch of network events as columns."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import get_args

import numpy as np

from models.features.addresses import address_lookup
from models.features.lookup import Lookup, key_of
from models.features.names import name_lookup
from models.features.site import Topology
from models.features.table import Column
from streams.events import Event, Kind, Outcome

KINDS = {kind: code for code, kind in enumerate(get_args(Kind))}
OUTCOMES = {outcome: code for code, outcome in enumerate(get_args(Outcome))}
_PROTOCOLS = {"tcp": 6, "udp": 17, "icmp": 1}
_HEADER_BYTES = {True: 60, False: 42}  # typical for a TCP packet, and for others, on Ethernet

_DETAIL = np.dtype(
    [("key", "u8"), ("given", "?"), ("roomy", "?"), ("connect", "?"), ("remote_execution", "?")],
    align=True,
)
_ROOMY_RECORDS = {"txt", "null", "mx", "cname", "key", "private"}  # DNS answers that can carry data
_REMOTE_EXECUTION = {"svcctl", "atsvc", "itaskschedulerservice", "iwbemservices", "admin$", "c$"}


def _describe_detail(detail: str) -> tuple[int | bool, ...]:
    detail = detail.lower()
    facts = detail in _ROOMY_RECORDS, detail == "connect", detail in _REMOTE_EXECUTION
    return key_of(detail), bool(detail), *facts


class Lookups:
    def __init__(self, topology: Topology) -> None:
        self.addresses = address_lookup(topology)
        self.names = name_lookup()
        self.details = Lookup(_DETAIL, _describe_detail)
        self.protocols = Lookup(np.dtype([("number", "u1")]), lambda p: (_PROTOCOLS.get(p, 0),))


class Columns:
    def __init__(self, events: Sequence[Event], lookups: Lookups) -> None:
        def field(name: str) -> "map[str]":
            return map(attrgetter(name), events)

        def numbers(name: str, dtype: str = "f8") -> Column:
            return np.fromiter(field(name), dtype, len(events))

        self.size = len(events)
        self.kind = np.frombuffer(bytes(map(KINDS.__getitem__, field("kind"))), "u1")
        self.outcome = np.frombuffer(bytes(map(OUTCOMES.__getitem__, field("outcome"))), "u1")
        self.ts, self.duration = numbers("ts"), numbers("duration")
        self.src = lookups.addresses.column(field("src_ip"))
        self.dst = lookups.addresses.column(field("dst_ip"))
        self.src_port, self.dst_port = numbers("src_port", "i8"), numbers("dst_port", "i8")
        self.proto = lookups.protocols.column(field("proto"))["number"]
        self.name = lookups.names.column(field("name"))
        self.detail = lookups.details.column(field("detail"))
        self.packets_out = numbers("packets_out", "i8")

        self.bytes_out = numbers("bytes_out", "i8").astype("f8")
        self.bytes_in = numbers("bytes_in", "i8").astype("f8")
        counted = np.frombuffer(bytes(map(attrgetter("headers_counted"), events)), "?")
        if counted.any():
            header = counted * np.where(self.proto == 6, _HEADER_BYTES[True], _HEADER_BYTES[False])
            self.bytes_out = np.maximum(self.bytes_out - header * self.packets_out.astype("f8"), 0)
            self.bytes_in = np.maximum(self.bytes_in - header * numbers("packets_in"), 0)

        self.is_flow, self.is_dns = self.kind == KINDS["flow"], self.kind == KINDS["dns"]
        asked = self.is_dns.nonzero()[0]
        answers = list(map(attrgetter("answers"), map(events.__getitem__, asked.tolist())))
        self.answer = lookups.addresses.column(chain.from_iterable(answers))
        self.answer_row = asked.repeat(list(map(len, answers))) if answers else asked

    def is_kind(self, kind: Kind) -> Column:
        return np.asarray(self.kind == KINDS[kind])

    def ended(self, outcome: Outcome) -> Column:
        return np.asarray(self.outcome == OUTCOMES[outcome])
