"""A basis or an ensemble as named arrays, the form in which every model is stored and sent."""

from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from models.images.basis import Basis
from models.images.ensemble import Ensemble
from models.images.shape import COMPONENTS, WIDTH
from models.weights import Weights, from_bytes
from streams.errors import BadInput

_Names = tuple[str, tuple[str, ...]]  # of the backbone, and of the families


def of_basis(basis: Basis) -> Weights:
    names: Any = np.frombuffer(msgspec.json.encode((basis.backbone, basis.families)), np.uint8)
    return {"names": names, "mean": basis.mean, "axes": np.ascontiguousarray(basis.axes)}


def of_ensemble(ensemble: Ensemble) -> Weights:
    fitted = {"heads": ensemble.heads, "stack": ensemble.stack, "threshold": ensemble.threshold}
    return of_basis(ensemble.basis) | fitted


def to_basis(weights: Weights) -> Basis:
    backbone, families = msgspec.json.decode(weights["names"].tobytes(), type=_Names)
    return Basis(backbone, families, weights["mean"], weights["axes"])


def to_ensemble(weights: Weights) -> Ensemble:
    return Ensemble(to_basis(weights), weights["heads"], weights["stack"], weights["threshold"])


def read(raw: bytes, stacked: bool) -> Weights:
    """The shapes follow from the number of families and heads, and are checked like any model's."""
    try:
        weights = safetensors.numpy.load(raw)
        families, heads = len(to_basis(weights).families), len(weights["heads"]) if stacked else 1
    except (SafetensorError, KeyError, TypeError, msgspec.DecodeError) as error:
        raise BadInput(f"not an image model: {error}") from error
    if not (families and heads):
        raise BadInput("an image model without families or heads")
    shapes: dict[str, tuple[int, ...]] = {"mean": (WIDTH,), "axes": (WIDTH, COMPONENTS)}
    if stacked:
        shapes["heads"] = heads, COMPONENTS + 1, families
        shapes["stack"], shapes["threshold"] = (heads * families + 1, families), (1,)
    like = {name: np.empty(shape, np.float32) for name, shape in shapes.items()}
    return from_bytes(raw, like | {"names": weights["names"]})
