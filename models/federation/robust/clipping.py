"""Zeroing and adaptive clipping (Andrew et al., "Differentially Private Learning with Adaptive
Clipping"), as the APT triage paper applies them.

Each bound follows a quantile of what the agents send, by a small geometric step a round, so no
single round can move it far.
"""

from collections.abc import Sequence
from math import exp
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from models.weights import Floats

CLIP_QUANTILE, ZERO_QUANTILE = 0.5, 0.98
RATE = 0.2
LOWEST, HIGHEST = 1e-6, 1e6  # however long a bound is pushed, it can come back

Mask = NDArray[np.bool_]
Rows = Floats | Sequence[Floats]


class Bounds(Struct, frozen=True):
    """The adaptive limits on an update's length and on its largest value."""

    norm: float  # longer updates are shortened to this
    largest_value: float = 0.1  # the estimate behind the zeroing threshold

    @property
    def zeroing(self) -> float:
        return 2 * self.largest_value + 1


class Clipped(NamedTuple):
    """A round's updates after zeroing and clipping, and the next round's bounds."""

    updates: Floats
    lengths: Floats  # before shortening
    zeroed: Mask
    shortened: Mask
    bounds: Bounds  # for the next round


def first_bounds(updates: Rows, usual: float) -> Bounds:
    """The task's usual length, unless most of three or more updates are longer."""
    if len(updates) < 3:
        return Bounds(usual)
    norms = sorted(_length(update.clip(-1, 1)) for update in updates)
    return Bounds(max(usual, float(norms[(len(norms) - 1) // 2])))


def clip(updates: Rows, bounds: Bounds) -> Clipped:
    """One update a row: zero its values that are absurdly large, then bound its length."""
    kept = np.array(updates, np.float32)
    largest, norms = np.empty((2, len(kept)), np.float32)
    # Row by row, or every step would take as much memory again as a large fleet's updates.
    for number, row in enumerate(kept):
        sizes = np.abs(row)
        row[sizes > bounds.zeroing] = 0
        largest[number], norms[number] = sizes.max(), _length(row)
        row *= bounds.norm / np.maximum(norms[number], bounds.norm)
    following = Bounds(
        _step(bounds.norm, norms, CLIP_QUANTILE),
        _step(bounds.largest_value, largest, ZERO_QUANTILE),
    )
    return Clipped(kept, norms, largest > bounds.zeroing, norms > bounds.norm, following)


def _length(update: Floats) -> np.float32:
    return np.float32(np.linalg.norm(update, axis=0))


def _step(bound: float, sizes: Floats, quantile: float) -> float:
    moved = bound * exp(-RATE * (float(np.mean(sizes <= bound)) - quantile))
    return min(max(moved, LOWEST), HIGHEST)
