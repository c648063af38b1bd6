"""Actions as OpenC2 commands."""

from typing import Any

import msgspec
from msgspec import Struct, field

from streams.actions import Action, Proposal, Target

EXTENSION = "x-vedette"


class _Arguments(Struct):
    extension: dict[str, Any] = field(name=EXTENSION)


class _Command(Struct):
    args: _Arguments


def encode(action: Action) -> bytes:
    """The command, with Vedette's whole account of it in an extension."""
    proposal, account = action.proposal, msgspec.to_builtins(action)
    arguments: dict[str, Any] = {
        "response_requested": "none",
        EXTENSION: {"schema_version": 1, **account.pop("proposal"), **account},
    }
    if proposal.seconds:
        arguments["duration"] = proposal.seconds * 1000
    if action.expires:
        arguments["stop_time"] = round(action.expires * 1000)
    command = {"action": proposal.verb, "target": _target(proposal.target), "args": arguments}
    return msgspec.json.encode(command | {"command_id": proposal.id})


def cancel(action: Action) -> bytes:
    identity = action.proposal.id
    command = {"action": "cancel", "target": {"command": identity}}
    arguments = {"response_requested": "none"}
    return msgspec.json.encode(command | {"args": arguments, "command_id": f"{identity}-end"})


def decode(raw: bytes) -> Action:
    """Raises msgspec's errors for a command that is not one of ours."""
    account = msgspec.json.decode(raw, type=_Command).args.extension
    return msgspec.convert(account | {"proposal": msgspec.convert(account, Proposal)}, Action)


def _target(target: Target) -> dict[str, Any]:
    family = "ipv6" if ":" in target.src + target.dst else "ipv4"
    match target.scope:
        case "domain":
            return {"domain_name": target.domain}
        case "file":
            return {"file": {"hashes": {"sha256": target.sha256.upper()}}}  # Base16 has capitals
        case "host" | "source":
            return {f"{family}_net": target.src}
    ends = {
        "src_addr": target.src,
        "dst_addr": target.dst,
        "protocol": target.proto,
        "dst_port": target.port,
    }
    return {f"{family}_connection": {name: value for name, value in ends.items() if value}}
