"""`status` and `model`: the aggregator's view of its fleet, and pins and rollbacks."""

import getpass
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from aggregator.published import newest_releases
from edge_agent.fleet.bulletins import Bulletins, FleetIntel
from models.federation.releasing.release import model_of, verify
from models.model import Model
from streams.errors import BadConfiguration, VedetteError
from streams.kafka.publisher import Publisher
from streams.kafka.topics import FleetTopic
from streams.schema.intel import Sharing
from streams.schema.messages import Release, Steer, Steering
from streams.schema.status import Answer, Status, TaskStatus
from streams.store import replace_file
from streams.trust import bundle
from streams.trust.bulletins import newest_bulletins
from streams.trust.downlink import Downlink
from streams.trust.roster import Identity, Trust
from streams.trust.signing import Refused
from vedette.commands.responding.commander import Unanswered
from vedette.config import Config
from vedette.fleet import status_text
from vedette.terminal import report_result

ANSWER_SECONDS = 20
HOLDS_SECONDS = ANSWER_SECONDS + 300


class Published(NamedTuple):
    """What a fleet's gateways use now."""

    models: dict[str, Model]
    intel: FleetIntel


class FleetClient:
    """Runs the `status` and `model` commands against the fleet's bus."""

    def __init__(self, config: Config, as_json: bool) -> None:
        if config.keys is None:
            raise BadConfiguration("give --config the configuration of a member of the fleet")
        self._config, self._keys, self._as_json = config, config.keys, as_json
        self._trust = Trust(config.keys.roster, config.keys.root_public_key)
        with suppress(OSError, Refused):
            self._trust.offer((config.state_dir / "roster").read_bytes())

    def show_status(self) -> None:
        status = self.status()
        report_result(status, status_text.fleet(status, time.time()), self._as_json)

    def list_models(self) -> None:
        tasks = self.status().tasks
        report_result(tasks, status_text.models(tasks), self._as_json)

    def show_model(self, name: str, version: int | None) -> None:
        task = self._task(name)
        shown = [each for each in task.versions if version in (None, each.version)]
        if not shown:
            raise VedetteError(f"no version {version} of {name} is kept")
        report_result(shown, status_text.versions(shown), self._as_json)

    def steer(self, verb: Steer, task: str, version: int | None) -> None:
        answer = self.ask(getpass.getuser(), verb, task, version)
        report_result(answer, [answer.text], self._as_json)

    def ask(self, user: str, verb: Steer, task: str, version: int | None) -> Answer:
        if verb == "unpin" and version is not None:  # an older aggregator would roll back to it
            raise BadConfiguration("unpin takes no version")
        nonce, expires = secrets.token_hex(16), time.time() + HOLDS_SECONDS
        return self.send(Steering(verb, task, version, user, nonce, expires))

    def send(self, request: Steering | Sharing) -> Answer:
        nonce, deadline = request.nonce, time.time() + ANSWER_SECONDS
        sealed = Identity(self._keys, "aggregator", "responder").seal(request)
        bus = self._config.fleet
        with self._downlink("status") as downlink:
            publisher = Publisher(bus)
            publisher.send(bus.fleet_topic("steering"), sealed)
            publisher.confirm()
            while time.time() < deadline:
                for status in self._statuses(lambda: downlink.read(0.1)):
                    for answer in (each for each in status.answers if each.nonce == nonce):
                        if not answer.done:
                            raise VedetteError(answer.text)
                        return answer
        raise Unanswered("the aggregator has not answered; the command holds for five minutes")

    def published(self) -> Published:
        found = self._on_models_topic()
        models = {release.task: model_of(release) for release in self._in_use(found).values()}
        bulletins = newest_bulletins(found, self._trust, time.time()).values()
        return Published(models, FleetIntel(each.bulletin for each in bulletins))

    def kept_intel(self) -> FleetIntel:
        """As the agent of this gateway last had it."""
        return Bulletins(self._trust, self._config.state_dir).intel

    def export(self, path: Path) -> None:
        newest = self._in_use(found := self._on_models_topic())
        if not (newest or newest_bulletins(found, self._trust, time.time())):
            raise VedetteError("the fleet has released no model yet")
        path.write_bytes(self._bundle(newest, found))
        self._print_versions(newest.values(), f"is in {path}")

    def import_(self, path: Path) -> None:
        found = bundle.read(path)
        try:
            self._trust.offer(found.roster)
        except Refused as refusal:
            raise VedetteError(f"{path} is from another fleet: {refusal}") from refusal
        for sealed in found.releases:
            model_of(verify(sealed, self._trust, time.time()))
        kept = self._config.state_dir / bundle.IMPORTED
        earlier = bundle.read(kept) if kept.exists() else found
        self._trust.offer(earlier.roster)
        newest = self._in_use([*earlier.releases, *found.releases])
        replace_file(kept, self._bundle(newest, [*earlier.bulletins, *found.bulletins]))
        fate = "is the newest imported: the agent adopts it, unless it has a newer one"
        self._print_versions(newest.values(), fate)

    def _in_use(self, found: Iterable[bytes]) -> dict[bytes, Release]:
        newest = newest_releases(found, self._trust, time.time())
        return {sealed: release for sealed, release in newest.items() if release.stage == "fleet"}

    def _bundle(self, releases: Iterable[bytes], others: list[bytes]) -> bytes:
        newest = newest_bulletins(others, self._trust, time.time()).values()
        roster, bulletins = self._trust.sealed_roster, [each.sealed for each in newest]
        return msgspec.msgpack.encode(bundle.Bundle(1, roster, [*releases], bulletins))

    def _on_models_topic(self) -> list[bytes]:
        with self._downlink("models") as downlink:
            return [*downlink.read_all()]

    def status(self) -> Status:
        with self._downlink("status") as downlink:
            downlink.messages.skip_to_last(64)
            newest = max(self._statuses(downlink.read_all), key=lambda s: s.sent, default=None)
        if newest is None:
            raise VedetteError(
                "no key in the roster has signed a status: is the aggregator up, with its key?"
            )
        return newest

    def _task(self, name: str) -> TaskStatus:
        tasks = {task.task: task for task in self.status().tasks}
        if name not in tasks:
            raise BadConfiguration(f"the task must be one of {', '.join(tasks)}")
        return tasks[name]

    def _statuses(self, read: Callable[[], Iterator[bytes]]) -> Iterator[Status]:
        for sealed in read():
            with suppress(Refused):
                yield self._trust.unseal(sealed, Status, "aggregator", "region")[1]

    @contextmanager
    def _downlink(self, kind: FleetTopic) -> Iterator[Downlink]:
        with closing(Downlink(self._config.fleet, kind, self._trust, lambda _: None)) as downlink:
            if missing := downlink.connect():
                raise VedetteError(f"there is no topic {missing[0]}: has the aggregator run?")
            yield downlink

    def _print_versions(self, releases: Iterable[Release], fate: str) -> None:
        versions = {release.task: release.version for release in releases}
        lines = [f"{task} model {version} {fate}" for task, version in versions.items()]
        report_result(versions, lines, self._as_json)
