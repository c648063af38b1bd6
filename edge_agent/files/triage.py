"""From examined files to findings."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from edge_agent.files.assembly import part_of
from edge_agent.files.examiner import Examined
from models.features.executable_columns import DLL_FLAG, Columns
from models.features.executable_verdict import SUSPICIOUS, Verdict, verdict
from models.inference import Scorer
from streams.events import Event
from streams.findings import Attack, File, Finding, Severity, stable_id

TOOL_TRANSFER = Attack("TA0011", "T1105", "Ingress Tool Transfer")


def judge(site: str, examined: Sequence[Examined], scorer: Scorer) -> list[Finding]:
    """A finding for each file that is suspicious or was not examined, in the order given."""
    rows = [file.features for file in examined if file.features is not None]
    verdicts = map(verdict, scorer(np.stack(rows)) if rows else ())
    findings = []
    for file in examined:
        if file.features is None:
            findings.append(_unexamined(site, file))
        elif (judged := next(verdicts)).suspicious:
            findings.append(_malware(site, file, judged))
    return [replace(finding, model_version=scorer.model.version) for finding in findings]


def _malware(site: str, file: Examined, judged: Verdict) -> Finding:
    if judged.group:
        title = f"Suspicious executable that resembles {judged.group}"
        attribution = (
            f"It resembles samples attributed to {judged.group} (score {judged.resemblance:.2f}), "
            "which does not show who made it."
        )
    else:
        title, attribution = "Suspicious executable", "It resembles no known group."
    reason = (
        f"The headers and imports of {_name(file.event)} score {judged.suspicion:.2f} as malware, "
        f"where {SUSPICIOUS:.2f} or more is suspicious. {attribution} {_description(file.columns)}"
    )
    return replace(
        _finding(site, file.event, "malware", title, reason),
        severity=Severity.HIGH if judged.group else Severity.MEDIUM,
        confidence=judged.suspicion,
        attack=TOOL_TRANSFER if file.event.src_ip else None,
        traits=("file", "executable", "malware"),
        measures={"suspicion": judged.suspicion, "resemblance": judged.resemblance},
    )


def _unexamined(site: str, file: Examined) -> Finding:
    reason = f"Nothing is known of whether {_name(file.event)} is harmful: {file.cause}."
    return _finding(site, file.event, "unexamined", "File not examined", reason)


def _finding(site: str, event: Event, behaviour: str, title: str, reason: str) -> Finding:
    part = part_of(event)
    return Finding(
        # A sensor may log a file that is too large without hashing it.
        id=stable_id(site, behaviour, part.sha256 or event.name, event.src_ip),
        site=site,
        behaviour=behaviour,
        title=title,
        reason=reason,
        severity=Severity.LOW,
        confidence=1.0,
        start=event.ts,
        end=event.end,
        src_ip=event.src_ip,
        dst_ip=event.dst_ip,
        dst_port=event.dst_port,
        proto=event.proto,
        host=event.src_ip,
        file=File(event.name, part.sha256, part.size),
        uid=event.uid,
        community_id=event.community_id,
        detector="triage",
        traits=("file", behaviour),
    )


def _name(event: Event) -> str:
    return event.name or "the file"


def _description(columns: Columns) -> str:
    kind = "DLL" if columns["Characteristics"] & DLL_FLAG else "program"
    return (
        f"It is a {kind} of {columns['filesize']:,} bytes "
        f"(sections: {columns['NumberOfSections']}, "
        f"imported libraries: {columns['counter_dll']}, functions: {columns['counter_api']})."
    )
