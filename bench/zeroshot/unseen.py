"""What it means that a class of attack was never seen: all that tells of it is taken away."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from edge_agent.response.advice.playbook import KnownAttack, known_attacks
from models.mapper.lexicon import shipped_lexicon
from models.mapper.observed import WORDING, observed_in
from models.mapper.reader import Reader
from models.mapper.traits import PHRASES
from models.network.signals import class_of
from streams.schema.findings import Finding

# The ATT&CK families that leave the training data together with a class.
FAMILIES = {
    "scan": ("T1046", "T1595", "T1018", "T1087"),
    "c2": ("T1071", "T1095", "T1571", "T1573", "T1102", "T1008", "T1104"),
    "brute": ("T1110",),
    "flood": ("T1498", "T1499"),
    "lateral": ("T1021", "T1570", "T1210", "T1047", "T1569"),
    "exfiltration": ("T1048", "T1041", "T1567", "T1020", "T1030", "T1029"),
    "tunnel": ("T1071", "T1572", "T1048", "T1132"),
    "dga": ("T1568",),
    "credential": ("T1003", "T1558", "T1550", "T1207", "T1187", "T1110"),
    "exploit": ("T1190", "T1210", "T1203", "T1068"),
    "web": ("T1190", "T1505"),
    "mining": ("T1496",),
    "spoof": ("T1557",),
    "ics": (),  # the enterprise matrix has none
}
# A finding of the signals model has these by what it saw, and its other traits by its class.
_SEEN = {"inbound", "outbound", "internal", "dns", "domain", "one-peer"}
_MOST_KINDS = 6


def attacks_without(name: str) -> list[KnownAttack]:
    return [attack for attack in known_attacks() if class_of(attack.behaviour) != name]


@cache
def wording_without(name: str) -> dict[str, str]:
    """A trait that only this class's known attacks have loses its phrase."""
    every, others = (
        {trait for attack in attacks for trait in attack.traits}
        for attacks in (known_attacks(), attacks_without(name))
    )
    own = (every - others) & PHRASES.keys()
    return {observation: text for observation, text in WORDING.items() if observation not in own}


@cache
def reader_without(name: str) -> Reader:
    return Reader(shipped_lexicon(), wording_without(name))


def unnamed(finding: Finding) -> Finding:
    traits = (t for t in finding.traits if t in _SEEN or finding.detector != "signals")
    return replace(finding, behaviour="unknown", title="", attack=None, traits=tuple(traits))


def commonest(findings: Sequence[Finding]) -> list[tuple[Finding, float]]:
    """One finding of each of an episode's commonest kinds, with that kind's share."""
    kinds = [(observed_in(f), f.dst_ip if len(findings) <= _MOST_KINDS else "") for f in findings]
    counts = Counter(kinds).most_common(_MOST_KINDS)
    return [(findings[kinds.index(kind)], n / sum(n for _, n in counts)) for kind, n in counts]
