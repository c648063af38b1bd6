from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.model import shipped
from models.policy.layout import FEATURES, RECONNAISSANCE, RECOVERY, RESPONSE, WAIT
from models.policy.picture import Picture, choice
from models.policy.stages import BITS, stage_of
from models.policy.topology import topology_of
from models.runtime.inference import Scorer
from models.tasks import FLOW, POLICY, SIGNALS
from streams.schema.findings import Attack, Severity


def chain(importance, **more):
    links = np.eye(len(importance), k=1, dtype=bool)[None]
    return Picture(topology_of(np.array([importance]), links, 0.8, **more))


def fact(picture, name):
    return picture.rows()[0, :, FEATURES.index(name)].tolist()


def test_hops_count_the_way_to_the_most_important_host():
    assert chain([0.1, 1, 0.1, 10, 0.1]).topology.hops.tolist() == [[3, 2, 1, 0, 1]]


def test_a_restored_host_loses_its_decoys_but_the_intruder_still_knows_them():
    picture = chain([0.1, 10], exposure=np.array([[[1, 0.25]] * 2]))
    first, none = np.array([[True, False]]), np.zeros((1, 2), bool)
    picture.act(np.array([RECONNAISSANCE]), np.array([0]))
    picture.see(first, none, none)
    picture.see(none, first, none)
    assert fact(picture, "suspected") == [1, 0]
    picture.act(np.array([RECOVERY]), np.array([0]))
    assert fact(picture, "suspected") == [0, 0]
    assert fact(picture, "exposure") == [1, 1]
    assert fact(picture, "exposure when probed") == [0.25, 1]


@pytest.mark.parametrize(
    ("behaviour", "tactic", "stage"),
    [("ics", "TA0102", "impact"), ("alert", "TA0011", "c2"), ("unknown", "", "anomaly")],
)
def test_a_findings_stage_goes_by_its_behaviour_and_then_by_its_tactic(behaviour, tactic, stage):
    finding = SimpleNamespace(behaviour=behaviour, attack=Attack(tactic))
    assert stage_of(finding) == BITS[stage]


def test_every_class_of_traffic_has_a_stage():
    classes = {*FLOW.classes, *SIGNALS.classes} - {"normal"}
    assert all(stage_of(SimpleNamespace(behaviour=name, attack=None)) for name in classes)


def test_the_stages_of_a_suspected_host_are_those_of_its_entry_since_it_was_contained():
    picture = chain([0.1, 10])
    first, none = np.array([[True, False]]), np.zeros((1, 2), bool)
    picture.see(first, none, none, BITS["scan"])
    picture.see(none, first, none, BITS["anomaly"], Severity.HIGH)
    picture.see(first, none, none, BITS["exploit"], Severity.CRITICAL)
    assert picture.stages.tolist() == [[BITS["anomaly"], 0]]
    assert fact(picture, "severity") == [1, 0]
    picture.act(np.array([RESPONSE]), np.array([0]))
    picture.see(none, first, none, BITS["c2"])
    assert picture.stages.tolist() == [[BITS["c2"], 0]]
    assert fact(picture, "severity") == [0, 0]


def test_many_small_matters_do_not_outweigh_a_grave_one():
    chances = np.zeros((1, 8, WAIT + 1), np.float32)
    chances[0, :7, RECONNAISSANCE], chances[0, 7, RESPONSE] = 0.1, 0.3
    assert choice(chances) == (RESPONSE, 7)
    chances[0, :, WAIT] = 0.1
    assert choice(chances)[0] == WAIT


@given(st.integers(1, 70), st.integers(0, 1000))
def test_the_policy_takes_any_hosts_in_any_order_and_disrupts_only_the_suspected(hosts, seed):
    draw = np.random.default_rng(seed)
    picture = chain(draw.choice([0.1, 1, 10], hosts), blind=0.1)
    for _ in range(3):
        picture.see(*(draw.random((3, 1, hosts)) < 0.1))
    policy, rows, order = Scorer(shipped(POLICY)), picture.rows(), draw.permutation(hosts)
    chances = policy(rows)[0]
    assert chances.sum() == pytest.approx(1, abs=0.02)
    assert not chances[~picture.suspected[0]][:, [RESPONSE, RECOVERY]].any()
    assert np.ptp(chances[:, WAIT]) == 0
    columns = [*range(len(FEATURES)), *(len(FEATURES) + order)]
    assert policy(rows[:, order][:, :, columns])[0] == pytest.approx(chances[order], abs=2e-3)
