"""What a gateway's plan faces: many hosts with findings, and people who work down a list.

No intruder moves here, so a step's expected gain is worked out, and not found by trial. All the
numbers are assumed. Their unit is the harm of losing an ordinary host.
"""

import numpy as np

from models.policy.layout import ANALYSIS, RECONNAISSANCE, RECOVERY, RESPONSE, STAGES, WAIT
from models.policy.picture import Index, Picture
from models.policy.stages import BITS
from models.policy.topology import (
    FARTHEST,
    IMPORTANT,
    ORDINARY,
    ROLE_NUMBERS,
    VITAL,
    Topology,
    topology_of,
)
from models.weights import Floats
from streams.schema.findings import Severity

SIZES = (2, 3, 4, 6, 9, 14, 24, 40, 65)  # of a plan, in hosts
FOOTHOLD = 10 * np.array([1, 0.9, 0.25, 0.08, 0])  # the asset's share in a host's stake, by hops
# What else falls with a host. A domain controller opens every host.
_OPENS = {None: 0, "server": 1, "station": 3, "controller": 6, "domain-controller": 15}
_GRAVITY = {"exploit": 1.2, "c2": 1.3, "credential": 1.4, "lateral": 1.6}
_GRAVITY |= {"exfiltration": 1.8, "impact": 2.0}  # how much of the harm is near; others have 1
SEVERER = 1.5  # the harm of each further level of severity
# The chance that the host is taken: suspected, and confirmed. Harmless traffic is odd too.
TAKEN, TAKEN_IF_ONLY_ODD = (0.7, 0.95), (0.1, 0.2)
LATER_ENTRY = 0.01  # the chance that a probed host is entered
# The share of the harm that these prevent. Both are done by hand, and leave the way in open.
BY_EXAMINING, BY_RESTORING = 0.4, 0.45
# Costs, as shares of the host's stake. A contained host is half out of use until it is restored.
MISTAKEN_BLOCK, MISTAKEN_WIPE, RESTORING, OUT_OF_USE, OUTAGE = 0.6, 2.0, 0.2, 0.5, 2.0
WORTH_DOING = 2e-4


def gains(picture: Picture) -> Floats:
    """What each step would save, less its cost: by network, host and option. Never below 0."""
    topology, confirmed = picture.topology, picture.confirmed.astype(np.intp)
    opens = np.array([_OPENS[role] for role in ROLE_NUMBERS])[topology.role]
    stake = np.sqrt(topology.importance / ORDINARY) + FOOTHOLD[topology.hops] + opens
    severity = SEVERER ** np.maximum(picture.severity - Severity.MEDIUM, 0)
    shown = [np.where(picture.stages & BITS[name], of, 1) for name, of in _GRAVITY.items()]
    is_odd = picture.stages == BITS["anomaly"]
    taken = np.where(is_odd, np.take(TAKEN_IF_ONLY_ODD, confirmed), np.take(TAKEN, confirmed))
    taken *= picture.suspected
    harm = taken * severity * np.max(shown, axis=0) * (1 - topology.grip * picture.contained)
    outage = OUTAGE * topology.indispensable
    shares = np.empty((*stake.shape, WAIT))
    shares[:, :, RECONNAISSANCE] = ~picture.suspected * topology.blind * LATER_ENTRY * severity
    shares[:, :, ANALYSIS] = BY_EXAMINING * harm
    shares[:, :, RESPONSE] = topology.grip * harm - (1 - taken) * MISTAKEN_BLOCK
    shares[:, :, RESPONSE] -= outage * topology.cuts_off
    shares[:, :, RECOVERY] = np.where(
        picture.contained, harm + taken * OUT_OF_USE, BY_RESTORING * harm
    )
    shares[:, :, RECOVERY] -= RESTORING + (1 - taken) * MISTAKEN_WIPE + outage
    return np.asarray((stake[:, :, None] * shares * picture.allowed()).clip(0), np.float32)


def best(picture: Picture) -> tuple[Index, Index]:
    each = gains(picture).reshape(len(picture.stages), -1)
    host, option = np.divmod(each.argmax(axis=1), WAIT)
    return np.where(each.max(axis=1) > WORTH_DOING, option, WAIT), host


