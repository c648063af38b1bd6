"""Many intrusions at once, under the rules of CAGE Challenge 2. The defender acts first in a tick.

The defence is on the hosts. Containing ends only a plain user's shell whose channel was seen, and
restoring ends anything. Examining finds an intruder's files, also those of one that was evicted.
The core can be reached only from a foothold in the middle.
"""

from typing import NamedTuple

import numpy as np

from models.policy.layout import ANALYSIS, RECONNAISSANCE, RECOVERY, RESPONSE
from models.policy.picture import Index, Picture
from models.policy.stages import BITS
from models.policy.topology import Mask
from models.training.policy import sites
from models.training.policy.attackers import ESCALATE, EXPLOIT, HELD, SCAN, Attacker, Intruders
from models.training.policy.sites import CONTROL, CORE, MIDDLE, NOTHING, PASSWORD, SHELL, Site
from models.weights import Floats
from streams.schema.findings import Severity

CLEAN, REMOVABLE, LODGED, OWNED = range(4)
UNSEEN = 0.05  # the share of shells whose channel the sensors miss
OUTAGE = 5.0  # a tick, once the asset is struck
COSTS = np.array([0.002, 0.002, 0.005, 1.0, 0.0], np.float32)  # of each option
SECRETS = 13 + len(Attacker)


class Outcome(NamedTuple):
    """What one tick cost in each network, and where the intruder was evicted."""

    damage: Floats
    cost: Floats
    evicted: Mask


class _Move(NamedTuple):
    """What the intruder did to its host, in each network."""

    host: Index
    scanned: Mask
    tried: Mask  # an exploit, on something that was there
    guessed: Mask  # passwords, with or without success
    got: Index  # one of the yields
    has_channel: Mask  # that the sensors saw


