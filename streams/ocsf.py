"""Findings and incidents as OCSF records."""

from importlib.metadata import version
from typing import Any

import msgspec

from streams.findings import STAGES, Attack, Finding, Incident, Severity

OCSF_VERSION = "1.4.0"
DETECTION_FINDING, INCIDENT_FINDING = 2004, 2005
_PRODUCT = {"name": "Vedette", "vendor_name": "Vedette", "version": version("vedette")}
_ACTIVITIES = {"create": 1, "update": 2, "close": 3}
_INCIDENT_STATUS = {"create": 1, "update": 1, "close": 5}  # new, or closed
_ANALYTIC_TYPES = {"signature": 1, "statistic": 3}  # rule, statistical; all others learn
_DIRECTIONS = {"inbound": 1, "outbound": 2, "internal": 3}

Record = dict[str, Any]


def encode(subject: Finding | Incident) -> bytes:
    record = _finding(subject) if isinstance(subject, Finding) else _incident(subject)
    return msgspec.json.encode(_without_blanks(record))


def _finding(finding: Finding) -> Record:
    return _common(finding, DETECTION_FINDING, "create") | {
        "class_name": "Detection Finding",
        "status_id": 1,
        "is_alert": finding.severity >= Severity.MEDIUM,
        "message": finding.reason,
        "confidence_score": round(finding.confidence * 100),
        "finding_info": _info(finding),
        "evidences": [_evidence(finding)],
        "remediation": {"desc": finding.advice},
        "unmapped": {
            "traits": finding.traits,
            "host": finding.host,
            "host_name": finding.host_name,
        },
    }


def _incident(incident: Incident) -> Record:
    attacks = dict.fromkeys(finding.attack for finding in incident.findings if finding.attack)
    return _common(incident, INCIDENT_FINDING, incident.activity) | {
        "class_name": "Incident Finding",
        "status_id": _INCIDENT_STATUS[incident.activity],
        "message": f"{incident.host or 'A file'}: {' > '.join(incident.story) or 'no known stage'}",
        "assignee_group": {"name": incident.site},
        "count": incident.count,
        "finding_info_list": [_info(finding) for finding in incident.findings],
        "attacks": [_attack(attack) for attack in attacks],
        "unmapped": {
            "host": incident.host,
            "host_name": incident.host_name,
            "stages": incident.story,
        },
    }


def _common(subject: Finding | Incident, class_uid: int, activity: str) -> Record:
    return {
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
            "uid": subject.id,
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
        "attacks": [_attack(finding.attack)] if finding.attack else None,
        "analytic": {
            "name": finding.detector,
            "type_id": _ANALYTIC_TYPES.get(finding.detector, 4),
            "version": str(finding.model_version),
        },
    }


def _attack(attack: Attack) -> Record:
    return {
        "tactic": {"uid": attack.tactic, "name": STAGES[attack.tactic]},
        "technique": {"uid": attack.technique, "name": attack.technique_name},
    }


def _evidence(finding: Finding) -> Record:
    evidence: Record = {"src_endpoint": {"ip": finding.src_ip}, "data": finding.measures}
    if finding.dst_ip or finding.domain:
        target = {"ip": finding.dst_ip, "port": finding.dst_port or None, "domain": finding.domain}
        evidence["dst_endpoint"] = target
    if finding.proto:
        evidence["connection_info"] = {
            "direction_id": next((_DIRECTIONS[t] for t in finding.traits if t in _DIRECTIONS), 0),
            "protocol_name": finding.proto,
            "uid": finding.uid,
            "community_uid": finding.community_id,
        }
    if file := finding.file:
        evidence["file"] = {
            "name": file.name or file.sha256,
            "type_id": 1,
            "size": file.size,
            "hashes": [{"algorithm_id": 3, "value": file.sha256}] if file.sha256 else None,
        }
    return evidence


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def _without_blanks(value: Any) -> Any:
    if isinstance(value, dict):
        inner = {name: _without_blanks(item) for name, item in value.items()}
        return {name: item for name, item in inner.items() if item not in (None, "", {}, [])}
    return [_without_blanks(item) for item in value] if isinstance(value, list) else value
