"""What detectors report, and the behaviours that they can name."""

import hashlib
from enum import IntEnum
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from streams.schema.files import File


class Severity(IntEnum):
    """OCSF's severity_id. From MEDIUM up, a person should look."""

    INFORMATIONAL = 1
    LOW = 2
    MEDIUM = 3
    HIGH = 4
    CRITICAL = 5


# ATT&CK's enterprise tactics, in the order in which an intrusion tends to advance.
STAGES = {
    "TA0043": "Reconnaissance",
    "TA0042": "Resource Development",
    "TA0001": "Initial Access",
    "TA0002": "Execution",
    "TA0003": "Persistence",
    "TA0004": "Privilege Escalation",
    "TA0005": "Defense Evasion",
    "TA0006": "Credential Access",
    "TA0007": "Discovery",
    "TA0008": "Lateral Movement",
    "TA0009": "Collection",
    "TA0011": "Command and Control",
    "TA0010": "Exfiltration",
    "TA0040": "Impact",
    # Those of ATT&CK for ICS.
    "TA0108": "Initial Access",
    "TA0104": "Execution",
    "TA0102": "Discovery",
    "TA0109": "Lateral Movement",
    "TA0100": "Collection",
    "TA0107": "Inhibit Response Function",
    "TA0106": "Impair Process Control",
}


class Attack(NamedTuple):
    """A place in ATT&CK."""

    tactic: str
    technique: str = ""
    technique_name: str = ""


class Usual(Struct, frozen=True):
    """A measure among a site's ordinary entities: its 5th, 50th and 95th percentile."""

    low: float
    middle: float
    high: float
    among: int


class Evidence(Struct, frozen=True, omit_defaults=True):
    """What a picture of a finding needs. The lists are of its last events, the oldest first."""

    seconds: tuple[float, ...] = ()  # since the first of them
    sent: tuple[int, ...] = ()  # bytes
    peers: tuple[int, ...] = ()  # numbered as they appear
    ports: tuple[int, ...] = ()
    failed: tuple[bool, ...] = ()
    usual: dict[str, Usual] = {}
    groups: dict[str, float] = {}  # that a file is nearest to, with the model's score
    thumbnail: bytes = b""  # a file's byte image: a square of grey pixels


# What speaks against acting on a finding. The guard has a sentence for each.
Caution = Literal[
    "forgeable",
    "shared",
    "industrial",
    "unconfirmed",
    "indicator",
    "routine",
    "shared-domain",
    "own-domain",
]
# The model's confidence from which a response may be unattended: against one host's channel, and
# against more than that.
CHANNEL_BAR, BROAD_BAR = 0.9, 0.95

# What a local host is for, as far as that bears on a response. A `controller` runs a machine, and
# a `station` is its client: an HMI or an engineering station.
Role = Literal["controller", "domain-controller", "station", "server"]
# Whoever cuts one of these off stops the plant or the office.
INDISPENSABLE: tuple[Role, ...] = ("controller", "domain-controller", "station")

Verdict = Literal["true", "false", "authorised"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
Activity = Literal["create", "update", "close"]


class Phrasing(Struct, frozen=True, array_like=True):
    """A finding's reason without its totals: SUBJECT 12 NOUNs OBJECT. REST"""

    subject: str
    noun: str
    object: str
    rest: str
    is_channel: bool = False
    has_sizes: bool = False
    failure: str = ""  # what became of those that failed


class Finding(Struct, kw_only=True):
    """One behaviour of one host or file. It keeps its id as it is updated."""

    id: str  # of its series and its first day
    series: str = ""  # the same whenever this host does this with this peer
    activity: Activity = "create"
    is_graver: bool = False  # than in its last record
    verdict: Verdict | None = None
    site: str
    behaviour: str  # scan, beacon, malware, ...
    title: str
    reason: str  # why, in plain words with its numbers
    severity: Severity
    confidence: float  # from 0 to 1
    start: float
    end: float
    events: int = 1  # how many its entity had had by then
    entity: tuple[int, int] | None = None  # its view and key, under which its totals are kept
    uncounted: int = 0  # of its entity's events, those from before it began
    phrasing: Phrasing | None = None
    attack: Attack | None = None
    src_ip: str = ""  # empty when there are many sources
    dst_ip: str = ""  # empty when there are many targets
    dst_port: int = 0
    proto: str = ""
    peers: tuple[str, ...] = ()  # some of many targets or sources
    ports: tuple[int, ...] = ()
    domain: str = ""
    zone: str = ""  # the name that a verdict covers, where that is not `domain`
    host: str = ""  # whose incident it joins: an address, or empty for a file from no known host
    host_name: str = ""
    tenure: int = 0  # how often DHCP has handed that address to another machine
    file: File | None = None
    uid: str = ""  # of the event that completed the evidence
    community_id: str = ""
    detector: str = ""  # which method raised it
    model_version: int = 0
    traits: tuple[str, ...] = ()  # what was observed: the input of response selection
    roles: dict[str, Role] = {}  # of its two ends, by address; an ordinary host has none
    cautions: tuple[Caution, ...] = ("forgeable",)
    # For a verdict to label: the flow model's inputs when it reached its severity, and its latest.
    example: bytes = b""
    signals: tuple[str, ...] = ()  # the signals model's inputs, for a verdict to label
    measures: dict[str, float] = {}
    evidence: Evidence | None = None  # of serious findings
    incident_id: str = ""
    advice: str = ""  # the proposed response, in words

    @property
    def is_news(self) -> bool:
        """Whether this record opens it or raises its severity."""
        return self.activity == "create" or self.is_graver

    @property
    def is_serious(self) -> bool:
        """Whether it is of medium severity or more. Any other finding is minor."""
        return self.severity >= Severity.MEDIUM

    @property
    def is_dismissed(self) -> bool:
        return self.verdict in ("false", "authorised")


class Incident(Struct, kw_only=True):
    """The findings about one host."""

    id: str
    site: str
    host: str
    host_name: str = ""
    activity: Activity = "create"
    severity: Severity
    start: float
    end: float
    count: int = 0  # all its findings, judged or not
    unjudged: int = 0  # those that need a verdict
    verdict: Verdict | None = None
    findings: tuple[Finding, ...] = ()  # the most severe, when there are too many to list
    stages: dict[str, float] = {}  # ATT&CK tactics, and when each was first seen

    @property
    def story(self) -> list[str]:
        return [STAGES[tactic] for tactic in sorted(self.stages, key=self.stages.__getitem__)]


def stable_id(*parts: object) -> str:
    """The same for the same site, detector, entity and window, in any run."""
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:32]
