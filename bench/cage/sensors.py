"""CybORG's observations as signs. Both ways read only what it gives to the defender."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.cage.network import SSH, Network, Services
from models.policy.picture import Index
from models.policy.stages import BITS
from models.policy.topology import Mask
from models.training.policy.sites import CONTROL, NOTHING
from streams.schema.findings import Severity

_CHANNEL = 4444  # the port that a shell calls back to


class Signs(NamedTuple):
    """The arguments of `Picture.see`."""

    probed: Mask
    entered: Mask
    confirmed: Mask
    stages: Index | int = 0
    severity: Index | int = Severity.MEDIUM


def from_bits(bits: NDArray[Any]) -> Signs:
    """The challenge's wrapper has four bits for a host, and so no stage and no severity."""
    active, exploited, *compromise = bits.reshape(1, -1, 4).transpose(2, 0, 1).astype(np.bool_)
    return Signs(active & ~exploited, exploited, compromise[0] & compromise[1])


def from_connections(bits: NDArray[Any], seen: dict[str, Any], network: Network) -> Signs:
    """The connections from which those bits are made. An examination's result is in the bits."""
    each = []
    for name, services in zip(network.hosts, network.services, strict=True):
        processes = seen.get(name, {}).get("Processes", ())
        each.append(_sign([c for p in processes for c in p.get("Connections", ())], services))
    stages, got = np.array(each).T[:, None]
    severity = np.where(got == CONTROL, Severity.HIGH, Severity.MEDIUM)
    entered = got != NOTHING
    return Signs((stages > 0) & ~entered, entered, from_bits(bits).confirmed, stages, severity)


def _sign(connections: list[dict[str, Any]], services: Services) -> tuple[int, int]:
    """The stages, and what an attack on that service yields."""
    inbound = [c["local_port"] for c in connections if c.get("remote_port") != _CHANNEL]
    if not inbound:
        return 0, NOTHING
    if len({*inbound}) > 1 or inbound == [SSH]:
        return BITS["scan"], NOTHING
    stage = BITS["credential" if inbound[0] == SSH else "exploit"]
    return stage | BITS["c2"] * (len(inbound) < len(connections)), services.get(inbound[0], NOTHING)
