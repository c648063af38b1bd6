"""One task's versions, from the head through the canaries to the fleet, and back.

Callers are within the registry's `changing`.
"""

import logging
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from aggregator import metrics
from aggregator.fleet_view import FleetView
from aggregator.registry import Course, Registry
from aggregator.verdicts import Times, VerdictLog
from models.federation import rounds
from models.federation.releasing import rollout
from models.federation.releasing.reference import reference_check
from models.federation.releasing.release import model_of, release_of
from models.federation.releasing.rollout import RolloutSettings, Veto
from models.model import Model
from streams.errors import VedetteError
from streams.schema.messages import Member, Release, Stage
from streams.schema.status import AgentVerdicts, Learning, Loss, State, Taught, Version

log = logging.getLogger(__name__)
PATIENCE_SECONDS = 600.0  # for canaries that do not report


class Rollout:
    """Where one task's training and releases stand, and each step that changes that."""

    def __init__(self, registry: Registry, start: Model, now: float, on_verdicts: bool) -> None:
        self._registry, self.task = registry, start.task
        self._verdicts = VerdictLog(registry, start.task.name)
        self._on_verdicts = on_verdicts and start.task.is_averaged
        self._check = reference_check(start) if start.task.is_averaged else lambda _: True
        self.unannounced: set[Stage] = set()
        stored = registry.course(start.task.name)
        if stored and stored.schema == start.task.schema:
            self.course, self.head = stored, registry.model(start.task.name, stored.head)
            self._released_sha256 = self.versions[stored.released].sha256
        elif stored and registry.migrate(start.task, stored.schema):
            self.course = replace(stored, schema=start.task.schema)
            self._carry_over(start, now)
        else:  # versions never go down, even when nothing can be carried over
            self.course = Course(start.task.schema)
            first = Model(start.task, start.weights, stored.head + 1 if stored else 0)
            self._move_head(rounds.Round(first), "released", now, "the starting model")
            self._release(first.version, now)

    @property
    def versions(self) -> dict[int, Version]:
        return self._registry.versions(self.task)

    @property
    def round(self) -> rounds.Round:
        return rounds.Round(self.head, self._registry.memory(self.task.name))

    @property
    def is_called(self) -> bool:
        return self._on_verdicts and self._verdicts.called_head == self.course.head

    def call_round(self, view: FleetView, now: float) -> None:
        """Ask all agents to train now, if one has a verdict that the head does not hold.

        That site's update then meets the others' in the round, and weighs no more than ever.
        """
        if self._on_verdicts and not self.is_called:
            said = view.verdicts(self.task, alive_at=now)
            if said and self._verdicts.call(self.course.head, self.head.sha256, said, now):
                log.info("%s round %d is called for verdicts", self.task.name, self.course.head + 1)
                self.unannounced.add("head")

    def learning(self, view: FleetView, in_round: Times, now: float) -> Learning:
        agents = {
            agent: AgentVerdicts(said, in_round.get(agent, 0), self._verdicts.setback(agent))
            for agent, said in view.verdicts(self.task).items()
        }
        course, taught = self.course, []
        if agents:
            # Under distillation each site decides for itself whether to use what it has learned.
            sites = view.in_use(self.task, now) if self.task.has_canaries else Counter()
            taught = [
                Taught(version, self._verdicts.held_by(record.sha256), sites[version])
                for version, record in self.versions.items()
                if version in (course.head, course.candidate, course.released) or sites[version]
            ]
        return Learning(self._on_verdicts, self.is_called, agents, tuple(taught))

    def is_acceptable(self, candidate: Model) -> bool:
        """Whether it passes the reference check.

        A pin or a rollback can keep a model from before an upgrade that fails it. Candidates are
        then held to that model, or no round from it could ever be accepted.
        """
        if self._check(candidate):
            return True
        released = self._registry.model(self.task.name, self.course.released)
        return not self._check(released) and reference_check(released)(candidate)

    def record(self, closed: rounds.Closed, updates: int, max_age: int, now: float) -> None:
        state: State = "trained" if closed.accepted else "rejected"
        note = "" if closed.accepted else "it failed the reference check, and keeps the old weights"
        self._move_head(closed.following, state, now, note, max_age if closed.accepted else 0)
        named = {name: getattr(closed, name)[:20] for name in ("zeroed", "shortened", "distrusted")}
        version = replace(self.versions[self.head.version], updates=updates, **named)
        self._registry.describe(self.task.name, version)
        taken = "1 update" if updates == 1 else f"{updates} updates"
        log.info("%s model %d: %s, %s", self.task.name, self.head.version, taken, state)
        if not self.task.has_canaries:
            self._release(self.head.version, now)

    def note_verdicts(self, before: Model, accepted: bool, sent: Times, distrusted: Times) -> None:
        """After `record`: what became of the verdicts in the round that started from `before`."""
        head = self.head
        if accepted:
            taught = {agent: time for agent, time in sent.items() if agent not in distrusted}
            kept = {record.sha256 for record in self.versions.values()}
            self._verdicts.learn(before.sha256, head.sha256, taught, kept)
        self._verdicts.lose(
            sent, head.sha256, head.version, "distrusted" if accepted else "rejected"
        )

    def roll_out(self, view: FleetView, settings: RolloutSettings, now: float) -> None:
        course = self.course
        self._review_vetoes(view)
        if course.fallback is not None and not course.pinned:
            self._watch(view, settings, now)
        if course.candidate is not None:
            self._judge(course.candidate, view, settings, now)
        elif not course.pinned and self.head.sha256 != self._released_sha256:
            self._try(self._canaries(view.users(self.task, now), settings), now)

    def roll_back(self, version: int | None, why: str, now: float) -> None:
        """The old weights get a new version. By default they are the last that differ."""
        versions, course = self.versions, self.course
        usable = [v for v in versions.values() if v.state in ("released", "withdrawn")]
        if version is None:
            bad = {self._released_sha256, *(v.sha256 for v in usable if v.state == "withdrawn")}
            version = max((v.version for v in usable if v.sha256 not in bad), default=None)
        if version is None or version not in (v.version for v in usable):
            kept = ", ".join(str(v.version) for v in usable)
            raise VedetteError(f"no such earlier release of {self.task.name} is kept, only {kept}")
        if versions[version].sha256 != self._released_sha256:
            self._mark(course.released, "withdrawn", why)
        self._end_shadow()
        self._go_back(version, course.released, "rolled_back", now)
        self._release(self.head.version, now)
        metrics.ROLLOUTS.labels(self.task.name, "rolled_back").inc()

    def recover(self, published: Sequence[Release], now: float) -> int:
        """Go on above what the fleet already has, if the registry was lost or is an old backup.

        Returns how many versions it knew nothing of.
        """
        lost = max((release.version for release in published), default=0) - self.course.head
        if lost <= 0:
            return 0
        used = (r for r in published if r.stage == "fleet" and r.schema == self.task.schema)
        newest = max(used, key=lambda release: release.version, default=None)
        kept = (
            model_of(newest)
            if newest
            else self._registry.model(self.task.name, self.course.released)
        )
        # The image tasks take turns by their versions, and have no other stage to be ahead of.
        version = self.course.head + lost + self.task.is_averaged
        self._end_shadow()
        note = f"model {kept.version} again, since the registry was behind the fleet"
        self._move_head(rounds.Round(Model(self.task, kept.weights, version)), "reset", now, note)
        self._release(version, now)
        return lost

    def pin(self, by: str, now: float) -> None:
        self.course.pinned, self.course.pinned_by, self.course.pinned_at = True, by, now
        self._end_shadow()

    def unpin(self) -> None:
        self.course.pinned, self.course.pinned_by, self.course.pinned_at = False, "", 0.0
        self._save()

    def releases(self, now: float) -> list[Release]:
        course, due = self.course, []
        stages: dict[Stage, int | None] = {
            "fleet": course.released,
            "canary": course.candidate,
            "head": course.head if self.task.is_averaged else None,
        }
        for stage, version in stages.items():
            # Agents have the starting model, so it is sent only to call its round.
            is_news = version or (stage == "head" and self._verdicts.called_head == 0)
            if version is not None and is_news and stage in self.unannounced:
                model = self._registry.model(self.task.name, version)
                release = release_of(model, stage, now, course.canaries, course.bases)
                if stage == "head":
                    release = replace(release, on_verdicts=self._on_verdicts, called=self.is_called)
                due.append(release)
        self.unannounced.clear()
        metrics.VERSION.labels(self.task.name).set(course.released)
        metrics.HEAD.labels(self.task.name).set(course.head)
        return due

    def _carry_over(self, start: Model, now: float) -> None:
        """After a change of schema: release the model in use anew, and go on from the head.

        The new starting model takes the place of either if it is clearly better, as it is when it
        knows an added class. A pin keeps the model in use all the same.
        """
        course = self.course
        self._end_shadow()
        used, head = (
            self._registry.model(self.task.name, v) for v in (course.released, course.head)
        )
        why = ""
        if not (course.pinned or (used.version and self._check(used))):
            if used.version:
                why = f", since model {used.version} fails this release's reference check"
                log.warning("%s goes back to the starting model%s", self.task.name, why)
            used = start
        if not (head.version and self._check(head)):
            head = used if self._check(used) else start

        def renew(model: Model, state: State) -> None:
            note = f"model {model.version}, migrated"
            note = f"the starting model{why}" if model is start else note
            following = rounds.Round(Model(self.task, model.weights, course.head + 1))
            self._move_head(following, state, now, note)

        kept = {version.sha256 for version in self.versions.values()}
        if start.sha256 not in {used.sha256, head.sha256, *kept}:
            # Version 0 stays the earlier release's, so a rollback needs another to name.
            spare = rounds.Round(Model(self.task, start.weights, course.head + 1))
            self._move_head(spare, "withdrawn", now, "the new starting model, not in use")
        renew(used, "released")
        self._release(course.head, now)
        if head.sha256 != used.sha256:
            renew(head, "trained")

    def _canaries(self, users: Sequence[Member], settings: RolloutSettings) -> tuple[str, ...]:
        names, candidate = [user.name for user in users], self.head.sha256
        if settings.canaries:
            chosen = tuple(user.name for user in users if {*user.sites} & {*settings.canaries})
        else:
            chosen = rollout.draw_canaries(names, candidate)
        return rollout.with_witnesses(chosen, names, self.course.vetoes, candidate)

    def _try(self, canaries: Sequence[str], now: float) -> None:
        if canaries:
            course = self.course
            course.candidate, course.canaries, course.shadow_since = course.head, (*canaries,), now
            self._mark(course.head, "canary")
            self.unannounced.add("canary")
            self._save()

    def _judge(self, version: int, view: FleetView, settings: RolloutSettings, now: float) -> None:
        canaries = {agent.name for agent in view.agents} & {*self.course.canaries}  # not revoked
        shadow_end = self.course.shadow_since + settings.shadow_seconds
        trials = {a: of for a, of in view.trials(self.task.name, version).items() if a in canaries}
        final = view.trials(self.task.name, version, since=shadow_end).keys() & trials.keys()
        against, overdue = rollout.objections(trials), now >= shadow_end + PATIENCE_SECONDS
        asked, vetoes = len(trials) if overdue else len(canaries), self.course.vetoes
        is_over = bool(final) and (overdue or len(final) == len(canaries))
        # Canaries with nothing to try it on outvote nobody, so then a used veto counts again.
        vetoed = vetoes if not is_over or rollout.is_vouched_for(trials) else {}
        if rollout.is_overruled(against, asked, vetoed):
            self._note_veto(against, version)
            self._end_shadow()
            self._mark(version, "stopped", _reasons(against))
            self._go_back(self.course.released, version, "stopped", now)
            metrics.ROLLOUTS.labels(self.task.name, "stopped").inc()
        elif is_over:
            renewed = {agent: Veto(vetoes[agent].version) for agent in against.keys() & vetoes}
            self.course.vetoes = rollout.after_release(vetoes) | renewed
            self._end_shadow()
            note = f"despite {_reasons(against)}" if against else ""
            self._release(version, now, self.course.released, note)
            metrics.ROLLOUTS.labels(self.task.name, "released").inc()
        elif overdue or not canaries:  # others are drawn
            self._end_shadow()

    def _watch(self, view: FleetView, settings: RolloutSettings, now: float) -> None:
        course = self.course
        against = rollout.objections(view.trials(self.task.name, course.released))
        if now - course.released_at > settings.watch_seconds:
            course.fallback = None
            self._save()
        elif against and rollout.is_overruled(against, view.voters(self.task, now), course.vetoes):
            self._note_veto(against, course.released)
            self.roll_back(course.fallback, _reasons(against), now)

    def _note_veto(self, against: dict[str, str], version: int) -> None:
        if len(against) == 1:
            self.course.vetoes |= dict.fromkeys(against, Veto(version))

    def _review_vetoes(self, view: FleetView) -> None:
        """An agent that was only the first to object has not stood alone."""
        for agent, veto in [*self.course.vetoes.items()]:
            if rollout.objections(view.trials(self.task.name, veto.version)).keys() - {agent}:
                del self.course.vetoes[agent]
                self._save()

    def _go_back(self, version: int, bad: int, why: Loss, now: float) -> None:
        """The head gets that version's weights, and loses all that was learned since."""
        lost = self._verdicts.held_by(self.head.sha256)
        weights = self._registry.model(self.task.name, version).weights
        self._move_head(rounds.reset(self.round, weights), "reset", now, f"model {version} again")
        self._verdicts.lose(lost, self.head.sha256, bad, why)

    def _end_shadow(self) -> None:
        if self.course.candidate is not None:
            self._mark(self.course.candidate, "trained")
        self.course.candidate, self.course.canaries = None, ()
        self._save()

    def _release(
        self, version: int, now: float, fallback: int | None = None, note: str = ""
    ) -> None:
        course = self.course
        course.released, course.released_at, course.fallback = version, now, fallback
        self._released_sha256 = self._mark(version, "released", note).sha256
        self.unannounced.add("fleet")
        self._save()

    def _move_head(
        self, following: rounds.Round, state: State, now: float, note: str, max_age: int = 0
    ) -> None:
        head, course = following.model, self.course
        self.head, course.head = head, head.version
        recent = {v: sha for v, sha in course.bases.items() if v >= head.version - max_age}
        course.bases = recent | {head.version: head.sha256}
        record = Version(head.version, state, now, head.sha256, note)
        self._registry.add_version(head, record, spared=course.candidate)
        self._registry.save(self.task.name, course, following.memory)
        self.unannounced.add("head")

    def _mark(self, version: int, state: State, note: str = "") -> Version:
        record = self.versions[version]
        record = replace(record, state=state, note=note or record.note)
        self._registry.describe(self.task.name, record)
        if version and state != "trained":
            log.info("%s model %d: %s", self.task.name, version, f"{state} {note}".strip())
        return record

    def _save(self) -> None:
        self._registry.save(self.task.name, self.course)


def _reasons(against: dict[str, str]) -> str:
    return "; ".join(f"{agent}: {reason}" for agent, reason in list(against.items())[:5])
