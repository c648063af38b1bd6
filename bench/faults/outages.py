"""Kafka is away for longer than the producers' timeout, and both agents are killed meanwhile.

For the agent `fed` that is the fleet bus. The agent `local` follows a log, and has no bus at all.
"""

import time
from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from bench.faults.broker import Broker
from bench.faults.witness import Witness, beaconing, configure, messages
from bench.rig import Watched, vedette, wait_for
from bench.rig.simulated_agents import identity_of
from streams.kafka.embedded import embedded_broker
from streams.kafka.publisher import Publisher
from streams.kafka.topics import Bus
from streams.schema.messages import Telemetry
from vedette.demo.processes import stop
from vedette.fleet.provisioning import provision_fleet

TIMEOUT_SECONDS = 2  # by default, Vedette's producers have none
AGENT = {"train": False, "telemetry_seconds": 0.05, "checkpoint_seconds": 0.5}
SMALL_OUTBOX_MB = 0.08  # room for the findings, and for a few seconds of telemetry


def run(broker: Broker, folder: Path) -> dict[str, Any]:
    bus, log = Bus(broker.address, "outages"), folder / "conn.log"
    configs = provision_fleet(folder, ["fed", "local"], bus)
    vedette("topics", "--config", configs["aggregator"])
    client = {"message.timeout.ms": 1000 * TIMEOUT_SECONDS}
    far = {"brokers": bus.brokers, "prefix": bus.prefix, "client": client}
    agents: dict[str, Watched] = {}

    with ExitStack() as held:
        near = held.enter_context(embedded_broker())
        held.callback(lambda: stop(*agents.values()))
        fed, local = (held.enter_context(closing(Witness(folder, s))) for s in ("fed", "local"))
        sites: dict[str, object] = {"fed": {"response": fed.response}}
        own = {"brokers": near.brokers}
        configure(configs["agent-fed"], sites=sites, agent=AGENT, bus=own, fleet_bus=far)
        sites = {"local": {"response": local.response, "follow": [str(log)]}}
        small = AGENT | {"outbox_mb": SMALL_OUTBOX_MB}
        configure(configs["agent-local"], sites=sites, agent=small, bus=far)
        publisher = Publisher(near)

        def start() -> None:
            agents.update({s: Watched("agent", configs[f"agent-{s}"]) for s in ("fed", "local")})

        def attack() -> None:
            for call in fed.beacon():
                publisher.send(near.site_topic("events.network", "fed"), call, partition=0)
            publisher.confirm()
            with log.open("ab") as file:
                file.write(b"\n".join([*local.beacon(), b""]))
            wait_for(lambda: all(w.blocked == {*w.planted} for w in (fed, local)))

        def shed() -> Counter[str]:
            kinds, name = ("telemetry", "updates", "minor", "serious"), "vedette_outbox_shed_total"
            return Counter({kind: int(agents["local"].metric(name, kind=kind)) for kind in kinds})

        start()
        attack()
        wait_for(lambda: beaconing(bus, "local"))
        broker.kill()
        left = time.time()
        attack()
        for agent in agents.values():
            wait_for(partial(agent.metric, "vedette_faults_total", fault="bus_refused"), pause=0.3)
        wait_for(lambda: shed()["telemetry"], pause=0.3)
        given_up = shed()
        for agent in agents.values():
            agent.process.kill()
            agent.process.wait()
        killed = time.time()
        start()
        attack()
        owed = sum(agent.metric("vedette_outbox_messages") for agent in agents.values())
        broker.start()
        broker.wait()
        away = time.time() - left
        for agent in agents.values():
            waiting = partial(agent.metric, "vedette_outbox_messages")
            wait_for(lambda: waiting() < 5, pause=0.3)  # noqa: B023
        given_up.update(shed())
        stop(*agents.values())
        total = fed.judge(near)
        total.update(local.judge(bus))

    trust = identity_of(configs["aggregator"])
    sealed = messages(bus, bus.fleet_topic("telemetry"))
    reports = [trust.unseal(raw, Telemetry, "agent")[1] for raw in sealed]
    kept = {
        report.sent for report in reports if report.site == "fed" and left < report.sent < killed
    }
    return {
        **total,
        "seconds_away": round(away),
        "producer_timeout_seconds": TIMEOUT_SECONDS,
        "owed_after_restart": int(owed),
        "reports_from_before_restart": len(kept),
        "shed": dict(given_up),
    }
