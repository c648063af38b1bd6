"""Members of a fleet that sign what they are told to, for benchmarks and tests."""

from pathlib import Path

import numpy as np

from edge_agent.fleet.packer import Packer
from models.federation.compression import DEFAULT_COMPRESSION
from models.model import Model
from models.weights import Floats
from streams.schema.messages import Role
from streams.trust.roster import Identity
from vedette.config import load


def identity_of(config: Path, *roles: Role) -> Identity:
    keys = load(config).keys
    assert keys
    return Identity(keys, *roles or ("agent", "aggregator", "region", "responder"))


def sealed_update(agent: Identity, head: Model, delta: Floats | float) -> bytes:
    values = np.broadcast_to(np.float32(delta), head.size)
    return agent.seal(Packer(DEFAULT_COMPRESSION)(head, values, examples=100))
