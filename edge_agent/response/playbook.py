"""The playbook, and the choice of the entry nearest to what was observed."""

from collections import Counter
from math import log1p
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from models.weights import Floats
from streams.errors import BadConfiguration
from streams.findings import Finding, Severity, stable_id
from streams.openc2 import Action, Proposal, Scope, target_of

SHIPPED = Path(__file__).with_suffix(".yaml")


class Response(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    title: str
    fits: Annotated[tuple[str, ...], Meta(min_length=1)]
    action: Action
    scope: Scope
    only: tuple[str, ...] = ()  # the finding must have one of these traits
    seconds: Annotated[int, Meta(ge=0)] = 0
    d3fend: str = ""
    mitigation: str = ""


class Playbook:
    def __init__(self, path: Path = SHIPPED) -> None:
        try:
            kind = Annotated[list[Response], Meta(min_length=1)]
            self.responses: list[Response] = msgspec.yaml.decode(path.read_bytes(), type=kind)
        except (OSError, msgspec.DecodeError) as error:
            raise BadConfiguration(f"{path} cannot be read as a playbook: {error}") from error
        uses = Counter(trait for response in self.responses for trait in response.fits)
        # A trait that few responses list says more about which one fits.
        self._weights = {trait: log1p(len(self.responses) / n) for trait, n in uses.items()}
        self._vectors = np.array([self._embed(response.fits) for response in self.responses])

    def propose(self, finding: Finding) -> Proposal | None:
        """None when no response is at all similar and has a target in this finding."""
        serious = finding.severity >= Severity.MEDIUM
        similarity = self._vectors @ self._embed(finding.traits if serious else ("minor",))
        shared = "shared" in finding.traits  # cutting such an address off would hit many machines
        ranked = [
            (response, target, float(nearness))
            for response, nearness in zip(self.responses, similarity, strict=True)
            if nearness > 0
            and (not response.only or {*response.only} & {*finding.traits})
            and not (
                response.scope in ("host", "source") and response.action != "investigate" and shared
            )
            and (target := target_of(finding, response.scope))
        ]
        ranked.sort(key=lambda choice: -choice[2])
        if not ranked:
            return None
        response, target, nearness = ranked[0]
        return Proposal(
            id=stable_id(finding.id, response.id),
            finding_id=finding.id,
            response=response.id,
            title=response.title,
            action=response.action,
            target=target,
            seconds=response.seconds,
            similarity=round(nearness, 3),
            runners_up=tuple(other.id for other, _, _ in ranked[1:3]),
        )

    def _embed(self, traits: tuple[str, ...]) -> Floats:
        vector = np.array([weight * (trait in traits) for trait, weight in self._weights.items()])
        return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9), np.float32)
