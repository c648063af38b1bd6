"""The agent's part of the configuration."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from edge_agent.expected import Expected
from models.features.site import Topology

Seconds = Annotated[float, Meta(gt=0)]


class SiteSettings(Struct, frozen=True, forbid_unknown_fields=True):
    topics: tuple[str, ...] = ()  # existing topics to read in place of events.network.SITE
    network: Topology = Topology()
    expected: tuple[Expected, ...] = ()
    false_per_host_day: Annotated[float, Meta(ge=0)] = 0.2  # the budget of doubtful findings
    labels: Path | None = None
    playbook: Path | None = None
    max_tracked: Annotated[int, Meta(ge=1000)] = 100_000  # channels, and addresses


class AgentSettings(Struct, frozen=True, forbid_unknown_fields=True):
    listen: str = "127.0.0.1:9464"
    batch_size: Annotated[int, Meta(ge=1, le=1_000_000)] = 32_768
    checkpoint_seconds: Seconds = 10.0
    telemetry_seconds: Seconds = 15.0
    train_seconds: Seconds = 3600.0  # the least time between two updates
