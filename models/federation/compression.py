"""Updates as they travel: whole, in four bits a value, or only the largest tenth in four bits.

What is lost is sent later (Karimireddy et al., "Error Feedback Fixes SignSGD and other Gradient
Compression Schemes").
"""

from typing import Any, Literal

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from models.weights import Floats
from streams.errors import BadInput

Compression = Literal["none", "quantised", "partial"]
DEFAULT_COMPRESSION: Compression = "quantised"
BLOCK = 64  # values that share a scale, so that a large one coarsens only its neighbours
LEVELS = 7  # on each side of zero
PARTIAL_SHARE = 0.1
HEADER_BYTES = 512

Tensors = dict[str, NDArray[Any]]


def pack(delta: Floats, how: Compression) -> bytes:
    """What `unpack` does not give back, the sender adds to its next update."""
    if how == "none":
        return safetensors.numpy.save({"values": np.ascontiguousarray(delta, np.float32)})
    if how == "quantised":
        return safetensors.numpy.save(_quantised(delta))
    count = max(1, round(PARTIAL_SHARE * len(delta)))
    chosen = np.zeros(len(delta), bool)
    chosen[np.argpartition(np.abs(delta), -count)[-count:]] = True
    return safetensors.numpy.save({"chosen": np.packbits(chosen), **_quantised(delta[chosen])})


def unpack(raw: bytes, size: int) -> Floats:
    """Raises BadInput."""
    if len(raw) > 4 * size + HEADER_BYTES:
        raise BadInput("the update is larger than the model")
    try:
        tensors = safetensors.numpy.load(raw)
    except (SafetensorError, KeyError, ValueError) as error:  # a type or shape that numpy lacks
        raise BadInput(f"not safetensors: {error}") from error
    if "values" in tensors:
        delta = _take(tensors, "values", np.float32, size)
    elif "chosen" in tensors:
        bits = _take(tensors, "chosen", np.uint8, -(-size // 8))
        places = np.flatnonzero(np.unpackbits(bits, count=size))
        delta = np.zeros(size, np.float32)
        delta[places] = _restored(tensors, len(places))
    else:
        delta = _restored(tensors, size)
    if tensors:
        raise BadInput("the update holds a tensor that has no use")
    if not np.isfinite(delta).all():
        raise BadInput("a value is not finite")
    return delta


def _quantised(values: Floats) -> Tensors:
    blocks = np.pad(values.astype(np.float32), (0, -len(values) % BLOCK)).reshape(-1, BLOCK)
    largest = np.abs(blocks).max(axis=1)
    with np.errstate(invalid="ignore"):  # a block of zeros, or one that `unpack` will refuse
        shares = np.nan_to_num(blocks / largest[:, None]).ravel()
    levels = (np.rint(LEVELS * shares) + LEVELS).astype(np.uint8)
    return {"levels": levels[::2] << 4 | levels[1::2], "largest": largest}


def _restored(tensors: Tensors, size: int) -> Floats:
    blocks = -(-size // BLOCK)
    pairs = _take(tensors, "levels", np.uint8, blocks * BLOCK // 2)
    largest = _take(tensors, "largest", np.float32, blocks)
    levels = np.stack([pairs >> 4, pairs & 15], axis=1).reshape(blocks, BLOCK)
    if (levels > 2 * LEVELS).any() or not np.isfinite(largest).all():
        raise BadInput("a value is not finite, or out of range")
    shares = (levels.astype(np.float32) - LEVELS) / LEVELS
    return np.asarray(shares * largest[:, None], np.float32).ravel()[:size]


def _take(tensors: Tensors, name: str, kind: type, size: int) -> NDArray[Any]:
    tensor = tensors.pop(name, None)
    if tensor is None or tensor.dtype != kind or tensor.shape != (size,):
        raise BadInput("the tensors' names, shapes or types are not the model's")
    return tensor
