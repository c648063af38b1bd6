"""Merging partitions into one order that a replay can reproduce.

A *cut* gives an offset for each partition. Events below a cut come before all others, and among
themselves go by event time, with each partition's own order kept. The cuts are the only choice
that depends on timing, so an agent journals them.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from math import inf
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streams.events import Event

MAX_HELD = 20_000  # events of one partition that may wait for the others


class Partition(NamedTuple):
    topic: str
    number: int


Offsets = dict[Partition, int]


@dataclass
class _Queue:
    end: int = 0
    offsets: list[int] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    times: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))

    def cut_before(self, horizon: float) -> int:
        ahead = self.times >= horizon
        return self.offsets[ahead.argmax()] if ahead.any() else self.end


class Merger:
    def __init__(self) -> None:
        self._queues: dict[Partition, _Queue] = {}

    def add(
        self, partition: Partition, offsets: Sequence[int], events: Sequence[Event | None]
    ) -> None:
        """None stands for a message that held no event."""
        queue = self._queues.setdefault(partition, _Queue())
        kept = list(filter(None, events))
        queue.end = offsets[-1] + 1
        queue.offsets += compress(offsets, events)
        queue.events += kept
        times = np.fromiter(map(attrgetter("ts"), kept), np.float64, len(kept))
        queue.times = np.concatenate([queue.times, times])

    def next_cut(self, awaited: Collection[Partition]) -> Offsets:
        """The furthest cut that no event still to come on an awaited partition belongs below."""
        queues = (self._queues.get(partition, _Queue()) for partition in awaited)
        horizon = min(
            (queue.times.max(initial=-inf) for queue in queues if len(queue.events) <= MAX_HELD),
            default=inf,
        )
        return {partition: queue.cut_before(horizon) for partition, queue in self._queues.items()}

    def take(self, cut: Offsets) -> list[Event]:
        runs, clocks = [], []
        for partition in sorted(cut.keys() & self._queues.keys()):
            queue = self._queues[partition]
            if count := bisect_left(queue.offsets, cut[partition]):
                runs.append(queue.events[:count])
                clocks.append(np.maximum.accumulate(queue.times[:count]))
                del queue.offsets[:count], queue.events[:count]
                queue.times = queue.times[count:]
        events = list(chain.from_iterable(runs))
        if len(runs) < 2:
            return events
        return list(map(events.__getitem__, np.concatenate(clocks).argsort(kind="stable").tolist()))

    def crowded(self) -> set[Partition]:
        """Partitions that should not be read further until the others catch up."""
        return {p for p, queue in self._queues.items() if len(queue.events) > MAX_HELD}
