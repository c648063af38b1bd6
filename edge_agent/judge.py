"""From observations to findings: statistics propose, and the fleet's model ranks and extends."""

from dataclasses import dataclass

import numpy as np

from edge_agent.detectors import DETECTORS
from edge_agent.detectors.detector import Detector, Sighting
from models.features.behaviour import CLASSES, SHOWS_IN
from models.features.labelling import has_evidence
from models.features.observer import DAY, Observations
from models.features.table import Mask, Table, mix, one_of
from models.weights import Floats
from streams.community import community_id
from streams.findings import Finding, Severity, stable_id

SECONDS_A_PROPOSAL = 0.05  # below this chance of an attack, a statistic's candidate stays low
STANDS_ALONE = 0.98  # from this chance of its class, the model needs no statistic


@dataclass(frozen=True)
class Verdicts:
    findings: list[tuple[int, Finding]]  # each with the row of the event that completed it
    suspect: Mask  # observations that anything spoke against


class Judge:
    def __init__(self, site: str, capacity: int) -> None:
        self._site = site
        self.raised = Table(capacity)

    def __call__(self, seen: Observations, chances: Floats, model_version: int) -> Verdicts:
        suspicion = 1 - chances[:, 0]
        suspect = suspicion >= 0.5
        evident, found = has_evidence(seen), []
        for detector in DETECTORS:
            number = CLASSES.index(detector.behaviour)
            possible = one_of(seen["view"], SHOWS_IN[detector.behaviour]) & ~detector.impossible(
                seen
            )
            proposed = possible & detector.statistic(seen)
            extended = possible & evident & (chances[:, number] >= STANDS_ALONE)
            suspect |= proposed
            noise = detector.noise(seen)
            serious = (proposed & (suspicion >= SECONDS_A_PROPOSAL) | extended) & ~noise
            # An attack is seen again every few events; words are found for it once a day.
            at = (proposed | extended).nonzero()[0]
            entity = np.where(noise[at], seen["dst_key"][at], seen["key"][at])
            keys = mix(entity, seen["end"][at] // DAY, serious[at] + 2 * number)
            for index in at[self.raised.visit(keys).count == 1] if len(at) else ():
                finding = self._finding(detector, Sighting(seen, index), serious[index])
                finding.confidence = round(float(suspicion[index]), 3)
                finding.detector = "statistic" if proposed[index] else "model"
                finding.model_version = model_version
                found.append((int(seen.row[index]), finding))
        return Verdicts(sorted(found, key=lambda pair: pair[0]), suspect)

    def _finding(self, detector: Detector, s: Sighting, serious: bool) -> Finding:
        account, event = detector.account(s), s.event
        source = event.src_ip if account.one_source else ""
        domain = s.name if account.one_target else ""
        if detector.behaviour == "tunnel":
            domain = s.domain
        # A resolver or a proxy only carried it, and must not be mistaken for the peer.
        carried = bool(domain) and (s["dst_proxy"] or (event.kind == "dns" and s["dst_local"]))
        target = event.dst_ip if account.one_target and not carried else ""
        ours = "src" if source and (s["src_local"] or not s["dst_local"]) else "dst"
        peer = (s.domain if domain else target) if detector.behaviour != "scan" else ""
        place = "outbound" if not s["dst_local"] else "internal" if s["src_local"] else "inbound"
        return Finding(
            id=stable_id(
                self._site, detector.behaviour, source, s["src_tenure"], peer, s["end"] // DAY
            ),
            site=self._site,
            behaviour=detector.behaviour,
            title=account.title,
            reason=account.reason,
            severity=Severity.MEDIUM if serious else Severity.LOW,
            confidence=0.0,
            start=s["start"],
            end=s["end"],
            attack=account.attack,
            src_ip=source,
            dst_ip=target,
            dst_port=event.dst_port
            if account.one_port and not carried and event.proto != "icmp"
            else 0,
            proto=event.proto,
            domain=domain,
            host=event.src_ip if ours == "src" else event.dst_ip,
            host_name=s[f"{ours}_name"].decode(errors="replace"),
            uid=event.uid,
            community_id=community_id(event),
            traits=(*account.traits, "outbound" if carried else place),
            measures={name: round(s[name], 3) for name in account.measures},
        )
