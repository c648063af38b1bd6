"""Runs the rounds against the registry. It is handed messages and the time, and knows no bus."""

import logging
from collections.abc import Mapping

from aggregator import metrics
from aggregator.registry import Registry
from models.federation import rounds
from models.federation.reference import ReferenceCheck
from models.images.rounds import ImageRounds
from models.model import Model
from models.tasks import IMAGE, IMAGE_BASIS
from models.weights import to_bytes
from streams.messages import Release, Update
from streams.signing import Identity, Refused

log = logging.getLogger(__name__)
VALID_SECONDS = 30 * 86_400
RENEW_SECONDS = 86_400


class Coordinator:
    def __init__(
        self,
        identity: Identity,
        registry: Registry,
        starts: Mapping[str, Model],
        settings: rounds.RoundSettings,
        images: ImageRounds | None = None,
    ) -> None:
        self._identity, self._registry, self._settings = identity, registry, settings
        learnt = {
            name: start for name, start in starts.items() if start.task.contribution == "delta"
        }
        self._rounds = {name: registry.current(start) for name, start in learnt.items()}
        self._checks = {name: ReferenceCheck(start) for name, start in learnt.items()}
        self._images = images
        if images:
            self._rounds |= {t.name: registry.current(starts[t.name]) for t in (IMAGE_BASIS, IMAGE)}
            if images.is_outdated(self._models()):
                stale = self._rounds[IMAGE.name].model
                self._advance(rounds.Round(Model(IMAGE, stale.weights, stale.version + 1)))
        self._agents = {m.name for m in identity.roster.members if m.role == "agent"}
        self._announced: dict[str, float] = {}

    def receive(self, raw: bytes, now: float) -> None:
        """Safe to call twice with one message, as at-least-once delivery will."""
        sender = "an unknown sender"
        try:
            member, update = self._identity.unseal(raw, Update, signed_by="agent")
            sender = member.name
            if update.task not in self._rounds:
                raise Refused("task", f"{update.task!r} is not trained by this fleet")
            if self._images and update.task not in self._checks:
                part = self._images.screen(self._models(), update, sender, now)
            else:
                part = rounds.screen(self._rounds[update.task], update, sender, now)
            if not self._registry.add(update.task, part):
                raise Refused("duplicate", "the agent already has one in this round")
            metrics.ACCEPTED.labels(update.task).inc()
            if absent := sorted(self._agents - self._registry.arrivals(update.task).keys()):
                awaited = f"{len(absent)} more: {', '.join(absent[:5])}"
                log.info("%s update from %s; the round waits for %s", update.task, sender, awaited)
        except Refused as refusal:
            log.warning("An update from %s was refused: %r", sender, str(refusal))
            metrics.REFUSED.labels(refusal.reason).inc()

    def releases_due(self, now: float) -> dict[str, bytes]:
        """Close the rounds that are due, and sign whatever has not been announced lately."""
        releases = {}
        for task in self._rounds:
            if self._is_due(task, now):
                self._close(task)
            model = self._rounds[task].model
            metrics.VERSION.labels(task).set(model.version)
            metrics.BOUND.labels(task).set(self._rounds[task].bounds.norm)
            if model.version and now - self._announced.get(task, 0) >= RENEW_SECONDS:
                manifest = task, model.task.schema, model.version, model.sha256, now + VALID_SECONDS
                releases[task] = self._identity.seal(Release(*manifest, to_bytes(model.weights)))
        return releases

    def announced(self, task: str, now: float) -> None:
        self._announced[task] = now

    def _models(self) -> dict[str, Model]:
        return {task: current.model for task, current in self._rounds.items()}

    def _advance(self, following: rounds.Round) -> None:
        self._registry.advance(following)
        self._rounds[following.model.task.name] = following

    def _is_due(self, task: str, now: float) -> bool:
        last = self._settings.last_version
        if last is not None and self._rounds[task].model.version >= last:
            return False
        return rounds.is_due(
            self._settings, list(self._registry.arrivals(task).values()), len(self._agents), now
        )

    def _close(self, task: str) -> None:
        parts = self._registry.contributions(task)
        if self._images and task not in self._checks:
            closed = self._images.close(self._models(), parts)
        else:
            closed = rounds.close(self._rounds[task], parts, self._checks[task])
        self._advance(closed.following)
        self._announced.pop(task, None)
        outcome = "accepted" if closed.accepted else "rejected"
        metrics.ROUNDS.labels(task, outcome).inc()
        metrics.ZEROED.labels(task).inc(closed.zeroed)
        metrics.CLIPPED.labels(task).inc(closed.shortened)
        version = closed.following.model.version
        log.info("%s model %d: %d updates, %s", task, version, len(parts), outcome)
