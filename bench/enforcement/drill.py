"""The drill, as it runs inside the gateway's namespace. It prints what it saw as JSON."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from msgspec.structs import replace

from bench.enforcement.network import (
    HOST6,
    HOSTS,
    OTHER_PEER,
    OTHER_PORT,
    PEER,
    PEER6,
    PORT,
    Network,
    echoes,
    sensor,
)
from bench.rig import Watched, real_kafka, vedette, wait_for
from edge_agent.response.actuators.actuator import Failed
from edge_agent.response.actuators.enforcer import Request, ask
from edge_agent.response.actuators.firewall import Block, Table
from streams.kafka.feeder import Feeder
from streams.kafka.publisher import Publisher
from streams.kafka.topics import Bus
from streams.schema.actions import Target
from streams.schema.events import Event
from vedette.demo.processes import stop

INFECTED, SCANNER, BYSTANDER, FRAMED, LATE, SPARE, *OTHERS = HOSTS[:10]
SHORT_SECONDS = 6
Seen = Iterator[tuple[str, object]]


def attacks(network: Network) -> list[Event]:
    """Real packets, all at once. Each part of the drill feeds its own share of the capture."""
    with sensor() as events:
        for _ in range(26):  # from 24 calls on, the statistic needs no word from the model
            next_call = time.monotonic() + 1.3
            for host in (INFECTED, LATE, SPARE, *OTHERS):
                network.reaches(host)
            network.reaches(HOST6, PEER6)
            # Anybody on the LAN could send these in FRAMED's name, and forge the answers too.
            with (
                network.lan.socket(FRAMED, 0, socket.SOCK_DGRAM) as client,
                network.wan.socket(OTHER_PEER, PORT, socket.SOCK_DGRAM) as server,
            ):
                client.sendto(bytes(300), (OTHER_PEER, PORT))
                server.sendto(*server.recvfrom(1000))
            time.sleep(max(next_call - time.monotonic(), 0))
        for port in range(2000, 2040):
            network.reaches(SCANNER, OTHER_PEER, port)
        for port in range(20_000, 22_000):
            with network.wan.socket(PEER6, port, socket.SOCK_DGRAM) as flooder:
                flooder.sendto(bytes(100), (HOST6, 5000))
    return events


def kernel_rules() -> str:
    return subprocess.run(["nft", "list", "ruleset"], capture_output=True, text=True).stdout


class Drill:
    """One run from a beacon to its block."""

    def __init__(self, network: Network, bus: Bus, folder: Path) -> None:
        self.network, self._config = network, folder / "vedette.yaml"
        site = {"response": {"mode": "enforce"}, "playbook": "playbook.yaml"}
        settings = {"bus": {"brokers": bus.brokers}, "state_dir": "state", "sites": {"lab": site}}
        self._config.write_text(json.dumps(settings))
        self._start(block_seconds=600)
        self._publisher = Publisher(bus)
        self._feeder, self._events = Feeder(self._publisher, "lab"), attacks(network)

    def beacons(self) -> Seen:
        network = self.network
        with network.connect(INFECTED) as held:
            yield "reachable_before", echoes(held) and network.reaches(INFECTED)
            delays = [self._block(host) for host in (INFECTED, *OTHERS)]
            yield "open_connection_cut", not echoes(held)
        yield "beacon_blocked", not network.reaches(INFECTED)
        others = (INFECTED, PEER, OTHER_PORT), (INFECTED, OTHER_PEER, PORT), (BYSTANDER, PEER, PORT)
        yield "other_traffic_goes_on", all(network.reaches(*way) for way in others)
        yield "seconds_to_block", {"median": median(delays), "longest": max(delays)}
        yield "names_what_it_cuts", self._action(INFECTED)["proposal"]["cuts"] != []
        self.ask("undo", self._action(INFECTED)["proposal"]["id"])
        yield "undone", network.reaches(INFECTED) and not network.reaches(OTHERS[0])

    def doubtful_evidence(self) -> Seen:
        self._feed([e for e in self._events if e.src_ip in (FRAMED, PEER6) and e.proto == "udp"])
        self._feed([replace(e, ts=e.ts - 3600) for e in self._events if e.src_ip == LATE])
        for name, source, why in (
            ("forged_inside_held", FRAMED, "forged"),
            ("forged_outside_held", PEER6, "forged"),
            ("backlog_held", LATE, "s old"),
        ):
            action = self._action(source)
            held = action["state"] == "pending" and why in action["detail"]
            yield name, held and source not in kernel_rules()

    def scan(self) -> Seen:
        self._feed([event for event in self._events if event.src_ip == SCANNER])
        action = self._action(SCANNER)
        yield "scan_waits", action["state"] == "pending" and self.network.reaches(SCANNER)
        self.ask("approve", action["proposal"]["id"])
        yield "scanner_isolated", not self.network.reaches(SCANNER)
        yield "bystander_goes_on", self.network.reaches(BYSTANDER)

    def crashes(self) -> Seen:
        self._kill()
        subprocess.run(["nft", "delete", "table", "inet", "vedette-lab"], check=True)
        self._start(SHORT_SECONDS)
        wait_for(lambda: SCANNER in kernel_rules())
        yield "undone_stays_undone", self.network.reaches(INFECTED)
        self._block(HOST6)
        self._kill()
        yield "ipv6_blocked", not self.network.reaches(HOST6, PEER6)
        with suppress(TimeoutError):
            wait_for(lambda: self.network.reaches(HOST6, PEER6), SHORT_SECONDS + 5)
        yield "expires_without_the_agent", self.network.reaches(HOST6, PEER6)

    def through_an_enforcer(self) -> Seen:
        path = self._config.with_name("enforcer")
        command = [sys.executable, "-m", "vedette", "enforcer", "--socket", str(path)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as enforcer:
            try:
                wait_for(path.exists)
                # With no PATH the agent could not run nft itself.
                with patch.dict(os.environ, PATH="/nowhere"):
                    self._start(600, sites__lab__response__enforcer=path)
                self._block(SPARE)
                yield "blocked_by_the_enforcer", not self.network.reaches(SPARE)
                router = Block("0" * 32, Target("host", "203.0.113.1"), "block", 9000, False)
                with suppress(Failed):
                    ask(path, Request(Table("lab", [router])))
                yield "enforcer_spares_the_router", "203.0.113.1" not in kernel_rules()
            finally:
                enforcer.terminate()

    def lift(self) -> Seen:
        blocked = not self.network.reaches(SCANNER)
        self.ask("lift")
        freed = self.network.reaches(SCANNER) and "vedette" not in kernel_rules()
        yield "lifted_without_broker_or_agent", blocked and freed

    def _start(self, block_seconds: int, **settings: object) -> None:
        playbook = f"- {{id: block-peer, seconds: {block_seconds}}}"
        self._config.with_name("playbook.yaml").write_text(playbook)
        self.agent = Watched("agent", self._config, agent__checkpoint_seconds=3600, **settings)
        wait_for(lambda: self.agent.get("/readyz")[0] == 200)

    def _kill(self) -> None:
        self.agent.process.kill()
        self.agent.process.wait()

    def _feed(self, events: list[Event]) -> None:
        for event in events:
            self._feeder.send(event)
        self._publisher.confirm()

    def _block(self, host: str) -> float:
        """Seconds from sending the host's first event until the rule is in the kernel."""
        began = time.perf_counter()
        self._feed([e for e in self._events if e.src_ip == host and e.proto == "tcp"])
        wait_for(lambda: f"{host} timeout" in kernel_rules(), 20, pause=0.005)
        return round(time.perf_counter() - began, 3)

    def ask(self, *words: str) -> Any:
        return json.loads(vedette("action", *words, "--config", self._config, "--json").stdout)

    def _action(self, source: str) -> Any:
        found: list[Any] = []

        def is_listed() -> bool:
            own = (a for a in self.ask("list") if a["proposal"]["method"] != "plan")
            found.extend(a for a in own if a["proposal"]["target"]["src"] == source)
            return bool(found)

        wait_for(is_listed, 20)
        return found[-1]


def main() -> None:
    network = Network()
    with TemporaryDirectory() as folder:
        with real_kafka() as brokers:
            drill = Drill(network, Bus(brokers), Path(folder))
            try:
                parts = drill.beacons, drill.doubtful_evidence, drill.scan, drill.crashes
                seen = {name: value for part in parts for name, value in part()}
                seen |= dict(drill.through_an_enforcer())
            except TimeoutError as error:
                error.add_note(f"{drill.agent.log.read_text()}\nActions: {drill.ask('list')}")
                raise
            finally:
                stop(drill.agent)
        print(json.dumps(seen | dict(drill.lift())))


if __name__ == "__main__":
    main()
