"""Short stand-ins for updates that keep their inner products (Charikar et al., "Finding Frequent
Items in Data Streams")."""

import numpy as np

from models.weights import Floats

WIDTH = 512  # a cosine between two sketches is off by about one over its root


def sketch(rows: Floats, salt: Floats) -> Floats:
    """Whoever knew the salt could give any update any sketch."""
    size = rows.shape[1]
    signs = np.random.default_rng(salt.astype(np.int64)).choice(np.array([-1, 1], np.float32), size)
    sketches = np.zeros((len(rows), WIDTH), np.float32)
    signed = np.zeros(size + -size % WIDTH, np.float32)
    for row, into in zip(rows, sketches, strict=True):
        np.multiply(row, signs, out=signed[:size])
        signed.reshape(-1, WIDTH).sum(axis=0, out=into)
    return sketches


def unit(rows: Floats) -> Floats:
    """A row of zeros stays as it is."""
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-12), np.float32)
