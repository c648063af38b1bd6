"""The part of a pipeline's state that is not in arrays, and its migration from version 1."""

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from edge_agent.correlation.incidents import IncidentMembers
from edge_agent.correlation.store import StoreContents
from edge_agent.correlation.tracked import TrackedFinding
from models.schemas import FIRST_FLOW, FIRST_TRIAGE, Schema, schema_of
from models.tasks import FLOW, TRIAGE
from streams.errors import VedetteError
from streams.schema.commands import Outcome, Ruling
from streams.schema.events import Event
from streams.schema.findings import VERDICTS, Incident
from streams.schema.plans import Choice

FORMAT_VERSION = 2


def _first_schemas() -> dict[str, Schema]:
    return {FLOW.name: schema_of(FIRST_FLOW), TRIAGE.name: schema_of(FIRST_TRIAGE)}


class Records(Struct):
    """What a checkpoint holds as msgpack: findings, verdicts, and files still to be examined."""

    format: int = 1
    events: int = 0
    files: list[Event] = []
    followed: dict[int, bool] = {}
    outcomes: list[Outcome] = []
    choices: list[Choice] = []
    earliest: float = float("inf")  # of the events since the clock was last read
    store: StoreContents = field(default_factory=StoreContents, name="casebook")
    rulings: dict[str, Ruling] = {}
    # Findings of version 1 that no open incident listed, each as a verdict's ruling.
    unlisted: dict[str, Ruling] = {}
    # By task: the names behind the checkpoint's feature rows and class numbers.
    schemas: dict[str, Schema] = field(default_factory=_first_schemas)


class _Verdicts1(Struct):
    """The findings that version 1 could take a verdict on, and the verdicts given."""

    serious: dict[str, Ruling]
    minor: dict[str, Ruling]
    rulings: dict[str, Ruling]


class _Version1(Struct):
    """The fields that only version 1 has."""

    incidents: dict[str, Incident]
    verdicts: _Verdicts1


def encode(records: Records) -> bytes:
    schemas = {task.name: task.names for task in (FLOW, TRIAGE)}
    return msgspec.msgpack.encode(replace(records, format=FORMAT_VERSION, schemas=schemas))


def decode(raw: bytes) -> Records:
    records = msgspec.msgpack.decode(raw, type=Records)
    if records.format > FORMAT_VERSION:
        raise VedetteError(f"the checkpoint has format {records.format}: upgrade Vedette")
    if records.format == 1:
        _migrate(msgspec.msgpack.decode(raw, type=_Version1), records)
    return records


def _migrate(old: _Version1, records: Records) -> None:
    store, records.rulings = records.store, old.verdicts.rulings
    for incident in old.incidents.values():
        listed = [finding for finding in incident.findings if finding.id not in store.findings]
        if not listed:
            continue
        ids = [finding.id for finding in listed]
        store.members[incident.id] = IncidentMembers(
            incident.id, ids, max(incident.count - len(ids), 0)
        )
        store.stale.append(incident.id)
        for finding in listed:
            ruling = records.rulings.get(finding.id)
            finding.verdict = next((v for v in VERDICTS if ruling and ruling.kind == v), None)
            # Its totals were not kept, so what goes on is a new finding. A file has no totals.
            finding.series = finding.id
            finding.activity = "close" if finding.is_dismissed else "update"
            store.findings[finding.id] = TrackedFinding(finding, is_changed=bool(finding.verdict))
    known = old.verdicts.minor | old.verdicts.serious
    records.unlisted = {
        name: ruling for name, ruling in known.items() if name not in store.findings
    }
