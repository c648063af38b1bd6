"""Proposed responses as OpenC2 commands."""

import re
from base64 import urlsafe_b64encode
from typing import Any, Literal

import msgspec
from msgspec import Struct

from streams.findings import Finding

Action = Literal["deny", "contain", "investigate", "update", "restore", "redirect", "delete"]
# connection: source, peer and port. service: the target's port, from anywhere.
Scope = Literal["connection", "service", "source", "host", "domain", "file"]
Target = dict[str, Any]
_HOST_NAME = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z0-9-]{1,63}")


class Proposal(Struct, kw_only=True):
    id: str
    finding_id: str
    response: str  # a playbook entry's id
    title: str
    action: Action
    target: Target
    seconds: int
    similarity: float
    runners_up: tuple[str, ...]


def target_of(finding: Finding, scope: Scope) -> Target | None:
    """None when the finding does not name what a response of this scope needs."""
    match scope:
        case "connection" if finding.src_ip and finding.dst_ip:
            return _connection(finding, src_addr=finding.src_ip)
        case "service" if finding.dst_ip and finding.dst_port:
            return _connection(finding)
        case "source" if finding.src_ip:
            return {f"{_family(finding.src_ip)}_net": finding.src_ip}
        case "host" if finding.host:
            return {f"{_family(finding.host)}_net": finding.host}
        case "domain" if _HOST_NAME.fullmatch(finding.domain):
            return {"domain_name": finding.domain}
        case "file" if finding.file and re.fullmatch("[0-9a-f]{64}", finding.file.sha256):
            digest = urlsafe_b64encode(bytes.fromhex(finding.file.sha256)).decode()
            return {"file": {"hashes": {"sha256": digest}}}
    return None


def encode(proposal: Proposal) -> bytes:
    arguments: dict[str, Any] = {
        "response_requested": "none",
        "x-vedette": {
            "schema_version": 1,
            "mode": "advise",
            "finding_uid": proposal.finding_id,
            "response": proposal.response,
            "title": proposal.title,
            "similarity": proposal.similarity,
            "runners_up": proposal.runners_up,
        },
    }
    if proposal.seconds:
        arguments["duration"] = proposal.seconds * 1000
    command = {"action": proposal.action, "target": proposal.target, "args": arguments}
    return msgspec.json.encode(command | {"command_id": proposal.id})


def _connection(finding: Finding, **source: str) -> Target:
    ends: Target = {**source, "dst_addr": finding.dst_ip}
    if finding.proto in ("tcp", "udp", "icmp"):
        ends["protocol"] = finding.proto
    if finding.dst_port and finding.proto in ("tcp", "udp"):
        ends["dst_port"] = finding.dst_port
    return {f"{_family(finding.dst_ip)}_connection": ends}


def _family(address: str) -> str:
    return "ipv6" if ":" in address else "ipv4"
