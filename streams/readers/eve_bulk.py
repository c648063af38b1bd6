"""The flow and dns records of Suricata's EVE log, straight into columns."""

from collections.abc import Sequence
from itertools import chain, repeat
from operator import add, attrgetter, itemgetter
from typing import Any

import msgspec
import numpy as np

from streams.batch import OUTCOMES, PROTOCOLS, SENSORS, Columns, Fields, numbers, payload
from streams.readers import bulk, eve
from streams.readers.bulk import Dialect, Mask
from streams.readers.values import Memo

_ANY_ENDS: dict[str, Any] = {"timestamp": "0", "src_ip": "::", "dest_ip": "::"}
_LONGEST_SECONDS = 1e8  # up to here a float holds a duration to a small part of a microsecond


def _flow_columns(given: Fields) -> tuple[Columns, Mask]:
    flow, tcp = Fields.of(given["flow"], eve.Counters), Fields.of(given["tcp"], eve.Tcp)
    columns, sound = _common(given)
    columns |= bulk.codes(
        "flow", _FLOW_CODES, given["proto"], tcp["tcp_flags_ts"], tcp["tcp_flags_tc"]
    )
    proto = columns["proto"]
    (start, started), (end, ended) = bulk.times(flow["start"]), bulk.times(flow["end"])
    microseconds = np.maximum(end - start, 0) * 1e6
    # Only near a half might this round another way than Python's `round`.
    sound &= (np.abs(microseconds - microseconds.round()) < 0.45) & (end - start < _LONGEST_SECONDS)
    packets_out, packets_in = numbers(flow["pkts_toserver"]), numbers(flow["pkts_toclient"])
    answered = (proto != PROTOCOLS["tcp"]) & (packets_in > 0)
    columns |= {
        "ts": start,
        "duration": microseconds.round() / 1e6,
        **_ports(given, proto, numbers(given["src_port"]), numbers(given["dest_port"])),
        "logged_out": (sent := numbers(flow["bytes_toserver"])),
        "logged_in": (received := numbers(flow["bytes_toclient"])),
        "bytes_out": payload(sent, packets_out, proto),
        "bytes_in": payload(received, packets_in, proto),
        "packets_out": packets_out,
        "outcome": np.where(answered, np.uint8(OUTCOMES["ok"]), columns["outcome"]),
    }
    return columns, sound & started & ended


def _are_answers(given: Fields) -> Mask:
    return bulk.marks(map(eve.ANSWER_TYPES.__contains__, map(attrgetter("type"), given["dns"])))


def _dns_columns(given: Fields) -> tuple[Columns, Mask]:
    dns = Fields.of(given["dns"], eve.DnsMessage)
    columns, sound = _common(given)
    columns |= bulk.codes("dns", _DNS_CODES, given["proto"], dns["rcode"])
    src_port, dest_port = numbers(given["src_port"]), numbers(given["dest_port"])
    one_serves = (src_port == 53) != (dest_port == 53)
    from_server = np.where(one_serves, src_port == 53, bulk.marks(map((3).__le__, dns["version"])))
    columns |= {
        "src": np.where(from_server[:, None], columns["dst"], columns["src"]),
        "dst": np.where(from_server[:, None], columns["src"], columns["dst"]),
    }
    ports = np.where(from_server, dest_port, src_port), np.where(from_server, src_port, dest_port)
    columns |= _ports(given, columns["proto"], *ports)
    # A message of version 2 is its own question, and may be its own answer.
    itself = list(zip(given["dns"]))
    questions = list(map(itemgetter(0), map(add, dns["queries"], itself)))
    names = map(attrgetter("rrname"), questions)
    answers = bulk.answers(*_data(dns, itself), len(given))
    texts = bulk.questions(names, map(attrgetter("rrtype"), questions), answers)
    return columns | texts, sound


def _data(dns: Fields, itself: list[tuple[Any]]) -> tuple[Sequence[str], Any]:
    """The texts that may be addresses, and the row of each."""
    listed = list(map(add, dns["answers"], itself))
    resources = list(chain.from_iterable(listed))
    data, rows = list(map(attrgetter("rdata"), resources)), [bulk.owners(listed)]
    wanted = [bulk.marks(map(eve.ADDRESS_TYPES.__contains__, map(attrgetter("rrtype"), resources)))]
    unlisted = ~bulk.marks(map(bool, dns["answers"]))
    for rrtype in eve.ADDRESS_TYPES:
        groups = list(map(dict.get, dns["grouped"], repeat(rrtype), repeat(())))
        data += chain.from_iterable(groups)
        rows.append(bulk.owners(groups))
        wanted.append(unlisted[rows[-1]])
    kept = np.concatenate(wanted) & bulk.marks(map(isinstance, data, repeat(str)))
    return bulk.among(data, kept), np.concatenate(rows)[kept]


def _common(given: Fields) -> tuple[Columns, Mask]:
    ts, timed = bulk.times(given["timestamp"])
    ends, addressed = bulk.ends(given["src_ip"], given["dest_ip"])
    sensor = np.full(len(ts), SENSORS["suricata"], np.uint8)
    return ends | {"ts": ts, "sensor": sensor}, timed & addressed


def _ports(given: Fields, proto: Any, src_port: Any, dst_port: Any) -> Columns:
    if (is_icmp := proto == PROTOCOLS["icmp"]).any():
        src_port = np.where(is_icmp, numbers(given["icmp_type"]), src_port)
        dst_port = np.where(is_icmp, numbers(given["icmp_code"]), dst_port)
    return {"src_port": src_port, "dst_port": dst_port}


def _flow_code(words: tuple[str, ...]) -> int:
    tcp, flow = eve.Tcp(*words[1:]), eve.Counters()
    record = eve.PlainFlow(event_type="flow", proto=words[0], flow=flow, tcp=tcp, **_ANY_ENDS)
    return bulk.code_of(eve.flow_event(record))


def _dns_code(words: tuple[str, ...]) -> int:
    dns = eve.DnsMessage(type="answer", rcode=words[1])
    event = eve.dns_event(eve.PlainDns(event_type="dns", proto=words[0], dns=dns, **_ANY_ENDS))
    assert event is not None
    return bulk.code_of(event)


_FLOW_CODES, _DNS_CODES = Memo(_flow_code), Memo(_dns_code)
FLOW = Dialect(eve.FLOW_MARKER, msgspec.json.Decoder(eve.PlainFlow), _flow_columns)
DNS = Dialect(eve.DNS_MARKER, msgspec.json.Decoder(eve.PlainDns), _dns_columns, _are_answers)
