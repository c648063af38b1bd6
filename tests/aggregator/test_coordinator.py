import numpy as np
import pytest
from msgspec.structs import replace
from prometheus_client import REGISTRY

from aggregator.coordinator import VALID_SECONDS, Coordinator
from aggregator.registry import Registry
from edge_agent.fleet import verify
from models.federation.rounds import RoundSettings
from models.model import shipped, starting_models
from models.tasks import FLOW
from models.weights import flatten, to_bytes
from streams.messages import Update
from streams.signing import Refused

START, NOW = shipped(FLOW), 1e9


@pytest.fixture
def restart(identities, tmp_path):
    registries = []

    def restart():
        for registry in registries:
            registry.close()
        registries.append(Registry(tmp_path / "state"))
        return Coordinator(
            identities["aggregator"], registries[-1], starting_models(), RoundSettings()
        )

    return restart


def update(value, base=START, **changes):
    delta = {name: np.full_like(tensor, value) for name, tensor in base.weights.items()}
    return replace(
        Update("flow", FLOW.schema, base.version, base.sha256, 100, to_bytes(delta)), **changes
    )


def released(coordinator, identities, now=NOW):
    return verify(coordinator.releases_due(now)["flow"], identities["a"], now)


def test_a_round_survives_restarts_and_repeats_and_averages_each_update_once(restart, identities):
    for agent, value in (("a", 3e-4), ("a", 3e-4), ("b", 0.0)):
        restart().receive(identities[agent].seal(update(value)), NOW)
    coordinator = restart()
    assert coordinator.releases_due(NOW) == {}
    coordinator.receive(identities["c"].seal(update(0.0)), NOW)
    model = released(coordinator, identities)
    assert model.version == 1
    assert flatten(model.weights) - flatten(START.weights) == pytest.approx(1e-4, abs=1e-6)
    again = released(restart(), identities)
    assert (again.version, again.sha256) == (1, model.sha256)


def test_the_deadline_closes_a_round_without_the_absent_agent(restart, identities):
    coordinator = restart()
    for agent in "ab":
        coordinator.receive(identities[agent].seal(update(1e-4)), NOW)
    assert coordinator.releases_due(NOW + 599) == {}
    assert released(coordinator, identities, NOW + 600).version == 1


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (update(np.nan), "tensors"),
        (update(0.0, tensors=b"junk"), "tensors"),
        (update(0.0, tensors=to_bytes({"0.bias": np.zeros(3, np.float32)})), "tensors"),
        (update(0.0, base_version=4), "round"),
        (update(0.0, base_sha256="other"), "round"),
        (update(0.0, schema="other"), "schema"),
        (update(0.0, task="other"), "task"),
    ],
)
def test_a_bad_update_is_counted_by_its_reason_and_left_out(restart, identities, bad, reason):
    def refused():
        return REGISTRY.get_sample_value("vedette_updates_refused_total", {"reason": reason}) or 0

    coordinator, before = restart(), refused()
    for agent, sent in zip("abc", (update(0.0), update(0.0), bad), strict=True):
        coordinator.receive(identities[agent].seal(sent), NOW)
    assert refused() == before + 1
    assert coordinator.releases_due(NOW) == {}


def test_a_fleet_that_pulls_the_model_apart_is_stopped_by_the_reference_set(restart, identities):
    coordinator, model, hashes = restart(), START, []
    for _ in range(12):
        for agent in "abc":
            coordinator.receive(identities[agent].seal(update(-0.5, model)), NOW)
        model = released(coordinator, identities)
        hashes.append(model.sha256)
    assert model.version == 12
    assert len(set(hashes[-6:])) == 1


def test_an_expired_release_is_not_adopted(restart, identities):
    coordinator = restart()
    for agent in "abc":
        coordinator.receive(identities[agent].seal(update(0.0)), NOW)
    with pytest.raises(Refused, match="expired"):
        verify(coordinator.releases_due(NOW)["flow"], identities["a"], NOW + VALID_SECONDS + 1)
