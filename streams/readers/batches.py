"""Many messages to one batch.

The flows and DNS answers of Zeek and Suricata are the bulk of most topics, so they go straight
into columns. Any other message, and any unusual one among those, is read singly. The result is
the same either way.
"""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streams.batch import Batch, numbers
from streams.errors import BadInput
from streams.readers import eve_bulk, zeek_bulk
from streams.readers.bulk import Dialect, Mask, among, fields
from streams.readers.message import decode_all
from streams.readers.values import MAX_TEXT

STRETCH = 768  # few enough to stay in the processor's cache
# No record fits two of them.
DIALECTS = (zeek_bulk.CONN, zeek_bulk.DNS, eve_bulk.FLOW, eve_bulk.DNS)
_FEW = 24  # below this many, reading singly costs less than setting up columns
_STRIDE = 61  # of a sample; a prime keeps step with no pattern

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
                for event in decode_all(stretch[place]):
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
    sizes = numbers(list(map(len, raws)), "q")
    small = sizes <= MAX_TEXT  # the texts of others may have to be clipped
    raws, rest = among(raws, small), small.nonzero()[0]
    for dialect in DIALECTS:
        if len(raws) < _FEW:
            return
        # Searching a message is dear. A dialect that the sample misses is only read more slowly.
        sample = _marked(dialect, raws[:: min(_STRIDE, len(raws) // 8)])
        if not sample.any():
            continue
        # Its struct demands this marker, so a stretch that is full of it needs no sorting out.
        unsorted = dialect is zeek_bulk.CONN and sample.all()
        marked = np.ones(len(raws), np.bool_) if unsorted else _marked(dialect, raws)
        yield from _read(dialect, among(raws, marked), rest[marked], sizes, unread)
        left = unread[rest]
        raws, rest = among(raws, left), rest[left]


def _read(
    dialect: Dialect, raws: Sequence[bytes], at: Places, sizes: Places, unread: Mask
) -> Iterator[tuple[Batch, Places]]:
    if len(raws) < _FEW:
        return
    given, plain = fields(dialect.decoder, raws)
    raws, at = among(raws, plain), at[plain]
    if dialect.are_events:
        used = dialect.are_events(given)
        unread[at[~used]] = False
        given, raws, at = given.among(used), among(raws, used), at[used]
    if not raws:
        return
    columns, sound = dialect.columns(given)
    del given  # while its values are still in the cache, which the copy below floods
    # One copy outlives the stretch, so that the next reuses the messages' memory while it is warm.
    whole, stops = b"".join(raws), sizes[at].cumsum()
    if dialect is zeek_bulk.CONN and b"\\" in whole:  # an escape can stand in for the marker
        sound &= _marked(dialect, raws)
    origin = np.array([whole], object).repeat(len(raws))
    batch = Batch(
        {"texts": origin, "origin": origin, "start": stops - sizes[at], "stop": stops} | columns
    )
    unread[at[sound]] = False
    yield (batch if sound.all() else batch[sound.nonzero()[0]]), at[sound]


def _marked(dialect: Dialect, raws: Sequence[bytes]) -> Mask:
    return np.fromiter(map(bytes.find, raws, repeat(dialect.marker)), np.intp, len(raws)) >= 0
