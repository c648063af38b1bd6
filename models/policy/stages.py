"""An attack's embedding, the attribute space of the paper: the stages that it has shown.

A set of stages is a number, with a bit for each. A new kind of finding needs no training, only a
stage. One that has none counts as an attack of which nothing more is known.
"""

from models.policy.layout import STAGES
from streams.schema.findings import Finding

BITS = {stage: 1 << place for place, stage in enumerate(STAGES)}
# The behaviours that show each, and ATT&CK's tactics for all other findings.
_SHOWN_BY = {
    "scan": "scan TA0043 TA0007 TA0102",
    "exploit": "web exploit TA0001 TA0002 TA0004 TA0108 TA0104",
    "credential": "brute credential TA0006",
    "lateral": "lateral TA0008 TA0109",
    "c2": "beacon c2 tunnel dga TA0011",
    "exfiltration": "exfiltration TA0009 TA0010 TA0100",
    "impact": "flood mining ics TA0040 TA0106 TA0107",
    "spoof": "spoof",
    "anomaly": "unknown",
}
_BIT_OF = {name: BITS[stage] for stage, names in _SHOWN_BY.items() for name in names.split()}


def stage_of(finding: Finding) -> int:
    tactic = finding.attack.tactic if finding.attack else ""
    return _BIT_OF.get(finding.behaviour) or _BIT_OF.get(tactic, 0)
