"""A backlog in which every event has a new address, with beacons running through it."""

import socket
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench.faults.witness import PERIOD, START, beaconing, configure, conn
from bench.rig import Watched, vedette, wait_for
from streams.publisher import Publisher
from streams.topics import Bus
from vedette.demo.processes import stop
from vedette.founding import found_fleet

CALLS = 120  # in two hours
EARLY, LATE = "10.0.0.21", "10.0.0.22"  # one has called twice before the flood; one begins in it
_FIRST = 11 << 24  # these addresses are only ever text in a log


def memory_mb(agent: Watched, field: str) -> int:
    status = Path(f"/proc/{agent.process.pid}/status").read_text()
    return round(int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6)


def _events(count: int) -> Iterator[bytes]:
    """Forged sources that knock at a server, and a worm's probes of the internet, in turns."""
    between = count // CALLS
    for call in (-2, -1):
        yield conn(START + call * PERIOD, EARLY, "198.51.100.21", 8443)
    for number in range(count):
        ts = START + number * PERIOD / between
        if number % between == 0:
            yield conn(ts, EARLY, "198.51.100.21", 8443)
            if number > count // 4:
                yield conn(ts, LATE, "198.51.100.22", 8443)
        address = socket.inet_ntoa((_FIRST + 97 * number).to_bytes(4))
        ends = (address, "10.0.0.5", 443) if number % 2 else ("10.0.0.66", address, 23)
        yield conn(ts, *ends, answered=False)


def run(brokers: str, folder: Path, count: int) -> dict[str, Any]:
    bus, sent = Bus(brokers, "flood"), 0
    config = configure(found_fleet(folder, ["lab"], bus)["agent-lab"], agent={"train": False})
    vedette("topics", "--config", config)
    publisher, topic = Publisher(bus), bus.site_topic("events.network", "lab")
    for event in _events(count):
        publisher.send(topic, event)
        sent += 1
    publisher.confirm()
    agent = Watched("agent", config)
    try:
        processed = partial(agent.metric, "vedette_events_processed_total")
        wait_for(lambda: processed() >= sent, 900, pause=0.5)
        peak, lost = memory_mb(agent, "VmHWM"), sent - int(processed())
    finally:
        stop(agent)
    found = beaconing(bus, "lab")
    return {
        "backlog": sent,
        "distinct_addresses": count,
        "lost": lost,
        "peak_rss_mb": peak,
        "beacon_found": EARLY in found,
        "beacon_begun_in_flood_found": LATE in found,
        "state_mb": state_mb(config),
    }


def state_mb(config: Path) -> int:
    return round(sum(f.stat().st_size for f in config.with_name("state").iterdir()) / 1e6)
