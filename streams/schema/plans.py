"""A site's response plan, as it is kept in the audit log and shown to people."""

from typing import Literal, get_args

from msgspec import Struct

Do = Literal["watch", "examine", "contain", "recover", "wait"]
STEPS: tuple[Do, ...] = get_args(Do)  # in the order of the policy's options


class Step(Struct, frozen=True):
    """What to do next about one host."""

    host: str
    incident_id: str
    do: Do
    reason: str
    action: str = ""  # the id of its proposal
    title: str = ""
    target: str = ""


class Listed(Struct, frozen=True, array_like=True):
    """A host of a plan, without its name, and before any preference of the analysts."""

    facts: tuple[str, ...]
    rank: int  # from 1
    advised: Do
    offered: tuple[Do, ...]


class Choice(Struct, frozen=True, tag=True):
    """A person's decision on a step, with the other hosts that were waiting then."""

    id: str  # the action's
    do: Do
    is_approved: bool
    host: Listed
    others: tuple[Listed, ...] = ()


class Plan(Struct, frozen=True):
    """The next steps for a site's open incidents, the most urgent first."""

    ordered_by: str
    steps: tuple[Step, ...] = ()
    more: int = 0  # hosts that are not listed

    @property
    def course(self) -> list[tuple[str, str]]:
        return [(step.host, step.action) for step in self.steps]

    def lines(self, ids: bool = True) -> list[str]:
        lines = []
        for number, step in enumerate(self.steps, start=1):
            what = step.title or "Wait"
            if step.target not in ("", step.host):
                what += f" ({step.target})"
            if ids and step.action:
                what += f" [{step.action[:12]}]"
            lines += [f"{number:>2}. {step.host}: {what}", f"    {step.reason}"]
        if self.more:
            lines.append(f"    ... and {self.more} more hosts")
        return lines
