"""The two ways to order a plan's hosts and choose their steps: the policy's, and severity's."""

from collections.abc import Iterator, Sequence

import numpy as np

from edge_agent.response.advice.assets import Neighbours
from edge_agent.response.advice.hosts import RANKS
from edge_agent.response.advice.offers import Host, option_of
from edge_agent.response.advice.signs import Sign
from edge_agent.response.advice.usable import takes_away
from models.policy import layout
from models.policy.picture import Picture, choice
from models.policy.stages import stage_of
from models.policy.topology import IMPORTANT, ROLE_NUMBERS, VITAL, topology_of
from models.runtime.inference import Scorer
from streams.schema.actions import Action

# What a gateway is taken to achieve: how often a block ends an entry, and how many it misses.
GRIP, BLIND = 0.85, 0.1
Turns = Iterator[tuple[Host, int]]  # each host once, with its option


def by_severity(hosts: Sequence[Host]) -> Turns:
    """They come most severe first, and keep that order, but for those that are contained."""
    for host in sorted(hosts, key=lambda host: (host.is_only_probed, host.is_contained)):
        wanted = [layout.RESPONSE, layout.ANALYSIS]
        if host.is_only_a_target and host.offers[layout.ANALYSIS] in host.advice:
            wanted.reverse()  # the finding says what to look for there
        elif host.is_only_probed:
            wanted.insert(1, layout.RECONNAISSANCE)
        elif host.importance >= IMPORTANT:
            wanted.append(layout.RECOVERY)
        yield host, next((option for option in wanted if host.offers[option]), layout.WAIT)


def by_policy(hosts: Sequence[Host], neighbours: Neighbours, policy: Scorer) -> Turns:
    """Each is chosen as if those before it had been carried out."""
    picture, left = _picture(hosts, neighbours), dict(enumerate(hosts))
    nothing = np.zeros_like(picture.suspected)
    while left:
        option, at = choice(policy(picture.rows()))
        if option[0] == layout.WAIT:
            break
        yield left.pop(int(at[0])), int(option[0])
        picture.act(option, at)
        picture.see(nothing, nothing, nothing)
        picture.topology.permitted[0, at[0]] = False
    # The advice for a host's own finding stands, also with no hurry.
    for host in sorted(left.values(), key=lambda host: not _has_own_advice(host)):
        yield host, layout.RESPONSE if _has_own_advice(host) else layout.WAIT


def _has_own_advice(host: Host) -> bool:
    offer = host.offers[layout.RESPONSE]
    return offer is not None and (offer in host.advice or not host.is_only_a_target)


def _picture(hosts: Sequence[Host], neighbours: Neighbours) -> Picture:
    """The last row stands for the assets that nothing has touched."""
    places = {host.address: at for at, host in enumerate(hosts)}
    hops = np.array([[*(host.hops for host in hosts), 0]])
    links = np.zeros((1, hops.size, hops.size), np.bool_)
    links[0, -1] = hops[0] == 1
    for address, at in places.items():
        links[0, at, [places[other] for other in neighbours[address] & places.keys()]] = True
    permitted = [[*map(bool, host.offers)] for host in hosts]
    containing = (host.offers[layout.RESPONSE] for host in hosts)
    cuts_off = [not p or takes_away(p.verb, p.effect, p.target) for p in containing]
    topology = topology_of(
        np.array([[*(host.importance for host in hosts), VITAL]]),
        links,
        GRIP,
        BLIND,
        permitted=np.array([[*permitted, [False] * layout.WAIT]]),
        role=np.array([[*(ROLE_NUMBERS[host.role] for host in hosts), 0]]),
        cuts_off=np.array([[*cuts_off, True]]),
    )
    picture = Picture(topology._replace(hops=hops))
    for moment in _story(hosts):
        if isinstance(moment, Action):
            option = option_of(moment.proposal)
            picture.act(np.array([option]), np.array([places[moment.proposal.host]]))
            continue
        marks, finding = np.zeros((len(RANKS), *hops.shape), np.bool_), moment[0].finding
        for sign in moment:
            marks[RANKS[sign.kind], 0, places[sign.host]] = True
        picture.see(marks[0], marks[1] | marks[2], marks[2], stage_of(finding), finding.severity)
    return picture


def _story(hosts: Sequence[Host]) -> list[list[Sign] | Action]:
    """Each finding is a tick, and each action stands in its place among them."""
    signs: dict[tuple[float, str], list[Sign]] = {}
    for sign in (sign for host in hosts for sign in _telling(host.signs)):
        signs.setdefault((sign.finding.end, sign.finding.id), []).append(sign)
    done = {(action.changed, action.proposal.id): action for host in hosts for action in host.done}
    story: dict[tuple[float, str], list[Sign] | Action] = {**signs, **done}
    return [story[moment] for moment in sorted(story)]


def _telling(signs: Sequence[Sign]) -> Iterator[Sign]:
    """The last few of each sort. The policy counts no further, and one host may have thousands."""
    sorts: dict[object, list[Sign]] = {}
    for sign in signs:
        sorts.setdefault((sign.kind, sign.finding.behaviour, sign.finding.severity), []).append(
            sign
        )
    return (sign for alike in sorts.values() for sign in alike[-layout.TICKS :])
