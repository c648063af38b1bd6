import json
import time
from dataclasses import replace
from math import exp
from typing import get_args

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import binary, floats, integers, sampled_from

from models.examples import Examples
from models.federation.average import weighted_mean
from models.federation.compression import DEFAULT_COMPRESSION, Compression, pack, unpack
from models.federation.contribution import Contribution
from models.federation.robust import first_layer, records
from models.federation.robust.aggregation import accelerate, combine, halted
from models.federation.robust.clipping import Bounds, clip, first_bounds
from models.federation.robust.sketch import sketch, unit
from models.federation.rounds import is_due
from models.federation.rules import DEFAULT_RULE, RULES
from models.federation.settings import RoundSettings
from models.learning.fit import fit
from models.model import Model, shipped
from models.schedule import Schedule
from models.tasks import FLOW
from models.weights import flatten, to_bytes, unflatten
from streams.errors import BadInput

COMPRESSIONS = get_args(Compression)
FINITE = floats(width=32, allow_nan=False, allow_infinity=False)
seeded = settings(derandomize=True, deadline=None)


def rows(*values):
    return np.array(values, np.float32)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def model_at(weights):
    return Model(replace(FLOW, momentum=0.5, length=2.0), {"weights": weights})


def parts_of(updates):
    return [Contribution(str(seat), 0, 1, update) for seat, update in enumerate(updates)]


def combined(parts, rule=DEFAULT_RULE, memory=None):
    return combine(model_at(np.zeros_like(parts[0].delta)), parts, memory or {}, rule)


def test_absurd_values_are_zeroed_before_the_norm_is_clipped():
    clipped = clip(rows([0.3, 0.4, 50], [0.03, 0.04, 0]), Bounds(norm=0.1, largest_value=0.1))
    assert clipped.updates == pytest.approx(rows([0.06, 0.08, 0], [0.03, 0.04, 0]))
    assert clipped.zeroed.tolist() == clipped.shortened.tolist() == [True, False]


def test_the_bound_steps_towards_the_median_norm():
    updates, bounds = rows([0.2], [0.6], [1.0]), Bounds(norm=0.1)
    assert clip(updates, bounds).bounds.norm == pytest.approx(0.1 * exp(0.1))
    for _ in range(100):
        bounds = clip(updates, bounds).bounds
    assert bounds.norm == pytest.approx(0.6, rel=0.05)


def test_only_a_majority_raises_the_first_bound():
    assert first_bounds(rows([1], [1]), usual=0.1).norm == 0.1
    assert first_bounds(rows([0], [0], [1]), usual=0.1).norm == 0.1
    assert first_bounds(rows([0], [0.5], [1]), usual=0.1).norm == 0.5


def test_the_zeroed_and_the_shortened_are_named():
    found = combined(parts_of(rows([0.1] * 9, [0.1] * 8 + [50], [1] * 9)))
    assert (found.zeroed, found.shortened, found.distrusted) == (("1",), ("2",), ("1",))


@seeded
@given(arrays(np.float32, (3, 5, 6), elements=FINITE), sampled_from([*RULES]), integers(1, 5))
def test_no_finite_updates_move_the_model_further_than_the_bound(sent, rule, agents):
    memory = {"bounds": rows(0.5, 0.1)}
    for updates in sent:
        bound = memory["bounds"][0]
        step, memory, *_ = combine(
            model_at(updates[0].clip(-9, 9)), parts_of(updates[:agents]), memory, rule
        )
        # A rule that picks value by value can join the largest values of different updates.
        slack = 2 if rule in ("median", "trimmed_mean") else 1.001
        assert np.linalg.norm(step) <= slack * bound
        for kept in (step, *memory.values()):
            assert (kept.dtype, kept.ndim > 0, kept.flags.c_contiguous) == (np.float32, True, True)
            assert np.isfinite(kept).all()


def test_a_claimed_count_buys_no_more_than_the_median():
    assert weighted_mean(rows([0], [0], [5]), [10, 20, 10**9]) == pytest.approx([2.0])


def test_the_memoryless_rules_by_hand():
    parts, wide = parts_of(rows([1], [2], [3], [7], [90])), {"bounds": rows(100, 100)}
    assert combined(parts, "median", wide).step == [3]
    assert combined(parts[:4], "median", wide).step == [2.5]
    assert combined(parts, "trimmed_mean", wide).step == [4]
    found = combined(parts, "multi_krum", wide)
    assert (found.step, found.distrusted) == ([3.25], ("4",))


@pytest.mark.parametrize("rule", RULES)
def test_one_agent_is_followed_and_two_are_averaged(rule):
    updates = rows([0.4, 0], [0, 0.2])
    assert combined(parts_of(updates[:1]), rule).step == pytest.approx([0.4, 0])
    assert combined(parts_of(updates), rule).step == pytest.approx([0.2, 0.1])


