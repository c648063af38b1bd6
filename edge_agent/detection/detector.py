"""What a detector consists of: a class whose fields are its thresholds."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta, Struct

from edge_agent.detection.observation import Observation
from edge_agent.detection.samples import Example
from models.network.observations import Observations, View
from models.network.site.facts import SiteFacts
from models.network.tracking.table import Column
from streams.schema.batch import Batch, Integers, Mask
from streams.schema.events import Event, Kind
from streams.schema.findings import Attack, Caution, Severity

# The types of thresholds, so that a site's value is checked.
Amount = Annotated[float, Meta(ge=0)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
InWindow = Annotated[int, Meta(ge=1, le=32)]  # a count among a window's 32 events

Sites = SiteFacts[Mask, Integers, Column]  # for many events
Site = SiteFacts[bool, int, bytes]  # for one


class Detector(Struct, frozen=True, forbid_unknown_fields=True):
    """What all detectors have. A subclass declares each threshold as a field with its default."""

    name: ClassVar[str]  # under which a site sets its thresholds
    behaviour: ClassVar[str]  # of its findings; several detectors may share one
    further_behaviours: ClassVar[tuple[str, ...]] = ()
    attack: ClassVar[Attack | None]  # unless its explanation gives another

    @abstractmethod
    def examples(self) -> Iterator[Example]:
        """Traffic that it must report, and traffic that it must not. One test runs them all."""


class Match(Struct, frozen=True):
    """An event detector's words for one event."""

    title: str
    reason: str
    severity: Severity = Severity.MEDIUM
    attack: Attack | None = None
    traits: tuple[str, ...] = ()  # of `models.mapper.traits`, by which a response is chosen
    domain: str = ""  # the peer's name, if the finding is about that
    about: str = ""  # what sets serious findings of one host apart, in place of the peer
    per_peer: bool = True  # false for one finding however many peers there are
    has_port: bool = True  # false if the event went to a client's port, which changes each time
    counts: str = ""  # the noun for its events, if they are not a signature sensor's alerts
    expected_as: str = ""  # a further behaviour whose `expected` entries cover it


class EventDetector(Detector, frozen=True):
    """Looks at one event at a time. The first match opens a finding, and later ones are counted."""

    kinds: ClassVar[tuple[Kind, ...]]
    # Those of `Event` that it reads, besides the kind, outcome, addresses, port and protocol.
    fields: ClassVar[tuple[object, ...]]
    only_with: ClassVar[tuple[object, ...]] = ()  # text fields without which it passes events over
    method: ClassVar[Literal["rule", "signature"]] = "rule"  # the latter repeats another sensor
    caution: ClassVar[Caution] = "forgeable"  # why no response to its findings is unattended

    @abstractmethod
    def rule(self, events: Batch, site: Sites) -> Mask:
        """Which of the events match. All are of its kinds."""

    @abstractmethod
    def explain(self, event: Event, site: Site) -> Match:
        """Called once for many matches that differ only in their time, source port and ids."""


class Explanation(Struct, frozen=True):
    """A window detector's words for one observation."""

    title: str
    reason: str
    measures: dict[str, float]  # named as in `wording.MEASURES`
    attack: Attack | None = None
    escalated: bool = False  # makes it of high severity
    from_first_failure: bool = False  # the window also holds benign events from before it
    is_one_deed: bool = False  # so it began with its last event
    one_source: bool = True
    one_target: bool = True
    one_port: bool = True
    # With a noun, a sentence that counts those goes before the reason, and is kept up to date.
    counts: str = ""
    failure: str = ""  # what became of those that failed
    is_about_size: bool = False


class WindowDetector(Detector, frozen=True):
    """Looks at an entity's last 32 events. Its rule proposes, and the flow model ranks."""

    views: ClassVar[tuple[View, ...]]
    # With a class of the signals model, that model decides on its candidates.
    weighed_as: ClassVar[str] = ""

    @abstractmethod
    def rule(self, seen: Observations) -> Mask:
        """Which observations are candidates."""

    @abstractmethod
    def explain(self, s: Observation) -> Explanation:
        """Also for what the flow model proposes under this behaviour by itself."""

    def signals(self, seen: Observations) -> dict[str, Mask]:
        """What its rule has seen, by the names of `models.network.signals.windows.GIVEN`."""
        return {}

    def exclude(self, seen: Observations) -> Mask:
        """Where neither the rule nor the model may report it."""
        return np.zeros(len(seen), np.bool_)

    def needs_model(self, seen: Observations) -> Mask:
        """Where benign traffic can fit the rule, so that the model must confirm it."""
        return np.zeros(len(seen), np.bool_)

    def background(self, seen: Observations) -> Mask:
        """The internet's everyday probing, which gives one low finding a day for each target."""
        return np.zeros(len(seen), np.bool_)

    def escalate(self, seen: Observations) -> Mask:
        """A turn for the worse, which is reported even if the attack already was."""
        return np.zeros(len(seen), np.bool_)

    def routine(self, seen: Observations) -> Mask:
        """Where ordinary work can fool both rule and model, so a response waits for a person."""
        return np.ones(len(seen), np.bool_)
