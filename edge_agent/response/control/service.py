"""A site's responses in the running agent: proposals, commands, plans and expiries."""

import time
from collections import deque
from collections.abc import Sequence
from math import inf

from msgspec.structs import replace

from edge_agent import faults, metrics
from edge_agent.correlation.correlator import Correlator
from edge_agent.history.questions.service import Questions
from edge_agent.ingest.clocks import JUMP_SECONDS, WallClock
from edge_agent.response.advice.advisor import Advisor
from edge_agent.response.control.audit import AuditReader
from edge_agent.response.control.command_handler import CommandHandler, Signers
from edge_agent.response.control.inbox import Inbox
from edge_agent.response.control.own_indicators import OwnIndicators
from edge_agent.response.control.publishing import LedgerPublisher
from edge_agent.response.entries import Cause
from edge_agent.response.responder import Responder
from edge_agent.response.safety.dual_stack import with_all_addresses
from edge_agent.response.safety.site_view import SiteView
from edge_agent.state.site_state import Progress
from streams.kafka.publisher import Publisher
from streams.schema.actions import EFFECTS, Proposal
from streams.schema.commands import Entry

TICK_SECONDS, MEND_SECONDS = 0.5, 30.0
PLAN_SECONDS, PLAN_TRIES = 5.0, 4
MAX_PUT_OFF = 10_000  # proposals that wait for room on the disk


