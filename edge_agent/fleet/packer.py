"""A change of weights, made into the update that leaves the site."""

from typing import TYPE_CHECKING

import numpy as np

from models.federation import compression
from models.federation.compression import Compression
from models.federation.private import privacy
from models.model import Model
from models.weights import Floats
from streams.schema.messages import Update

if TYPE_CHECKING:
    from models.federation.private.encryption import SumKey


class Packer:
    """Compresses or encrypts weight changes, and carries compression's error to the next one."""

    def __init__(self, how: Compression, sum_key: "SumKey | None" = None) -> None:
        self._how, self._sum_key = how, sum_key
        self._residuals: dict[str, Floats] = {}

    def __call__(self, head: Model, delta: Floats, examples: int, cases: bytes = b"") -> Update:
        task = head.task
        base = task.name, task.schema, head.version, head.sha256
        if self._sum_key:  # nobody else can clip it, and nothing may travel beside it
            sealed = self._sum_key.encrypt(privacy.shortened(delta, task.length))
            return Update(*base, 1, sealed, encrypted=True)
        owed = delta + self._residuals.get(task.name, np.float32(0))
        packed = compression.pack(owed, self._how)
        self._residuals[task.name] = owed - compression.unpack(packed, len(owed))
        return Update(*base, examples, packed, cases)
