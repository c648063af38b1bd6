import numpy as np
import pytest
from msgspec.structs import replace

from bench.rig.simulated_agents import identity_of
from edge_agent.fleet.packer import Packer
from models.federation.private.encryption import SumKey
from models.weights import flatten
from streams.errors import BadConfiguration, BadInput
from streams.kafka.topics import Bus
from streams.schema.messages import Update
from streams.trust.chunks import Assembler
from tests.aggregator.hub import START, Hub, update
from vedette.config import load
from vedette.fleet.guarantees import check_guarantees
from vedette.fleet.provisioning import provision_fleet


def tiers(folder, encrypt):
    configs = provision_fleet(folder, "abcd", Bus(), "north", encrypt)
    secret = SumKey(folder / "aggregator" / "sum.key", True) if encrypt else None
    public = SumKey(folder / "sum.pub", False) if encrypt else None
    return Hub(configs["aggregator"], secret), Hub(configs["region-north"], public), public


def relay(region, top):
    region.tick()
    for message in (each for each in region.sent if each.upward):
        top.tier.receive_update(message.value, top.now)
    top.tick()
    for message in (each for each in top.sent if each.kind == "models"):
        region.tier.receive_release(message.value, top.now)
    return region.tick()


def test_the_encrypted_sum_equals_the_plain_one_through_three_tiers(tmp_path):
    deltas = np.random.default_rng(0).normal(0, 1e-3, (4, START.size)).astype(np.float32)
    heads = []
    for encrypt in (False, True):
        top, region, public = tiers(tmp_path / str(encrypt), encrypt)
        for site, delta in zip("abcd", deltas, strict=True):
            region.send(site, Packer("none", public)(START, delta, 100))
            region.restart()
        assert relay(region, top) == {"head": 1}
        assert top.status().versions[-1].updates == 4
        heads.append(flatten(region.releases["head"].weights))
    assert np.abs(heads[0] - flatten(START.weights)).max() > 1e-3
    assert heads[1] == pytest.approx(heads[0], abs=2e-6)


def test_no_sum_of_under_three_is_made_or_decrypted(tmp_path):
    top, region, public = tiers(tmp_path, encrypt=True)
    one = Packer("none", public)(START, np.zeros(START.size, np.float32), 100)
    top.send("a", one)
    top.tier.receive_update(region.tier.identity.seal(replace(one, members=2)), top.now)
    assert top.status().updates == 0
    region.send("a", one)
    region.send("b", one)
    region.send("c", update(0.0))
    region.send("c", replace(one, tensors=one.tensors[:-5000]))
    region.tick(9999)
    assert not any(message.upward for message in region.sent)


def test_a_region_says_its_update_again_after_a_death_and_never_makes_a_second(tmp_path):
    _, region, _ = tiers(tmp_path, encrypt=False)
    region.play_round(1e-4, "abc")
    region.tick(600)
    (first,) = (message.value for message in region.sent if message.upward)
    region.restart()
    region.send("d", update(0.1))
    region.tick(9999)
    assert [message.value for message in region.sent if message.upward] == [first]
    trust = region.tier.identity
    assert trust.unseal(Assembler(trust).add(first), Update, "region")[1].members == 3


def test_the_aggregator_refuses_a_sum_that_is_too_long_and_a_region_cannot_decrypt(tmp_path):
    top, region, public = tiers(tmp_path, encrypt=True)
    huge = public.encrypt(np.ones(START.size, np.float32))
    forwarded = update(0.0, tensors=huge, encrypted=True, members=3)
    top.tier.receive_update(region.tier.identity.seal(forwarded), top.now)
    assert top.status().updates == 0
    with pytest.raises(BadInput):
        public.decrypt(huge, START.size)
    with pytest.raises(BadConfiguration, match="nobody else"):
        SumKey(tmp_path / "aggregator" / "sum.key", secret=False)


@pytest.mark.parametrize(
    ("encrypt", "member", "changes", "cause"),
    [
        (True, "aggregator", {"aggregator.rounds.rule": "median"}, "must be mean"),
        (True, "region-north", {"aggregator.rounds.privacy.epsilon": 8}, "not for a region"),
        (
            False,
            "aggregator",
            {"aggregator.rounds": {"rule": "mean", "privacy": {"epsilon": 8}}},
            "must sum",
        ),
        (False, "aggregator", {"aggregator.upstream.brokers": "x:1"}, "region's key"),
    ],
)
def test_settings_that_void_a_guarantee_are_refused(tmp_path, encrypt, member, changes, cause):
    config = provision_fleet(tmp_path, "abc", Bus(), "north", encrypt)[member]
    check_guarantees(load(config), identity_of(config))
    with pytest.raises(BadConfiguration, match=cause):
        check_guarantees(load(config, changes), identity_of(config))
