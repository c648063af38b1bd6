"""What `values` does for one value, done for a column of them with no Python run for each.

Nothing here raises for a bad value. It is marked, and its message is then read singly.
"""

import struct
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import compress, repeat
from operator import contains, sub
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from streams.batch import (
    IPV4_PREFIX,
    KINDS,
    OUTCOMES,
    PACKED_ADDRESSES,
    PROTOCOLS,
    Columns,
    numbers,
)
from streams.errors import BadInput
from streams.events import Event, Kind
from streams.readers.values import LATEST_TIME, Memo, addresses_among

T = TypeVar("T")
V = TypeVar("V")
Mask = NDArray[np.bool_]

_EPOCH = datetime.fromtimestamp(0, UTC)
_IPV4 = int.from_bytes(IPV4_PREFIX + bytes(4))
_SEPARATORS = int.from_bytes(b"...\n", "little")
# How many digits spell each octet, which rules out a leading zero.
_DIGITS = np.array([len(str(octet)) if octet < 256 else -1 for octet in range(1000)], np.intp)
_AS_ADDRESS: Memo[str, str] = Memo(lambda answer: "".join(addresses_among([answer])))


class Dialect(NamedTuple):
    """One kind of record that can be read in bulk."""

    marker: bytes
    decode: Callable[[bytes], Any]
    # From records and their messages to columns, and the rows for which those are right.
    columns: Callable[[Sequence[Any], Sequence[bytes]], tuple[Columns, Mask]]
    are_events: Callable[[Sequence[Any]], Mask] | None = None  # if not all of them are


def each(
    function: Callable[[T], V],
    values: Iterable[T],
    errors: tuple[type[Exception], ...],
    stand_in: V,
) -> tuple[list[V], Mask]:
    """Like `map`, but it goes on after a failure. Also returns where it succeeded."""
    found: list[V] = []
    failed, results = [], map(function, values)
    while True:
        try:
            found.extend(results)  # which keeps what came before an exception
            break
        except errors:
            failed.append(len(found))
            found.append(stand_in)
    sound = np.ones(len(found), np.bool_)
    sound[failed] = False
    return found, sound


def marks(truths: Iterable[bool]) -> Mask:
    return np.frombuffer(bytearray(truths), np.bool_)


def among(values: Sequence[T], wanted: Mask) -> Sequence[T]:
    return values if wanted.all() else list(compress(values, wanted.tolist()))


def code_of(event: Event) -> int:
    """Its protocol and outcome in a byte, so that a memo can ask the code that reads singly."""
    return PROTOCOLS.get(event.proto, 0) << 3 | OUTCOMES[event.outcome]


def codes(kind: Kind, memo: Memo[Any, int], *words: Iterable[object]) -> Columns:
    found = np.frombuffer(bytearray(map(memo.__getitem__, zip(*words, strict=True))), np.uint8)
    kinds = np.full(len(found), KINDS[kind], np.uint8)
    return {"kind": kinds, "proto": found >> 3, "outcome": found & 7}


def no_volume(size: int) -> Columns:
    return dict.fromkeys(("duration", "bytes_out", "bytes_in", "packets_out"), np.zeros(size))


def ends(sources: list[str], destinations: list[str]) -> tuple[Columns, Mask]:
    texts, size = sources + destinations, len(sources)
    packed = np.zeros((len(texts), 2), np.uint64)
    quads, sound = _dotted_quads(texts)
    packed[:, 1] = quads | np.uint64(_IPV4)
    if not sound.all():
        rows = (~sound).nonzero()[0]
        others = list(map(texts.__getitem__, rows.tolist()))
        found, known = each(PACKED_ADDRESSES.__getitem__, others, (BadInput,), bytes(16))
        packed[rows] = np.frombuffer(b"".join(found), ">u8").reshape(-1, 2)
        sound[rows] = known & marks(map(bool, others))
    return {"src": packed[:size], "dst": packed[size:]}, sound[:size] & sound[size:]


def times(given: Sequence[Any]) -> tuple[NDArray[np.float64], Mask]:
    """Of numbers that are known to be in range, or of ISO 8601 texts that name their zone."""
    if not isinstance(given[0], str):
        try:
            return numbers(given), np.ones(len(given), np.bool_)
        except struct.error:
            found, sound = each(float.conjugate, given, (TypeError,), 0.0)
            return numbers(found), sound
    moments, sound = each(datetime.fromisoformat, given, (TypeError, ValueError), _EPOCH)
    ago, zoned = each(partial(sub, _EPOCH), moments, (TypeError,), timedelta())
    # With no colon, a text might also be read as a number.
    clocked = marks(map(contains, map(str, given), repeat(":")))
    seconds = 0 - numbers(list(map(timedelta.total_seconds, ago)))
    return seconds, sound & zoned & clocked & (seconds >= 0) & (seconds <= LATEST_TIME)


def domains(names: Iterable[str]) -> Iterable[str]:
    return map(str.rstrip, map(str.lower, names), repeat("."))


def answers(texts: Iterable[str], rows: NDArray[np.intp], size: int) -> Iterable[tuple[str, ...]]:
    """For each of `size` rows, the addresses among its texts. `rows` says whose each is."""
    found = np.fromiter(map(_AS_ADDRESS.__getitem__, texts), object, len(rows))
    kept = found.astype(np.bool_).nonzero()[0]
    kept = kept[rows[kept].argsort(kind="stable")]
    bounds = rows[kept].searchsorted(np.arange(size + 1)).tolist()
    return map(tuple(found[kept].tolist()).__getitem__, map(slice, bounds, bounds[1:]))


def owners(lists: Sequence[Sequence[object]]) -> NDArray[np.intp]:
    """For each item of the lists laid end to end, the place of its list."""
    return np.arange(len(lists)).repeat(np.fromiter(map(len, lists), np.intp, len(lists)))


def _dotted_quads(texts: list[str]) -> tuple[NDArray[np.uint32], Mask]:
    """Parsing them all costs less than a memo's look-ups, and no more when each is new."""
    text = np.frombuffer("\n".join([*texts, ""]).encode(), np.uint8)
    digits = text - np.uint8(ord("0"))
    stops = (digits > 9).nonzero()[0]
    signs = text.take(stops)
    lasts = (signs == ord("\n")).nonzero()[0]
    if len(lasts) != len(texts):  # one holds a line break itself
        return np.zeros(len(texts), np.uint32), np.zeros(len(texts), np.bool_)
    lengths = stops - _behind(stops) - 1
    octets = np.zeros(len(stops), np.uint16)
    for back, weight in enumerate((1, 10, 100), start=1):
        octets += digits.take(stops - back, mode="clip") * (lengths >= back) * np.uint16(weight)
    signs *= _DIGITS.take(octets) == lengths
    four = np.stack([lasts - back for back in (3, 2, 1, 0)], axis=1).ravel()
    sound = signs.take(four, mode="clip").view("<u4") == _SEPARATORS
    sound &= lasts - _behind(lasts) == 4
    return octets.astype(np.uint8).take(four, mode="clip").view(">u4"), sound


def _behind(places: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.concatenate(([-1], places[:-1]))
