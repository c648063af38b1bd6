"""Findings and incidents as OCSF records."""

from functools import lru_cache
from importlib.metadata import version
from typing import Any

import msgspec

from streams.schema.files import File
from streams.schema.findings import STAGES, Attack, Finding, Incident, Severity
from streams.schema.plans import Plan

OCSF_VERSION = "1.4.0"
DETECTION_FINDING, INCIDENT_FINDING = 2004, 2005
_PRODUCT = {"name": "Vedette", "vendor_name": "Vedette", "version": version("vedette")}
_ACTIVITIES = {"create": 1, "update": 2, "close": 3}
_FINDING_STATUSES = {1: "New", 2: "In Progress", 4: "Resolved", 5: "Archived"}
_INCIDENT_STATUSES = {1: "New", 2: "In Progress", 5: "Closed"}
_VERDICTS = {
    "false": (1, "False Positive"),
    "true": (2, "True Positive"),
    "authorised": (5, "Benign"),
}
_RULE_BASED = ("signature", "rule", "indicator", "yara", "authenticode")
_ANALYTIC_TYPES = dict.fromkeys(_RULE_BASED, 1) | {"statistic": 3}  # all others learn
_DIRECTIONS = {"inbound": 1, "outbound": 2, "internal": 3}

Record = dict[str, Any]


def encode(subject: Finding | Incident, plan: Plan | None = None) -> bytes:
    record = _finding(subject) if isinstance(subject, Finding) else _incident(subject)
    if plan:
        record["unmapped"]["plan"] = [
            {"rank": rank, **msgspec.structs.asdict(step)}
            for rank, step in enumerate(plan.steps, start=1)
            if step.incident_id == subject.id
        ]
    return msgspec.json.encode(_given(**record))


def _finding(finding: Finding) -> Record:
    status = (4 if finding.verdict else 5) if finding.activity == "close" else _progress(finding)
    return _common(finding, DETECTION_FINDING) | {
        "class_name": "Detection Finding",
        "status_id": status,
        "status": _FINDING_STATUSES[status],
        "count": finding.events,
        "is_alert": finding.severity >= Severity.MEDIUM,
        "message": finding.reason,
        "confidence_score": round(finding.confidence * 100),
        "finding_info": _info(finding),
        "evidences": [_evidence(finding)],
        "remediation": _given(desc=finding.advice),
        "unmapped": {
            "traits": finding.traits,
            "host": finding.host,
            "host_name": finding.host_name,
            **_given(evidence=finding.evidence, peers=finding.peers, ports=finding.ports),
            **_given(signals=finding.signals, roles=finding.roles),
            **(_of_file(finding.file) if finding.file else {}),
        },
    }


def _incident(incident: Incident) -> Record:
    attacks = dict.fromkeys(finding.attack for finding in incident.findings if finding.attack)
    status = 5 if incident.activity == "close" else _progress(incident)
    return _common(incident, INCIDENT_FINDING) | {
        "class_name": "Incident Finding",
        "status_id": status,
        "status": _INCIDENT_STATUSES[status],
        "message": f"{incident.host or 'A file'}: {' > '.join(incident.story) or 'no known stage'}",
        "assignee_group": {"name": incident.site},
        "count": incident.count,
        "finding_info_list": [_info(finding) for finding in incident.findings],
        "attacks": [_attack(attack) for attack in attacks],
        "unmapped": {
            "host": incident.host,
            "host_name": incident.host_name,
            "stages": incident.story,
            "unjudged": incident.unjudged,
        },
    }


def _progress(subject: Finding | Incident) -> int:
    return 2 if subject.verdict == "true" else 1


def _common(subject: Finding | Incident, class_uid: int) -> Record:
    activity = subject.activity
    verdict_id, verdict = _VERDICTS.get(subject.verdict or "", (None, None))
    return {
        "verdict_id": verdict_id,
        "verdict": verdict,
        "category_uid": 2,
        "class_uid": class_uid,
        "activity_id": _ACTIVITIES[activity],
        "type_uid": class_uid * 100 + _ACTIVITIES[activity],
        "severity_id": int(subject.severity),
        "severity": subject.severity.name.title(),
        "time": _milliseconds(subject.end),
        "start_time": _milliseconds(subject.start),
        "end_time": _milliseconds(subject.end),
        "metadata": {
            "version": OCSF_VERSION,
            "product": _PRODUCT,
            **_given(profiles=["incident"] if verdict and class_uid == DETECTION_FINDING else []),
            "uid": subject.id,
            "correlation_uid": subject.incident_id if isinstance(subject, Finding) else subject.id,
            "tenant_uid": subject.site,
        },
    }


def _info(finding: Finding) -> Record:
    return {
        "uid": finding.id,
        "title": finding.title,
        "desc": finding.reason,
        "types": [finding.behaviour],
        "first_seen_time": _milliseconds(finding.start),
        "last_seen_time": _milliseconds(finding.end),
        "attacks": [_attack(finding.attack)] if finding.attack else [],
        "analytic": {
            "name": finding.detector,
            "type_id": _ANALYTIC_TYPES.get(finding.detector, 4),
            "version": str(finding.model_version),
        },
    }


@lru_cache(maxsize=1024)
def _attack(attack: Attack) -> Record:
    technique = _given(uid=attack.technique, name=attack.technique_name)
    return _given(
        tactic={"uid": attack.tactic, "name": STAGES[attack.tactic]},
        technique=technique,
        sub_technique=technique if "." in attack.technique else None,
    )


def _evidence(finding: Finding) -> Record:
    evidence = _given(src_endpoint=_given(ip=finding.src_ip), data=finding.measures)
    if finding.dst_ip or finding.domain:
        port = finding.dst_port or None
        evidence["dst_endpoint"] = _given(ip=finding.dst_ip, port=port, domain=finding.domain)
    if finding.proto:
        evidence["connection_info"] = _given(
            direction_id=next((_DIRECTIONS[t] for t in finding.traits if t in _DIRECTIONS), 0),
            protocol_name=finding.proto,
            uid=finding.uid,
            community_uid=finding.community_id,
        )
    if file := finding.file:
        digests = {3: file.sha256, 2: file.sha1, 1: file.md5}
        hashes = [{"algorithm_id": kind, "value": text} for kind, text in digests.items() if text]
        name = file.name or file.sha256 or "unnamed"
        evidence["file"] = _given(name=name, type_id=1, size=file.size, hashes=hashes)
        if file.signer_fingerprint:
            state_id, state = (1, "Valid") if file.signer else (99, "Untrusted")
            signature = {"algorithm_id": 4, "algorithm": "Authenticode"}
            evidence["file"]["signature"] = signature | {"state_id": state_id, "state": state}
    return evidence


def _of_file(file: File) -> Record:
    """What OCSF has no place for. Its `certificate` needs an issuer, which a finding lacks."""
    judged, member = file.judged, file.member
    return _given(
        signer=judged.signer,
        signer_fingerprint=judged.signer_fingerprint,
        profile=judged.profile,
        rules=judged.rules,
        member=member and {"name": member.name, "sha256": member.sha256, "size": member.size},
    )


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def _given(**fields: Any) -> Record:
    """OCSF leaves out what is not known."""
    return {name: value for name, value in fields.items() if value or value == 0}
