"""`kill -9` at random moments, while events flow and the fleet's model changes."""

import json
import re
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

from bench.faults.broker import Broker
from bench.faults.witness import Witness, configure, findings
from bench.rig import Watched, vedette, wait_for
from bench.rig.simulated_agents import identity_of, sealed_update
from models.federation.releasing.release import model_of, verify
from models.model import shipped
from models.tasks import FLOW
from streams.kafka.admin import KEEPING, Admin
from streams.kafka.publisher import Publisher
from streams.kafka.topics import Bus
from streams.readers.own_form import encode
from streams.simulation import attacks, habits
from streams.simulation.world import World
from streams.trust.downlink import Downlink
from vedette.demo.processes import stop
from vedette.fleet.provisioning import provision_fleet

SITES = ("a", "b")
TICK_SECONDS, EVENTS_A_TICK, TICKS_A_BEACON = 0.1, 30, 15
MOST_PAUSE_SECONDS, UPDATE_SECONDS = 4.0, 3.0
AGENT = {"train": False, "telemetry_seconds": 0.5, "checkpoint_seconds": 1}
AGGREGATOR = {
    # An agent's journal keeps 100 models, and the replay needs them all.
    "rounds": {"deadline_seconds": 1, "min_updates": 1, "last_version": 80},
    "rollout": {"shadow_seconds": 0},
}


class _Traffic:
    """A simulated site with every kind of attack, and planted beacons, on two partitions."""

    def __init__(self, publisher: Publisher, witness: Witness, seed: int) -> None:
        world = World(seed, hours=72)
        for attack, host in zip(attacks.ATTACKS, habits.populate(world, 13), strict=True):
            attack(world, host)
        self._events, self._calls = deque(world.events()), deque[bytes]()
        self._publisher, self._witness, self._ticks = publisher, witness, 0
        self._topic = publisher.bus.site_topic("events.network", witness.site)
        self._now = world.start

    def tick(self) -> None:
        for _ in range(min(EVENTS_A_TICK, len(self._events))):
            event = self._events.popleft()
            self._publisher.send(self._topic, encode(event), partition=int(event.kind != "flow"))
            self._now, self._witness.events = event.ts, self._witness.events + 1
        if self._ticks % TICKS_A_BEACON == 0:
            self._calls += self._witness.beacon(self._now)
        self._ticks += 1
        self.call(3)  # a few at a time, so that a kill falls within the evidence

    def call(self, most: int) -> None:
        for _ in range(min(most, len(self._calls))):
            self._publisher.send(self._topic, self._calls.popleft(), partition=0)


class _Learner:
    """A member that sends random updates, from which the real aggregator makes releases."""

    def __init__(self, publisher: Publisher, config: Path) -> None:
        self._publisher, self._identity = publisher, identity_of(config)
        self._downlink = Downlink(publisher.bus, "models", self._identity)
        self._downlink.connect()
        self._head, self._draw, self._due = shipped(FLOW), np.random.default_rng(0), 0.0

    def tick(self) -> None:
        for sealed in self._downlink.read():
            release = verify(sealed, self._identity, time.time())
            if (release.task, release.stage) == (FLOW.name, "head"):
                self._head = model_of(release)
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + UPDATE_SECONDS
            delta = self._draw.normal(0, 1e-3, self._head.size).astype(np.float32)
            update = sealed_update(self._identity, self._head, delta)
            self._publisher.send(self._publisher.bus.fleet_topic("updates"), update)

    def close(self) -> None:
        self._downlink.close()


class Fleet(NamedTuple):
    """The running services. Events flow only during `go_on`, which takes seconds."""

    services: Mapping[str, Watched]
    start: Callable[[str], None]
    go_on: Callable[[float], None]


def run(broker: Broker, folder: Path, kills: Mapping[str, int]) -> dict[str, Any]:
    return under_traffic(Bus(broker.address, "crashes"), folder, partial(_kill, broker, kills))


