"""What travels on the fleet topics, and the dead letter. None of the former holds an address."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from streams.events import Count

Role = Literal["root", "aggregator", "agent", "responder"]


class Update(Struct, frozen=True, tag=True):
    """An agent's contribution to the round that starts from `base_version`."""

    task: str
    schema: str
    base_version: Count
    base_sha256: str
    examples: Annotated[int, Meta(ge=1, le=2**31)]
    tensors: bytes  # safetensors
    cases: bytes = b""  # with the mapper's: how responses turned out


class Release(Struct, frozen=True, tag=True):
    """A model for the fleet. The signature covers the manifest and the weights together."""

    task: str
    schema: str
    version: Count
    sha256: str
    expires: float  # epoch seconds; later it is not adopted, but stays in use
    tensors: bytes


class Telemetry(Struct, frozen=True, tag=True):
    sent: float
    site: str
    events: int  # processed since the site's state was created
    findings: int
    dead_letters: int
    lag: int
    model_versions: dict[str, int]


class Member(Struct, frozen=True):
    name: str
    role: Role
    public_key: bytes
    sites: tuple[str, ...] = ()


class Roster(Struct, frozen=True, tag=True):
    version: int
    members: tuple[Member, ...]


class DeadLetter(Struct, frozen=True, kw_only=True):
    schema_version: int = 1
    topic: str
    partition: int
    offset: int
    reason: str
    size: int
    value: bytes  # its first 512 KiB; topic, partition and offset lead to the whole
