"""The median of each value (Yin et al., "Byzantine-Robust Distributed Learning: Towards Optimal
Statistical Rates")."""

from collections.abc import Sequence

from models.federation.rules.trimmed_mean import without_ends
from models.weights import Floats


def combine(updates: Floats, members: Sequence[int]) -> Floats:
    return without_ends(updates, members, (sum(members) - 1) // 2)
