"""Many intrusions at once. In each tick the defender acts, then the intruder."""

from typing import NamedTuple

import numpy as np

from models.policy.layout import ANALYSIS, RECOVERY, RESPONSE
from models.policy.picture import Embed, Index, Picture
from models.policy.terrain import Mask, beside
from models.training.policy import sites
from models.training.policy.attackers import ESCALATE, EXPLOIT, HELD, SCAN, Attacker, Intruders
from models.training.policy.sites import EDGE, IMPORTANT, Site
from models.weights import Floats

CLEAN, ENTERED, OWNED = range(3)
UNSEEN, LURKER_UNSEEN = 0.04, 0.15  # entries that look like a probe
OUTAGE = 5.0  # a tick, once the asset is struck
COSTS = np.array([0.004, 0.006, 0.02, 1.0, 0.0], np.float32)  # of each option
SECRETS = 8 + len(Attacker)


class Outcome(NamedTuple):
    damage: Floats
    cost: Floats
    evicted: Mask


class Simulator:
    def __init__(self, site: Site, kinds: Index, embed: Embed, draw: np.random.Generator) -> None:
        self._site, self._draw, self._each = site, draw, np.arange(len(kinds))
        networks = sites.build(site, len(kinds), draw)
        self._outright, self._segmented = networks.outright, networks.segmented
        self.picture = Picture(networks.terrain, embed)
        self.intruders = Intruders(site, len(kinds), draw)
        self._control, self._decoys_known = np.zeros((2, *self._outright.shape), np.intp)
        self._struck = np.zeros(len(kinds), np.bool_)
        self._absent = np.zeros(len(kinds), np.intp)
        self.begin_again(self._each, kinds)

    def begin_again(self, which: Index, kinds: Index) -> None:
        networks = sites.build(self._site, len(which), self._draw)
        self.picture.begin_again(which, networks.terrain)
        self.intruders.begin_again(which, kinds, networks)
        self._outright[which], self._segmented[which] = networks.outright, networks.segmented
        self._control[which] = self._decoys_known[which] = self._struck[which] = 0
        # A gateway's people may come late, and find several hosts taken.
        late = networks.terrain.blind.any(axis=1) & (self._draw.random(len(which)) < 0.5)
        self._absent[which] = late * self._draw.integers(16, size=len(which))

    def attended(self) -> Mask:
        """Where somebody is there to act in this tick."""
        return (self._absent <= 0) & (self._draw.random(len(self._each)) >= self._site.busy)

    def secrets(self) -> Floats:
        """For each host, what only the critic may know."""
        kind = np.eye(len(Attacker))[self.intruders.kind].T[:, :, None]
        known = [self._control == ENTERED, self._control == OWNED, self._struck[:, None]]
        known += [self._exposure(), *self.intruders.intentions(), *kind]
        return np.array(np.broadcast_arrays(*known), np.float32).transpose(1, 2, 0)

    def step(self, option: Index, host: Index) -> Outcome:
        self._absent -= 1
        confirmed, evicted = self._defend(option, host)
        probed, entered = self._attack()
        noise = self._draw.random(probed.shape) * probed.shape[1]
        probed |= noise < self._site.false_signs
        entered |= noise < self._site.false_signs / 5
        told = self.intruders.traits * entered.any(axis=1)
        self.picture.see(probed & ~entered, entered, confirmed, told)
        held = np.minimum(self.picture.terrain.importance, IMPORTANT) * (self._control == OWNED)
        damage = held.sum(axis=1) + np.float32(OUTAGE) * self._struck
        return Outcome(damage, COSTS[option], evicted)

    def _defend(self, option: Index, host: Index) -> tuple[Mask, Mask]:
        there, luck = (self._each, host), self._draw.random(len(host))
        control = self._control[there]
        self.picture.act(option, host)
        confirmed = np.zeros(self._control.shape, np.bool_)
        found = (control == OWNED) | ((control == ENTERED) & (luck < 0.6))
        confirmed[there] = (option == ANALYSIS) & found
        # The grip counts all entries, also those that were outright and so are beyond it.
        grip = self.picture.terrain.grip[there] / (1 - self._outright[there])
        cleared = (option == RECOVERY) | (
            (option == RESPONSE) & (control == ENTERED) & (luck < grip)
        )
        self._control[there] = control * ~cleared
        self._struck &= ~((option == RECOVERY) & (host == self._site.asset))
        return confirmed, cleared & (control > CLEAN)

    def _attack(self) -> tuple[Mask, Mask]:
        terrain, exposure = self.picture.terrain, self._exposure()
        move, host = self.intruders.move(exposure)
        there, (luck, depth, seen) = (self._each, host), self._draw.random((3, len(host)))
        control = self._control[there]
        foothold = beside(terrain.links, self._control == OWNED)[there]
        reaches = ~self._segmented | foothold | (self._site.zone[host] == EDGE)
        enters = (move == EXPLOIT) & reaches & (luck < exposure[there])
        escalates = (move == ESCALATE) & (control > CLEAN)
        strikes = (move == HELD) & (control == OWNED)
        owns = escalates | (enters & (depth < self._outright[there]))
        self._control[there] = np.maximum(control, np.where(owns, OWNED, enters))
        self._struck |= strikes & (host == self._site.asset)
        scans = move == SCAN
        self._decoys_known[there] = np.where(
            scans, self.picture.decoys[there], self._decoys_known[there]
        )
        self.intruders.learn(move, host, scans | enters | escalates | strikes)

        unseen = np.where(self.intruders.kind == Attacker.LURKING, LURKER_UNSEEN, UNSEEN)
        unseen += terrain.blind[there] * ~self.picture.watched[there]
        fell_on_nothing = (self.picture.decoys < self._decoys_known)[there] | (seen < 0.1)
        probed, entered = np.zeros((2, *self._control.shape), np.bool_)
        entered[there] = enters & (seen >= unseen)
        probed[there] = scans | enters | ((move == EXPLOIT) & ~fell_on_nothing)
        return probed, entered

    def _exposure(self) -> Floats:
        """Only the decoys that the intruder found in its last scan can draw it."""
        ladder = self.picture.terrain.exposure
        return np.take_along_axis(ladder, self._decoys_known[:, :, None], axis=2)[:, :, 0]
