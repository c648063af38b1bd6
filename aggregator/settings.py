"""The aggregator's part of the configuration."""

from msgspec import Struct

from models.federation.rounds import RoundSettings


class AggregatorSettings(Struct, frozen=True, forbid_unknown_fields=True):
    listen: str = "127.0.0.1:9463"
    rounds: RoundSettings = RoundSettings()
