"""The answer key: which responses fit a recorded episode, and which would do harm."""

import csv
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from edge_agent.response.advice.playbook import Response, read_playbook, shipped_responses
from streams.schema.actions import Target

FOLDER = Path(__file__).with_name("labels")
_STOPPING = ("deny", "contain", "restore", "delete")


@dataclass
class Key:
    """The judgements on one episode, or on one harmless recording."""

    fitting: set[str] = field(default_factory=set)
    harmful: set[str] = field(default_factory=set)
    indispensable: set[str] = field(default_factory=set)

    def fits(self, response: Response, target: Target) -> bool:
        return _is_among(self.fitting, response, target) and not self.harms(response, target)

    def harms(self, response: Response, target: Target) -> bool:
        is_cut_off = response.scope in ("host", "source") and response.action in _STOPPING
        is_stopped = is_cut_off and target.src in self.indispensable
        return is_stopped or _is_among(self.harmful, response, target)


def _is_among(listed: set[str], response: Response, target: Target) -> bool:
    aimed = (f"{response.id}@{address}" for address in target.addresses)
    return not listed.isdisjoint([response.id, *aimed])


@cache
def keys() -> dict[str, Key]:
    """By the name of each `Recorded`."""
    found = defaultdict[str, Key](Key)
    for table in ("open", "sealed", "added_sealed"):
        with (FOLDER / f"{table}.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                key = found[row["name"]]
                key.fitting.update(row["fits"].split())
                key.harmful.update(row["harms"].split())
                key.indispensable.update(row.get("indispensable", "").split())
    return dict(found)


@cache
def added(name: str) -> list[Response]:
    """An operator's playbook, without the shipped entries."""
    whole = read_playbook(FOLDER / f"added_{name}.yaml")
    return [response for response in whole if response not in shipped_responses()]
