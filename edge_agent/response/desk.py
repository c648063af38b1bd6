"""Where people's signed commands come in. Each gets one answer in the audit log."""

import logging
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from ipaddress import ip_network

from msgspec.structs import replace

from edge_agent import metrics
from edge_agent.expected import BEHAVIOURS
from edge_agent.response.responder import Cause, Declined, Responder, Unknown
from edge_agent.verdicts import Verdicts
from models.features.behaviour import CLASSES
from streams.actions import REMOTE
from streams.commands import MAX_VALID_SECONDS, PASSED, URGENT_SECONDS, Command, Entry, Ruling
from streams.findings import stable_id
from streams.messages import Member
from streams.share import Share
from streams.signing import Refused, unseal

log = logging.getLogger(__name__)
SUPPRESSIBLE = (*BEHAVIOURS, "malware", "unexamined")
Signers = Callable[[], Mapping[bytes, Member]]  # as of now, since one may be revoked
SHORTEST_ID = 6
CLOCK_SLACK_SECONDS = 3600


class Desk:
    def __init__(self, site: str, signers: Signers, responder: Responder, share: Share) -> None:
        self._site, self._responder, self._ledger = site, responder, responder.ledger
        self._signers, self._share = signers, share

    def admit(self, raw: bytes) -> Command | None:
        """None if it is refused, or has been answered: the topic is read anew at each start."""
        signed = self._unseal(raw)
        return signed[1] if signed and not self._ledger.has_heard(signed[1].nonce) else None

    def receive(
        self, raw: bytes, verdicts: Verdicts, now: float, later: Iterable[Command] = ()
    ) -> None:
        """`later` are the commands that wait behind this one."""
        if not (signed := self._unseal(raw)):  # a key can be revoked while its command waits
            return
        member, command = signed
        if not self._ledger.is_new(command.nonce, now):
            return
        cause = Cause(now, f"{command.user} ({member.name})", command.nonce)
        answer = Entry(
            time=now, by=cause.by, what=command.verb, subject=command.subject, nonce=command.nonce
        )
        try:
            if not now <= command.expires <= now + MAX_VALID_SECONDS + CLOCK_SLACK_SECONDS:
                raise Declined("the command has expired, or its sender's clock is wrong")
            if command.verb == "approve" and (verb := self._taken_back(command, later, now)):
                raise Declined(f"it was taken back by a later `{verb}` before it was carried out")
            if done := self._obey(command, verdicts, cause, answer):
                self._ledger.write(done)
        except Declined as refusal:
            if isinstance(refusal, Unknown) and self._share.of > 1:
                self._ledger.write(replace(answer, what=PASSED, detail=str(refusal)))
                return
            metrics.COMMANDS_REFUSED.labels(self._site, "declined").inc()
            self._ledger.write(replace(answer, done=False, detail=str(refusal)))

    def end_lapsed(self, verdicts: Verdicts, now: float) -> None:
        for ruling in verdicts.rulings.values():
            if 0 < ruling.until <= now:
                lapse = Entry(time=now, by="agent", what="lapse", subject=ruling.id)
                self._ledger.write(replace(lapse, feedback=Ruling(ruling.id, "lapse")))

    def leave(self, command: Command, now: float) -> bool:
        """An agent that stands by leaves decisions to the one that acts. True if this is one."""
        action = self._ledger.action(command.subject)
        is_local = action and action.state == "active" and action.actuator not in REMOTE
        if command.verb == "approve" or (command.verb in ("reject", "undo") and not is_local):
            self._ledger.is_new(command.nonce, now)
            return True
        return False

    def _taken_back(self, approval: Command, later: Iterable[Command], now: float) -> str:
        action = self._ledger.action(approval.subject)
        for command in (each for each in later if action and each.expires >= now):
            is_no = command.verb in ("reject", "undo") and command.subject == approval.subject
            is_dismissed = (
                command.verb in ("false", "authorised")
                and len(command.subject) >= SHORTEST_ID
                and action is not None
                and action.proposal.finding_id.startswith(command.subject)
            )
            if is_no or is_dismissed or command.verb == "lift":
                return command.verb
        return ""

    def _unseal(self, raw: bytes) -> tuple[Member, Command] | None:
        try:
            ours = {key: m for key, m in self._signers().items() if self._site in m.sites}
            member, command = unseal(raw, Command, ours)
            if command.site != self._site:
                raise Refused("site", f"it is meant for site {command.site!r}")
        except Refused as refusal:
            log.warning("A command was refused: %r", str(refusal))
            metrics.COMMANDS_REFUSED.labels(self._site, refusal.reason).inc()
            return None
        return member, command

    def _obey(
        self, command: Command, verdicts: Verdicts, cause: Cause, answer: Entry
    ) -> Entry | None:
        """None where the action's own entry is the answer."""
        match command.verb:
            case "approve":
                self._responder.approve(command.subject, command.target, cause)
            case "reject" | "undo":
                self._responder.overrule(command.subject, cause)
            case "lift":
                return lift(self._responder, answer)
            case "resume":
                # A new ledger knows no nonce, and the topic still holds the old commands.
                if self._ledger.times("damaged", command.expires - URGENT_SECONDS):
                    raise Declined("it was sent before the ledger was damaged")
                self._ledger.halted = ""
                return replace(answer, detail="the configured modes hold again")
            case "list":
                silences = (describe(r) for r in verdicts.rulings.values() if r.until)
                return replace(answer, detail="\n".join(silences) or "nothing is silenced")
            case _:
                return self._rule(_ruling(command, verdicts, cause.now), command, cause, answer)
        return None

    def _rule(self, ruling: Ruling, command: Command, cause: Cause, answer: Entry) -> Entry:
        detail = "; ".join(filter(None, (describe(ruling), command.note)))
        ruled = replace(answer, subject=ruling.id, detail=detail, feedback=ruling)
        if ruling.kind in ("false", "authorised") and (
            troubles := self._responder.dismiss(ruling.id, cause._replace(nonce=""))
        ):
            self._ledger.write(replace(ruled, nonce=""))
            detail = "\n".join(["the verdict stands, but not all of its actions ended", *troubles])
            return replace(answer, what="undo", subject=ruling.id, done=False, detail=detail)
        return ruled


