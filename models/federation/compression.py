"""Updates as they travel."""

from typing import Literal

import numpy as np

from models.weights import Floats, from_bytes, to_bytes

Compression = Literal["none"]
DEFAULT_COMPRESSION: Compression = "none"


def pack(delta: Floats, how: Compression) -> bytes:
    """What `unpack` does not give back, the sender adds to its next update."""
    return to_bytes({"values": delta})


def unpack(raw: bytes, size: int) -> Floats:
    """Raises BadInput."""
    return from_bytes(raw, like={"values": np.zeros(size, np.float32)})["values"]