def carry_out(picture: Picture, option: Index, host: Index) -> None:
    """A plan has one step for each host."""
    nothing, acting = np.zeros_like(picture.suspected), (option != WAIT).nonzero()[0]
    picture.act(option, host)
    picture.see(nothing, nothing, nothing)
    picture.topology.permitted[acting, host[acting]] = False


def backlog(count: int, hosts: int, draw: np.random.Generator) -> Picture:
    """So many sites, each with findings on so many hosts, some of which were dealt with before."""
    shape, (topology, is_listed) = (count, hosts), _topology(count, hosts, draw)
    picture, mix = Picture(topology), draw.dirichlet([0.7, 0.9, 0.6], count).cumsum(axis=1)
    kind = (draw.random((*shape, 1)) > mix[:, None, :2]).sum(axis=2)  # probed, entered, confirmed
    bits = 1 << draw.integers(len(STAGES), size=(4, *shape))
    stages = np.bitwise_or.reduce(bits * (draw.random(bits.shape).T < [0.93, 0.25, 0.1, 0.05]).T)
    stages[draw.random(shape) < 0.5 * draw.random((count, 1)) ** 2] = BITS["anomaly"]
    severity = Severity.MEDIUM + draw.binomial(2, np.array([0.08, 0.1, 0.4])[kind])
    ticks = draw.choice([1, 2, 2, 4, 4, 8, 8, 20, 60])
    first, again = draw.integers(ticks, size=shape), draw.random((count, 1)) * min(0.5, 4 / ticks)
    for tick in range(ticks):
        seen, also_probed = is_listed & (draw.random((2, *shape)) < again)
        seen |= is_listed & (first == tick)
        entered = seen & (kind > 0)
        picture.see(seen & ~entered | also_probed, entered, seen & (kind == 2), stages, severity)
        # Now and then somebody took a step, wise or not.
        wishes = draw.random((*shape, WAIT)) * picture.allowed() * [1, 1, 1, 0.6]
        host, option = np.divmod(wishes.reshape(count, -1).argmax(axis=1), WAIT)
        acts = wishes.any(axis=(1, 2)) & (draw.random(count) < min(0.3, hosts / ticks / 4))
        picture.act(np.where(acts, option, WAIT), host)
    done = draw.random(shape) < draw.choice([0, 0.3, 0.7], (count, 1))
    picture.contained |= done & picture.suspected
    picture.watched |= done & ~picture.suspected
    return picture


def _topology(count: int, hosts: int, draw: np.random.Generator) -> tuple[Topology, Index]:
    """With which hosts have findings. The last row mostly stands for the untouched assets."""
    shape = count, hosts
    has_assets, has_vital, has_roles, has_row = draw.random((4, count, 1)) < np.reshape(
        [0.55, 0.8, 0.6, 0.8], (4, 1, 1)
    )
    luck = draw.random(shape) / draw.uniform(0.1, 1, (count, 1)) + ~has_assets
    importance = np.select([has_vital & (luck < 0.15), luck < 0.5], [VITAL, IMPORTANT], ORDINARY)
    is_asset = importance == np.where(has_vital, VITAL, IMPORTANT)
    near = has_assets & (draw.random(shape) < draw.random((count, 1)) + 0.2)
    hops = np.select([is_asset, near], [0, draw.integers(1, FARTHEST, shape)], FARTHEST)
    role = draw.integers(1, len(ROLE_NUMBERS), shape)
    role *= has_roles & (draw.random(shape) < draw.random((count, 1)) ** 2)
    links = draw.random((*shape, hosts)) < draw.random((count, 1, 1)) ** 2 * 3 / hosts
    stands_in = has_row & (np.arange(hosts) == hosts - 1)
    importance[stands_in], hops[stands_in], role[stands_in] = VITAL, 0, 0
    links[has_row[:, 0], :, -1], links[has_row[:, 0], -1] = False, (hops == 1)[has_row[:, 0]]
    offered = draw.random((*shape, WAIT)) >= draw.choice([0, 0.15, 0.4], (count, 1, 1))
    topology = topology_of(
        importance,
        links,
        grip=draw.uniform(0.8, 0.9, (count, 1)),
        blind=draw.uniform(0.08, 0.12, (count, 1)),
        permitted=offered & ~stands_in[:, :, None],
        role=role,
        cuts_off=draw.random(shape) < 0.6,
    )
    return topology._replace(hops=hops), ~stands_in
