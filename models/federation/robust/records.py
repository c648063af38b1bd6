"""What the aggregator remembers of each agent from round to round: about 2 kB, for a bounded
number of agents."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.federation.robust.sketch import WIDTH
from models.weights import Floats, Weights

MOST_AGENTS = 12_000  # beyond it, those that have been away longest are forgotten
KEY_WORDS = 8


class Records(NamedTuple):
    """A row for each agent, the most recently heard first. A newcomer's is all zeros."""

    key: Floats  # a hash of its name
    latest: Floats  # the sketch of its last update
    lag: Floats  # rounds since the model from which that update started
    contrary: Floats  # see `rules.reputation`


def words(data: bytes) -> Floats:
    """A hash in pieces small enough for a float to hold exactly."""
    digest = hashlib.blake2b(data, digest_size=2 * KEY_WORDS).digest()
    return np.frombuffer(digest, "<u2").astype(np.float32)


def recall(memory: Weights, agents: Sequence[str]) -> Records:
    stored = _stored(memory)
    rows = {key.tobytes(): row for row, key in enumerate(stored.key)}
    found = _blank(len(agents))._replace(key=np.stack([words(name.encode()) for name in agents]))
    places = np.array([rows.get(key.tobytes(), -1) for key in found.key])
    for ours, theirs in zip(found, stored, strict=True):
        ours[places >= 0] = theirs[places[places >= 0]]
    return found


def remember(memory: Weights, heard: Records) -> Weights:
    """Ends a round."""
    stored, keys = _stored(memory), {key.tobytes() for key in heard.key}
    away = np.array([key.tobytes() not in keys for key in stored.key], bool)
    joined = Records._make(
        np.concatenate([ours, theirs[away]], dtype=np.float32)[:MOST_AGENTS]
        for ours, theirs in zip(heard, stored, strict=True)
    )
    joined = joined._replace(lag=joined.lag + 1)
    return memory | {f"agents.{name}": column for name, column in joined._asdict().items()}


def _stored(memory: Weights) -> Records:
    blank = _blank(0)._asdict()
    return Records._make(memory.get(f"agents.{name}", none) for name, none in blank.items())


def _blank(count: int) -> Records:
    shapes = (KEY_WORDS,), (WIDTH,), (), ()
    return Records._make(np.zeros((count, *shape), np.float32) for shape in shapes)
