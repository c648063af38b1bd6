"""The mean of what sites send, by how many examples each claims to have."""

from collections.abc import Sequence

import numpy as np

from models.weights import Floats


def weighted_mean(
    updates: Floats, examples: Sequence[int], members: Sequence[int] | int = 1
) -> Floats:
    # A count is only a claim, so it buys an agent no more weight than the lower median's.
    each = np.divide(examples, members)
    weights = np.minimum(each, np.sort(each)[(len(each) - 1) // 2]) * members
    return np.asarray(np.average(updates, axis=0, weights=weights), np.float32)
