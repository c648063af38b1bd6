"""What is known of a network before anything happens. Arrays are by network, then by host."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.policy.layout import ROLES, WAIT
from models.weights import Floats
from streams.schema.findings import INDISPENSABLE, Role

Mask = NDArray[np.bool_]
ORDINARY, IMPORTANT, VITAL = 0.1, 1.0, 10.0
FARTHEST = 4  # hops; a host with no known way to an asset counts as this far
ROLE_NUMBERS: dict[Role | None, int] = {role: at for at, role in enumerate((None, *ROLES))}
_INDISPENSABLE = np.array([role in INDISPENSABLE for role in ROLE_NUMBERS])


class Topology(NamedTuple):
    """The hosts of a batch of networks: their importance, roles, links and permitted actions."""

    importance: Floats
    links: Mask  # who talks to whom; symmetric
    hops: NDArray[np.intp]  # to the nearest of the most important hosts
    grip: Floats  # the chance that containing a fresh entry ends it
    blind: Floats  # the share of entries that go unseen unless watched; only a gateway has any
    exposure: Floats  # the chance that an exploit works, with 0, 1, ... decoys in place
    permitted: Mask  # for each option but waiting
    role: NDArray[np.intp]  # from ROLE_NUMBERS
    cuts_off: Mask  # whether containing takes the host off the network, and not just one peer

    @property
    def indispensable(self) -> Mask:
        return np.asarray(_INDISPENSABLE[self.role])

    @property
    def by_gateway(self) -> Mask:
        """For each network: whether its defender is a gateway, and not on the hosts."""
        return np.asarray(self.blind.any(axis=1))

    def put(self, networks: NDArray[Any], new: "Topology") -> None:
        for name in self._fields:
            getattr(self, name)[networks] = getattr(new, name)


def topology_of(
    importance: NDArray[Any],
    links: Mask,
    grip: NDArray[Any] | float,
    blind: NDArray[Any] | float = 0.0,
    exposure: NDArray[Any] | None = None,
    permitted: Mask | bool = True,
    role: NDArray[Any] | int = 0,
    cuts_off: Mask | bool = True,
) -> Topology:
    def of_each(value: Any, kind: Any, *more: int) -> NDArray[Any]:
        return np.broadcast_to(value, (*importance.shape, *more)).astype(kind)

    links = (links | links.swapaxes(1, 2)) & ~np.eye(importance.shape[1], dtype=np.bool_)
    ladder = of_each(1, np.float32, 1) if exposure is None else exposure.astype(np.float32)
    return Topology(
        of_each(importance, np.float32),
        links,
        _hops(importance, links),
        of_each(grip, np.float32),
        of_each(blind, np.float32),
        ladder,
        of_each(permitted, np.bool_, WAIT),
        of_each(role, np.intp),
        of_each(cuts_off, np.bool_),
    )


def beside(links: Mask, hosts: Mask) -> Mask:
    return np.asarray((links & hosts[:, None, :]).any(axis=2))


def _hops(importance: Floats, links: Mask) -> NDArray[np.intp]:
    top = importance.max(axis=1, keepdims=True)
    reached = (importance == top) & (top > importance.min(axis=1, keepdims=True))
    hops = np.zeros(importance.shape, np.intp)
    for _ in range(FARTHEST):
        hops += ~reached
        reached = reached | beside(links, reached)
    return hops
