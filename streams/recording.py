"""A recording: a site's input messages as they were, and the journal of the agent that read them.

It is a zstd-compressed file of JSON lines: a header, the models that the journal names, then
messages, each journal entry standing after the messages that it covers.
"""

import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct, field
from xopen import xopen

from streams.errors import BadInput
from streams.kafka.partitions import Offsets, Partition
from streams.readers.files.archives import Unpacked
from streams.schema.commands import Journalled

FORMAT_VERSION = 1
_MAGIC = b'{"type":"vedette-recording"'
_MAX_LINE_BYTES = 32 << 20


class Header(Struct, frozen=True, tag="vedette-recording"):
    """The first line of a recording."""

    format: int
    site: str


class Recorded(Struct, frozen=True, tag="message"):
    """An input message, with its place in its partition."""

    partition: Partition
    offset: int
    is_file: bool  # from the topic of file events
    value: bytes


class Step(Struct, frozen=True, tag="step", omit_defaults=True):
    """A journal entry: the events below these offsets follow these models and this feedback."""

    ends: tuple[tuple[Partition, int], ...] = field(name="cut")
    versions: dict[str, int]
    feedback: tuple[Journalled, ...] = ()

    @property
    def offsets(self) -> Offsets:
        return dict(self.ends)


class Snapshot(Struct, frozen=True, tag="model"):
    """A stored model. Its tensors are safetensors, which also name its features and classes."""

    task: str
    schema: str
    version: int
    tensors: bytes


Entry = Recorded | Step | Snapshot


def write(path: Path, site: str, entries: Iterable[Entry]) -> None:
    """It gets its name only once it is whole, since a part would read as well as all."""
    draft = path.with_name(f"{path.name}.part")
    try:
        with xopen(draft, "wb", format="zst", threads=0) as file:
            for entry in chain([Header(FORMAT_VERSION, site)], entries):
                file.write(msgspec.json.encode(entry) + b"\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_recording(path: Path) -> bool:
    try:
        if not path.is_file():  # looking into a pipe would use it up
            return False
        with _opened(path) as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except (OSError, BadInput):  # the log readers report them
        return False


def header(path: Path) -> Header:
    if not is_recording(path):
        raise BadInput(f"{path} is not a recording")
    with _opened(path) as file:
        try:
            found = msgspec.json.decode(file.readline(_MAX_LINE_BYTES), type=Header)
        except msgspec.DecodeError as error:
            raise BadInput(f"{path} has a damaged header: {error}") from error
    if found.format != FORMAT_VERSION:
        raise BadInput(f"{path} is a recording of format {found.format}: upgrade Vedette")
    return found


def read(path: Path) -> Iterator[Entry]:
    header(path)
    decoder = msgspec.json.Decoder(Entry)
    with _opened(path) as file:
        file.readline()
        while True:
            try:
                if not (line := file.readline(_MAX_LINE_BYTES)):
                    return
                entry = decoder.decode(line)
            except (BadInput, ValueError, RecursionError) as error:
                raise BadInput(f"{path} is damaged: {error}") from error
            yield entry


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedReader]:
    with path.open("rb") as file:
        # Padded executables shrink without bound, and every line must be an entry anyway.
        yield io.BufferedReader(Unpacked(file, max_ratio=math.inf))
