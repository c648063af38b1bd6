"""Takes two shapes out of an update's first layer, where it has far more of them than its peers.

A backdoor leans on a few inputs, while a real class shows in many and is still learned without
those few. "A Little Is Enough" (Baruch et al.) hides within each weight's spread, but moves all the
weights of a unit the same way, which switches the unit off.
"""

import numpy as np

from models.federation.sketch import unit
from models.model import Model
from models.weights import Floats

INPUT_EXCESS, SHIFT_EXCESS = 2.0, 3.0  # times the median update's share


def prune(updates: Floats, model: Model) -> None:
    """In place, and no update gets longer."""
    layer = _first_layer(updates, model)
    if layer is None or len(updates) < 3:
        return
    shifts = layer.mean(axis=2, keepdims=True)
    lengths = np.sqrt(np.einsum("aui,aui->a", layer, layer)).clip(1e-12)
    shares = np.linalg.norm(shifts[..., 0], axis=1) / lengths
    shifted = shares > SHIFT_EXCESS * np.median(shares)
    layer[shifted] -= shifts[shifted]

    shares = unit(np.sqrt(np.einsum("aui,aui->ai", layer, layer)))
    layer *= (shares <= INPUT_EXCESS * np.median(shares, axis=0))[:, None]


def _first_layer(updates: Floats, model: Model) -> Floats | None:
    """A view by agent, unit and input. A convolution or a shared tower has no such layer."""
    start = 0
    for _, tensor in sorted(model.learnt.items()):
        if tensor.shape[1:] == (len(model.task.features),):
            return updates[:, start : start + tensor.size].reshape(len(updates), *tensor.shape)
        start += tensor.size
    return None
