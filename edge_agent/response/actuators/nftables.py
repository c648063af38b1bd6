"""Blocks and rate limits in a table of our own, which is always written whole from the ledger.

The rules keep no connection state, so they also cut what is already open. They stand at the
forward hook, where addresses are the site's own with or without masquerading. Each hangs on a
set element with a timeout, so the kernel ends it also when the agent is dead.
"""

import subprocess
import time
from collections.abc import Iterator
from ipaddress import ip_address

from edge_agent.response.actuators.actuator import Actuator, Failed
from edge_agent.response.ledger import Ledger
from edge_agent.response.settings import ResponseSettings
from streams.actions import Action, Proposal, Target

VERDICTS = {
    "block": "counter drop",
    "limit": "limit rate over 20/second burst 20 packets counter drop",
}


class Nftables(Actuator):
    def __init__(self, site: str, ledger: Ledger, settings: ResponseSettings) -> None:
        self._table, self._ledger, self._settings = f"inet vedette-{site}", ledger, settings
        # A gateway that only ever advises needs neither the program nor the right to use it.
        self._used = (settings.nftables and settings.acts) or bool(self._in_force())

    def takes(self, proposal: Proposal) -> bool:
        return self._settings.nftables and proposal.effect in VERDICTS

    def apply(self, action: Action) -> str:
        self._write()
        return f"in the table {self._table}"

    def undo(self, action: Action) -> str:
        self._write()
        return f"out of the table {self._table}"

    def keep(self) -> None:
        if self._used:
            self._write()

    def _in_force(self) -> list[Action]:
        return [a for a in self._ledger.in_state("active") if a.actuator == "nftables"]

    def _write(self) -> None:
        """One transaction. Adding the table first lets it be deleted if it was not there."""
        lines = [f"add table {self._table}", f"delete table {self._table}"]
        if actions := self._in_force():
            lines += [f"table {self._table} {{", *_contents(actions, time.time()), "}"]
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


def _contents(actions: list[Action], now: float) -> Iterator[str]:
    chains: dict[str, list[str]] = {"forward": [], "input": []}
    for number, action in enumerate(actions):
        proposal, target = action.proposal, action.proposal.target
        # A clock that was set back must not make it last longer.
        left = round(1000 * min(action.expires - now, proposal.seconds))
        if left <= 0:
            continue
        anchor = ip_address(target.src or target.dst)
        yield f"set a{number} {{ type ipv{anchor.version}_addr; flags timeout;"
        yield f"elements = {{ {anchor} timeout {left // 1000}s{left % 1000}ms }}; }}"
        verdict = f'{VERDICTS[proposal.effect]} comment "{proposal.id}"'
        out, back = (f"{_match(target, f'@a{number}', *way)} {verdict}" for way in ("sd", "ds"))
        chains["forward"] += [out, back]
        # Only an outside source is kept from the gateway too: a local host may be the admin's.
        chains["input"] += [out] * (target.scope == "source" and "inbound" in proposal.traits)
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
