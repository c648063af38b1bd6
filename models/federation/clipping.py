"""Zeroing and adaptive clipping (Andrew et al., "Differentially Private Learning with Adaptive
Clipping"), as the APT triage paper applies them.

Each bound follows a quantile of what the agents send, by a small geometric step a round, so no
single round can move it far.
"""

from math import exp
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from models.weights import Floats

CLIP_QUANTILE, ZERO_QUANTILE = 0.5, 0.98
RATE = 0.2


class Bounds(Struct, frozen=True):
    norm: float = 2.0  # longer updates are shortened to this; an honest one is about as long
    largest_value: float = 0.1  # the estimate behind the zeroing threshold

    @property
    def zeroing(self) -> float:
        return 2 * self.largest_value + 1


class Clipped(NamedTuple):
    updates: Floats
    zeroed: int
    shortened: int
    bounds: Bounds  # for the next round


def clip(updates: Floats, bounds: Bounds) -> Clipped:
    """One update a row: zero its values that are absurdly large, then bound its length."""
    absurd = np.abs(updates) > bounds.zeroing
    kept = np.where(absurd, 0, updates)
    norms = np.linalg.norm(kept, axis=1)
    scale = np.minimum(1, bounds.norm / np.maximum(norms, 1e-12))
    following = Bounds(
        _step(bounds.norm, norms, CLIP_QUANTILE),
        _step(bounds.largest_value, np.abs(updates).max(axis=1), ZERO_QUANTILE),
    )
    counts = int(absurd.any(axis=1).sum()), int((scale < 1).sum())
    return Clipped((kept * scale[:, None]).astype(np.float32), *counts, following)


def _step(bound: float, sizes: Floats, quantile: float) -> float:
    return bound * exp(-RATE * (float(np.mean(sizes <= bound)) - quantile))
