"""Multi-Krum (Blanchard et al., "Machine Learning with Adversaries: Byzantine Tolerant Gradient
Descent"): the mean of the updates that lie nearest to their neighbours."""

from collections.abc import Sequence

import numpy as np

from models.federation.clipping import Mask
from models.weights import Floats


def combine(updates: Floats, members: Sequence[int]) -> tuple[Floats, Mask]:
    """The step, and the fifth of the updates that it leaves out."""
    count, feared = len(updates), len(updates) // 5
    squares = np.einsum("ij,ij->i", updates, updates)
    distances = np.sort(squares[:, None] + squares - 2 * (updates @ updates.T), axis=1)
    scores = distances[:, 1 : count - feared - 1].sum(axis=1)  # the nearest is the update itself
    left_out = np.zeros(count, bool)
    left_out[np.argsort(scores, kind="stable")[count - feared :]] = True
    weights = np.where(left_out, 0, members).astype(np.float32)
    return weights @ updates / weights.sum(), left_out
