"""Two shapes that attacks leave in an update's first layer, each measured against the median
update's. A layer here is indexed by agent, unit and input."""

import numpy as np

from models.federation.robust.sketch import unit
from models.model import Model
from models.weights import Floats

INPUT_EXCESS = 2.0


def of(updates: Floats, model: Model) -> Floats | None:
    """A view of the updates. A convolution or a shared tower has no such layer."""
    start = 0
    for _, tensor in sorted(model.learnt.items()):
        if tensor.shape[1:] == (len(model.task.features),):
            return updates[:, start : start + tensor.size].reshape(len(updates), *tensor.shape)
        start += tensor.size
    return None


def shifts(layer: Floats) -> Floats:
    """How much of each update moves all of a unit's weights the same way, the median's being 1.

    That stays within each weight's spread, and yet switches the unit off (Baruch et al., "A Little
    Is Enough: Circumventing Defenses for Distributed Learning").
    """
    lengths = np.sqrt(np.einsum("aui,aui->a", layer, layer)).clip(1e-12)
    shares = np.linalg.norm(layer.sum(axis=2), axis=1) / lengths
    # Weights that move at random have a share of 1, so a smaller median is no yardstick.
    return np.asarray(shares / max(float(np.median(shares)), 1), np.float32)


def prune(layer: Floats) -> None:
    """Takes out of each update the inputs on which it leans far more than the others do.

    A backdoor needs its few. A real class shows in many, and is learned from the rest.
    """
    shares = unit(np.sqrt(np.einsum("aui,aui->ai", layer, layer)))
    layer *= (shares <= INPUT_EXCESS * np.median(shares, axis=0))[:, None]
