"""A fleet across a release that changes the flow model's features and classes."""

from dataclasses import replace

import msgspec
import pytest

from bench.rig import wait_for
from models import migration
from models.federation.releasing.rollout import RolloutSettings
from models.model import Model, starting_models
from models.tasks import FLOW
from streams.schema.messages import Steering, Telemetry
from streams.trust.signing import claimed
from tests import next_release
from tests.aggregator.hub import START, Hub, update
from tests.recordings import first_release
from tests.rig import read_topic
from vedette.demo.processes import stop

LACKS_A_CLASS = replace(FLOW, classes=FLOW.classes[:-1])


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    return next_release.make(tmp_path_factory.mktemp("next"))


def test_all_that_the_first_release_stored_opens_with_other_features(upgraded):
    tests = "tests/test_first_release.py", "tests/edge_agent/test_stored_state.py"
    assert " passed" in next_release.run(upgraded, "pytest", "-q", *tests)


@pytest.mark.parametrize("first", ["aggregator", "agent"])
def test_a_mixed_fleet_detects_and_then_learns_again_from_its_old_verdicts(
    first, upgraded, kafka, tmp_path, start, monkeypatch
):
    fleet = first_release.unpack_into(tmp_path) / "fleet"
    configs = {"aggregator": fleet / "aggregator", "agent": fleet / "agent-lab"}
    settings = {"bus__brokers": kafka.brokers, "bus__prefix": kafka.prefix}
    settings |= {"agent__train_seconds": 0.5, "agent__telemetry_seconds": 0.5}
    settings |= {"aggregator__rollout__shadow_seconds": 0}

    def run(service, source):
        monkeypatch.setenv("PYTHONPATH", str(source))
        return start(service, configs[service] / "vedette.yaml", **settings)

    def version():
        return services["agent"].metric("vedette_model_version", task="flow")

    sources = dict.fromkeys(configs, next_release.ROOT) | {first: upgraded}
    services = {service: run(service, source) for service, source in sources.items()}
    aggregator = services["aggregator"]
    wait_for(lambda: aggregator.metric("vedette_updates_refused_total", reason="schema"), 120)
    wait_for(lambda: services["agent"].metric("vedette_models_refused_total", reason="schema"))
    assert not aggregator.metric("vedette_updates_accepted_total", task="flow")
    assert services["agent"].get("/readyz")[0] == 200
    in_use = version()
    assert in_use >= 2

    (second,) = configs.keys() - {first}
    stop(services[second])
    services[second] = run(second, upgraded)
    wait_for(lambda: version() >= in_use + 3, 180)
    stop(*services.values())
    reports = (claimed(raw, Telemetry) for raw in read_topic(kafka, kafka.fleet_topic("telemetry")))
    trials = [t for r in reports for t in r.trials if t.task == "flow" and t.version > in_use + 1]
    assert {trial.verdicts for trial in trials} == {2}
    assert not any("Traceback" in service.log.read_text() for service in services.values())


def steer(hub, verb, version=None):
    steering = Steering(verb, "flow", version, "ada", f"{verb} {version}", hub.now + 1)
    hub.tier.receive_steering(hub.tier.identity.seal(steering), hub.now)


def upgrade_from(hub, old):
    """Restart on a registry that a release with that flow task wrote."""
    registry = hub.registry
    with registry.changing():
        for version in registry.versions(FLOW):
            weights = migration.weights(registry.model("flow", version).weights, FLOW.names, old)
            registry.db.execute(
                "UPDATE versions SET schema = ?, tensors = ? WHERE task = 'flow' AND version = ?",
                (old.schema, Model(old, weights).to_bytes(), version),
            )
        registry.save("flow", msgspec.structs.replace(registry.course("flow"), schema=old.schema))
    hub.restart()
    return hub.tick()


@pytest.fixture
def hub(tmp_path):
    """Version 2 is released, and version 3 is the head."""
    hub = Hub.of_new_fleet(tmp_path)
    hub.play_round()
    steer(hub, "rollback", 0)
    hub.tick()
    hub.play_round()
    return hub


def test_the_released_model_and_the_head_go_on_under_new_versions(tmp_path):
    hub = Hub.of_new_fleet(tmp_path, rollout=RolloutSettings(shadow_seconds=0))
    hub.play_round()
    for version in (None, 1):
        for site in "abc":
            hub.report(site, version=version)
        hub.tick()
    assert hub.play_round()["fleet"] == 1
    before = dict(hub.releases)
    hub.send("a", update(1e-4, before["head"]))
    after = upgrade_from(hub, replace(FLOW, features=("removed", *FLOW.features)))
    assert (after["fleet"], after["head"]) == (3, 4)
    assert all(hub.releases[stage].sha256 == before[stage].sha256 for stage in ("fleet", "head"))
    hub.restart()
    assert hub.play_round()["head"] == 5
    assert hub.status().versions[-1].updates == 3


def test_a_fleet_that_keeps_its_weights_can_change_to_the_new_starting_model(hub, monkeypatch):
    retrained = Model(FLOW, {name: 1.001 * each for name, each in START.weights.items()})
    models = starting_models() | {"flow": retrained}
    monkeypatch.setattr("tests.aggregator.hub.starting_models", lambda: models)
    upgrade_from(hub, replace(FLOW, features=("removed", *FLOW.features)))
    assert hub.releases["fleet"].sha256 == START.sha256
    (spare,) = (each for each in hub.status().versions if "new starting model" in each.note)
    steer(hub, "rollback", spare.version)
    hub.tick()
    assert hub.releases["fleet"].sha256 == hub.releases["head"].sha256 == retrained.sha256


def test_a_starting_model_that_knows_an_added_class_takes_over(hub, caplog):
    assert upgrade_from(hub, LACKS_A_CLASS) == {"fleet": 4, "head": 4}
    why = "the starting model, since model 2 fails this release's reference check"
    assert (hub.status().versions[-1].note, why in caplog.text) == (why, True)
    assert hub.releases["fleet"].sha256 == START.sha256


def test_a_pinned_model_stays_though_it_lacks_a_class(hub):
    steer(hub, "pin")
    assert upgrade_from(hub, LACKS_A_CLASS) == {"fleet": 4, "head": 5}
    assert hub.releases["fleet"].sha256 == hub.registry.model("flow", 2).sha256 != START.sha256
    assert (hub.status().pinned, hub.releases["head"].sha256) == (True, START.sha256)


def test_learning_goes_on_after_a_rollback_to_a_model_that_lacks_a_class(hub):
    upgrade_from(hub, LACKS_A_CLASS)
    steer(hub, "rollback", 2)
    assert hub.tick() == {"fleet": 5, "head": 5}
    hub.play_round()
    assert hub.status().versions[-1].state == "trained"