def _kill(broker: Broker, kills: Mapping[str, int], fleet: Fleet) -> dict[str, Any]:
    victims, while_ready, draw = [*Counter(kills).elements()], 0, Random(8)
    draw.shuffle(victims)
    for victim in victims:
        fleet.go_on(draw.uniform(0, MOST_PAUSE_SECONDS))
        if victim == "broker":
            broker.kill()
            broker.start()
            continue
        name = f"agent-{draw.choice(SITES)}" if victim == "agent" else victim
        service = fleet.services[name]
        while_ready += service.get("/readyz")[0] == 200  # fails if it died by itself
        service.process.kill()
        service.process.wait()
        fleet.start(name)
    broker.wait()
    return {"kills": dict(kills), "kills_while_ready": while_ready}


def under_traffic(
    bus: Bus, folder: Path, disturb: Callable[[Fleet], dict[str, Any]]
) -> dict[str, Any]:
    """Runs two sites and an aggregator through `disturb`, and counts what was lost or repeated."""
    configs = provision_fleet(folder, [*SITES, "learner"], bus)
    in_two = KEEPING["events.network"]._replace(partitions=2)
    Admin(bus).create({bus.site_topic("events.network", site): in_two for site in SITES})
    vedette("topics", "--config", configure(configs["aggregator"], aggregator=AGGREGATOR))
    publisher, services = Publisher(bus), dict[str, Watched]()

    def start(name: str) -> None:
        services[name] = Watched(name.partition("-")[0], configs[name])

    with ExitStack() as held:
        held.callback(lambda: stop(*services.values()))
        witnesses = [held.enter_context(closing(Witness(folder, site))) for site in SITES]
        learner = held.enter_context(closing(_Learner(publisher, configs["agent-learner"])))
        start("aggregator")
        for witness in witnesses:
            sites = {witness.site: {"response": witness.response}}
            configure(configs[f"agent-{witness.site}"], sites=sites, agent=AGENT)
            start(f"agent-{witness.site}")
        traffic = [_Traffic(publisher, each, seed) for seed, each in enumerate(witnesses)]

        def go_on(seconds: float) -> None:
            end = time.monotonic() + seconds
            while (left := end - time.monotonic()) > 0:
                for source in traffic:
                    source.tick()
                learner.tick()
                time.sleep(min(TICK_SECONDS, left))

        def has_swapped() -> bool:
            go_on(0.5)
            return services["agent-a"].metric("vedette_model_version", task=FLOW.name) > 0

        wait_for(has_swapped, 120, pause=0)
        harm = disturb(Fleet(services, start, go_on))
        for source in traffic:
            source.call(1 << 30)
        publisher.confirm()

        total = Counter[str]()
        for witness in witnesses:
            total.update(_settle(witness, services["aggregator"]))
        stop(*services.values())
        for witness in witnesses:
            total.update(witness.judge(bus))
            total.update(_against_replay(bus, witness.site, configs[f"agent-{witness.site}"]))
    total["lost"] += total["events_uncounted"] + total["ids_missing"]
    same = not total["ids_missing"] and not total["ids_extra"]
    return {**harm, **total, "same_ids": same}


def _settle(witness: Witness, aggregator: Watched) -> dict[str, int]:
    counted = partial(aggregator.metric, "vedette_site_events", site=witness.site)
    with suppress(TimeoutError):  # then the figures say so
        wait_for(lambda: counted() >= witness.events, 90, pause=0.3)
    surplus = int(counted()) - witness.events
    return {
        "events": witness.events,
        "events_uncounted": max(-surplus, 0),
        "events_counted_twice": max(surplus, 0),
    }


def _against_replay(bus: Bus, site: str, config: Path) -> dict[str, int]:
    recording = config.with_name("all.rec")
    vedette("record", recording, "--config", config)
    lines = vedette("scan", recording, "--json", "--config", config).stdout.splitlines()
    replayed = {r["finding_info"]["uid"] for r in map(json.loads, lines) if r["class_uid"] == 2004}
    records = findings(bus, site)
    published = [record["finding_info"]["uid"] for record in records]
    adopted = set(re.findall(r"Adopting flow model (\d+)", config.with_name("log").read_text()))
    return {
        "model_swaps": len(adopted),
        "findings_published": len(published),
        "findings_repeated": len(records) - len({*map(json.dumps, records)}),
        "finding_ids": len(replayed),
        "ids_missing": len(replayed - {*published}),
        "ids_extra": len({*published} - replayed),
    }
