"""Simulated sites, each built differently.

A site has an edge where intrusions begin, a middle, and a core with one vital asset. The middle's
last host is the gate to it. Links, values and services are drawn anew for every episode.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.policy.layout import WAIT
from models.policy.picture import Index
from models.policy.topology import IMPORTANT, ORDINARY, VITAL, Mask, Topology, topology_of
from models.weights import Floats

EDGE, MIDDLE, CORE = range(3)
# What attacking a service yields: a plain user's shell, a password, full control, or nothing.
SHELL, PASSWORD, CONTROL, NOTHING = range(4)
_YIELDS = np.array([[0.25, 0.15, 0.55, 0.05], [0.55, 0.2, 0.15, 0.1], [0.3, 0.5, 0.15, 0.05]])
MOST_SERVICES, MOST_DECOYS = 5, 4
WITH_DECOYS, WITH_DETAIL = 0.65, 0.55  # shares of the episodes


@dataclass(frozen=True)
class Site:
    """The parameters from which a simulated site's networks are drawn."""

    name: str
    sizes: tuple[int, int, int]  # of the zones

    @property
    def zone(self) -> Index:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @property
    def asset(self) -> int:
        return self.sizes[EDGE] + self.sizes[MIDDLE]


SITES = (Site("office", (4, 3, 2)), Site("plant", (3, 5, 2)), Site("campus", (6, 4, 2)))


class Secrets(NamedTuple):
    """What the simulator knows of each network besides its topology."""

    way_in: Index  # for each host of the edge, the host of the middle that it uses
    worth: Floats  # what it costs a tick that a host is held
    yields: Index  # by host, then service
    odds: Floats  # by host, then decoys, then service: that an intruder tries this one
    detailed: Mask  # whether the sensors tell the stage and the severity


def build(site: Site, count: int, draw: np.random.Generator) -> tuple[Topology, Secrets]:
    zone, asset, edge = site.zone, site.asset, site.sizes[EDGE]
    shape = count, len(zone)
    # The edge may have a guest, on whom nobody can act, and the middle a hardened host.
    guest, hardened = np.zeros((2, *shape), np.bool_)
    guest[:, 0] = draw.random(count) < 0.6
    hardened[:, edge] = draw.random(count) < 0.6
    way_in = draw.integers(edge + hardened[:, edge, None], asset - 1, (count, edge))
    links = np.tile(zone[:, None] == zone, (count, 1, 1))
    links[np.arange(count)[:, None], np.arange(edge), way_in] = ~guest[:, :edge]
    links[:, asset - 1, asset] = True
    valued = (draw.random(shape) < np.array([0.03, 0.9, 0.1])[zone]) & ~guest & ~hardened
    importance = np.where(valued, IMPORTANT, ORDINARY)
    importance[:, asset] = VITAL

    services = draw.choice([1, 1, 1, 2, 3, 4, 5, 5], (*shape, 1))
    luck = draw.random((*shape, MOST_SERVICES, 1))
    yields = (luck > _YIELDS.cumsum(axis=1)[zone, None, :NOTHING]).sum(axis=3)
    yields[(services[:, :, 0] == 1) & (draw.random(shape) < 0.7)] = PASSWORD
    yields[:, :, 0] %= NOTHING  # or the intruder would seldom get anywhere
    yields[hardened] = NOTHING
    odds = _odds(services, draw.random((count, 1, 1)) < WITH_DECOYS, draw)
    exposure = (odds * (yields != NOTHING)[:, :, None]).sum(axis=3)
    grip = (odds[:, :, 0] * (yields == SHELL)).sum(axis=2) / exposure[:, :, 0].clip(1e-6)
    permitted = ~guest[:, :, None].repeat(WAIT, axis=2)
    topology = topology_of(importance, links, grip, exposure=exposure, permitted=permitted)
    worth = np.minimum(topology.importance, IMPORTANT) * ~guest
    return topology, Secrets(way_in, worth, yields, odds, draw.random(count) < WITH_DETAIL)


def _odds(services: NDArray[np.intp], has_decoys: Mask, draw: np.random.Generator) -> Floats:
    """An intruder mostly tries the most inviting service, and otherwise any other."""
    room = has_decoys * draw.integers(1, MOST_DECOYS + 1, services.shape)
    decoys = np.minimum(np.arange(MOST_DECOYS + 1), room)
    outshone = ((draw.random(services.shape) < 0.6) | (services == 1)) & (decoys > 0)
    others = services + decoys - 1
    is_real = np.arange(MOST_SERVICES) < services[..., None]
    odds = is_real * (0.25 / np.maximum(others, 1))[..., None]
    odds[..., 0] = np.where(outshone, odds[..., 0], np.where(others, 0.75, 1))
    return np.asarray(odds, np.float32)
