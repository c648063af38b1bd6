"""The same Zeek records in each dialect and wrapper that an agent reads from a topic."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from msgspec.json import encode

from bench.inputs.dialects import Record
from streams.readers import own_form
from streams.readers.message import decode_messages
from streams.readers.values import addresses_among
from streams.readers.zeek.logs import log_of

Form = Callable[[Sequence[Record]], Iterator[bytes]]
IN_A_MESSAGE = 50
_HOST, _FILE = "sensor-1", "/opt/zeek/logs/current/{}.log"
_ID = "0e3b1f0c-6d52-4a7e-9c41-5b8f2d7a6c13"
_TCP_FLAGS = {"S": 0x02, "H": 0x12, "A": 0x10, "D": 0x18, "F": 0x11, "R": 0x04}
# Where Filebeat's Zeek module puts the fields that it moves.
_ECS = {
    "id.orig_h": "source.ip",
    "id.orig_p": "source.port",
    "id.resp_h": "destination.ip",
    "id.resp_p": "destination.port",
    "uid": "zeek.session_id",
    "proto": "network.transport",
    "service": "network.protocol",
    "duration": "temp.duration",
    "conn_state": "zeek.connection.state",
    "orig_pkts": "source.packets",
    "orig_ip_bytes": "source.bytes",
    "resp_pkts": "destination.packets",
    "resp_ip_bytes": "destination.bytes",
    "method": "http.request.method",
    "host": "url.domain",
    "uri": "url.original",
    "user_agent": "user_agent.original",
    "status_code": "http.response.status_code",
    "server_name": "zeek.ssl.server.name",
}


def _time(seconds: float, zone: str = "Z", unit: str = "milliseconds") -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat("T", unit)[:-6] + zone


_eve_time = partial(_time, zone="+0000", unit="microseconds")


def _given(**fields: object) -> Record:
    return {name: value for name, value in fields.items() if value is not None}


def _eve(record: Record) -> Record:
    """With the fields that Suricata 7 would write, as far as Zeek's record tells them."""
    kind, sections = _EVE_TYPES[log_of(record)]
    return {
        "timestamp": _eve_time(record["ts"] + record.get("duration", 0)),
        "flow_id": zlib.crc32(record.get("uid", "").encode()) << 16 | record.get("id.orig_p", 0),
        "in_iface": "eth1",
        "event_type": kind,
        "src_ip": record.get("id.orig_h"),
        "src_port": record.get("id.orig_p"),
        "dest_ip": record.get("id.resp_h"),
        "dest_port": record.get("id.resp_p"),
        "proto": record.get("proto", "tcp").upper(),
    } | sections(record)


def _eve_flow(record: Record) -> Record:
    duration, history = record.get("duration", 0), record.get("history", "")
    flow = {
        "pkts_toserver": record.get("orig_pkts", 0),
        "pkts_toclient": record.get("resp_pkts", 0),
        "bytes_toserver": record.get("orig_ip_bytes", 0) + 14 * record.get("orig_pkts", 0),
        "bytes_toclient": record.get("resp_ip_bytes", 0) + 14 * record.get("resp_pkts", 0),
        "start": _eve_time(record["ts"]),
        "end": _eve_time(record["ts"] + duration),
    } | {"age": int(duration), "state": "closed", "reason": "timeout", "alerted": False}
    sent = received = 0
    for letter, flags in _TCP_FLAGS.items():
        sent |= flags * (letter in history)
        received |= flags * (letter.lower() in history)
    ways = {"tcp_flags": sent | received, "tcp_flags_ts": sent, "tcp_flags_tc": received}
    tcp = {name: f"{flags:02x}" for name, flags in ways.items()} | {"state": "closed"}
    is_tcp = record.get("proto") == "tcp"
    return _given(app_proto=record.get("service"), flow=flow, tcp=tcp if is_tcp else None)


def _eve_dns(record: Record) -> Record:
    """Always an answer, since a question alone is no event."""
    name, found = record.get("query", ""), addresses_among(record.get("answers", ()))
    kind = "AAAA" if record.get("qtype_name") == "AAAA" else "A"
    dns = {"version": 2, "type": "answer", "id": record.get("trans_id", 0), "flags": "8180"}
    dns |= {"qr": True, "rd": True, "ra": True, "opcode": 0, "rrname": name}
    dns |= {"rrtype": record.get("qtype_name", ""), "rcode": record.get("rcode_name", "NOERROR")}
    if found:
        dns["answers"] = [{"rrname": name, "rrtype": kind, "ttl": 60, "rdata": a} for a in found]
        dns["grouped"] = {kind: found}
    return {"dns": dns}


