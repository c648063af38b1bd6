from math import exp

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import floats

from models.federation.clipping import Bounds, clip
from models.federation.rounds import is_due
from models.federation.rules import mean as fedavg
from models.federation.settings import RoundSettings


def rows(*values):
    return np.array(values, np.float32)


def test_absurd_values_are_zeroed_before_the_norm_is_clipped():
    clipped = clip(rows([0.3, 0.4, 50], [0.03, 0.04, 0]), Bounds(norm=0.1, largest_value=0.1))
    assert clipped.updates == pytest.approx(rows([0.06, 0.08, 0], [0.03, 0.04, 0]))
    assert (clipped.zeroed, clipped.shortened) == (1, 1)


def test_the_bound_steps_towards_the_median_norm():
    updates, bounds = rows([0.2], [0.6], [1.0]), Bounds(norm=0.1)
    assert clip(updates, bounds).bounds.norm == pytest.approx(0.1 * exp(0.1))
    for _ in range(100):
        bounds = clip(updates, bounds).bounds
    assert bounds.norm == pytest.approx(0.6, rel=0.05)


@given(arrays(np.float32, (4, 6), elements=floats(width=32, allow_nan=False, allow_infinity=False)))
def test_no_finite_updates_move_the_model_further_than_the_bound(updates):
    step = fedavg.combine(clip(updates, Bounds(norm=0.5)).updates, [1, 10, 100, 2**31])
    assert np.linalg.norm(step) <= 0.5001


def test_a_claimed_count_buys_no_more_than_the_median():
    assert fedavg.combine(rows([0], [0], [5]), [10, 20, 10**9]) == pytest.approx([2.0])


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
