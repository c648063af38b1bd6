"""Blocks and rate limits in a table of our own, which is always written whole.

The rules keep no connection state, so they also cut what is already open. They stand at the
forward hook, where addresses are the site's own with or without masquerading. Each hangs on a
set element with a timeout, so the kernel ends it also when the agent is dead.
"""

import subprocess
from collections.abc import Iterator
from ipaddress import ip_address
from math import ceil
from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge_agent.response.actuators.actuator import Failed
from streams.actions import MAX_ACTIVE, MAX_SECONDS, Target
from streams.topics import Name

_VERDICTS = {
    "block": "counter drop",
    "limit": "limit rate over 20/second burst 20 packets counter drop",
}


class Block(Struct, frozen=True):
    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
    target: Target
    effect: Literal["block", "limit"]
    milliseconds: Annotated[int, Meta(gt=0, le=1000 * MAX_SECONDS)]
    inbound: bool


class Table(Struct, frozen=True):
    site: Name
    blocks: Annotated[list[Block], Meta(max_length=MAX_ACTIVE)]


def name_of(site: str) -> str:
    return f"inet vedette-{site}"


def write(table: Table) -> None:
    """One transaction. Adding the table first lets it be deleted if it was not there."""
    name = name_of(table.site)
    lines = [f"add table {name}", f"delete table {name}"]
    if table.blocks:
        lines += [f"table {name} {{", *_contents(table.blocks), "}"]
    run("\n".join(lines))


def run(script: str) -> None:
    try:
        subprocess.run(
            ["nft", "-f", "-"],
            input=f"{script}\n",
            text=True,
            capture_output=True,
            check=True,
            timeout=10,
        )
    except subprocess.CalledProcessError as error:
        raise Failed(f"nft refused: {error.stderr.strip()[:200].partition(chr(10))[0]}") from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failed(f"nft did not run: {error}") from error


def _contents(blocks: list[Block]) -> Iterator[str]:
    chains: dict[str, list[str]] = {"forward": [], "input": []}
    for number, block in enumerate(blocks):
        # Older kernels round a timeout under one tick down to zero, which means never.
        target, seconds = block.target, ceil(block.milliseconds / 1000)
        anchor = ip_address(target.src or target.dst)
        yield f"set a{number} {{ type ipv{anchor.version}_addr; flags timeout;"
        yield f"elements = {{ {anchor} timeout {seconds}s }}; }}"
        verdict = f'{_VERDICTS[block.effect]} comment "{block.id}"'
        out, back = (f"{_match(target, f'@a{number}', *way)} {verdict}" for way in ("sd", "ds"))
        chains["forward"] += [out, back]
        # Only an outside source is kept from the gateway too: a local host may be the admin's.
        chains["input"] += [out] * (target.scope == "source" and block.inbound)
    for hook, rules in chains.items():
        yield f"chain {hook} {{ type filter hook {hook} priority filter - 10; policy accept;"
        yield from (*rules, "}")


def _match(target: Target, anchor: str, near: str, far: str) -> str:
    """`near` and `far` say where the target's source and destination are in a packet."""
    family = "ip6" if ":" in target.src + target.dst else "ip"
    parts = [f"{family} {near if target.src else far}addr {anchor}"]
    if target.src and target.dst:
        parts.append(f"{family} {far}addr {ip_address(target.dst)}")
    if target.proto:
        icmp = 58 if family == "ip6" else 1
        parts.append(f"meta l4proto { {'tcp': 6, 'udp': 17, 'icmp': icmp}[target.proto] }")
    if target.port:
        parts.append(f"th {far}port {target.port:d}")
    return " ".join(parts)
