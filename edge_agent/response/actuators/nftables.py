"""Keeps the firewall's table in step with the ledger, by itself or through an enforcer."""

import time

from edge_agent.response import enforcer, firewall
from edge_agent.response.actuators.actuator import Actuator
from edge_agent.response.firewall import Block, Table
from edge_agent.response.ledger import Ledger
from edge_agent.response.settings import ResponseSettings
from streams.actions import Action, Proposal
from streams.share import Share


class Nftables(Actuator):
    repeatable = True

    def __init__(self, site: str, share: Share, ledger: Ledger, settings: ResponseSettings) -> None:
        # A table is written whole, so agents on one gateway need one each. A name has 63 letters.
        self._site = site if share.number == 1 else share.own_name(site[:60])
        self._ledger, self._settings = ledger, settings
        # A gateway that only ever advises needs neither the program nor the right to use it.
        self._used = (settings.nftables and settings.acts) or bool(self._in_force())

    def takes(self, proposal: Proposal) -> bool:
        return self._settings.nftables and proposal.effect in ("block", "limit")

    def apply(self, action: Action) -> str:
        self._write()
        return f"in the table {firewall.name_of(self._site)}"

    def undo(self, action: Action) -> str:
        self._write()
        return f"out of the table {firewall.name_of(self._site)}"

    def keep(self) -> None:
        if self._used:
            self._write()

    def _in_force(self) -> list[Action]:
        return [a for a in self._ledger.in_state("active") if a.actuator == "nftables"]

    def _write(self) -> None:
        blocks = (_block(action, time.time()) for action in self._in_force())
        table = Table(self._site, [block for block in blocks if block.milliseconds > 0])
        if self._settings.enforcer:
            enforcer.ask(self._settings.enforcer, table)
        else:
            firewall.write(table)


def _block(action: Action, now: float) -> Block:
    proposal = action.proposal
    # A clock that was set back must not make it last longer.
    left = round(1000 * min(action.expires - now, proposal.seconds))
    inbound = "inbound" in proposal.traits
    return Block(
        proposal.id,
        proposal.target,
        "limit" if proposal.effect == "limit" else "block",
        left,
        inbound,
    )
