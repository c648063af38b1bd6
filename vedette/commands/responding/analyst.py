"""`action`, `verdict` and `suppress`: signed commands to a site's agent, and its answers."""

import getpass
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from edge_agent.correlation import teaching
from edge_agent.response.control.rulings import NOT_REMEMBERED, SHORTEST_ID
from edge_agent.response.ledger import Ledger
from streams.errors import BadConfiguration, VedetteError
from streams.export import openc2
from streams.kafka.topics import SiteTopic
from streams.schema.actions import ENDED, Action
from streams.schema.commands import (
    MAX_SILENT_SECONDS,
    PASSED,
    REPLY,
    Entry,
)
from vedette.commands import route
from vedette.commands.responding import commander, gateway_lift
from vedette.config import Config
from vedette.intel import sharing
from vedette.terminal import report_result, utc

Message = TypeVar("Message")
IN_FULL = 20  # one infected host can have hundreds of actions
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_OPEN = ("pending", "active", "advised", "failed", "refused")


class Analyst:
    """Runs the analyst's commands against one site, and prints their results."""

    def __init__(self, config: Config, site: str | None, as_json: bool) -> None:
        self._config, self._as_json = config, as_json
        self._site, self._settings = config.served_site(site)

    def list_actions(self, everything: bool) -> None:
        actions = [
            action
            for action in sorted(self._actions().values(), key=lambda action: action.changed)
            if everything or (action.state in _OPEN and not action.proposal.minor)
        ]
        groups = [[action] for action in actions] if everything else _same_advice(actions)
        shown = sorted(groups, key=lambda same: same[0].state == "active")  # nearest the prompt
        lines = [f"{_heading(action)}  {action.proposal.target}" for action, *_ in shown[:-IN_FULL]]
        lines += [line for same in shown[-IN_FULL:] for line in _lines(*same)]
        report_result(actions, lines or ["No action is open."], self._as_json)

    def show_plan(self) -> None:
        """One plan for each of the site's agents."""
        entries = self._read("audit", commander.decode_entry)
        newest = {entry.share: (entry.time, entry.plan) for entry in entries if entry.plan}
        plans, lines = [], []
        for share, (made, plan) in sorted(newest.items()):
            if plan.steps:
                whose = f", share {share}" if len(newest) > 1 else ""
                plans.append(plan)
                lines += [f"Ordered by {plan.ordered_by}, {utc(made)} UTC{whose}", *plan.lines()]
        report_result(plans, lines or ["No incident needs a plan."], self._as_json)

    def show_log(self) -> None:
        entries = list(dict.fromkeys(self._read("audit", _decode_entry_text)))
        report_result(
            [msgspec.Raw(raw) for raw, _ in entries], [line for _, line in entries], self._as_json
        )

    def decide(self, verb: str, start: str, again: bool = False) -> None:
        actions = self._actions().values()
        found = [each for each in actions if each.proposal.id.startswith(start)]
        if len(found) > 1 or len(start) < SHORTEST_ID:
            raise VedetteError(f"give more of the action's id than {start!r}")
        if not found:
            proposals = (action.proposal for action in actions)
            meant = [each.id[:12] for each in proposals if each.finding_id.startswith(start)]
            hint = f": that is a finding, whose actions are {', '.join(meant)}" if meant else ""
            raise VedetteError(f"no action is listed as {start!r}{hint}")
        (action,) = found
        if (proposal := action.proposal).minor:
            raise VedetteError("advice on a minor finding takes no decision: give it a verdict")
        # A no is always sent: what it is to stop may be on its way, and not on the topic yet.
        if verb == "approve" and verb not in action.decisions(time.time()):
            why = f" ({action.detail})" if action.detail else ""
            raise VedetteError(f"the action is {action.state}{why}, and takes no approval")
        if verb == "approve" and action.state in ENDED and not again:
            raise VedetteError(f"the action is {action.state} by now: --again puts it back")
        self.ask(verb, subject=proposal.id, target=proposal.target, state=action.state)

    def judge(self, subjects: Sequence[str], details: dict[str, Any], share: bool) -> None:
        """One id that is wrong does not keep the others from their verdict."""
        config, site, user = self._config, self._site, getpass.getuser()
        if share:
            sharing.check_may_share(config)
        answers = self._answers(subjects, details)
        unknown = [name for name, answer in answers.items() if NOT_REMEMBERED in answer.detail]
        for incident, findings in self._old_incidents(unknown, details["verb"] == "retract"):
            del answers[incident]
            answers |= self._answers([name for name in findings if name not in answers], details)
        troubles = []
        for subject, answer in answers.items():
            try:
                if share:
                    said = details["note"], details["seconds"]
                    answer = sharing.after_verdict(config, site, user, answer, *said)
                self._print_answer(answer)
            except VedetteError as error:
                troubles.append(f"{subject}: {error}" if len(answers) > 1 else str(error))
        if troubles:
            raise VedetteError("\n".join(troubles))

    def lift(self) -> None:
        """On the gateway it needs neither the broker nor the agent."""
        if not Ledger.path(self._config.state_dir, self._site).exists():
            return self.ask("lift")
        answer = gateway_lift.lift(self._config, self._site)
        if (share := self._settings.own_share).of == 1 or not answer.done:
            return self._print_answer(answer)
        try:
            return self.ask("lift", replace(answer, share=str(share)))
        except VedetteError as error:
            raise VedetteError(f"agent {share}: {answer.detail}. The others: {error}") from error

    def ask(self, verb: str, own: Entry | None = None, /, **details: Any) -> None:
        self._print_answer(
            commander.ask(self._config, self._site, getpass.getuser(), verb, own, **details)
        )

    def _answers(self, subjects: Sequence[str], details: dict[str, Any]) -> dict[str, Entry]:
        asked = {subject: details | {"subject": subject} for subject in subjects}
        answers = commander.ask_all(self._config, self._site, getpass.getuser(), [*asked.values()])
        return dict(zip(asked, answers, strict=True))

    def _old_incidents(self, starts: list[str], is_retraction: bool) -> list[tuple[str, list[str]]]:
        """Each with its findings. Of what closed under Vedette 0.1, an agent keeps only those."""
        if not starts:
            return []
        from vedette.console.index.once import read_index

        with read_index(self._config, self._site) as index:
            named = ((start, index.unstated(self._site, start)) for start in starts)
            found = [
                (start, index.subjects(self._site, ids[0], "", is_retraction))
                for start, ids in named
                if len(ids) == 1
            ]
        return [(start, findings) for start, findings in found if findings]

    def _print_answer(self, answer: Entry) -> None:
        if not answer.done:
            raise VedetteError(answer.detail)
        said = teaching.plainly(answer.detail, in_fleet=self._config.keys is not None)
        lines = _lines(answer.action) if answer.action else said.splitlines()
        report_result(replace(answer, feedback=None), lines, self._as_json)

    def _actions(self) -> dict[str, Action]:
        """As they stand by the clock."""
        published = {action.proposal.id: action for action in self._read("actions", openc2.decode)}
        if Ledger.path(self._config.state_dir, self._site).exists():  # a lift may be untold yet
            with closing(Ledger(self._config.state_dir, self._site)) as ledger:
                published = {
                    name: ledger.action(name) or action for name, action in published.items()
                }
        now = time.time()
        return {name: action.at(now) for name, action in published.items()}

    def _read(self, kind: SiteTopic, decode: Callable[[bytes], Message]) -> Iterator[Message]:
        with closing(route.subscribe(self._config, self._site, kind)) as subscriber:
            yield from commander.decoded(subscriber.read_to_end(), decode)


