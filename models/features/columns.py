"""A batch's columns, and what the texts of its events say."""

from itertools import chain
from operator import attrgetter

import numpy as np

from models.features.lookup import Lookup, key_of
from models.features.names import name_lookup
from models.features.ports import PORT_CLASS
from models.features.table import Column, one_of
from streams.batch import KINDS, OUTCOMES, Batch, addresses
from streams.events import Kind, Outcome

_DETAIL = np.dtype(
    [("key", "u8"), ("given", "?"), ("roomy", "?"), ("connect", "?"), ("remote_execution", "?")],
    align=True,
)
_ECHO_REQUESTS = (8, 128)  # in ICMP and ICMPv6
_ROOMY_RECORDS = {"txt", "null", "mx", "cname", "key", "private"}  # DNS answers that can carry data
_REMOTE_EXECUTION = {"svcctl", "atsvc", "itaskschedulerservice", "iwbemservices", "admin$", "c$"}


def _describe_detail(detail: str) -> tuple[int | bool, ...]:
    detail = detail.lower()
    facts = detail in _ROOMY_RECORDS, detail == "connect", detail in _REMOTE_EXECUTION
    return key_of(detail), bool(detail), *facts


_NAMES, _DETAILS = name_lookup(), Lookup(_DETAIL, _describe_detail)


class Columns:
    def __init__(self, batch: Batch) -> None:
        given = batch.columns
        self.size = len(batch)
        self.kind, self.outcome, self.proto = given["kind"], given["outcome"], given["proto"]
        self.ts, self.duration = given["ts"], given["duration"]
        self.src, self.dst, self.dst_port = (
            given["src"],
            given["dst"],
            given["dst_port"].astype(np.intp),
        )
        # For ICMP the source port is the type. A sensor that logs no type leaves both ports at 0.
        self.is_echo = one_of(given["src_port"], _ECHO_REQUESTS)
        self.is_echo |= given["src_port"] + given["dst_port"] == 0
        self.port_class = PORT_CLASS[self.dst_port]
        self.bytes_out, self.bytes_in = given["bytes_out"], given["bytes_in"]
        self.logged_out, self.logged_in = given["logged_out"], given["logged_in"]
        self.packets_out = given["packets_out"]
        self.is_flow, self.is_dns = self.is_kind("flow"), self.is_kind("dns")
        # A DNS or HTTP row without an answer mostly means that the sensor missed it.
        self.failed = self.ended("rejected") | (self.ended("unanswered") & self.is_flow)

        # Flows have no texts: they all share the first record, that of the empty text.
        worded = (~self.is_flow).nonzero()[0]
        events = given["texts"][worded].tolist()
        self.text_row = np.where(self.is_flow, 0, (~self.is_flow).cumsum())
        self.names = _NAMES.column(chain([""], map(attrgetter("name"), events)))
        self._details = _DETAILS.column(chain([""], map(attrgetter("detail"), events)))

        answers = list(map(attrgetter("answers"), events))
        self.answer = addresses(chain.from_iterable(answers))
        self.answer_row = worded.repeat(np.fromiter(map(len, answers), np.intp, len(answers)))

    def name(self, fact: str) -> Column:
        return self._of_each(self.names[fact])

    def detail(self, fact: str) -> Column:
        return self._of_each(self._details[fact])

    def is_kind(self, kind: Kind) -> Column:
        return np.asarray(self.kind == KINDS[kind])

    def ended(self, outcome: Outcome) -> Column:
        return np.asarray(self.outcome == OUTCOMES[outcome])

    def _of_each(self, facts: Column) -> Column:
        return facts.take(self.text_row) if len(facts) > 1 else np.full(self.size, facts[0])
