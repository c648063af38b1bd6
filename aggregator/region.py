"""The middle tier: it makes one update of its agents', and relays all else as it was signed.

It signs no model, and holds no key that decrypts.
"""

import logging
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from aggregator.registry import Course, Registry, Waiting
from aggregator.tier import Outgoing, Tier, check_encryption, count_round
from models.federation import compression, rounds
from models.federation.contribution import Contribution
from models.federation.private import privacy
from models.federation.releasing.release import model_of, verify
from models.federation.robust import aggregation
from models.federation.robust.aggregation import Aggregate
from models.federation.settings import RoundSettings
from models.mapper import knowledge
from models.model import Model
from models.tasks import MAPPER, TASKS, Task
from streams.errors import BadInput
from streams.schema.intel import Bulletin
from streams.schema.messages import Member, Release, Update
from streams.trust.bulletins import is_a, verified
from streams.trust.roster import Identity
from streams.trust.signing import Refused

if TYPE_CHECKING:
    from models.federation.private.encryption import SumKey

log = logging.getLogger(__name__)


class Region(Tier):
    """A tier between some agents and the aggregator."""

    def __init__(
        self,
        identity: Identity,
        registry: Registry,
        starts: Mapping[str, Model],
        settings: RoundSettings,
        sum_key: "SumKey | None" = None,
    ) -> None:
        super().__init__(identity, registry, settings)
        self._sum_key, self._relayed = sum_key, dict[str, tuple[int, float, bytes]]()
        self._heads = {name: start for name, start in starts.items() if start.task.is_averaged}
        for name, start in self._heads.items():
            course = registry.course(name)
            if not course or course.schema != start.task.schema:
                course = Course(start.task.schema, bases={0: start.sha256})
                with registry.changing():
                    registry.save(name, course, {})
            self._courses[name] = course

    def receive_release(self, sealed: bytes, now: float) -> None:
        try:
            if is_a(sealed, Bulletin):
                bulletin = verified(sealed, self.identity, now)
                self._relay(f"intel.{bulletin.part}", bulletin, sealed)
                return
            release = verify(sealed, self.identity, now)
            if not self._relay(f"{release.task}.{release.stage}", release, sealed):
                return
            course = self._courses.get(release.task)
            if release.stage == "head" and course and release.version >= course.head:
                self._heads[release.task] = model_of(release)
                course.head, course.bases = release.version, release.bases
                with self._registry.changing():
                    self._registry.save(release.task, course)
        except Refused as refusal:
            log.warning("A release was refused: %r", str(refusal))

    def resume(self, published: Iterable[bytes], now: float) -> None:
        """A region takes its heads from above."""

    def _hindrance(self, task: Task) -> str:
        few = self._sum_key and len(self._awaited(task)) < privacy.FEWEST_IN_A_SUM
        return "an encrypted sum needs three agents that have examples" if few else ""

    def receive_telemetry(self, raw: bytes, now: float) -> None:
        if self.view.receive(raw, now):
            self._outbox.append(Outgoing("telemetry", self.identity.member.name, raw, upward=True))

    def receive_steering(self, raw: bytes, now: float) -> None:
        log.warning(
            "A pin, rollback or shared indicator is for the aggregator, and not for a region"
        )

    def _relay(self, key: str, message: Release | Bulletin, sealed: bytes) -> bool:
        """False if it is no newer than the last of that key."""
        newness = message.version, message.expires
        if is_new := newness > self._relayed.get(key, (-1, 0, b""))[:2]:
            self._relayed[key] = *newness, sealed
            self._publish("models", key, sealed)
        return is_new

    def _announce_all(self, now: float) -> None:
        for key, (*_, sealed) in self._relayed.items():
            self._publish("models", key, sealed)
        for course in self._courses.values():
            self._send_up(course)

    def _advance(self, now: float) -> None:
        for name, course in self._courses.items():
            if course.sent_up and course.sent_up.base_version == course.head:
                continue  # what comes meanwhile is late for the next
            if self._heads[name].version != course.head:
                continue  # after a restart, until it has come from above again
            task, fewest = TASKS[name], privacy.FEWEST_IN_A_SUM if self._sum_key else 1
            if due := self._due(task, now, fewest):
                with self._registry.changing():
                    self._close(task, course, due)
                self._send_up(course)

    def _close(self, task: Task, course: Course, due: list[tuple[Waiting, Contribution]]) -> None:
        parts, head, cases = [part for _, part in due], self._heads[task.name], b""
        found = Aggregate(np.zeros(0, np.float32), self._registry.memory(task.name))
        if self._sum_key:
            tensors = self._sum_key.add((waiting.update.tensors for waiting, _ in due), head.size)
        else:
            found = aggregation.combine(head, parts, found.memory, self._settings.rule)
            tensors = compression.pack(found.step, "none")
        if task == MAPPER and not self._sum_key:
            said = [knowledge.unpack(p.cases) for p in parts if p.agent not in found.distrusted]
            merged = knowledge.merge(knowledge.no_cases(), said)
            merged[:, -1] /= knowledge.RATE
            cases = knowledge.pack(merged[: knowledge.SENT])
        examples = min(int(np.median([part.examples for part in parts])) * len(parts), 2**31)
        base = task.name, task.schema, course.head, course.bases[course.head]
        verdicts = self._verdicts_of(task, {part.agent for part in parts} - {*found.distrusted})
        course.sent_up = Update(
            *base, examples, tensors, cases, bool(self._sum_key), len(parts), verdicts
        )
        self._registry.save(task.name, course, found.memory)
        self._end_round(task)
        count_round(task, "forwarded", found)

    def _send_up(self, course: Course) -> None:
        if course.sent_up and course.sent_up.base_version == course.head:
            name = self.identity.member.name
            self._publish("updates", name, self.identity.seal(course.sent_up), upward=True)

    def _take(self, sender: Member, update: Update, sealed: bytes, now: float) -> None:
        if update.task in TASKS.keys() - self._courses.keys() and not self._sum_key:
            self._admit(sender, update)
            self._publish("updates", sender.name, sealed, upward=True)  # a head cannot be averaged
        else:
            super()._take(sender, update, sealed, now)

    def _senders(self, task: Task) -> Mapping[str, list[Member]]:
        return {agent.name: [agent] for agent in self.view.agents}

    def _admit(self, sender: Member, update: Update) -> None:
        if sender.region != self.identity.member.name:
            raise Refused("tier", "it is not enrolled in this region")

    def _screen(self, waiting: Waiting) -> Contribution:
        sender, arrived, update = waiting
        course, held = self._courses[update.task], self._heads[update.task]
        # After a restart these are the starting weights; screening needs only their shape.
        head = Model(held.task, held.weights, course.head)
        check_encryption(update, wanted=bool(self._sum_key))
        age = rounds.age_of(head, update, course.bases)
        if not self._sum_key:
            return rounds.screen(head, update, sender, arrived, age)
        try:
            self._sum_key.add([update.tensors], head.size)
        except BadInput as error:
            raise Refused("tensors", str(error)) from error
        return Contribution(sender, arrived, 1, np.zeros(0, np.float32))
