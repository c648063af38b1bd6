"""A region's link to the aggregator. While it is away, the region's own bus keeps what it has."""

import logging
import time
from collections import deque
from collections.abc import Iterable

from aggregator.region import Region
from aggregator.tier import Outgoing
from streams import rights
from streams.downlink import Downlink
from streams.publisher import BusError, Publisher
from streams.topics import Bus

log = logging.getLogger(__name__)
RETRY_SECONDS = 10.0
MAX_UNSENT = 10_000  # from here telemetry is dropped; newer will follow
MAX_HELD = 128  # of updates, until the link first works; the current ones are repeated anyway


class Upstream:
    def __init__(self, bus: Bus, region: Region) -> None:
        self._bus, self._region = bus, region
        self._publisher, self._downlink = Publisher(bus), Downlink(bus, "models", region.identity)
        self._connected, self._next_try = False, 0.0
        self._held = deque[Outgoing](maxlen=MAX_HELD)

    def pull(self) -> None:
        if not self._connected and time.monotonic() >= self._next_try:
            self._next_try = time.monotonic() + RETRY_SECONDS
            try:
                missing = self._downlink.connect(seconds=1)
                rights.require(self._bus, rights.of_contributor(self._bus))
                self._connected = not missing
                if missing:
                    log.warning("The aggregator's bus has no %s yet", ", ".join(missing))
            except BusError as error:
                log.warning("The aggregator is out of reach: %s", error)
        for sealed in self._downlink.read():
            self._region.receive_release(sealed, time.time())

    def push(self, messages: Iterable[Outgoing]) -> None:
        if not self._connected:  # a missing right or topic would be a refusal, and end the region
            self._held += (message for message in messages if message.kind != "telemetry")
            return
        held = [self._held.popleft() for _ in range(len(self._held))]
        for kind, key, value, _ in (*held, *messages):
            if kind != "telemetry" or self._publisher.unconfirmed() < MAX_UNSENT:
                self._publisher.send(self._bus.fleet_topic(kind), value, key)
        self._publisher.unconfirmed()
