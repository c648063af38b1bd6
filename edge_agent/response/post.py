"""A site's responses in the running agent: commands from the bus, and the ledger onto it."""

import time
from collections.abc import Callable, Sequence
from math import inf

import msgspec
from msgspec.structs import replace

from edge_agent import metrics
from edge_agent.pipeline import Pipeline
from edge_agent.response.desk import Desk, Signers
from edge_agent.response.responder import Cause, Responder
from streams import openc2
from streams.actions import EFFECTS, Action, Proposal
from streams.commands import Entry, Feedback
from streams.publisher import Publisher
from streams.subscriber import Subscriber
from streams.topics import SiteTopic

TICK_SECONDS, MEND_SECONDS = 0.5, 30.0


class Post:
    def __init__(
        self, site: str, responder: Responder, signers: Signers, publisher: Publisher
    ) -> None:
        self._site, self._responder, self._publisher = site, responder, publisher
        self.ledger, self._desk = responder.ledger, Desk(site, signers, responder)
        self._commands = Subscriber(publisher.bus, [publisher.bus.site_topic("commands", site)])
        self._ticked = self._mended = -inf
        self.stage = metrics.Stage(site, "respond")
        responder.guard.never_touch.look_around(publisher.bus.hosts)

    def connect(self, seconds: float, other_brokers: Sequence[str]) -> None:
        brokers = [*self._commands.brokers(seconds), *other_brokers]
        self._responder.guard.never_touch.look_around(brokers)
        self._commands.discover({}, seconds)

    def propose(self, proposals: Sequence[Proposal], pipeline: Pipeline) -> None:
        serious = []
        for proposal in proposals:
            metrics.PROPOSALS.labels(self._site, proposal.response).inc()
            if proposal.minor:  # there are many, and none is ever acted on
                advice = Action(
                    proposal=proposal, mode="advise", state="advised", changed=time.time()
                )
                self._send("actions", openc2.encode(advice), proposal.id)
                continue
            if proposal.verb in ("deny", "contain") and proposal.target.scope in EFFECTS["block"]:
                cuts = pipeline.traffic.cut_by(proposal.target, proposal.seen)
                proposal = replace(proposal, cuts=cuts)
            serious.append(proposal)
        if serious:
            with self.ledger.alone():
                self._responder.propose(serious, Cause(time.time()))

    def attend(self, pipeline: Pipeline, pass_on: Callable[[], None]) -> None:
        """`pass_on` brings the pipeline up to date with the ledger, as each command needs."""
        for raw in (raw for run in self._commands.read(100, 0) for raw in run.values):
            with self.ledger.alone():
                self._desk.receive(raw, pipeline.verdicts, time.time())
            pass_on()
        if time.monotonic() - self._ticked >= TICK_SECONDS:
            self._tick(pipeline)
        pass_on()

    def publish(self, after: int) -> tuple[int, list[Feedback]]:
        """Send the ledger's further entries. Returns the last one's number, and their feedback."""
        entries = self.ledger.entries(after)
        for _, entry in entries:
            self._publish(entry)
        feedback = [entry.feedback for _, entry in entries if entry.feedback]
        return entries[-1][0] if entries else after, feedback

    def close(self) -> None:
        self._commands.close()
        self.ledger.close()

    def _tick(self, pipeline: Pipeline) -> None:
        self._ticked, cause = time.monotonic(), Cause(time.time())
        with self.ledger.alone():
            self._responder.tick(cause)
            self._desk.end_lapsed(pipeline.verdicts, cause.now)
            if self._ticked - self._mended >= MEND_SECONDS:
                self._mended = self._ticked
                self._responder.mend(cause)
        metrics.ACTIVE.labels(self._site).set(len(self.ledger.in_state("active")))
        metrics.HALTED.labels(self._site).set(bool(self.ledger.halted))

    def _publish(self, entry: Entry) -> None:
        if action := entry.action:
            metrics.ACTIONS.labels(self._site, action.state).inc()
            self.stage.errors.inc(action.state == "failed")
            self.stage.dropped.inc(action.state == "refused")
            self._send("actions", openc2.encode(action), entry.subject)
            if action.actuator == "openc2" and action.state == "active":
                self._send("orders", openc2.encode(action), entry.subject)
            elif action.actuator == "openc2" and action.state == "undone" and action.expires:
                self._send("orders", openc2.cancel(action), entry.subject)
        self._send("audit", msgspec.json.encode(replace(entry, feedback=None)), self._site)

    def _send(self, topic: SiteTopic, value: bytes, key: str) -> None:
        self.stage.sent.inc(topic == "actions")
        self._publisher.send(self._publisher.bus.site_topic(topic, self._site), value, key)
