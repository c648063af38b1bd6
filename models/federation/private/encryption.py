"""Secure aggregation with CKKS: agents encrypt, a region adds, and only the aggregator decrypts."""

from collections.abc import Iterable
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import tenseal

from models.weights import Floats
from streams.errors import BadConfiguration, BadInput

# 109 bits of modulus are the most that SEAL allows this degree at 128-bit security.
_DEGREE, _MODULI, _SCALE = 4096, [60, 49], 2.0**36
_SLOTS = _DEGREE // 2
# The exact noise of a decryption tells of the secret key (Li and Micciancio), so it is rounded off.
_GRID = 2.0**-18
_MAGIC = b"vedette sum key 1\n"


def new_keys() -> tuple[bytes, bytes]:
    """The secret one and the public one."""
    context = tenseal.context(tenseal.SCHEME_TYPE.CKKS, _DEGREE, coeff_mod_bit_sizes=_MODULI)
    context.global_scale = _SCALE
    secret, public = (
        _MAGIC + context.serialize(True, kept, save_galois_keys=False, save_relin_keys=False)
        for kept in (True, False)
    )
    return secret, public


class SumKey:
    """A CKKS context. Only the aggregator's holds the secret key."""

    def __init__(self, path: Path, secret: bool) -> None:
        try:
            raw = path.read_bytes()
            if not raw.startswith(_MAGIC):
                raise ValueError("it is not one that `vedette init --encrypt` wrote")
            self._context = tenseal.context_from(raw.removeprefix(_MAGIC), n_threads=1)
        except (OSError, ValueError, RuntimeError) as error:
            raise BadConfiguration(f"{path} cannot be read as a sum key: {error}") from error
        if self._context.has_secret_key() != secret:
            raise BadConfiguration(
                f"{path}: the aggregator needs the secret sum key, and nobody else may have it"
            )

    def encrypt(self, values: Floats) -> bytes:
        pieces = (values[at : at + _SLOTS].tolist() for at in range(0, len(values), _SLOTS))
        return _packed(tenseal.ckks_vector(self._context, piece) for piece in pieces)

    def add(self, updates: Iterable[bytes], size: int) -> bytes:
        """Raises BadInput. Adding an encrypted zero refuses whatever could not be added later."""
        zero = self._vectors(self.encrypt(np.zeros(size, np.float32)), size)
        vectors = (self._vectors(update, size) for update in updates)
        try:
            return _packed(reduce(lambda sums, of: list(map(add, sums, of)), vectors, zero))
        except (ValueError, RuntimeError) as error:
            raise BadInput(f"the ciphertext cannot be added: {error}") from error

    def decrypt(self, raw: bytes, size: int) -> Floats:
        try:
            values = np.concatenate([vector.decrypt() for vector in self._vectors(raw, size)])
        except (ValueError, RuntimeError) as error:
            raise BadInput(f"the ciphertext cannot be decrypted: {error}") from error
        return np.asarray((values.clip(-1e9, 1e9) / _GRID).round() * _GRID, np.float32)

    def _vectors(self, raw: bytes, size: int) -> list[Any]:
        sizes = [min(_SLOTS, size - at) for at in range(0, size, _SLOTS)]
        try:
            pieces = msgspec.msgpack.decode(raw, type=list[bytes])[: len(sizes) + 1]
            vectors = [tenseal.ckks_vector_from(self._context, piece) for piece in pieces]
        except (msgspec.DecodeError, ValueError, RuntimeError) as error:
            raise BadInput(f"not a ciphertext of this fleet: {error}") from error
        if [vector.size() for vector in vectors] != sizes:
            raise BadInput("the ciphertext has not the model's size")
        return vectors


def _packed(vectors: Iterable[Any]) -> bytes:
    return msgspec.msgpack.encode([vector.serialize() for vector in vectors])
