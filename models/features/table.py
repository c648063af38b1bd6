"""Bounded state per entity, updated a column at a time.

Each operation answers for every event *as of that event*, exactly as a loop over single events
would. So no result depends on where one batch ends and the next begins.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]
Column = NDArray[Any]
Index = NDArray[np.intp]
TRAIL = 32  # events that a trail holds


def mix(*parts: Column) -> Keys:
    """One key from several integer columns."""
    key = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        key = (key ^ part.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    return key


class Table:
    """Rows by key. It may outgrow its capacity between two sweeps, by the keys that arrive."""

    def __init__(self, capacity: int, **columns: DTypeLike) -> None:
        self._capacity = capacity
        self._keys: Keys = np.empty(0, np.uint64)  # sorted
        self._slots: Index = np.empty(0, np.intp)  # each key's row
        self._free: Index = np.empty(0, np.intp)
        self._sweeps = 0
        columns |= {"count": np.int64, "swept": np.int64}
        self.columns = {name: np.zeros(0, kind) for name, kind in columns.items()}

    def __len__(self) -> int:
        return len(self._keys)

    def visit(self, keys: Keys) -> "Visit":
        order = keys.argsort(kind="stable")
        ordered = keys[order]
        is_first = np.ones(len(keys), np.bool_)
        is_first[1:] = ordered[1:] != ordered[:-1]
        firsts = is_first.nonzero()[0]
        group = is_first.cumsum() - 1
        slots = self._rows_of(ordered[firsts])[group]
        rank = np.arange(len(keys)) - firsts[group]
        count = self.columns["count"][slots] + rank + 1
        is_last = np.roll(is_first, -1)
        self.columns["count"][slots[is_last]] = count[is_last]
        self.columns["swept"][slots[is_last]] = self._sweeps
        place = np.empty_like(order)
        place[order] = np.arange(len(keys))
        return Visit(self.columns, order, place, slots, rank, count, is_last)

    def sweep(self) -> None:
        """Forget down to the capacity.

        Half of it is kept for entities that came back, so that a flood of one-time keys cannot
        push out a slow beacon.
        """
        self._sweeps += 1
        if len(self) <= self._capacity:
            return
        newest_first = (-self.columns["swept"][self._slots]).argsort(kind="stable")
        returned = self.columns["count"][self._slots[newest_first]] > 1
        sheltered = returned & (returned.cumsum() <= self._capacity // 2)
        others = ~sheltered & ((~sheltered).cumsum() <= self._capacity - sheltered.sum())
        keep = np.zeros(len(self), np.bool_)
        keep[newest_first[sheltered | others]] = True
        freed = self._slots[~keep]
        for column in self.columns.values():
            column[freed] = np.zeros((), column.dtype)
        self._free = np.concatenate([freed, self._free])
        self._keys, self._slots = self._keys[keep], self._slots[keep]

    def snapshot(self) -> dict[str, Column]:
        filled = _filled(self._slots, self.columns["count"][self._slots])
        rows = {
            name: column.take(filled if column.ndim > 1 else self._slots)
            for name, column in self.columns.items()
        }
        return rows | {"keys": self._keys, "sweeps": np.array([self._sweeps])}

    def restore(self, snapshot: Mapping[str, Column]) -> None:
        self._keys, self._sweeps = snapshot["keys"], int(snapshot["sweeps"][0])
        self._slots, self._free = np.arange(len(self._keys)), np.empty(0, np.intp)
        filled = _filled(self._slots, snapshot["count"])
        for name, empty in self.columns.items():
            column = self.columns[name] = np.zeros((len(self), *empty.shape[1:]), empty.dtype)
            column.reshape(-1)[filled if column.ndim > 1 else self._slots] = snapshot[name]

    def _rows_of(self, keys: Keys) -> Index:
        at = self._keys.searchsorted(keys)
        known = at < len(self)
        known[known] = self._keys[at[known]] == keys[known]
        slots = np.empty(len(keys), np.intp)
        slots[known] = self._slots[at[known]]
        if not known.all():
            new = ~known
            slots[new] = self._allocate(int(new.sum()))
            self._keys = np.insert(self._keys, at[new], keys[new])
            self._slots = np.insert(self._slots, at[new], slots[new])
        return slots

    def _allocate(self, wanted: int) -> Index:
        if wanted > len(self._free):
            size = len(self.columns["count"])
            grown = size + max(wanted, size // 4, 256)
            for column in self.columns.values():
                column.resize((grown, *column.shape[1:]), refcheck=False)
            self._free = np.concatenate([self._free, np.arange(size, grown)])
        taken, self._free = self._free[:wanted], self._free[wanted:]
        return taken


def _filled(slots: Index, counts: Column) -> Index:
    """Where the trails hold cells: most have one or two, and the rest is not worth storing."""
    sizes = np.minimum(counts, TRAIL)
    before = (sizes.cumsum() - sizes).repeat(sizes)
    return np.asarray((slots * TRAIL).repeat(sizes) + np.arange(len(before)) - before)


@dataclass(frozen=True)
class Visit:
    """A batch's events grouped by key. Arguments and results are in the batch's own order."""

    _columns: dict[str, Column]
    _order: Index  # the remaining fields are in grouped order
    _place: Index
    _slots: Index
    _rank: Index
    _count: NDArray[np.int64]
    _is_last: Mask

    @property
    def count(self) -> NDArray[np.int64]:
        """How many events the key has had, this one included."""
        return self._count[self._place]

    def total(self, name: str, amounts: Column) -> Column:
        """The key's running sum, this event included. Integers only: their sums have no order."""
        amounts = amounts[self._order].astype(np.int64)
        sums = amounts.cumsum()
        before_group = (sums - amounts)[np.arange(len(sums)) - self._rank]
        return self._store(name, self._columns[name][self._slots] + sums - before_group)

    def latest(self, name: str, values: Column, given: Mask) -> Column:
        """The value of the key's newest event for which one was given, this event included."""
        here = np.arange(len(values))
        source = np.maximum.accumulate(np.where(given[self._order], here, -1))
        in_batch = source >= here - self._rank
        found = self._columns[name][self._slots]
        found[in_batch] = values[self._order[source[in_batch]]]
        return self._store(name, found)

    def previous(self, name: str, values: Column) -> Column:
        """The value of the key's event before this one; zero for its first."""
        ordered = values[self._order]
        found = np.where(self._rank > 0, np.roll(ordered, 1), self._columns[name][self._slots])
        self._store(name, ordered)
        return found[self._place]

    def trail(self, name: str, cells: Column, wanted: Mask) -> Column:
        """For each wanted event, the key's last TRAIL cells, newest first, then zeroed ones."""
        rings = self._columns[name].reshape(-1)
        cells = cells.take(self._order)
        at = self._place[wanted][:, None]
        back = np.arange(TRAIL)
        trails = rings.take(self._slots[at] * TRAIL + (self._count[at] - 1 - back) % TRAIL)
        # Views as plain bytes copy several times faster than records do.
        raw = f"V{cells.itemsize}"
        np.copyto(
            trails.view(raw),
            cells.take(at - back, mode="clip").view(raw),
            where=back <= self._rank[at],
        )
        newest = self._columns["count"][self._slots] - self._count < TRAIL
        homes = self._slots * TRAIL + (self._count - 1) % TRAIL
        rings.view(raw)[homes[newest]] = cells.view(raw)[newest]
        return trails

    def _store(self, name: str, grouped: Column) -> Column:
        self._columns[name][self._slots[self._is_last]] = grouped[self._is_last]
        return grouped[self._place]
