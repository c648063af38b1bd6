"""What `values` does for one value, done for a column of them with no Python run for each.

Nothing here raises for a bad value. It is marked, and its message is then read singly.
"""

import struct
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial, reduce
from itertools import chain, compress, repeat
from operator import contains, iadd, sub
from typing import Any, NamedTuple, TypeVar, cast

import msgspec
import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from streams.batch import (
    IPV4_PREFIX,
    KINDS,
    OUTCOMES,
    PACKED_ADDRESSES,
    PROTOCOLS,
    Columns,
    Fields,
    Texts,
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
_SEPARATORS = int.from_bytes(b"...\n")
_MARGIN = " " * 8  # so that there is always something to look back on
_AS_ADDRESS: Memo[str, str] = Memo(lambda answer: "".join(addresses_among([answer])))


class Dialect(NamedTuple):
    """One kind of record that can be read in bulk."""

    marker: bytes
    decoder: msgspec.json.Decoder[Any]
    # From records to columns, and the rows for which those are right.
    columns: Callable[[Fields], tuple[Columns, Mask]]
    are_events: Callable[[Fields], Mask] | None = None  # if not all of them are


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
    return found, _all_but(failed, len(found))


def fields(decoder: msgspec.json.Decoder[Any], raws: Sequence[bytes]) -> tuple[Fields, Mask]:
    """Of the messages that the decoder takes, and which those are."""
    values: list[Any] = []
    kind = cast(type[msgspec.Struct], decoder.type)
    given, records = Fields(values, kind), map(astuple, map(decoder.decode, raws))
    failed: list[int] = []
    while True:
        try:
            reduce(iadd, records, values)
            return given, _all_but(failed, len(raws))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            failed.append(len(given) + len(failed))


def counts(given: Fields, names: Sequence[str]) -> tuple[NDArray[np.uint64], Mask]:
    """A row for each name, of whole numbers that are yet to be held to the range of `Count`."""
    pack = struct.Struct(f"{len(given)}q").pack
    try:
        packed = b"".join([pack(*given[name]) for name in names])
    except struct.error:
        wide = np.array([given[name] for name in names], object)
        packed = np.where((wide < 0) | (wide >= 2**63), -1, wide).astype(np.int64).tobytes()
    found = np.frombuffer(packed, np.uint64).reshape(len(names), -1)
    return found, found.max(axis=0) < 2**63


def marks(truths: Iterable[bool]) -> Mask:
    return np.frombuffer(bytearray(truths), np.bool_)


def among(values: Sequence[T], wanted: Mask) -> Sequence[T]:
    count = np.count_nonzero(wanted)
    if count == len(values):
        return values
    return list(compress(values, wanted.tobytes())) if count else []


def code_of(event: Event) -> int:
    """Its protocol and outcome in a byte, so that a memo can ask the code that reads singly."""
    return PROTOCOLS.get(event.proto, 0) << 3 | OUTCOMES[event.outcome]


def codes(kind: Kind, memo: Memo[Any, int], *words: Iterable[object]) -> Columns:
    found = np.frombuffer(bytearray(map(memo.__getitem__, zip(*words, strict=True))), np.uint8)
    kinds = np.full(len(found), KINDS[kind], np.uint8)
    return {"kind": kinds, "proto": found >> 3, "outcome": found & 7}


def questions(
    names: Iterable[str], types: Iterable[str], answers: Iterable[tuple[str, ...]]
) -> Columns:
    """The columns that tell DNS from a flow."""
    domains = map(str.rstrip, map(str.lower, names), repeat("."))
    texts = np.fromiter(map(Texts, domains, types, answers), object)
    volume = ("duration", "bytes_out", "bytes_in", "logged_out", "logged_in", "packets_out")
    return {"texts": texts} | dict.fromkeys(volume, np.zeros(len(texts)))


def ends(sources: list[str], destinations: list[str]) -> tuple[Columns, Mask]:
    size = len(sources)
    packed = np.zeros((2 * size, 2), np.uint64)
    quads, sound = _dotted_quads("\n".join(sources), "\n".join(destinations), count=2 * size)
    packed[:, 1] = quads | np.uint64(_IPV4)
    if len(rows := (~sound).nonzero()[0]):
        others = list(compress(chain(sources, destinations), (~sound).tobytes()))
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


def _all_but(places: list[int], size: int) -> Mask:
    mask = np.ones(size, np.bool_)
    if places:
        mask[places] = False
    return mask


def _dotted_quads(*lines: str, count: int) -> tuple[NDArray[np.uint32], Mask]:
    """Parsing them all costs less than a memo's look-ups, and no more when each is new."""
    text = np.frombuffer("\n".join([_MARGIN, *lines, ""]).encode(), np.uint8)
    digits = text - np.uint8(ord("0"))
    is_digit = digits < 10
    digits *= is_digit
    # At each character: whether so many digits run up to it, and the number that they spell.
    one = is_digit[3:-1]
    two = one & is_digit[2:-2]
    three = two & is_digit[1:-3]
    octets = (
        digits[3:-1] + digits[2:-2] * two * np.uint8(10) + digits[1:-3] * three * np.uint16(100)
    )
    spelt = one & (octets < 256) & ~(three & is_digit[:-4])
    spelt &= ((octets >= 10) | ~two) & ((octets >= 100) | ~three)  # no leading zero
    stops = (~is_digit[4:]).nonzero()[0]
    signs = text[4:].take(stops)
    breaks = (signs == ord("\n")).nonzero()[0]
    if len(breaks) != count + 1:  # one holds a line break itself
        return np.zeros(count, np.uint32), np.zeros(count, np.bool_)
    signs *= spelt.take(stops)
    firsts = breaks[1:] - 3
    sound = (_fours(signs)[firsts] == _SEPARATORS) & (firsts - breaks[:-1] == 1)
    return _fours(octets.astype(np.uint8).take(stops))[firsts], sound


def _fours(values: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """The word that starts at each byte."""
    return np.ndarray(len(values) - 3, ">u4", values, strides=(1,))