def lift_all(config: Config, site: str | None, as_json: bool) -> None:
    """In an emergency one command does every site, and one that fails does not stop the others."""
    troubles = []
    for name in [site] if site else config.sites:
        try:
            Analyst(config, name, as_json).lift()
        except VedetteError as error:
            troubles.append(f"{name}: {error}")
    if troubles:
        raise VedetteError("\n".join(troubles))


def each_reported(values: Sequence[str], do: Callable[[str], str], as_json: bool) -> None:
    """One value that fails does not stop the others."""
    troubles = []
    for value in dict.fromkeys(values):
        try:
            said = do(value)
            report_result({"done": True, "detail": said}, [said], as_json)
        except BadConfiguration:
            raise
        except VedetteError as error:
            troubles.append(str(error))
    if troubles:
        raise VedetteError("\n".join(troubles))


def seconds_of(duration: str) -> int:
    match = re.fullmatch(r"(\d{1,9}) ?([smhd])", duration.strip().lower())
    seconds = int(match[1]) * _UNITS[match[2]] if match else 0
    if not 0 < seconds <= MAX_SILENT_SECONDS:
        raise BadConfiguration(f"{duration!r} is not a time like 90m, 12h or 30d, of up to a year")
    return seconds


def _same_advice(actions: Sequence[Action]) -> list[list[Action]]:
    """In groups: each finding has its own action, though several advise one step."""
    groups: dict[object, list[Action]] = {}
    for action in actions:
        proposal = action.proposal
        key = (proposal.response, proposal.target) if action.state == "advised" else proposal.id
        groups.setdefault(key, []).append(action)
    return [*groups.values()]


def _heading(action: Action) -> str:
    proposal = action.proposal
    until = f" until {utc(action.expires)} UTC" if action.state == "active" else ""
    if action.is_in_doubt(time.time()):
        until = f", in doubt until {utc(action.expires)} UTC"
    if action.is_ending:
        until += ", ending"
    return f"{proposal.id[:12]}  {action.state}{until}  {proposal.title} [{proposal.response}]"


def _lines(action: Action, *same: Action) -> list[str]:
    proposal = action.proposal
    nearest = ", ".join(f"{name} ({near:.2f})" for name, near in proposal.nearest.items())
    details = {
        "Target": str(proposal.target),
        "Detail": action.detail,
        "Takes": ", ".join(action.decisions(time.time())),
        "Finding": f"{proposal.finding_id[:12]}, {proposal.behaviour}, {utc(proposal.seen)} UTC",
        "Same step, for other findings": ", ".join(each.proposal.id[:12] for each in same),
        "Cuts": ", ".join(proposal.cuts),
        "Chance that it fits": f"{proposal.chance:.0%}" if proposal.chance else "",
        "Nearest known attacks": nearest,
        "Runners-up": ", ".join(proposal.runners_up),
    }
    return [_heading(action), *(f"  {name}: {text}" for name, text in details.items() if text)]


def _decode_entry_text(raw: bytes) -> tuple[bytes, str]:
    entry = commander.decode_entry(raw)
    if entry.what == REPLY:
        raise ValueError("the events that answer a question are no part of the log")
    action = entry.action
    about = f"{action.proposal.response} {action.proposal.target}" if action else ""
    what = entry.what if entry.done or action else f"{entry.what} (not done)"
    detail = f"by share {entry.share}, which does not hold it" if what == PASSED else entry.detail
    parts = utc(entry.time), entry.by, what, entry.subject[:12], about, detail.replace("\n", "; ")
    return raw, "  ".join(filter(None, parts))
