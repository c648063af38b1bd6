"""The aggregator's part of the configuration."""

from msgspec import Struct

from models.federation.releasing.rollout import RolloutSettings
from models.federation.settings import RoundSettings
from streams.kafka.topics import Bus
from streams.schema.intel import Allow, Feed


class AggregatorSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `aggregator` section of the configuration."""

    listen: str = "127.0.0.1:9463"
    rounds: RoundSettings = RoundSettings()
    rollout: RolloutSettings = RolloutSettings()
    steered_by: tuple[str, ...] = ()  # responders that may pin and roll back, as in a console
    intel: tuple[Feed, ...] = ()  # for every site
    allow: tuple[Allow, ...] = ()  # likewise
    upstream: Bus | None = None  # for a region: the aggregator's fleet bus

    def __post_init__(self) -> None:
        if self.upstream and (self.intel or self.allow):
            raise ValueError("a region signs nothing: give `intel` and `allow` to the aggregator")
