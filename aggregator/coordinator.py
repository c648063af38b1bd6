"""The global tier: it closes rounds, keeps the privacy budget, and signs every release."""

import logging
from collections import deque
from collections.abc import Iterable, Mapping
from math import inf
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from aggregator import metrics
from aggregator.bulletins import Bulletins
from aggregator.published import newest_releases
from aggregator.registry import Registry, Waiting
from aggregator.rollout import Rollout
from aggregator.settings import AggregatorSettings
from aggregator.tier import Tier, check_encryption, count_round
from models.federation import rounds
from models.federation.contribution import Contribution
from models.federation.private import privacy
from models.images.rounds import ImageRounds
from models.model import Model
from models.tasks import IMAGE, TASKS, Task
from streams.errors import BadInput, VedetteError
from streams.schema.intel import Sharing
from streams.schema.messages import Member, Steering, Update
from streams.schema.status import Answer, Status, TaskStatus
from streams.trust.bulletins import is_a, newest_bulletins
from streams.trust.roster import Identity
from streams.trust.signing import Refused

if TYPE_CHECKING:
    from models.federation.private.encryption import SumKey

log = logging.getLogger(__name__)


class Coordinator(Tier):
    """The fleet's top tier: it combines updates into models, and rolls those out."""

    def __init__(
        self,
        identity: Identity,
        registry: Registry,
        starts: Mapping[str, Model],
        settings: AggregatorSettings,
        now: float,
        images: ImageRounds | None = None,
        sum_key: "SumKey | None" = None,
    ) -> None:
        super().__init__(identity, registry, settings.rounds)
        self._rollout_settings, self._images, self._sum_key = settings.rollout, images, sum_key
        self._steered_by, self._allow = settings.steered_by, settings.allow
        self.bulletins = Bulletins(registry)
        self._answers: deque[Answer] = deque(maxlen=20)
        with registry.changing():
            self._rollouts = {
                name: Rollout(registry, start, now, settings.rounds.verdicts_call)
                for name, start in starts.items()
                if start.task.is_averaged or (images and not start.task.is_shipped)
            }
            if images and images.is_outdated(self._heads()):
                stale = self._rollouts[IMAGE.name]
                stale.record(
                    rounds.Closed(rounds.reset(stale.round, stale.head.weights), False), 0, 0, now
                )
        self._courses = {name: rollout.course for name, rollout in self._rollouts.items()}
        self._account()

    def configure(self, settings: AggregatorSettings) -> None:
        """Safe from another thread: each setting is replaced whole."""
        self._rollout_settings, self._steered_by = settings.rollout, settings.steered_by
        self._allow = settings.allow

    def resume(self, published: Iterable[bytes], now: float) -> None:
        published = [*published]
        newest = newest_releases(published, self.identity, now=0)  # an expired one counts too
        with self._registry.changing():
            told = newest_bulletins(published, self.identity, now=0).values()
            self.bulletins.recover((each.bulletin for each in told), now)
            for name, rollout in self._rollouts.items():
                lost = rollout.recover([each for each in newest.values() if each.task == name], now)
                if lost:
                    log.warning(
                        "The registry of %s was behind the fleet by %d: it goes on above",
                        name,
                        lost,
                    )
                    self._end_round(rollout.task)
                if lost and self._settings.privacy:  # each may have been a round
                    self._registry.spend(self._settings.privacy.noise, lost)
        self._account()

    def receive_steering(self, raw: bytes, now: float) -> None:
        kind: type[Sharing | Steering] = Sharing if is_a(raw, Sharing) else Steering
        try:
            sender, asked = self.identity.unseal(raw, kind, "aggregator", "responder")
        except Refused as refusal:
            log.warning("A pin, rollback or shared indicator was refused: %r", str(refusal))
            return
        with self._registry.changing():
            if asked.expires < now or not self._registry.is_new(asked.nonce):
                return
            try:
                self._answers.append(Answer(asked.nonce, True, self._obey(asked, sender, now)))
            except VedetteError as error:
                self._answers.append(Answer(asked.nonce, False, str(error)))
        self._status_at = -inf

    def status(self, now: float) -> Status:
        status = replace(super().status(now), answers=tuple(self._answers))
        if limits := self._settings.privacy:
            spent = {"epsilon": self._epsilon, "budget": limits.epsilon}
            return replace(status, **spent, exhausted=self._exhausted)
        return status

    def _obey(self, asked: Sharing | Steering, sender: Member, now: float) -> str:
        is_trusted = sender.role == "aggregator" or sender.name in self._steered_by
        if isinstance(asked, Sharing):
            said = self.bulletins.apply(asked, sender, is_trusted, now)
            log.info("%s by %r (%s): %r", asked.verb, asked.user, sender.name, said)
            return said
        if not is_trusted:
            raise VedetteError(
                f"{sender.name} is not in aggregator.steered_by: "
                "list it there, or use the aggregator's configuration"
            )
        return self._steer(asked, sender, now)

    def _steer(self, steering: Steering, sender: Member, now: float) -> str:
        rollout = self._rollouts.get(steering.task)
        if not rollout or not rollout.task.is_averaged:
            steerable = (name for name, each in self._rollouts.items() if each.task.is_averaged)
            raise VedetteError(f"the task must be one of {', '.join(steerable)}")
        course = rollout.course
        if steering.verb == "unpin" and steering.version is not None:
            raise VedetteError("unpin takes no version")
        if steering.verb == "rollback" or steering.version not in (None, course.released):
            rollout.roll_back(steering.version, f"{steering.verb} by {steering.user}", now)
        if steering.verb == "pin":
            rollout.pin(f"{steering.user} ({sender.name})", now)
        elif steering.verb == "unpin":
            rollout.unpin()
        note = rollout.versions[course.released].note
        said = f"{steering.task} model {course.released} is released"
        if note:
            said += f" ({note})"
        ending = ", and pinned" if course.pinned else "; newer ones will follow"
        log.info("%s by %r (%s): %s%s", steering.verb, steering.user, sender.name, said, ending)
        return f"{said}{ending}"

    def _advance(self, now: float) -> None:
        with self._registry.changing():
            due_bulletins = self.bulletins.due(self._allow, now)
        for bulletin in due_bulletins:
            self._publish("models", f"intel.{bulletin.part}", self.identity.seal(bulletin))
        for name, rollout in self._rollouts.items():
            with self._registry.changing():
                if not self._hindrance(rollout.task) and (due := self._due(rollout.task, now)):
                    self._close(rollout, [part for _, part in due], now)
                rollout.roll_out(self.view, self._rollout_settings, now)
                if not self._hindrance(rollout.task):
                    rollout.call_round(self.view, now)
            for release in rollout.releases(now):
                self._publish("models", f"{name}.{release.stage}", self.identity.seal(release))
                self._status_at = -inf

    def _hindrance(self, task: Task) -> str:
        last = self._settings.last_version
        if last is not None and self._courses[task.name].head >= last:
            return f"training has ended at last_version {last}"
        return "the privacy budget is spent" if self._exhausted else ""

    def _announce_all(self, now: float) -> None:
        self.bulletins.unannounced |= {"shared", "feeds"}
        for rollout in self._rollouts.values():
            rollout.unannounced |= {"head", "canary", "fleet"}

    def _close(self, rollout: Rollout, parts: list[Contribution], now: float) -> None:
        task, settings = rollout.task, self._settings
        if self._images and not task.is_averaged:
            closed = self._images.close(self._heads(), parts)
        else:
            check = rollout.is_acceptable
            closed = rounds.close(rollout.round, parts, check, settings, bool(self._sum_key))
        if settings.privacy:
            self._registry.spend(settings.privacy.noise)
            self._account()
        before, sent = rollout.head, self._verdicts_of(task, (part.agent for part in parts))
        rollout.record(closed, sum(part.members for part in parts), settings.max_age, now)
        distrusted = self._verdicts_of(task, closed.distrusted)
        rollout.note_verdicts(before, closed.accepted, sent, distrusted)
        self._end_round(task)
        count_round(task, "accepted" if closed.accepted else "rejected", closed)

    def _account(self) -> None:
        """One budget covers all tasks, since one site's data feeds them all."""
        self._epsilon, self._exhausted = 0.0, False
        if limits := self._settings.privacy:
            done = self._registry.private_rounds()
            following = done | {limits.noise: done.get(limits.noise, 0) + 1}
            self._epsilon = privacy.spent(done, limits.delta)
            self._exhausted = privacy.spent(following, limits.delta) > limits.epsilon
            if self._exhausted:
                log.warning("Training has stopped: a further round would exceed the privacy budget")
        metrics.EPSILON.set(self._epsilon)
        metrics.EXHAUSTED.set(self._exhausted)

    def _senders(self, task: Task) -> Mapping[str, list[Member]]:
        regions = {region.name for region in self.identity.members("region").values()}
        senders: dict[str, list[Member]] = {}
        for agent in self.view.agents:
            if not task.is_averaged or not agent.region:
                senders[agent.name] = [agent]
            elif agent.region in regions:
                senders.setdefault(agent.region, []).append(agent)
        return senders

    def _admit(self, sender: Member, update: Update) -> None:
        task, by_region = TASKS[update.task], sender.role == "region"
        if task.is_averaged and sender.region:
            raise Refused("tier", f"its updates go to {sender.region}")
        served = len(self._senders(task).get(sender.name, ())) if by_region else 1
        if update.members > served:
            raise Refused("tier", f"it speaks for {update.members} agents, and has {served}")
        if by_region and self._settings.privacy and not self._sum_key:
            raise Refused("privacy", "under privacy, a region's sum must be encrypted")

    def _screen(self, waiting: Waiting) -> Contribution:
        sender, arrived, update = waiting
        rollout = self._rollouts[update.task]
        check_encryption(update, wanted=bool(self._sum_key))
        if self._images and not rollout.task.is_averaged:
            return self._images.screen(self._heads(), update, sender, arrived)
        age = rounds.age_of(rollout.head, update, rollout.course.bases)
        if self._sum_key:
            return _decrypted(self._sum_key, rollout.head, waiting)
        part = rounds.screen(rollout.head, update, sender, arrived, age)
        return part._replace(members=update.members)

    def _task_status(self, task: Task, now: float) -> TaskStatus:
        rollout = self._rollouts[task.name]
        shared = ("released", "pinned", "pinned_by", "pinned_at", "candidate", "canaries")
        stands = {name: getattr(rollout.course, name) for name in shared}
        in_round = self._verdicts_of(task, self._arrivals[task.name])
        stands["learning"] = rollout.learning(self.view, in_round, now)
        stands["vetoed"] = tuple(sorted(rollout.course.vetoes))
        return replace(
            super()._task_status(task, now), **stands, versions=(*rollout.versions.values(),)
        )

    def _heads(self) -> dict[str, Model]:
        return {name: rollout.head for name, rollout in self._rollouts.items()}


def _decrypted(key: "SumKey", head: Model, waiting: Waiting) -> Contribution:
    sender, arrived, update = waiting
    if update.members < privacy.FEWEST_IN_A_SUM:
        raise Refused("privacy", f"no sum of under {privacy.FEWEST_IN_A_SUM} is decrypted")
    try:
        total = key.decrypt(update.tensors, head.size)
    except BadInput as error:
        raise Refused("tensors", str(error)) from error
    if not np.linalg.norm(total) <= 1.01 * head.task.length * update.members:
        raise Refused("tensors", "the sum is longer than its members' updates may be")
    return Contribution(sender, arrived, update.examples, total, members=update.members)
