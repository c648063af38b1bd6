"""The names of a model's features and classes, and the schemas that have been shipped."""

import hashlib
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from streams.errors import BadInput

SHIPPED_SCHEMAS = Path(__file__).parent / "shipped" / "schemas.json"
# What the first release stored without naming a schema has these.
FIRST_FLOW, FIRST_TRIAGE = "4a4e62241455", "8092e0042e57"
FIRST_MAPPER = "8f7e3b167b56"


class Schema(Struct, frozen=True):
    """The names of a model's features and classes, in their order."""

    features: tuple[str, ...]
    classes: tuple[str, ...]

    @property
    def id(self) -> str:
        return hashlib.sha256(repr((self.features, self.classes)).encode()).hexdigest()[:12]


@cache
def shipped_schemas() -> dict[str, Schema]:
    """Those of this release and of all earlier ones, by their ids."""
    return msgspec.json.decode(SHIPPED_SCHEMAS.read_bytes(), type=dict[str, Schema])


def schema_of(identity: str, recorded: Schema | None = None) -> Schema:
    """The names behind an id: those that were stored with it, or else a shipped schema's."""
    if recorded and recorded.id == identity:
        return recorded
    if identity not in shipped_schemas():
        raise BadInput("its features are unknown to this release")
    return shipped_schemas()[identity]


def register(schema: Schema) -> None:
    """Add it to the shipped ones. None is ever taken out."""
    known = shipped_schemas() | {schema.id: schema}
    SHIPPED_SCHEMAS.write_bytes(msgspec.json.format(msgspec.json.encode(known), indent=1) + b"\n")
    shipped_schemas.cache_clear()
