"""A batch's columns, and what the texts of its events say."""

import re
from itertools import chain

import numpy as np

from models.network.names.facts import NameFacts, name_lookup
from models.network.names.lookup import Lookup, key_of
from models.network.site.ports import PORT_CLASS
from models.network.tracking.table import Keys, Mask, one_of
from models.network.typed import Fields
from streams.schema.addresses import addresses, is_ipv6
from streams.schema.batch import KINDS, OUTCOMES, PROTOCOLS, SENSORS, Batch, Integers
from streams.schema.events import Kind, Outcome

_DETAIL = np.dtype(
    [("key", "u8"), ("given", "?"), ("roomy", "?"), ("connect", "?"), ("remote_execution", "?")],
    align=True,
)
# These kinds change no window or name, and no role that detection goes by.
_FOR_DETECTORS_ONLY = [KINDS[kind] for kind in ("request", "certificate", "arp")]
_TCP_HEADERS, _OTHER_HEADERS = 60, 42  # typical bytes a packet, on Ethernet
_ECHO_REQUESTS = (8, 128)  # in ICMP and ICMPv6
_ROOMY_RECORDS = {"txt", "null", "mx", "cname", "key", "private"}  # DNS answers that can carry data
_REMOTE_EXECUTION = {"svcctl", "atsvc", "itaskschedulerservice", "iwbemservices", "admin$", "c$"}
_OF_DOMAIN_CONTROLLERS = {"drsuapi", "netlogon"}  # RPC interfaces


def _describe_detail(detail: str) -> tuple[int | bool, ...]:
    detail = detail.lower()
    facts = detail in _ROOMY_RECORDS, detail == "connect", detail in _REMOTE_EXECUTION
    return key_of(detail), bool(detail), *facts


def _ip_headers(flows: Batch) -> Integers:
    """Typical bytes a packet, where the link's header is not counted."""
    return np.asarray(np.where(flows.proto == "tcp", 52, 28) + 20 * is_ipv6(flows.src_ip))


_only_reads = re.compile(
    r"(SchRpc|NetrJob)?(Open|Close|Enum|Query|Get|Retrieve|Highest|ExecQuery|ExecNotif|CreateInstanceEnum)"
).match
_NAMES, _DETAILS = name_lookup(), Lookup(_DETAIL, _describe_detail)


class DetailFacts(Fields):
    """What each event's `detail` says."""

    key: Keys
    given: Mask
    roomy: Mask  # a DNS type whose answers can carry data
    connect: Mask  # HTTP's CONNECT
    remote_execution: Mask  # a share or an RPC interface that runs programs


class Columns:
    """A batch as the views read it: numbers only, and alike for every sensor."""

    def __init__(self, batch: Batch) -> None:
        self.size = len(batch)
        self.kind, self.outcome, self.proto = batch.kind, batch.outcome, batch.protocol_numbers
        self.ts, self.duration = batch.ts, batch.duration
        self.src, self.dst, self.dst_port = batch.src_ip, batch.dst_ip, batch.dst_port
        self.src_port, self.continued = batch.src_port, batch.continued
        self.src_marked_local, self.dst_marked_local = batch.src_local, batch.dst_local
        # For ICMP the source port is the type. A sensor that logs no type leaves both ports at 0.
        self.is_echo = one_of(batch.src_port, _ECHO_REQUESTS)
        self.is_echo |= batch.src_port + batch.dst_port == 0
        self.port_class = PORT_CLASS[self.dst_port]
        self.logged_out, self.logged_in = batch.bytes_out.astype("f8"), batch.bytes_in.astype("f8")
        self.packets_out = batch.packets_out.astype("f8")
        self.bytes_out, self.bytes_in = self.logged_out, self.logged_in
        # Sensors that count headers must give the same features as those that do not.
        if batch.headers_counted.any():
            headers = np.where(self.proto == PROTOCOLS["tcp"], _TCP_HEADERS, _OTHER_HEADERS)
            if (is_netflow := batch.sensor == SENSORS["netflow"]).any():
                headers[is_netflow] = _ip_headers(batch[is_netflow])
            headers[~batch.headers_counted] = 0
            self.bytes_out = np.maximum(self.logged_out - headers * self.packets_out, 0)
            self.bytes_in = np.maximum(self.logged_in - headers * batch.packets_in.astype("f8"), 0)
        self.is_flow, self.is_dns = self.is_kind("flow"), self.is_kind("dns")
        self.is_web = self.is_kind("http") | self.is_kind("tls")
        self.is_redirected = batch.status // 100 == 3
        self.is_traffic = ~one_of(self.kind, _FOR_DETECTORS_ONLY)
        # A DNS or HTTP row without an answer mostly means that the sensor missed it.
        self.failed = self.ended("rejected") | (self.ended("unanswered") & self.is_flow)

        # Events whose texts are not read all share the first record, that of the empty text.
        has_texts = self.is_traffic & ~self.is_flow
        worded, text_row = has_texts.nonzero()[0], np.where(has_texts, has_texts.cumsum(), 0)
        self.name = NameFacts(_NAMES.column(chain([""], batch.name[worded].tolist())), text_row)
        details = _DETAILS.column(chain([""], batch.detail[worded].tolist()))
        self.detail = DetailFacts(details, text_row)
        self.runs_program = self.detail.remote_execution
        calls = self.runs_program.nonzero()[0]
        self.runs_program[calls] = [not _only_reads(name) for name in batch.operation[calls]]
        self.calls_directory = self.is_kind("request") | self.is_kind("session")
        asked = batch.detail[self.calls_directory].tolist()
        self.calls_directory[self.calls_directory] = [a in _OF_DOMAIN_CONTROLLERS for a in asked]
        self.has_name: Mask = self.name.key != 0

        answers = batch.answers[worded].tolist()
        self.answer = addresses(chain.from_iterable(answers))
        self.answer_row = worded.repeat(np.fromiter(map(len, answers), np.intp, len(answers)))

    def is_kind(self, kind: Kind) -> Mask:
        return np.asarray(self.kind == KINDS[kind])

    def ended(self, outcome: Outcome) -> Mask:
        return np.asarray(self.outcome == OUTCOMES[outcome])
