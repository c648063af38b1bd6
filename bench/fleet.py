"""How long the real aggregator takes over a round of 200 simulated agents, on real Kafka."""

import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.rig import Watched, real_kafka, vedette, wait_for
from bench.rig.simulated_agents import identity_of, sealed_update
from models.federation.releasing.release import model_of, verify
from models.model import Model, shipped
from models.tasks import TRIAGE
from streams.kafka.publisher import Publisher
from streams.kafka.topics import Bus
from streams.trust.downlink import Downlink
from streams.trust.roster import Identity
from vedette.demo.processes import stop
from vedette.fleet.provisioning import provision_fleet

AGENTS, ROUNDS = 200, 3


def next_head(downlink: Downlink, trust: Identity) -> Model:
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        for sealed in downlink.read(0.02):
            return model_of(verify(sealed, trust, time.time()))
    raise TimeoutError("the round did not close")


def run(data: Path) -> dict[str, object]:
    draw, head, seconds = np.random.default_rng(0), shipped(TRIAGE), []
    with real_kafka() as brokers, TemporaryDirectory() as folder:
        bus = Bus(brokers)
        configs = provision_fleet(Path(folder), [f"site-{n}" for n in range(AGENTS)], bus)
        agents = [identity_of(path) for name, path in configs.items() if name.startswith("agent")]
        vedette("topics", "--site", "site-0", "--config", configs["aggregator"])
        aggregator, publisher = Watched("aggregator", configs["aggregator"]), Publisher(bus)
        try:
            wait_for(lambda: aggregator.get("/readyz")[0] == 200)
            with closing(Downlink(bus, "models", agents[0])) as downlink:
                downlink.connect()
                for _ in range(ROUNDS):
                    deltas = draw.normal(0, 1e-4, (AGENTS, head.size)).astype(np.float32)
                    updates = [*map(sealed_update, agents, [head] * AGENTS, deltas)]
                    for update in updates:  # all at once, which is the aggregator's worst case
                        publisher.send(bus.fleet_topic("updates"), update)
                    publisher.confirm()
                    sent, head = time.perf_counter(), next_head(downlink, agents[0])
                    seconds.append(round(time.perf_counter() - sent, 2))
            counted = aggregator.metric("vedette_updates_accepted_total")
        finally:
            stop(aggregator)
    return {
        "agents": AGENTS,
        "values_in_an_update": head.size,
        "updates_counted": int(counted),
        "seconds_after_last_update": seconds,
    }