class ResponseService:
    """Takes proposals and commands to the responder. All that comes of them goes to the ledger.

    It only reads the site's findings, advice and traffic.
    """

    def __init__(
        self,
        responder: Responder,
        signers: Signers,
        publisher: Publisher,
        audit_log: LedgerPublisher,
        correlation: Correlator,
        advice: Advisor,
        view: SiteView,
        indicators: OwnIndicators,
        questions: Questions | None = None,
    ) -> None:
        self._site, self._share = site, share = audit_log.site, audit_log.share
        self._responder, self.ledger, self._audit_log = responder, responder.ledger, audit_log
        self._correlation, self._advice, self._view = correlation, advice, view
        responder.guard.never_touch.names_of = view.names_of
        self._handler = CommandHandler(
            site, signers, responder, correlation, view, indicators, share, questions
        )
        self._audit = AuditReader(site, share, self.ledger, audit_log.key)
        self._inbox = Inbox(site, publisher, self._handler, self._audit, self.ledger, audit_log)
        self._ticked = self._mended = self._planned = -inf
        self._planned_on, self._course = tuple[int, ...](), self.ledger.last_plan().course
        self._proposals: deque[Proposal] = deque(maxlen=MAX_PUT_OFF)
        self._clock = WallClock()
        # A clock that was set back while the agent was down would prolong every action.
        behind = time.time() - self.ledger.latest
        self._jump = behind if behind < -JUMP_SECONDS else 0.0
        self.stage = metrics.Stage(site, "respond")
        self.look_around(publisher.bus.hosts)

    @property
    def is_behind(self) -> bool:
        """Whether a restart from here would lose proposals."""
        return bool(self._proposals)

    @property
    def is_starting(self) -> bool:
        """Whether it must first read the commands and actions that it missed while it was down."""
        return self._acts and self._inbox.is_starting

    @property
    def _acts(self) -> bool:
        return self._responder.guard.settings.acts

    def listen(self, seconds: float = 0) -> None:
        self._inbox.listen(self._acts, seconds)

    def resign(self) -> None:
        self._inbox.resign()

    def look_around(self, brokers: Sequence[str]) -> None:
        self._responder.guard.never_touch.look_around(brokers)

    def connect(self, progress: Progress, seconds: float) -> None:
        self.look_around(self._inbox.connect(progress, seconds))

    def propose(self, proposals: Sequence[Proposal]) -> None:
        for proposed in proposals:
            proposal = replace(proposed, id=self._share.own_id(proposed.id))
            metrics.PROPOSALS.labels(self._site, proposal.response).inc()
            if proposal.minor:
                self._audit_log.advise(proposal)
                continue
            if proposal.is_block and proposal.target.scope == "host":
                proposal = with_all_addresses(proposal, self._view, self._responder.guard.settings)
            if proposal.verb in ("deny", "contain") and proposal.target.scope in EFFECTS["block"]:
                proposal = replace(proposal, cuts=self._view.cut_by(proposal))
            self.stage.dropped.inc(len(self._proposals) == MAX_PUT_OFF)
            self._proposals.append(proposal)
        self.decide()

    def decide(self) -> None:
        """Proposals wait for people's commands, and for a ledger that can record what is done."""
        if self._proposals:
            self.listen()
        if self._audit.is_superseded:
            self._proposals.clear()
        if self._proposals and not self._inbox.commands:
            with faults.writing(self._site, "the ledger"):
                cause = Cause(self._now())
                with self.ledger.alone():
                    self._responder.propose([*self._proposals], cause)
                self._proposals.clear()

    def handle_command(self) -> bool:
        """Carry out the oldest waiting command. False if none waits.

        If the ledger cannot be written this raises, and the command goes on waiting.
        """
        if not (waiting := self._inbox.commands):
            return False
        if any(command.verb == "lift" for command, _ in waiting):
            self.ledger.free_reserve()
        now, (command, raw) = self._now(), waiting[0]
        with self.ledger.alone():
            self.ledger.check_room()  # an undo is carried out before it is committed
            if not (self._audit.is_superseded and self._handler.leave(command, now)):
                self._handler.receive(raw, now, (later for later, _ in waiting))
        waiting.popleft()
        if command.verb == "lift":
            self.ledger.keep_reserve(now)
        if command.verb == "resume" and self._audit.is_superseded:
            self._inbox.claim()
        return True

    def end_lapsed(self, now: float) -> None:
        """Record the end of each silence that has run out."""
        with self.ledger.alone():
            self._handler.end_lapsed(now)

    def plan(self, findings: int) -> None:
        """Plan anew, if there has been a finding, decision, release or edit. Record any change."""
        # Steps that wait for the disk are not in the ledger, and would be proposed again.
        is_held = self.is_behind or self._audit.is_superseded
        if is_held or time.monotonic() - self._planned < PLAN_SECONDS:
            return
        self._planned = time.monotonic()
        if self._planned_on == self._grounds(findings):
            return
        for _ in range(PLAN_TRIES):  # the guard may refuse a step, and then the plan changes
            plan, proposals = self._advice.plan(self.ledger.of_host)
            if proposals:
                self.propose(proposals)
            if self.is_behind:
                return
            if all(map(self._waits_as_planned, proposals)):
                break
        with faults.writing(self._site, "the ledger"):
            if plan.course != self._course:
                detail = " > ".join(f"{step.do} {step.host}" for step in plan.steps)
                with self.ledger.alone():
                    entry = Entry(time=time.time(), by="agent", what="planned", detail=detail)
                    self.ledger.write(replace(entry, plan=plan))
                self._course = plan.course
            self._planned_on = self._grounds(findings)

    def tick(self) -> float:
        """End what has expired and mend the rest, if that is due. Then it returns the time."""
        if time.monotonic() - self._ticked < TICK_SECONDS:
            return 0
        self._ticked = time.monotonic()
        self.decide()
        metrics.ACTIVE.labels(self._site).set(len(self.ledger.standing(time.time())))
        metrics.HALTED.labels(self._site).set(bool(self.ledger.halted or self._audit.is_superseded))
        with faults.writing(self._site, "the ledger"):
            cause = Cause(self._now())
            with self.ledger.alone():
                self._responder.tick(cause)
                if self._ticked - self._mended >= MEND_SECONDS:
                    self._mended = self._ticked
                    self._responder.mend(cause)
                    if self._audit.is_superseded:
                        self._audit.warn()
            return cause.now
        return 0

    def close(self) -> None:
        self._inbox.close()
        self.ledger.close()

    def _waits_as_planned(self, proposal: Proposal) -> bool:
        action = self.ledger.action(self._share.own_id(proposal.id))
        if not action or action.proposal.target != proposal.target:
            return False
        return action.state in ("advised", "pending")

    def _grounds(self, findings: int) -> tuple[int, ...]:
        incidents = len(self._correlation.store.open)
        return findings, self.ledger.last_entry, incidents, self._advice.revision

    def _now(self) -> float:
        """The wall clock. If it has jumped, actions and silences keep the time they had left."""
        now, jump = self._clock.read()
        self._jump += jump
        if self._jump:
            detail = f"the clock moved by {self._jump:+,.0f} s, and every expiry with it"
            entry = Entry(time=now, by="agent", what="clock", detail=detail)
            with self.ledger.alone():
                self.ledger.shift(self._jump)
                self.ledger.write(entry)
                rulings = self._correlation.verdicts.rulings.values()
                for ruling in (each for each in rulings if each.until):
                    moved = replace(ruling, until=ruling.until + self._jump)
                    self.ledger.write(replace(entry, subject=ruling.id, feedback=moved))
            self._jump = 0.0
            faults.note(self._site, "wall_clock_jump", detail)
        return now
