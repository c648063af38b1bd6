"""One signed release after another, each with new weights that then judge events."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.faults.flood import memory_mb, state_mb
from bench.faults.witness import PERIOD, START, configure, conn
from bench.rig import Watched, vedette, wait_for
from bench.rig.simulated_agents import identity_of
from models.federation.releasing.release import release_of
from models.model import Model, shipped
from models.tasks import FLOW
from models.weights import flatten, unflatten
from streams.kafka.publisher import Publisher
from streams.kafka.topics import Bus
from vedette.demo.processes import stop
from vedette.fleet.provisioning import provision_fleet

EVENTS_A_SWAP = 32  # of one channel, which is then judged at least once


def run(brokers: str, folder: Path, count: int) -> dict[str, Any]:
    bus, draw, start = Bus(brokers, "swaps"), np.random.default_rng(0), shipped(FLOW).weights
    configs = provision_fleet(folder, ["lab"], bus)
    config = configure(configs["agent-lab"], agent={"train": False, "checkpoint_seconds": 1})
    vedette("topics", "--config", config)
    signer, publisher, sizes = identity_of(configs["aggregator"]), Publisher(bus), {}
    agent = Watched("agent", config)
    in_use = partial(agent.metric, "vedette_model_version", task=FLOW.name)
    try:
        for version in range(1, count + 1):
            weights = flatten(start) + draw.normal(0, 1e-3, len(flatten(start)))
            model = Model(FLOW, unflatten(weights.astype(np.float32), start), version)
            release = signer.seal(release_of(model, "fleet", time.time()))
            publisher.send(bus.fleet_topic("models"), release, "flow")
            for number in range(version * EVENTS_A_SWAP, (version + 1) * EVENTS_A_SWAP):
                call = conn(START + number * PERIOD / 30, "10.0.0.21", "198.51.100.21", 8443)
                publisher.send(bus.site_topic("events.network", "lab"), call)
            wait_for(lambda: in_use() == version, pause=0.03)  # noqa: B023
            if version in (count // 5, count // 2, count):
                sizes[version] = memory_mb(agent, "VmRSS")
    finally:
        stop(agent)
    growth = sizes[count] - sizes[count // 5]
    return {"swaps": count, "rss_mb": sizes, "growth_mb": growth, "state_mb": state_mb(config)}
