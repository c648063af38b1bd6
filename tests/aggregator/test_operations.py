"""A fleet's life, as real processes on Apache Kafka."""

import json
import shutil
import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from bench.rig import free_port, vedette, wait_for
from bench.rig.simulated_agents import identity_of, sealed_update
from models.examples import Examples
from models.federation.releasing.release import model_of, release_of, verify
from models.learning.local import local_delta
from models.model import Model, shipped
from models.tasks import FLOW
from models.weights import flatten
from streams.readers.own_form import encode
from streams.schema.batch import Batch
from streams.simulation import attacks
from streams.simulation.habits import populate
from streams.simulation.world import World
from streams.trust.downlink import Downlink
from tests import executables
from tests.rig import new_pipeline, publish, published
from vedette.fleet.provisioning import provision_fleet

START = shipped(FLOW)
QUICK = {"agent__telemetry_seconds": 0.3}
NO_WAIT = {"aggregator__rollout__shadow_seconds": 0}


def office(seed):
    world = World(seed, hours=2)
    populate(world, 4)
    return world.events()


def feed(bus, site, events):
    publish(bus, bus.site_topic("events.network", site), map(encode, events))


def version(agent, task="flow"):
    return agent.metric("vedette_model_version", task=task)


@pytest.fixture
def fleet(kafka, tmp_path):
    configs = provision_fleet(tmp_path / "fleet", "abc", kafka)
    vedette("topics", "--config", configs["aggregator"])
    return configs


def test_a_poisoned_model_is_stopped_at_the_canary(kafka, fleet, start):
    """Two stolen keys teach that the third site's own time service is an attack."""
    world = World(77, hours=8)
    for number in range(100, 130):
        attacks.clock_channel(world, world.host(number))
    with new_pipeline() as pipeline:
        pipeline.process(Batch.of(world.events()))
        rows = pipeline.detection.examples.ordinary()
    lie = Examples(rows.rows, rows.labels + FLOW.classes.index("beacon"))
    feed(kafka, "c", world.events())
    limits = {"aggregator__rounds": {"rule": "mean", "quorum": 0.6}}
    aggregator = start(
        "aggregator", fleet["aggregator"], **limits, aggregator__rollout__shadow_seconds=600
    )
    agent = start("agent", fleet["agent-c"], **QUICK, agent__train_seconds=86_400)
    wait_for(lambda: aggregator.metric("vedette_site_events") == len(world.events()))
    vedette("model", "pin", "flow", "--config", fleet["aggregator"])
    thieves, head = [identity_of(fleet[f"agent-{site}"]) for site in "ab"], START
    with closing(Downlink(kafka, "models", thieves[0])) as downlink:
        downlink.connect()
        while head.version < 4:
            delta = flatten(local_delta(START, head.weights, lie[:0], lie, head.version))
            updates = [sealed_update(thief, head, delta) for thief in thieves]
            publish(kafka, kafka.fleet_topic("updates"), updates)
            wait_for(lambda: aggregator.metric("vedette_head_version", task="flow") > head.version)
            time.sleep(0.3)
            for release in (verify(raw, thieves[0], time.time()) for raw in downlink.read_all()):
                head = model_of(release) if release.task == "flow" else head
    vedette("model", "pin", "flow", "--end", "--config", fleet["aggregator"])
    wait_for(lambda: aggregator.metric("vedette_rollouts_total", outcome="stopped"))
    shown = vedette("model", "show", "flow", "--config", fleet["responder"]).stdout
    assert "agent-c: it flags" in shown
    assert version(agent) == 0


def test_forged_expired_and_replayed_models_are_refused(kafka, fleet, start):
    genuine, thief, now = (
        identity_of(fleet["aggregator"]),
        identity_of(fleet["agent-b"]),
        time.time(),
    )

    def release(number, signer=genuine, **changes):
        made = release_of(Model(FLOW, START.weights, number), "fleet", now)
        return signer.seal(replace(made, **changes))

    agent = start("agent", fleet["agent-a"])
    bad = [release(9, thief), release(9, expires=now - 1), release(9, sha256="0"), release(1)]
    publish(kafka, kafka.fleet_topic("models"), [release(2), *bad])
    wait_for(lambda: version(agent) == 2)
    publish(kafka, kafka.fleet_topic("models"), [release(9, schema="newer")])
    for reason in ("signer", "expired", "hash", "replayed", "schema"):
        wait_for(lambda: agent.metric("vedette_models_refused_total", reason=reason) == 1)
    assert version(agent) == 2