def lift(responder: Responder, answer: Entry) -> Entry:
    ended, troubles = responder.lift(Cause(answer.time, answer.by))
    said = f"{ended} lifted; all is advice until `vedette action resume`"
    return replace(answer, done=not troubles, detail="\n".join([said, *troubles]))


def describe(ruling: Ruling) -> str:
    if ruling.kind == "retract":
        return "it no longer silences or teaches anything"
    said = [f"teaches the class {ruling.taught}" if ruling.taught else "teaches nothing"]
    if ruling.until:
        peer = "any peer" if ruling.peer is None else ruling.peer or "many peers"
        until = f"{datetime.fromtimestamp(ruling.until, UTC):%Y-%m-%d %H:%M} UTC"
        who = ruling.host or "no known host"
        said.insert(0, f"silences {ruling.behaviour} of {who} with {peer} until {until}")
    return f"{ruling.id[:12]} {ruling.kind}: {', '.join(said)}"


def _ruling(command: Command, verdicts: Verdicts, now: float) -> Ruling:
    if command.verb == "suppress":
        return _suppression(command, now)
    if command.verb == "retract":
        return Ruling(
            _named(command.subject, verdicts.rulings, "verdict or suppression").id, "retract"
        )
    of_findings = {name: r for name, r in verdicts.rulings.items() if r.kind != "suppress"}
    case = _named(command.subject, of_findings | verdicts.minor | verdicts.serious, "finding")
    if command.verb == "true":
        return replace(case, kind="true", until=0, taught=_attack_class(case, command.behaviour))
    if command.verb == "authorised":
        return replace(case, kind="authorised", until=now + command.seconds, taught="")
    harmless = "harmless" if case.sha256 else "normal" if case.example else ""
    return replace(case, kind="false", until=now + command.seconds, taught=harmless)


def _attack_class(case: Ruling, named: str) -> str:
    if named and not (case.example and named in CLASSES[1:]):
        raise Declined(f"a network finding can be named one of {', '.join(CLASSES[1:])}")
    if case.sha256:
        return "malware"
    return named or (case.behaviour if case.behaviour in CLASSES else "")


def _suppression(command: Command, now: float) -> Ruling:
    try:
        hosts = ip_network(command.host)
    except ValueError as error:
        raise Declined(str(error)) from error
    if command.behaviour not in SUPPRESSIBLE:
        raise Declined(f"the behaviour must be one of {', '.join(SUPPRESSIBLE)}")
    host = str(hosts if hosts.num_addresses > 1 else hosts.network_address)
    peer = command.peer.lower().rstrip(".") or None
    identity = stable_id("suppress", host, command.behaviour, peer)
    return Ruling(identity, "suppress", host, None, command.behaviour, peer, now + command.seconds)


def _named(start: str, rulings: Mapping[str, Ruling], noun: str) -> Ruling:
    found = [ruling for name, ruling in rulings.items() if name.startswith(start)]
    if len(start) < SHORTEST_ID or len(found) > 1:
        raise Declined(f"give more of the {noun}'s id than {start!r}")
    if not found:
        raise Unknown(f"the agent remembers no {noun} {start}; an action has an id of its own")
    return found[0]
