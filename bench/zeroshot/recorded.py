"""The real findings that the test is made of: those of each episode, and the false ones."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from bench.episodes.corpus import publisher_of
from bench.episodes.truth import captures
from bench.signals.running import findings_in
from bench.truth import recordings
from streams.schema.batch import Batch
from streams.schema.findings import Finding, Severity

HARMLESS = "harmless"


class Recorded(NamedTuple):
    """A row of a truth table, with the findings that name it."""

    name: str  # the set, the recording, and the row's number among that recording's
    truth: str
    publisher: str
    is_sealed: bool
    findings: list[Finding]


def recorded(data: Path) -> list[Recorded]:
    """An attack's findings are those of medium severity or more.

    False ones of that severity are too few to test on, so the low ones are raised to it.
    """
    kept = []
    for each in (*_wider(data), *_development(data)):
        if each.truth == HARMLESS:
            found = [replace(f, severity=max(f.severity, Severity.MEDIUM)) for f in each.findings]
        else:
            found = [f for f in each.findings if f.is_serious]
        kept += [each._replace(findings=found)] if found else []
    return kept


def _wider(data: Path) -> Iterator[Recorded]:
    for capture in captures(data):
        found = _own(capture.batch)
        for number, row in enumerate(capture.rows, start=1):
            name, own = f"episodes/{capture.name}#{number}", [*filter(row.is_named_by, found)]
            yield Recorded(name, row.truth, capture.publisher, capture.is_sealed, own)


def _development(data: Path) -> Iterator[Recorded]:
    for recording in recordings(data):
        found, episodes = _own(Batch.of(recording.events)), iter(recording.episodes)
        attacks = [f for f in found if any(e.is_named_by(f) for e in recording.episodes)]
        false = [f for f in found if f.src_ip in recording.harmless and f not in attacks]
        for number, row in enumerate(recording.rows, start=1):
            if row["truth"] == HARMLESS:
                own, false = false, []
            else:
                own = [*filter(next(episodes).is_named_by, attacks)]
            name = f"flows/{recording.pattern.rstrip('/*')}#{number}"
            yield Recorded(name, row["truth"], publisher_of(recording.network), False, own)


def _own(events: Batch) -> list[Finding]:
    """Without those that only repeat a sensor's alert."""
    found = findings_in(events, [])
    return [f for f in found if f.severity >= Severity.LOW and f.detector != "signature"]
