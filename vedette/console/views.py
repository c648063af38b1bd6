"""What the pages show, and the API gives."""

from typing import Literal

from msgspec import Struct

from streams.actions import Action
from streams.plans import Plan, Step
from vedette.console.records import FindingRecord

State = Literal["new", "confirmed", "open", "closed", "all"]


class Summary(Struct):
    site: str
    id: str
    severity: int
    closed: bool
    host: str
    host_name: str
    title: str
    stages: list[str]
    start: float
    end: float
    findings: int
    verdict: str  # true, false, authorised, or empty


class Queue(Struct):
    total: int
    incidents: list[Summary]


class Ruling(Struct):
    """A verdict, or a suppression."""

    site: str
    id: str
    kind: str
    by: str
    time: float
    detail: str


class Deed(Struct):
    """A line of the audit log."""

    site: str
    time: float
    by: str
    what: str
    detail: str
    done: bool


class Judged(Struct):
    record: FindingRecord
    verdict: Ruling | None


class Proposed(Struct):
    site: str
    incident: str
    action: Action


class Incident(Struct):
    summary: Summary
    findings: list[Judged]  # the gravest and newest
    responses: list[Proposed]
    plan: dict[int, Step]  # by rank in the site's plan
    history: list[Deed]


class SitePlan(Struct):
    site: str
    plan: Plan


class Responses(Struct):
    plans: list[SitePlan]
    waiting: list[Proposed]
    in_force: list[Proposed]
    silences: list[Ruling]
    history: list[Deed]


class Said(Struct):
    """The answer to a command."""

    done: bool
    detail: str
