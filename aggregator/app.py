"""The Faust application. Its handlers only pass messages and the time to the coordinator."""

import asyncio
import logging
import os
import signal
import time
from collections.abc import AsyncIterable
from pathlib import Path
from typing import Any

import faust

from aggregator.coordinator import Coordinator
from aggregator.fleet_view import FleetView
from streams.health import Health
from streams.publisher import BusAway, Publisher
from streams.topics import FLEET_TOPICS, Bus

log = logging.getLogger(__name__)
TICK_SECONDS = 0.1
STOP_SECONDS = 5.0


def serve(
    bus: Bus, coordinator: Coordinator, view: FleetView, health: Health, folder: Path
) -> None:
    """Runs until SIGTERM or SIGINT."""
    asyncio.run(_serve(bus, coordinator, view, health, folder))


async def _serve(
    bus: Bus, coordinator: Coordinator, view: FleetView, health: Health, folder: Path
) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await _await_topics(bus, health, stop)
    if stop.is_set():
        return
    app = _application(bus, folder)
    updates, models, telemetry = (
        app.topic(bus.fleet_topic(kind), key_serializer="raw", value_serializer="raw")
        for kind in ("updates", "models", "telemetry")
    )

    async def take_updates(stream: AsyncIterable[bytes | None]) -> None:
        async for raw in stream:
            coordinator.receive(raw or b"", time.time())

    async def take_telemetry(stream: AsyncIterable[bytes | None]) -> None:
        async for raw in stream:
            view.receive(raw or b"", time.time())

    async def close_rounds() -> None:
        log.info("Ready: waiting for updates")
        while not app.should_stop:
            health.beat()
            health.ready = not app.rebalancing
            for task, release in coordinator.releases_due(time.time()).items():
                await (await models.send(key=task.encode(), value=release))
                coordinator.announced(task, time.time())
            await asyncio.sleep(TICK_SECONDS)

    app.agent(updates)(take_updates)
    app.agent(telemetry)(take_telemetry)
    app.task(close_rounds)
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
