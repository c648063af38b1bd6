"""What the aggregator and a region have in common: taking updates into rounds, and their status.

A tier is handed messages and the time, and returns what is to be sent. It knows no bus.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from aggregator import metrics
from aggregator.fleet_view import FleetView
from aggregator.registry import Course, Registry, Waiting
from models.federation import rounds
from models.federation.contribution import Contribution
from models.federation.robust.aggregation import Aggregate
from models.federation.settings import RoundSettings
from models.tasks import TASKS, Task
from streams.kafka.topics import FleetTopic
from streams.schema.messages import Member, Update
from streams.schema.status import Standing, Status, TaskStatus
from streams.trust.chunks import Assembler, split
from streams.trust.roster import Identity
from streams.trust.signing import Refused

log = logging.getLogger(__name__)
TICK_SECONDS, TICK_SECONDS_AN_AGENT = 0.1, 0.001
STATUS_SECONDS, NEWS_SECONDS, RENEW_SECONDS = 5.0, 1.0, 86_400
GRACE_SECONDS = 60.0  # after a round's last update, for agents that start or train again


class Outgoing(NamedTuple):
    """A message to send: on the tier's own bus, or `upward` on the aggregator's."""

    kind: FleetTopic
    key: str
    value: bytes
    upward: bool = False


class Arrival(NamedTuple):
    """When a sender first came into the open round, and the `verdicts` of its update."""

    time: float
    verdicts: dict[str, float]


class Tier(ABC):
    """Collects updates into rounds. A subclass says what closing a round does."""

    def __init__(self, identity: Identity, registry: Registry, settings: RoundSettings) -> None:
        self.identity, self.view = identity, FleetView(identity, registry.reports())
        self._registry, self._settings = registry, settings
        self.standing = Standing()
        self._chunks = Assembler(identity, registry.db)
        self._courses: dict[str, Course] = {}
        self._arrivals = {task: _arrivals_of(registry.waiting(task)) for task in TASKS}
        self._refusals: dict[str, str] = {}  # each sender's last
        self._outbox: list[Outgoing] = []
        self._announced: tuple[int, bytes] | None = None  # the roster's version, and our key
        self._announced_at = self._status_at = -inf

    @property
    def tick_seconds(self) -> float:
        """A tick looks at every agent, so at a fixed pace ticks would crowd out the updates."""
        wanted = len(self.identity.members("agent")) * TICK_SECONDS_AN_AGENT
        return min(max(TICK_SECONDS, wanted), STATUS_SECONDS)

    def receive_update(self, raw: bytes, now: float) -> None:
        """Safe to call twice with one message, as at-least-once delivery will."""
        sender = sealed = None
        try:
            if (sealed := self._chunks.add(raw)) is not None:
                sender, update = self.identity.unseal(sealed, Update, "agent", "region")
                self._take(sender, update, sealed, now)
        except Refused as refusal:
            whom = sender.name if sender else "an unknown sender"
            log.warning("An update from %s was refused: %r", whom, str(refusal))
            metrics.REFUSED.labels(refusal.reason).inc()
            if sender and refusal.reason != "duplicate":  # every restart of an agent sends one
                self._refusals[sender.name] = str(refusal)[:200]
        self._chunks.forget(sealed or b"")

    def receive_telemetry(self, raw: bytes, now: float) -> None:
        self.view.receive(raw, now)

    def receive_roster(self, raw: bytes, now: float) -> None:
        try:
            self.identity.offer(raw)
        except Refused as refusal:
            log.warning("A roster was refused: %r", str(refusal))

    @abstractmethod
    def resume(self, published: Iterable[bytes], now: float) -> None:
        """Each time before it starts to read, with what its own `models` topic holds."""

    @abstractmethod
    def receive_steering(self, raw: bytes, now: float) -> None: ...

    def announce_again(self) -> None:
        """The next tick sends all that is current, for a topic that has lost it."""
        self._announced = None

    def tick(self, now: float) -> list[Outgoing]:
        """What must be sent. A restart says everything current again, so nothing is lost."""
        identity = self.identity
        identity.refresh()
        current = identity.roster.version, identity.member.public_key
        renewed = now - self._announced_at >= RENEW_SECONDS
        if current != self._announced or renewed:
            self.view.follow_roster()
            self._outbox.append(Outgoing("trust", "roster", identity.sealed_roster))
            if renewed or not self._announced or current[1] != self._announced[1]:
                self._announced_at = now
                self._announce_all(now)
            self._announced, self._status_at = current, -inf
        if identity.is_enrolled:
            self._advance(now)
            if now - self._status_at >= (NEWS_SECONDS if self.view.has_news else STATUS_SECONDS):
                self._status_at = now
                with self._registry.changing():
                    self._registry.save_reports(self.view.unsaved())
                self._publish("status", "status", identity.seal(self.status(now)))
        outgoing, self._outbox = self._outbox, []
        return outgoing

    def status(self, now: float) -> Status:
        sites = self.view.sites(self._registry.last_updates(), self._refusals, now)
        tasks = (self._task_status(TASKS[name], now) for name in self._courses)
        return Status(
            now,
            self.identity.roster.version,
            tuple(tasks),
            tuple(sites),
            needs_restart=self.standing.needs_restart,
            edit_refused=bool(self.standing.refusal),
        )

    @abstractmethod
    def _advance(self, now: float) -> None: ...

    @abstractmethod
    def _hindrance(self, task: Task) -> str:
        """Why no round of it can close; empty if one can."""

    @abstractmethod
    def _announce_all(self, now: float) -> None: ...

    @abstractmethod
    def _screen(self, waiting: Waiting) -> Contribution:
        """Raises Refused."""

    @abstractmethod
    def _senders(self, task: Task) -> Mapping[str, list[Member]]:
        """Who may send updates, each with the agents that it stands for."""

    def _take(self, sender: Member, update: Update, sealed: bytes, now: float) -> None:
        if update.task not in self._courses:
            raise Refused("task", f"{update.task!r} is not trained by this fleet")
        self._admit(sender, update)
        self._screen(Waiting(sender.name, now, update))
        update = replace(update, verdicts=self._own_verdicts(sender, update))
        arrivals = self._arrivals[update.task]
        earlier = arrivals.get(sender.name, Arrival(now, {}))
        # Still one vote. A message that is delivered again has no newer verdict.
        is_better = update.verdicts.get(sender.name, 0) > earlier.verdicts.get(sender.name, 0)
        with self._registry.changing():
            if self._registry.add_update(sender.name, update, now):
                arrivals[sender.name] = Arrival(now, update.verdicts)
            elif is_better and self._registry.replace_update(sender.name, update):
                arrivals[sender.name] = Arrival(earlier.time, update.verdicts)
            else:
                raise Refused("duplicate", "it has sent one for this round already")
        self._refusals.pop(sender.name, None)
        self._status_at = min(self._status_at, now + NEWS_SECONDS - STATUS_SECONDS)
        metrics.ACCEPTED.labels(update.task).inc()

    def _own_verdicts(self, sender: Member, update: Update) -> dict[str, float]:
        """An agent speaks for its own verdicts, and a region for those of its agents."""
        own = {sender.name}
        if sender.role == "region":
            own = {agent.name for agent in self.view.agents if agent.region == sender.name}
        return {agent: time for agent, time in update.verdicts.items() if agent in own}

    def _verdicts_of(self, task: Task, senders: Iterable[str]) -> dict[str, float]:
        """Those in these senders' updates to the open round."""
        arrivals = self._arrivals[task.name]
        return {agent: time for name in senders for agent, time in arrivals[name].verdicts.items()}

    @abstractmethod
    def _admit(self, sender: Member, update: Update) -> None:
        """Raises Refused if the sender must send its updates to another tier."""

    def _awaited(self, task: Task) -> set[str]:
        return {
            name
            for name, agents in self._senders(task).items()
            if name in self._arrivals[task.name]
            or any(self.view.may_train(a, task) for a in agents)
        }

    def _due(self, task: Task, now: float, fewest: int = 1) -> list[tuple[Waiting, Contribution]]:
        """The round's updates, if it can close. They are screened anew: a sender may be revoked."""
        arrivals = self._arrivals[task.name]
        if len(arrivals) < fewest:
            return []
        awaited = self._awaited(task)
        times = [each.time for name, each in arrivals.items() if name in awaited]
        if len(times) < fewest or not self._can_close(task, awaited, times, now):
            return []
        parts = list(self._screened(task, awaited))
        if len(parts) < len(times):
            self._arrivals[task.name] = _arrivals_of(waiting for waiting, _ in parts)
            return []
        return parts

    def _can_close(self, task: Task, awaited: set[str], times: list[float], now: float) -> bool:
        settings, view, arrivals = self._settings, self.view, self._arrivals[task.name]
        is_settled = now >= min(max(times) + GRACE_SECONDS, min(times) + settings.deadline_seconds)
        if not is_settled:
            is_due = rounds.is_due(settings, times, len(awaited), now)
            return is_due and not self._lacks_verdicts(task, now)
        if not any(view.is_alive(agent, now) for agent in view.agents):  # telemetry may be cut off
            return rounds.is_due(settings, times, len(awaited), now)
        absent = self._trainers_behind(task, awaited - arrivals.keys())
        started = len(times) + sum(any(map(view.has_started, agents)) for agents in absent)
        alive = len(times) + sum(any(view.is_alive(a, now) for a in agents) for agents in absent)
        # An outage of the others must not leave the model to one site.
        is_enough = len(times) >= min(settings.min_updates, started)
        return is_enough and rounds.is_due(settings, times, alive, now)

    def _trainers_behind(self, task: Task, names: Iterable[str]) -> list[list[Member]]:
        """For each of these senders, the agents that it speaks for and that may train."""
        senders = self._senders(task)
        return [[a for a in senders[name] if self.view.may_train(a, task)] for name in names]

    def _lacks_verdicts(self, task: Task, now: float) -> bool:
        """Whether an agent has had a verdict since its update, and so may send a better one."""
        arrivals = self._arrivals[task.name]
        return any(
            agent in arrivals and said.given > arrivals[agent].verdicts.get(agent, 0)
            for agent, said in self.view.verdicts(task, alive_at=now).items()
        )

    def _screened(self, task: Task, awaited: set[str]) -> Iterator[tuple[Waiting, Contribution]]:
        for waiting in self._registry.waiting(task.name):
            try:
                if waiting.sender in awaited:
                    yield waiting, self._screen(waiting)
            except Refused:  # its base has become too old while it waited
                continue

    def _end_round(self, task: Task) -> None:
        self._registry.clear_updates(task.name)
        self._arrivals[task.name], self._status_at = {}, -inf

    def _task_status(self, task: Task, now: float) -> TaskStatus:
        arrivals = self._arrivals[task.name]
        absent = sorted(self._awaited(task) - arrivals.keys())
        ends = (each.time + self._settings.deadline_seconds for each in arrivals.values())
        deadline = min(ends, default=None)
        if deadline is not None and self._are_away(task, absent, now):
            deadline = min(deadline, max(each.time for each in arrivals.values()) + GRACE_SECONDS)
        metrics.WAITING.labels(task.name).set(len(absent) if arrivals else 0)
        head = self._courses[task.name].head
        return TaskStatus(
            task.name, head, len(arrivals), tuple(absent), deadline, self._hindrance(task)
        )

    def _are_away(self, task: Task, absent: list[str], now: float) -> bool:
        """Whether all of these senders are stopped or silent, while others are heard."""
        alive = {agent.name for agent in self.view.agents if self.view.is_alive(agent, now)}
        awaited = (a.name for agents in self._trainers_behind(task, absent) for a in agents)
        return bool(absent and alive) and alive.isdisjoint(awaited)

    def _publish(self, kind: FleetTopic, key: str, sealed: bytes, upward: bool = False) -> None:
        self._outbox += (
            Outgoing(kind, *part, upward) for part in split(sealed, key, self.identity)
        )


def _arrivals_of(waiting: Iterable[Waiting]) -> dict[str, Arrival]:
    return {each.sender: Arrival(each.arrived, each.update.verdicts) for each in waiting}


def check_encryption(update: Update, wanted: bool) -> None:
    if update.encrypted != wanted:
        raise Refused("privacy", f"this fleet takes {'only' if wanted else 'no'} ciphertext")


def count_round(task: Task, outcome: str, found: Aggregate | rounds.Closed) -> None:
    metrics.ROUNDS.labels(task.name, outcome).inc()
    metrics.ZEROED.labels(task.name).inc(len(found.zeroed))
    metrics.CLIPPED.labels(task.name).inc(len(found.shortened))
    metrics.DISTRUSTED.labels(task.name).inc(len(found.distrusted))
