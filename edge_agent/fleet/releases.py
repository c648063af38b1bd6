"""The releases that an agent has verified: to use, to score in shadow, and to train from."""

import logging
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from edge_agent import metrics
from edge_agent.fleet.bulletins import Bulletins
from models.federation.releasing.release import model_of, verify
from models.model import Model
from streams.errors import BadInput
from streams.kafka.subscriber import PATIENT_MS
from streams.kafka.topics import Bus
from streams.schema.intel import Bulletin
from streams.schema.messages import Release, Stage
from streams.trust import bundle
from streams.trust.bulletins import is_a
from streams.trust.downlink import Downlink
from streams.trust.roster import Identity
from streams.trust.signing import Refused

log = logging.getLogger(__name__)
LOOK_SECONDS = 1.0  # at the files of the roster and of imported models


class Releases:
    """Reads and verifies the fleet's releases, from its bus and from imported bundles."""

    def __init__(
        self, bus: Bus, identity: Identity, origins: Mapping[str, Model], state_dir: Path
    ) -> None:
        self._identity, self._imported = identity, state_dir / bundle.IMPORTED
        self.downlink = Downlink(bus, "models", identity, _count, PATIENT_MS)
        self.heads, self.bulletins = dict(origins), Bulletins(identity, state_dir)
        self.head_releases: dict[str, Release] = {}  # in which those came
        self.candidates: dict[str, Model] = {}  # for which this agent is a canary
        self.previous: dict[str, tuple[Model, float]] = {}  # and when it was replaced
        self._newest: dict[tuple[str, Stage], Release] = {}
        self._fresh: set[tuple[str, Stage]] = set()
        self._next_look, self._imported_at = 0.0, 0

    def adopt(self, models: dict[str, Model], own: str = "") -> None:
        """`own` names a task whose network stays this agent's own."""
        imported = [*self._look()]
        for sealed in (*imported, *self.downlink.read()):
            try:
                if is_a(sealed, Bulletin):
                    self.bulletins.note(sealed, time.time())
                else:
                    self._note(verify(sealed, self._identity, time.time()))
            except Refused as refusal:
                _count(refusal)
        # The topic's older releases may since have been withdrawn, so only its last ones count.
        if imported or self.downlink.is_current:
            self.bulletins.adopt()
            for key in sorted(self._fresh):
                try:
                    if key[0] != own:
                        self._take(self._newest[key], models)
                except Refused as refusal:
                    _count(refusal)
            self._fresh.clear()

    def _look(self) -> Iterator[bytes]:
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + LOOK_SECONDS
        self._identity.refresh()
        changed = self._imported.stat().st_mtime_ns if self._imported.exists() else 0
        if changed and changed != self._imported_at:
            self._imported_at = changed
            try:
                found = bundle.read(self._imported)
                self._identity.offer(found.roster)
                yield from (*found.releases, *found.bulletins)
            except (BadInput, Refused) as error:
                log.warning("Nothing is imported: %s", error)

    def _note(self, release: Release) -> None:
        key = release.task, release.stage
        if key in self._newest and release.version < self._newest[key].version:
            raise Refused("replayed", f"{release.task} model {release.version} is an old one")
        self._newest[key] = release
        self._fresh.add(key)

    def _take(self, release: Release, models: dict[str, Model]) -> None:
        model, task = model_of(release), release.task
        if release.stage == "head":
            self.heads[task], self.head_releases[task] = model, release
        elif release.stage == "canary":
            self.candidates.pop(task, None)
            if self._identity.member.name in release.canaries:
                self.candidates[task] = model
        elif model.version > models[task].version:
            log.info("Adopting %s model %d", task, model.version)
            self.previous[task], models[task] = (models[task], time.monotonic()), model


def _count(refusal: Refused) -> None:
    log.warning("A release was refused: %r", str(refusal))
    metrics.MODELS_REFUSED.labels(refusal.reason).inc()
