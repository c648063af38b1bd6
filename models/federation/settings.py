"""How a fleet's rounds go."""

from typing import Annotated

from msgspec import Meta, Struct

from models.federation.private.privacy import Privacy
from models.federation.rules import DEFAULT_RULE, RuleName


class RoundSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `aggregator.rounds` section of the configuration."""

    quorum: Annotated[float, Meta(gt=0, le=1)] = 1.0  # the share of agents that closes a round
    deadline_seconds: Annotated[float, Meta(gt=0)] = 600.0  # from a round's first update
    min_updates: Annotated[int, Meta(ge=1)] = 2  # at the deadline, unless fewer have examples
    max_age: Annotated[int, Meta(ge=0, le=8)] = 2  # rounds that an update may be late
    last_version: Annotated[int, Meta(ge=0)] | None = None  # training stops here
    rule: RuleName = DEFAULT_RULE
    privacy: Privacy | None = None
    on_verdicts: bool | None = None  # whether verdicts call rounds

    @property
    def verdicts_call(self) -> bool:
        """By default not under privacy, where each round spends the budget."""
        return not self.privacy if self.on_verdicts is None else self.on_verdicts

    def __post_init__(self) -> None:
        if self.privacy and self.rule != "mean":
            raise ValueError("privacy needs `rule: mean`: under another, ε would not hold")
