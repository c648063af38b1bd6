"""The median of each value (Yin et al., "Byzantine-Robust Distributed Learning: Towards Optimal
Statistical Rates")."""

from models.federation.rules.rule import Combined, Gathered
from models.federation.rules.trimmed_mean import without_ends


def combine(given: Gathered) -> Combined:
    return Combined(without_ends(given.updates, given.members, (sum(given.members) - 1) // 2))