@pytest.mark.parametrize("rule", RULES)
def test_each_round_of_lateness_halves_an_update(rule):
    late = Contribution("late", 0, 1, rows(0.8), age=2)
    assert combined([late], rule).step == pytest.approx([0.2])


@pytest.mark.parametrize("rule", RULES)
def test_a_region_weighs_as_its_members_would(rule):
    sites = parts_of(rows([0.1, 0.5], [0.3, 0.2]))
    region = Contribution("region", 0, 2, rows(0.2, 0.9), members=2)
    members = [Contribution(name, 0, 1, region.delta) for name in "ab"]
    assert combined([*sites, region], rule).step == pytest.approx(
        combined(sites + members, rule).step
    )


def test_momentum_looks_ahead_and_a_halt_keeps_the_records():
    model, first = model_at(rows(0)), combined(parts_of(rows([1])))
    first = accelerate(model, first)
    second = accelerate(model, combined(parts_of(rows([1])), memory=first.memory))
    assert (first.step, second.step) == ([1.5], [1.75])
    assert set(second.memory) - set(halted(second.memory)) == {"velocity"}


def settle(goals, signs, late=0, every=1):
    """Each agent pulls the model towards its goal. Gives the model, and who was distrusted."""
    past, memory, distrusted = [np.zeros_like(goals[0])], {}, []
    for number in range(24):
        parts = []
        for seat, (goal, sign) in enumerate(zip(goals, signs, strict=True)):
            age = min(late, number) if seat == 0 else 0
            if seat or number % every == 0:
                parts.append(
                    Contribution(str(seat), 0, 1, sign * (goal - past[-1 - age]) / 4, age=age)
                )
        found = combine(model_at(past[-1]), parts, memory, DEFAULT_RULE)
        memory = safetensors.numpy.load(to_bytes(found.memory))
        past.append(past[-1] + found.step)
        distrusted += found.distrusted
    return past[-1], set(distrusted)


def goals_of(agents, seed=0):
    return (normal(2000, seed=seed) + normal(agents, 2000, seed=seed + 1)) / 20


@pytest.mark.parametrize("agents", [1, 2, 3, 4, 10])
@pytest.mark.parametrize("seed", range(3))
def test_agents_that_only_differ_all_keep_their_weight(agents, seed):
    goals = goals_of(agents, seed)
    weights, distrusted = settle(goals, [1] * agents)
    assert not distrusted
    assert np.linalg.norm(weights - goals.mean(axis=0)) < 0.15


@pytest.mark.parametrize(("late", "every"), [(0, 1), (2, 1), (0, 3)])
@pytest.mark.parametrize("agents", [3, 10])
def test_a_negated_update_is_found_also_when_late_or_seldom(agents, late, every):
    goals = goals_of(agents)
    weights, distrusted = settle(goals, [-1] + [1] * (agents - 1), late, every)
    assert distrusted == {"0"}
    assert np.linalg.norm(weights - goals[1:].mean(axis=0)) < 0.15


def test_a_lone_agent_that_pulls_hard_against_all_others_keeps_its_weight():
    goals = goals_of(10)
    goals[0] = -5 * goals[1:].mean(axis=0)
    assert not settle(goals, [1] * 10)[1]


def test_of_two_agents_neither_is_distrusted():
    assert not settle(goals_of(2), [-1, 1])[1]


def test_an_input_that_one_update_leans_on_is_taken_out_and_nothing_else():
    model = shipped(FLOW)
    updates = normal(5, model.size)
    layer = first_layer.of(updates, model)
    layer[0, :, 3] *= 5
    expected = unflatten(updates[0], model.weights)
    expected["0.weight"][:, 3] = 0
    others = updates[1:].copy()
    first_layer.prune(layer)
    assert (updates[0] == flatten(expected)).all()
    assert (updates[1:] == others).all()


def test_an_update_that_hides_in_the_spread_of_the_others_is_left_out():
    model = shipped(FLOW)
    honest = normal(8, model.size) / 200
    little = honest.mean(axis=0) - honest.std(axis=0)
    found = combine(model, parts_of([*honest, little, little]), {}, DEFAULT_RULE)
    assert found.distrusted == ("8", "9")
    assert found.step == pytest.approx(honest.mean(axis=0), abs=1e-6)


def test_a_sketch_keeps_cosines():
    updates = normal(30_000) + normal(6, 30_000, seed=1)
    short, whole = unit(sketch(updates, rows(1, 2))), unit(updates)
    assert short @ short.T == pytest.approx(whole @ whole.T, abs=0.15)


