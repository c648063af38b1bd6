"""Many messages to one batch.

The flows and DNS answers of Zeek and Suricata are the bulk of most topics, so they go straight
into columns. Any other message, and any unusual one among those, is read singly. The result is
the same either way.
"""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from streams.batch import Batch
from streams.errors import BadInput
from streams.readers import eve_bulk, zeek_bulk
from streams.readers.bulk import Dialect, Mask, among, each
from streams.readers.message import decode
from streams.readers.values import MAX_RECORD_BYTES

STRETCH = 1024  # few enough to stay in the processor's cache
# In the order in which `decode` looks for their markers.
DIALECTS = (zeek_bulk.CONN, zeek_bulk.DNS, eve_bulk.FLOW, eve_bulk.DNS)
_FEW = 24  # below this many, reading singly costs less than setting up columns
_NOT_PLAIN = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

Places = NDArray[np.intp]


class Decoded(NamedTuple):
    batch: Batch
    places: Places  # of each event's message
    bad: list[tuple[int, str]]  # the place of each unreadable message, and why


def decode_batch(raws: Sequence[bytes]) -> Decoded:
    batches, places, bad = [], [np.empty(0, np.intp)], []
    for start in range(0, len(raws), STRETCH):
        stretch = raws[start : start + STRETCH]
        unread = np.ones(len(stretch), np.bool_)
        for batch, at in _in_bulk(stretch, unread):
            batches.append(batch)
            places.append(start + at)
        events, others = [], []
        for place in unread.nonzero()[0].tolist():
            try:
                if event := decode(stretch[place]):
                    events.append(event)
                    others.append(start + place)
            except BadInput as error:
                bad.append((start + place, str(error)))
        if events:
            batches.append(Batch.of(events))
            places.append(np.array(others, np.intp))
    batch, at = Batch.join(batches), np.concatenate(places)
    if len(batches) > 1 and (at[1:] < at[:-1]).any():
        order = at.argsort(kind="stable")
        batch, at = batch[order], at[order]
    return Decoded(batch, at, bad)


def _in_bulk(raws: Sequence[bytes], unread: Mask) -> Iterator[tuple[Batch, Places]]:
    """Clears `unread` for each message that it settles."""
    whole, rest = b"".join(raws), np.arange(len(raws))
    if len(whole) > MAX_RECORD_BYTES:
        small = np.fromiter(map(len, raws), np.intp, len(raws)) <= MAX_RECORD_BYTES
        raws, rest = among(raws, small), rest[small]
    # The first dialect's struct demands its marker, unless an escape can spell that another way.
    first = DIALECTS[0]
    if b"\\" not in whole and all(first.marker in raw for raw in raws[::32]):
        yield from _read(first, raws, rest, unread)
        raws, rest = among(raws, unread[rest]), rest[unread[rest]]
    for dialect in DIALECTS:
        if len(raws) < _FEW:
            return
        marked = np.fromiter(map(bytes.rfind, raws, repeat(dialect.marker)), np.intp) >= 0
        yield from _read(dialect, among(raws, marked), rest[marked], unread)
        raws, rest = among(raws, ~marked), rest[~marked]


def _read(
    dialect: Dialect, raws: Sequence[bytes], at: Places, unread: Mask
) -> Iterator[tuple[Batch, Places]]:
    if len(raws) < _FEW:
        return
    found, plain = each(dialect.decode, raws, _NOT_PLAIN, None)
    records, raws, at = among(found, plain), among(raws, plain), at[plain]
    if dialect.are_events:
        used = dialect.are_events(records)
        unread[at[~used]] = False
        records, raws, at = among(records, used), among(raws, used), at[used]
    if records:
        columns, sound = dialect.columns(records, raws)
        unread[at[sound]] = False
        yield (Batch(columns) if sound.all() else Batch(columns)[sound.nonzero()[0]]), at[sound]
