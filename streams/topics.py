"""Where a bus is, and the names of Vedette's topics on it."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

# Sites and prefixes become parts of topic and file names.
Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}\Z")]
SiteTopic = Literal[
    "events.network",
    "events.file",
    "findings",
    "actions",
    "orders",
    "commands",
    "audit",
    "deadletters",
]
FleetTopic = Literal["updates", "models", "trust", "telemetry", "steering", "status"]
SITE_TOPICS: tuple[SiteTopic, ...] = get_args(SiteTopic)
FLEET_TOPICS: tuple[FleetTopic, ...] = get_args(FleetTopic)
COMPACTED: tuple[FleetTopic, ...] = ("models", "trust", "status")


class Bus(Struct, frozen=True, forbid_unknown_fields=True):
    brokers: str = "localhost:9092"
    prefix: Name = "vedette"

    @property
    def hosts(self) -> list[str]:
        return [broker.strip().rsplit(":", 1)[0].strip("[]") for broker in self.brokers.split(",")]

    def site_topic(self, kind: SiteTopic, site: str) -> str:
        return f"{self.prefix}.{kind}.{site}"

    def fleet_topic(self, kind: FleetTopic) -> str:
        return f"{self.prefix}.{kind}"

    def inputs(self, site: str, existing: tuple[str, ...]) -> tuple[str, ...]:
        """What a site's agent reads: existing topics or else our own, and the file topic."""
        network = existing or (self.site_topic("events.network", site),)
        return tuple(dict.fromkeys((*network, self.site_topic("events.file", site))))
