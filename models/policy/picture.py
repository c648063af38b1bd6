"""The observation adapter: signs and actions in, the policy's input out.

The agent, the training simulators and the benchmark all see through it. It follows several
networks at once, so its arrays are by network, then by host.
"""

import numpy as np
from numpy.typing import NDArray

from models.policy.layout import (
    ANALYSIS,
    FEATURES,
    HISTORY,
    RECONNAISSANCE,
    RECOVERY,
    RESPONSE,
    ROLES,
    SIGNS,
    WAIT,
)
from models.policy.stages import BITS
from models.policy.topology import ROLE_NUMBERS, Mask, Topology
from models.weights import Floats
from streams.schema.findings import Severity

Index = NDArray[np.intp]
FADING = np.float32(0.75)  # a tick
_TRIES = BITS["exploit"] | BITS["credential"]


class Picture:
    """What the defender knows of each host over time, for a batch of networks."""

    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        shape = topology.importance.shape
        self._history = np.zeros((HISTORY.stop, *shape), np.float32)
        self._flags = np.zeros((7, *shape), np.bool_)
        self.suspected, self.confirmed, self.contained = self._flags[:3]
        self.ever_probed, self.watched, self._handled, self._ever_held = self._flags[3:]
        self._fading = np.zeros((3, *shape), np.float32)
        self._probed, self._entered, self._looked = self._fading
        self._counts = np.zeros((6, *shape), np.intp)
        self._unexplained, self._entries, self.decoys, self._decoys_probed = self._counts[:4]
        # Of a suspected host's entry; of any other's probes.
        self.stages, self.severity = self._counts[4:]
        self._ticks = np.zeros(shape[0], np.intp)

    def begin_again(self, networks: Index, topology: Topology) -> None:
        self.topology.put(networks, topology)
        self._history[:, networks] = self._fading[:, networks] = 0
        self._flags[:, networks] = self._counts[:, networks] = 0
        self._ticks[networks] = 0

    def act(self, option: Index, host: Index) -> None:
        """What was done in each network."""
        there = np.arange(self.decoys.shape[1]) == host[:, None]
        scouted, looked, contained, restored = (
            there & (option == each)[:, None]
            for each in (RECONNAISSANCE, ANALYSIS, RESPONSE, RECOVERY)
        )
        self.decoys += scouted & (self._gain() > 0)
        self.watched |= scouted
        self._looked[looked | restored] = 1
        self._unexplained[looked | restored] = 0
        self.contained |= contained
        self._flags[:3, restored] = False
        self.decoys[restored] = self.stages[restored] = self.severity[restored] = 0
        self._handled |= looked | contained | restored

    def see(
        self,
        probed: Mask,
        entered: Mask,
        confirmed: Mask,
        stages: Index | int = 0,
        severity: Index | int = Severity.MEDIUM,
    ) -> None:
        """One tick passes. The stages and the severity are those of each host's sign."""
        self._history[len(SIGNS) :] = self._history[: -len(SIGNS)].copy()
        self._history[: len(SIGNS)] = probed, entered, self._handled
        self._handled[:] = False
        self._fading *= FADING
        self._probed[probed], self._entered[entered] = 1, 1
        self.ever_probed |= probed
        # An intruder goes by its last scan, and a failed try shows it nothing new.
        np.copyto(self._decoys_probed, self.decoys, where=probed & (stages & _TRIES == 0))
        self._unexplained += probed
        self._entries += entered
        is_open = self.suspected & ~self.contained
        self._ever_held |= is_open
        afresh = entered & ~is_open
        self.stages[afresh] = self.severity[afresh] = 0
        telling = entered | confirmed | (probed & ~self.suspected)
        self.stages |= stages * telling
        np.maximum(self.severity, severity * telling, out=self.severity)
        self.suspected |= entered | confirmed
        self.confirmed |= confirmed
        self.contained &= ~entered
        self._ticks += 1

    def allowed(self) -> Mask:
        """Where each option may begin. Nothing disruptive is done without a sign of entry."""
        scouting = (self._gain() > 0) | ((self.topology.blind > 0) & ~self.watched)
        in_doubt = ~self.confirmed | self.topology.indispensable | (self.stages == BITS["anomaly"])
        looking = (self.suspected | self.ever_probed) & in_doubt
        containing = self.suspected & ~self.contained
        options = np.stack([scouting, looking, containing, self.suspected], axis=2)
        return np.asarray(options & self.topology.permitted)

    def rows(self) -> Floats:
        topology = self.topology
        links = topology.links.astype(np.float32)
        stirring = np.maximum(self._entered, self.suspected / np.float32(2))
        passed_over = (self.ever_probed & (self._entries == 0)).sum(axis=1, keepdims=True)
        facts = [
            *self._history,
            *(self.suspected, self.confirmed, self.contained, self.ever_probed),
            *(self._probed, self._entered),
            np.minimum(self._unexplained, 4) / 2,
            np.minimum(self._entries, 4) / 2,
            self._looked,
            np.minimum((links @ stirring[:, :, None])[:, :, 0], 1.5),
            (4 / (4 + self._ticks))[:, None],
            np.log10(np.clip(topology.importance, 0.03, 10)),
            topology.hops == 0,
            1 - topology.hops / 2.5,
            topology.grip,
            4 * topology.blind * ~self.watched,
            self._exposure(self.decoys),
            self._exposure(self._decoys_probed),
            np.sqrt(self._gain()),
            topology.exposure[:, :, -1],
            self._ever_held,
            np.minimum(passed_over, 3) / 2,
            topology.by_gateway[:, None],
            np.maximum(self.severity - Severity.MEDIUM, 0),
            *(self.stages & bit > 0 for bit in BITS.values()),
            *(topology.role == ROLE_NUMBERS[role] for role in ROLES),
            topology.indispensable & topology.cuts_off,
            *self.allowed().transpose(2, 0, 1),
        ]
        columns = np.empty((len(FEATURES), *self.decoys.shape), np.float32)
        for column, fact in zip(columns, facts, strict=True):
            column[:] = fact
        return np.concatenate([columns.transpose(1, 2, 0), links], axis=2)

    def _exposure(self, decoys: Index) -> Floats:
        ladder = self.topology.exposure
        rung = np.minimum(decoys, ladder.shape[2] - 1)
        places = rung + ladder.shape[2] * np.arange(rung.size).reshape(rung.shape)
        return np.asarray(ladder.take(places))

    def _gain(self) -> Floats:
        return self._exposure(self.decoys) - self._exposure(self.decoys + 1)


def choice(chances: Floats) -> tuple[Index, Index]:
    """From the policy's output: the likeliest step, unless waiting is the likeliest option.

    Many small matters of one kind must not add up to outweigh one grave matter of another.
    """
    host, option = np.divmod(chances[:, :, :WAIT].reshape(len(chances), -1).argmax(axis=1), WAIT)
    return np.where(chances.sum(axis=1).argmax(axis=1) == WAIT, WAIT, option), host
