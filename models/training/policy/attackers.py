"""Simulated intruders, one in each network. They act on what they believe, which may be stale."""

from enum import IntEnum

import numpy as np

from models.policy.picture import Index
from models.policy.topology import Mask
from models.training.policy.sites import MIDDLE, Secrets, Site
from models.weights import Floats


class Attacker(IntEnum):
    """The strategies that an intruder can follow."""

    NOBODY = 0
    DIRECT = 1  # takes the shortest way to the asset, and goes back a step when it fails
    SWEEPING = 2  # scans all that it can see, once, and takes it
    ADAPTIVE = 3  # goes where the defence has been weakest
    TRAINED = 4  # does what `adversary` tells it


# What an intruder believes of a host is also a script's next move there.
UNKNOWN, SCAN, EXPLOIT, ESCALATE, HELD = range(5)
MOVES = 3  # of the trained one: scan, exploit, or press on
VIEW = 15
_SWEEPING_ORDER = np.array([0, 4, 2, 3, 0])  # by belief


class Intruders:
    """The state and the moves of the intruders in a batch of networks."""

    def __init__(self, site: Site, count: int, draw: np.random.Generator) -> None:
        self._site, self._draw, self._each = site, draw, np.arange(count)
        self._zone, self._places = site.zone, np.arange(len(site.zone))
        shape = count, len(self._zone)
        # An order is a host times MOVES, plus a move.
        self.kind, self.orders, self._pause, self._last = np.zeros((4, count), np.intp)
        self._belief, self._failures, self._idle = np.zeros((3, *shape), np.intp)
        self._way_in = np.zeros((count, site.sizes[0]), np.intp)
        self._route = np.zeros(shape, np.bool_)

    def begin_again(self, which: Index, kinds: Index, secrets: Secrets) -> None:
        draw, count, edge = self._draw, len(which), self._site.sizes[0]
        self.kind[which], self._way_in[which] = kinds, secrets.way_in
        self._belief[which] = np.where(self._places < edge, SCAN, UNKNOWN)
        self._failures[which] = self._idle[which] = 0
        self._pause[which] = np.where(draw.random(count) < 0.8, 1, draw.integers(6, size=count))
        first = draw.integers((secrets.worth[:, 0] == 0).astype(np.intp), edge)
        self._route[which] = False
        for host in (first, self._way_in[which, first], self._site.asset - 1, self._site.asset):
            self._route[which, host] = kinds == Attacker.DIRECT

    def intentions(self) -> list[Mask]:
        ahead = self._route & (self._belief < HELD)
        is_next = ahead & (ahead.cumsum(axis=1) == 1)
        return [*(self._belief == each for each in range(SCAN, HELD + 1)), self._route, is_next]

    def view(self, which: Index, worth: Floats) -> tuple[Floats, Mask]:
        """What those intruders know of each host, and which moves they can make there."""
        belief, asset = self._belief[which], self._places == self._site.asset
        facts = [
            *(belief == each for each in range(HELD + 1)),
            *(self._zone == each for each in range(len(self._site.sizes))),
            *(asset, np.roll(asset, -1), worth[which] * (belief > UNKNOWN)),
            np.minimum(self._failures[which], 6) / 3,
            self._places == self._last[which, None],
            np.minimum(self._idle[which], 8) / 4,
            ((belief >= ESCALATE) & (self._zone == MIDDLE)).any(axis=1, keepdims=True),
        ]
        pressing = (belief == ESCALATE) | ((belief == HELD) & asset)
        possible = np.stack([belief >= SCAN, belief >= EXPLOIT, pressing], axis=2)
        return np.stack(np.broadcast_arrays(*facts), axis=2, dtype=np.float32), possible

    def move(self, exposure: Floats) -> tuple[Index, Index]:
        """The move and its host. HELD as a move strikes the asset, and UNKNOWN is a pause."""
        belief, kind, asset = self._belief, self.kind[:, None], self._site.asset
        chance = self._draw.random(belief.shape)
        weak = np.where(belief == ESCALATE, 4, 1) + exposure + self._zone + chance
        wish = np.select(
            [kind == Attacker.DIRECT, kind == Attacker.SWEEPING],
            [self._route * (99 - self._places), _SWEEPING_ORDER[belief] + chance],
            np.maximum(weak - np.minimum(self._failures, 3) / 2, 0.1),
        ) * ((belief > UNKNOWN) & (belief < HELD))
        host = np.where(belief[:, asset] == HELD, asset, wish.argmax(axis=1))
        is_told, (where, what) = self.kind == Attacker.TRAINED, np.divmod(self.orders, MOVES)
        host = np.where(is_told, where, host)
        move = np.where(is_told & (SCAN + what < ESCALATE), SCAN + what, belief[self._each, host])
        resting = (self.kind == Attacker.NOBODY) | (self._pause > 0)
        self._pause = np.maximum(self._pause - 1, 0)
        return move * ~resting, host

    def learn(self, move: Index, host: Index, worked: Mask) -> None:
        belief, kind, moved = self._belief, self.kind, (move > UNKNOWN).nonzero()[0]
        after = np.where(worked, np.minimum(move + 1, HELD), np.maximum(move - 1, EXPLOIT))
        after = np.where(move == SCAN, np.maximum(belief[self._each, host], EXPLOIT), after)
        there = moved, host[moved]
        self._idle += 1
        belief[there], self._idle[there], self._last = after[moved], 0, host
        self._failures[there] += ~worked[moved]
        self._explore(((move == ESCALATE) & worked).nonzero()[0], host)

        foiled = ((move == EXPLOIT) | (move == SCAN)) & ~worked & (kind != Attacker.TRAINED)
        sweeping = kind == Attacker.SWEEPING
        doubting = (foiled & sweeping & (move == EXPLOIT))[:, None]
        belief[doubting & (self._zone == MIDDLE) & (belief == HELD)] = EXPLOIT
        # The others doubt the last host that they hold before this one, and take it again.
        earlier = (belief == HELD) & (self._places < host[:, None])
        behind = np.where(earlier, self._places, -1).max(axis=1)
        back = (foiled & ~sweeping & (behind >= 0)).nonzero()[0]
        belief[back, behind[back]], belief[back, host[back]] = EXPLOIT, SCAN
        stealthy = back[kind[back] != Attacker.DIRECT]
        belief[stealthy, host[stealthy]] = UNKNOWN  # until the host behind it shows it again

    def _explore(self, which: Index, hosts: Index) -> None:
        """A host that is held shows those that it talks to."""
        host, asset, zone = hosts[which], self._site.asset, self._zone
        in_middle = zone[host] == MIDDLE
        shown = in_middle[:, None] & (zone == MIDDLE)
        at_edge = (host < self._site.sizes[0]).nonzero()[0]
        shown[at_edge, self._way_in[which[at_edge], host[at_edge]]] = True
        shown[:, asset] = host == asset - 1
        shown &= self._belief[which] == UNKNOWN
        self._belief[which] += SCAN * shown
        looks_round = shown.any(axis=1) | (self.kind[which] == Attacker.DIRECT)
        self._pause[which] += in_middle & (host != asset - 1) & looks_round
