"""Multi-Krum (Blanchard et al., "Machine Learning with Adversaries: Byzantine Tolerant Gradient
Descent"): the mean of the updates that lie nearest to their neighbours."""

import numpy as np

from models.federation.rules.rule import Combined, Gathered


def combine(given: Gathered) -> Combined:
    """A fifth of the updates is left out."""
    updates = given.updates
    count, feared = len(updates), len(updates) // 5
    squares = np.einsum("ij,ij->i", updates, updates)
    distances = np.sort(squares[:, None] + squares - 2 * (updates @ updates.T), axis=1)
    scores = distances[:, 1 : count - feared - 1].sum(axis=1)  # the nearest is the update itself
    left_out = np.zeros(count, bool)
    left_out[np.argsort(scores, kind="stable")[count - feared :]] = True
    weights = np.where(left_out, 0, given.members).astype(np.float32)
    return Combined(weights @ updates / weights.sum(), left_out)