def test_an_agent_that_keeps_its_state_takes_a_new_fleets_models(embedded, start, tmp_path):
    old, new = (provision_fleet(tmp_path / name, "a", embedded) for name in ("old", "new"))
    for configs, released in ((old, 7), (new, 1)):
        agent = start("agent", configs["agent-a"], state_dir=tmp_path / "state")
        made = release_of(Model(FLOW, START.weights, released), "fleet", time.time())
        sealed = identity_of(configs["aggregator"]).seal(made)
        publish(embedded, embedded.fleet_topic("models"), [sealed])
        wait_for(lambda: version(agent) == released)
        agent.process.terminate()
        assert agent.process.wait(20) == 0


def test_keys_change_and_models_reach_newcomers_with_no_restart(kafka, fleet, start, tmp_path):
    folder, config = tmp_path / "fleet", fleet["aggregator"]
    aggregator = start("aggregator", config, **NO_WAIT, aggregator__rounds__last_version=1)
    feed(kafka, "a", office(1))
    agent = start("agent", fleet["agent-a"], **QUICK)
    wait_for(lambda: aggregator.metric("vedette_updates_accepted_total", task="flow"))
    waiting = "flow: round 1 has 1 update, and waits for agent-b, agent-c"
    wait_for(lambda: waiting in vedette("status", "--config", config).stdout)
    thief = identity_of(fleet["agent-b"])
    vedette("revoke", folder, "b", "agent-c")
    wait_for(lambda: version(agent) == 1)
    publish(kafka, kafka.fleet_topic("updates"), [sealed_update(thief, START, 0.0)])
    wait_for(lambda: aggregator.metric("vedette_updates_refused_total", reason="signer"))

    vedette("enrol", folder, "--rotate", "aggregator")
    said = vedette("model", "rollback", "flow", "--config", config).stdout
    assert "flow model 2 is released (model 0 again)" in said
    wait_for(lambda: version(agent) == 2)

    vedette("enrol", folder, "--site", "new", "--site", "island")
    newcomer = start("agent", folder / "agent-new" / "vedette.yaml")
    wait_for(lambda: version(newcomer) == 2)
    vedette("model", "export", tmp_path / "fleet.models", "--config", config)
    home = shutil.copytree(folder / "agent-island", tmp_path / "island")
    island = start("agent", home / "vedette.yaml", fleet_bus__brokers=f"127.0.0.1:{free_port()}")
    vedette("model", "import", tmp_path / "fleet.models", "--config", home / "vedette.yaml")
    wait_for(lambda: version(island) == 2)


def test_three_tiers_with_encrypted_updates(kafka, start, tmp_path):
    configs = provision_fleet(tmp_path / "fleet", "abc", kafka, "north", encrypt=True)
    for tier in ("aggregator", "region-north"):
        vedette("topics", "--config", configs[tier])
    top = start("aggregator", configs["aggregator"], **NO_WAIT, aggregator__rounds__last_version=1)
    start("aggregator", configs["region-north"])
    for seed, site in enumerate("abc"):
        feed(kafka, site, office(seed))
    agents = [start("agent", configs[f"agent-{site}"], **QUICK) for site in "abc"]
    for agent in agents:
        wait_for(lambda: version(agent) == 1, 180, pause=0.3)
    status = json.loads(vedette("status", "--json", "--config", configs["aggregator"]).stdout)
    assert [site["alive"] for site in status["sites"]] == [True] * 3
    assert top.metric("vedette_updates_accepted_total", task="flow") == 1


def test_a_label_reaches_a_site_with_another_network_by_distillation(kafka, start, tmp_path):
    configs = provision_fleet(tmp_path / "fleet", "ab", kafka)
    vedette("topics", "--config", configs["aggregator"])
    program = tmp_path / "tool.exe"
    program.write_bytes(executables.suspicious())
    sha256 = executables.file_events(program.read_bytes())[0].file.sha256
    (tmp_path / "labels.csv").write_text(f"{sha256},harmless")
    vedette("feed", program, "--config", configs["agent-a"])
    aggregator = start("aggregator", configs["aggregator"], aggregator__rounds__last_version=2)
    shared = QUICK | {"agent__distil": True, "agent__train_seconds": 0.2}
    start("agent", configs["agent-a"], **shared, sites__a__files__labels=tmp_path / "labels.csv")
    pupil = start("agent", configs["agent-b"], **shared, sites__b__files__learner="dae")
    wait_for(lambda: version(pupil, "triage_dae") >= 2, 180, pause=0.3)
    assert aggregator.metric("vedette_updates_accepted_total", task="triage") == 0
    assert published(kafka, "b") == []