class Simulator:
    """A batch of networks, each with a defender and an intruder."""

    def __init__(self, site: Site, kinds: Index, draw: np.random.Generator) -> None:
        self._site, self._zone, self._draw = site, site.zone, draw
        self._each = np.arange(len(kinds))
        topology, self.truth = sites.build(site, len(kinds), draw)
        self.picture, self.intruders = Picture(topology), Intruders(site, len(kinds), draw)
        self._control, self._decoys_known = np.zeros((2, *topology.hops.shape), np.intp)
        self._ports_known, self._has_files = np.zeros((2, *topology.hops.shape), np.bool_)
        self._struck = np.zeros(len(kinds), np.bool_)
        self.intruders.begin_again(self._each, kinds, self.truth)

    def begin_again(self, which: Index, kinds: Index) -> None:
        topology, truth = sites.build(self._site, len(which), self._draw)
        self.picture.begin_again(which, topology)
        self.intruders.begin_again(which, kinds, truth)
        for name in truth._fields:
            getattr(self.truth, name)[which] = getattr(truth, name)
        self._control[which] = self._decoys_known[which] = 0
        self._ports_known[which] = self._has_files[which] = self._struck[which] = False

    def secrets(self) -> Floats:
        """For each host, what only the critic may know."""
        kind = np.eye(len(Attacker))[self.intruders.kind].T[:, :, None]
        known = [
            *(self._control == each for each in (REMOVABLE, LODGED, OWNED)),
            (self._control == OWNED) * self.truth.worth,
            *(self._struck[:, None], self.truth.detailed[:, None]),
            self._exposure() * self._ports_known,
            *self.intruders.intentions(),
            *kind,
        ]
        return np.array(np.broadcast_arrays(*known), np.float32).transpose(1, 2, 0)

    def step(self, option: Index, host: Index) -> Outcome:
        confirmed, evicted = self._defend(option, host)
        move = self._attack()
        self._sense(move, confirmed, (option == RECONNAISSANCE) & (host == move.host))
        damage = ((self._control == OWNED) * self.truth.worth).sum(axis=1) + OUTAGE * self._struck
        return Outcome(damage.astype(np.float32), COSTS[option], evicted)

    def _defend(self, option: Index, host: Index) -> tuple[Mask, Mask]:
        there = self._each, host
        control = self._control[there]
        self.picture.act(option, host)
        confirmed = np.zeros(self._control.shape, np.bool_)
        confirmed[there] = (option == ANALYSIS) & self._has_files[there]
        self._has_files[there] &= option != RECOVERY
        cleared = (option == RECOVERY) | ((option == RESPONSE) & (control == REMOVABLE))
        self._control[there] = control * ~cleared
        self._struck &= ~((option == RECOVERY) & (host == self._site.asset))
        return confirmed, cleared & (control > CLEAN)

    def _attack(self) -> _Move:
        move, host = self.intruders.move(self._exposure())
        there, (luck, seen) = (self._each, host), self._draw.random((2, len(host)))
        control, known = self._control[there], self._decoys_known[there]
        reaches = (self._zone[host] != CORE) | self._control[:, self._zone == MIDDLE].any(axis=1)
        scans, tries = (move == SCAN) & reaches, (move == EXPLOIT) & reaches
        tries &= self._ports_known[there]
        # Only the decoys that the intruder found in its last scan can draw it.
        service = (luck[:, None] > self.truth.odds[*there, known].cumsum(axis=1)).sum(axis=1)
        is_real = service < sites.MOST_SERVICES
        got = np.where(tries & is_real, self.truth.yields[*there, service * is_real], NOTHING)
        has_channel = ((got == SHELL) | (got == CONTROL)) & (seen >= UNSEEN)
        escalates, strikes = (
            (move == ESCALATE) & (control > CLEAN),
            (move == HELD) & (control == OWNED),
        )
        gained = np.select(
            [escalates | (got == CONTROL), has_channel, got != NOTHING], [OWNED, REMOVABLE, LODGED]
        )
        self._control[there] = np.maximum(control, gained)
        self._has_files[there] |= escalates | (got == SHELL) | (got == CONTROL)
        self._struck |= strikes & (host == self._site.asset)
        decoys = self.picture.decoys[there]
        self._decoys_known[there] = np.where(scans, decoys, known)
        self._ports_known[there] |= scans
        self.intruders.learn(move, host, scans | (got != NOTHING) | escalates | strikes)
        # A hardened host leaves only guessing. A try at any other sound service goes unnoticed, as
        # does one at a decoy that is gone.
        guessed = (got == PASSWORD) | (tries & (self.picture.topology.exposure[*there, 0] == 0))
        noticed = guessed | np.where(is_real, got != NOTHING, decoys >= known)
        return _Move(host, scans, tries & noticed, guessed, got, has_channel)

    def _sense(self, move: _Move, confirmed: Mask, is_changing: Mask) -> None:
        """Sensors without detail miss an entry with its channel, and may take a try for one."""
        there, detailed = (self._each, move.host), self.truth.detailed
        plain = move.has_channel | move.guessed | (move.tried & is_changing)
        probed, entered = np.zeros((2, *confirmed.shape), np.bool_)
        entered[there] = np.where(detailed, move.got != NOTHING, plain)
        probed[there] = (move.scanned | move.tried) & ~entered[there]
        stages = np.select(
            [move.scanned, move.guessed, move.tried],
            [BITS["scan"], BITS["credential"], BITS["exploit"] | BITS["c2"] * move.has_channel],
        )
        severity = np.where(detailed & (move.got == CONTROL), Severity.HIGH, Severity.MEDIUM)
        signs = probed | entered
        self.picture.see(
            probed,
            entered,
            confirmed,
            (stages * detailed)[:, None] * signs,
            severity[:, None] * signs,
        )

    def _exposure(self) -> Floats:
        ladder = self.picture.topology.exposure
        return np.take_along_axis(ladder, self._decoys_known[:, :, None], axis=2)[:, :, 0]
