"""Federated averaging (McMahan et al., "Communication-Efficient Learning of Deep Networks")."""

from collections.abc import Sequence

import numpy as np

from models.weights import Floats


def combine(updates: Floats, examples: Sequence[int]) -> Floats:
    # A count is only a claim, so it buys no more weight than the lower median's.
    cap = sorted(examples)[(len(examples) - 1) // 2]
    mean = np.average(updates, axis=0, weights=np.minimum(examples, cap))
    return np.asarray(mean, np.float32)