def _eve_http(record: Record) -> Record:
    names = {"hostname": "host", "url": "uri", "http_user_agent": "user_agent"}
    names |= {"http_refer": "referrer", "http_method": "method", "protocol": "version"}
    names |= {"status": "status_code", "length": "response_body_len"}
    return {"tx_id": 0, "http": _given(**{new: record.get(old) for new, old in names.items()})}


def _eve_tls(record: Record) -> Record:
    names = {"subject": "subject", "issuerdn": "issuer", "sni": "server_name", "version": "version"}
    hashes = {name: {"hash": record[name]} for name in ("ja3", "ja3s") if name in record}
    return {"tls": _given(**{new: record.get(old) for new, old in names.items()}) | hashes}


_EVE_TYPES = {
    "conn": ("flow", _eve_flow),
    "dns": ("dns", _eve_dns),
    "http": ("http", _eve_http),
    "ssl": ("tls", _eve_tls),
}


def _beat(record: Record) -> Record:
    agent = {"ephemeral_id": _ID, "id": _ID, "name": _HOST, "type": "filebeat", "version": "8.15.0"}
    return {
        "@timestamp": _time(record["ts"]),
        "@metadata": {"beat": "filebeat", "type": "_doc", "version": "8.15.0"},
        "log": {"offset": int(record["ts"]), "file": {"path": _FILE.format(log_of(record))}},
        "input": {"type": "filestream"},
        "ecs": {"version": "8.0.0"},
        "host": {"name": _HOST},
        "agent": agent,
    }


def _module(record: Record) -> Record:
    log = log_of(record).replace("conn", "connection")
    document = _beat(record) | {"event": {"module": "zeek", "dataset": f"zeek.{log}"}}
    for name in (name for name in record if name not in ("orig_bytes", "resp_bytes")):
        *sections, last = _ECS[name].split(".") if name in _ECS else ("zeek", log, name)
        place: Any = document
        for section in sections:
            place = place.setdefault(section, {})
        place[last] = record[name]
    return document


def _module_with_original(record: Record) -> Record:
    document = _module(record)
    document["event"]["original"] = _line(record)
    return document


def _vector(record: Record) -> Record:
    source = {"file": _FILE.format(log_of(record)), "host": _HOST, "message": _line(record)}
    return source | {"source_type": "file", "timestamp": _time(record["ts"])}


def _nested(record: Record) -> Record:
    ends = {name[3:]: value for name, value in record.items() if name.startswith("id.")}
    return {name: value for name, value in record.items() if name[:3] != "id."} | {"id": ends}


def _line(record: Record) -> str:
    return encode(record).decode()


def _each(document: Callable[[Record], Record]) -> Form:
    return lambda records: map(encode, map(document, records))


def _behind(header: str) -> Form:
    return lambda records: (header.format(_time(r["ts"])).encode() + encode(r) for r in records)


def _several(join: Callable[[Sequence[Record]], bytes]) -> Form:
    return lambda records: (
        join(records[at : at + IN_A_MESSAGE]) for at in range(0, len(records), IN_A_MESSAGE)
    )


def _own(records: Sequence[Record]) -> Iterator[bytes]:
    return map(own_form.encode, decode_messages(list(map(encode, records))).batch)


FORMS: dict[str, Form] = {
    "zeek": _each(dict),
    "eve": _each(_eve),
    "vedette": _own,
    "nested_id": _each(_nested),
    "tagged": _each(lambda record: {log_of(record): record}),
    "syslog": _behind("<134>1 {} sensor-1 zeek 412 - - "),
    "lines": _several(lambda records: b"\n".join(map(encode, records))),
    "array": _several(encode),
    "vector": _each(_vector),
    "fluent_bit": _each(lambda record: {"@timestamp": record["ts"], "log": _line(record)}),
    "filebeat": _each(lambda record: _beat(record) | {"message": _line(record)}),
    "filebeat_json": _each(lambda record: _beat(record) | {"json": record}),
    "filebeat_module": _each(_module),
    "filebeat_module_original": _each(_module_with_original),
}
