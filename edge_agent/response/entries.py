"""The ledger's entry for a change of an action's state, and what the selector learns from it."""

from typing import NamedTuple

from msgspec.structs import replace

from streams.schema.actions import Action
from streams.schema.commands import Entry, Outcome

APPROVED, RECURRED, OVERRULED = 1.0, -0.25, -1.0  # the values of an `Outcome`


class Cause(NamedTuple):
    """When a change is made, by whom, and in answer to which command."""

    now: float
    by: str = "agent"
    nonce: str = ""


def entry_of(action: Action, what: str, cause: Cause, outcome: float = 0) -> Entry:
    return Entry(
        time=cause.now,
        by=cause.by,
        what="failed" if action.state == "failed" else what,
        subject=action.proposal.id,
        detail=action.detail,
        done=action.state != "failed",
        nonce=cause.nonce,
        action=replace(action, changed=cause.now),
        feedback=outcome_of(action, outcome) if outcome else None,
    )


def outcome_of(action: Action, value: float) -> Outcome:
    proposal = action.proposal
    return Outcome(proposal.id, proposal.observed or proposal.traits, proposal.response, value)
