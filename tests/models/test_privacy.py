import numpy as np
import pytest

from models.federation.contribution import Contribution
from models.federation.private import privacy


def parts(*deltas):
    return [Contribution("", 0, 10**n, np.array(d, np.float32)) for n, d in enumerate(deltas)]


def test_one_agent_moves_the_sum_by_at_most_the_bound_whatever_it_claims():
    mean = privacy.bounded_mean(parts([0.1, 0], [3e30, 4e30]), length=1.0, noise=0.0)
    assert mean == pytest.approx([0.35, 0.4])


def test_the_noise_is_gaussian_of_the_stated_spread_and_never_repeats():
    zeros = parts(*np.zeros((4, 200_000)))
    first, second = (privacy.bounded_mean(zeros, length=0.5, noise=2.0) for _ in range(2))
    assert first.std() == pytest.approx(2.0 * 0.5 / 4, rel=0.02)
    assert np.mean(np.abs(first) > 2 * first.std()) == pytest.approx(0.0455, abs=0.005)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.02


def test_rounds_compose_as_one_round_with_less_noise():
    assert privacy.spent({4.0: 16}, 1e-5) == pytest.approx(privacy.spent({1.0: 1}, 1e-5))
    assert privacy.spent({1.0: 1}, 1e-5) == pytest.approx(4.73, abs=0.05)
    assert privacy.spent({}, 1e-5) == 0
