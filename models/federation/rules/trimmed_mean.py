"""The trimmed mean of each value (Yin et al., "Byzantine-Robust Distributed Learning: Towards
Optimal Statistical Rates")."""

from collections.abc import Sequence

import numpy as np

from models.federation.rules.rule import Combined, Gathered
from models.weights import Floats


def combine(given: Gathered) -> Combined:
    """A fifth of the agents is cut from each end, and one of three or four."""
    agents = sum(given.members)
    return Combined(without_ends(given.updates, given.members, max(agents // 5, int(agents > 2))))


def without_ends(updates: Floats, members: Sequence[int], cut: int) -> Floats:
    """A region's value stands in the order once for each of its members."""
    agents = sum(members)
    if agents == len(updates):
        return np.asarray(np.sort(updates, axis=0)[cut : agents - cut].mean(axis=0), np.float32)
    order = np.argsort(updates, axis=0)
    reached = np.array(members, np.float32)[order].cumsum(axis=0).clip(cut, agents - cut)
    shares = np.diff(reached, axis=0, prepend=np.float32(cut)) / (agents - 2 * cut)
    return np.asarray((np.take_along_axis(updates, order, 0) * shares).sum(axis=0), np.float32)
