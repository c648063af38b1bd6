"""The Faust application. Its handlers only pass messages and the time to its tier."""

import asyncio
import logging
import os
import signal
import time
from collections.abc import AsyncIterable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import faust

from aggregator.tier import Tier
from aggregator.upstream import Upstream
from streams.health import Health
from streams.publisher import BusAway, Publisher
from streams.topics import FLEET_TOPICS, Bus, FleetTopic

log = logging.getLogger(__name__)
TICK_SECONDS = 0.1
STOP_SECONDS = 5.0


def serve(bus: Bus, tier: Tier, upstream: Upstream | None, health: Health, folder: Path) -> None:
    """Runs until SIGTERM or SIGINT."""
    asyncio.run(_serve(bus, tier, upstream, health, folder))


async def _serve(
    bus: Bus, tier: Tier, upstream: Upstream | None, health: Health, folder: Path
) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await _await_topics(bus, health, stop)
    if stop.is_set():
        return
    app = _application(bus, folder)
    topics = {
        kind: app.topic(bus.fleet_topic(kind), key_serializer="raw", value_serializer="raw")
        for kind in FLEET_TOPICS
    }
    handlers: dict[FleetTopic, Callable[[bytes, float], None]] = {
        "updates": tier.receive_update,
        "telemetry": tier.receive_telemetry,
        "trust": tier.receive_roster,
        "steering": tier.receive_steering,
    }

    async def take(stream: AsyncIterable[bytes | None], kind: FleetTopic) -> None:
        async for raw in stream:
            handlers[kind](raw or b"", time.time())

    async def keep_time() -> None:
        log.info("Ready: waiting for updates")
        while not app.should_stop:
            health.beat()
            health.ready = not app.rebalancing
            if upstream:
                upstream.pull()
            outgoing = tier.tick(time.time())
            if upstream:
                upstream.push(message for message in outgoing if message.upward)
            for kind, key, value, _ in (message for message in outgoing if not message.upward):
                await (await topics[kind].send(key=key.encode(), value=value))
            await asyncio.sleep(TICK_SECONDS)

    for kind in handlers:
        app.agent(topics[kind], name=kind)(partial(take, kind=kind))
    app.task(keep_time)
    running = asyncio.ensure_future(_run(app))
    await asyncio.wait([running, asyncio.ensure_future(stop.wait())], return_when="FIRST_COMPLETED")
    stopped, _ = await asyncio.wait([asyncio.ensure_future(app.stop())], timeout=STOP_SECONDS)
    if not stopped:
        # With the broker away Faust's threads never end. All that counts is in the registry.
        log.warning("Stopping without a goodbye to Kafka")
        os._exit(0 if stop.is_set() else 1)
    if app.crashed or (running.done() and running.exception()):
        raise BusAway(f"the aggregator stopped: {app.crash_reason or running.exception()!r}")


async def _run(app: Any) -> None:
    await app.start()
    await app.wait_until_stopped()


async def _await_topics(bus: Bus, health: Health, stop: asyncio.Event) -> None:
    """Faust must not create the topics: it would choose their partitions and retention."""
    publisher = Publisher(bus)
    while not stop.is_set():
        health.beat()
        try:
            for kind in FLEET_TOPICS:
                await asyncio.to_thread(publisher.partitions, bus.fleet_topic(kind), 2)
            return
        except BusAway as error:
            log.warning("Not ready: %s", error)


def _application(bus: Bus, folder: Path) -> Any:
    return faust.App(
        f"{bus.prefix}.aggregator",
        broker=[f"kafka://{broker.strip()}" for broker in bus.brokers.split(",")],
        # Faust's exactly-once gives wrong sums after a kill; the registry drops repeats instead.
        processing_guarantee="at_least_once",
        store="memory://",
        datadir=folder / "faust",
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        stream_recovery_delay=0,
        consumer_auto_offset_reset="earliest",
        broker_session_timeout=10,
        broker_rebalance_timeout=10,
    )