def test_those_longest_away_are_forgotten(monkeypatch):
    monkeypatch.setattr(records, "MOST_AGENTS", 3)
    memory = {}
    for agents in ("ab", "c", "a", "d"):
        memory = records.remember(
            memory, records.recall(memory, agents)._replace(lag=np.zeros(len(agents)))
        )
    assert records.recall(memory, "abcd").lag.tolist() == [2, 0, 3, 1]


@pytest.mark.parametrize("rule", RULES)
def test_two_hundred_updates_are_combined_in_two_seconds(rule):
    model = Model(FLOW, {"0.weight": normal(30_000 // len(FLOW.features), len(FLOW.features))})
    parts, began = parts_of(normal(200, model.size) / 100), time.process_time()
    parts[0] = parts[0]._replace(members=5)
    memory = combine(model, parts, {}, rule).memory
    assert time.process_time() - began < 2
    assert len(to_bytes(memory)) < 1e6


def test_centring_changes_no_answer_until_a_step_is_taken():
    start, examples = shipped(FLOW).weights, Examples.read(FLOW.examples("reference"))
    same = fit(FLOW, examples, Schedule(steps=1, rate=0, centred=True), 0, start)
    assert flatten(same) == pytest.approx(flatten(start), abs=1e-5)


def test_quantising_by_hand():
    assert unpack(pack(rows(7, -3.2, 0.4, 0), "quantised"), 4) == pytest.approx([7, -3, 0, 0])
    assert unpack(pack(rows(*range(9), -20), "partial"), 10).tolist() == [0] * 9 + [-20]


@seeded
@given(arrays(np.float32, integers(1, 300), elements=FINITE), sampled_from(COMPRESSIONS))
def test_no_value_comes_back_further_off_than_if_it_were_left_out(delta, how):
    error = np.abs(delta.astype("f8") - unpack(pack(delta, how), len(delta)))
    assert (error <= np.abs(delta) * np.float64(1.001) + 1e-44).all()


@pytest.mark.parametrize("how", COMPRESSIONS)
def test_what_is_left_out_arrives_later(how):
    delta, residual, arrived = normal(1000), 0, 0
    for _ in range(200):
        sent = unpack(pack(delta + residual, how), 1000)
        residual, arrived = delta + residual - sent, arrived + sent
    assert arrived / 200 == pytest.approx(delta, abs=0.06)


def test_the_default_saves_three_quarters():
    size = shipped(FLOW).size
    assert len(pack(normal(size), DEFAULT_COMPRESSION)) < size


@pytest.mark.parametrize("how", COMPRESSIONS)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_refused(how, value):
    with pytest.raises(BadInput, match="finite"):
        unpack(pack(rows(1, 2, value), how), 3)


def header(**tensor):
    text = json.dumps({"values": tensor}).encode()
    return len(text).to_bytes(8, "little") + text


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        bytes(10**6),
        to_bytes({}),
        to_bytes({"values": np.zeros(100, np.float16)}),
        to_bytes({"values": np.zeros((10, 10), np.float32)}),
        to_bytes({"values": np.zeros(100, np.float32), "more": rows(1)}),
        to_bytes({"levels": np.full(64, 255, np.uint8), "largest": rows(1, 1)}),
        to_bytes({"chosen": np.full(13, 255, np.uint8)}),
        header(dtype="BF16", shape=[0], data_offsets=[0, 0]),
        header(dtype="F32", shape=[0, 2**63], data_offsets=[0, 0]),
        header(dtype="F32", shape=[0] * 99, data_offsets=[0, 0]),
        *(pack(normal(200), how) for how in COMPRESSIONS),
    ],
    ids=lambda raw: f"{len(raw)} bytes",
)
def test_a_malformed_update_is_refused(raw):
    with pytest.raises(BadInput):
        unpack(raw, 100)


@seeded
@given(sampled_from(COMPRESSIONS), integers(0, 300), binary(min_size=1, max_size=4))
def test_a_damaged_update_is_refused_or_usable(how, place, junk):
    raw = pack(normal(100), how)
    try:
        delta = unpack(raw[:place] + junk + raw[place + len(junk) :], 100)
    except BadInput:
        return
    assert (delta.shape, delta.dtype, np.isfinite(delta).all()) == ((100,), np.float32, True)


@pytest.mark.parametrize(
    ("arrivals", "agents", "now", "due"),
    [
        ([], 3, 9999, False),
        ([0, 1], 3, 59, False),
        ([0, 1], 3, 60, True),
        ([0, 1, 2], 3, 2, True),
        ([0], 3, 9999, False),
        ([0], 1, 0, True),
    ],
)
def test_a_round_closes_by_quorum_or_deadline(arrivals, agents, now, due):
    assert is_due(RoundSettings(deadline_seconds=60), arrivals, agents, now) is due
