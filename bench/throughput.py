"""One agent on real Kafka with real flows, beside a plain consumer that goes event by event."""

import json
import lzma
import math
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from bench.rig import Watched, real_kafka, wait_for
from models.inference import onnxruntime  # type: ignore[attr-defined]
from models.model import shipped
from models.tasks import FLOW
from streams.admin import create_topics
from streams.publisher import Publisher
from streams.topics import Bus
from vedette.demo.processes import stop

TOPIC = "zeek"
EVENTS, BASELINE_EVENTS, REPEATS = 3_000_000, 400_000, 3
_TYPES: dict[str, Any] = {"time": float, "interval": float, "count": int, "port": int}
_TYPES["bool"] = "T".__eq__
_NUMBERS = ("duration", "orig_bytes", "resp_bytes", "orig_pkts", "resp_pkts", "id.resp_p")


def zeek_records(data: Path) -> Iterator[dict[str, Any]]:
    """Every row of the tab-separated conn logs, with the fields of Zeek's JSON writer."""
    for path in sorted(data.glob("flows/*/*conn*.xz")):
        header: dict[str, list[str]] = {}
        with lzma.open(path, "rt") as lines:
            for line in lines:
                cells = line.rstrip("\n").split("\t")
                if line.startswith("#"):
                    header[cells[0]] = cells[1:]
                elif "#types" in header:
                    yield {
                        name: _TYPES.get(kind, str)(cell)
                        for name, kind, cell in zip(
                            header["#fields"], header["#types"], cells, strict=False
                        )
                        if cell not in ("-", "(empty)") and "label" not in name
                    }


def fill(bus: Bus, records: list[dict[str, Any]]) -> None:
    """Each further pass over the records is moved on by a year."""
    create_topics(bus, [TOPIC])
    publisher = Publisher(bus)
    for number in range(EVENTS):
        passes, record = number // len(records), records[number % len(records)]
        moved = record | {"ts": record["ts"] + passes * 365 * 86_400}
        publisher.send(TOPIC, json.dumps(moved, separators=(",", ":")).encode())
    publisher.confirm()


def agent_rate(bus: Bus) -> float:
    with TemporaryDirectory() as folder:
        config = Path(folder, "vedette.yaml")
        settings = {"bus": {"brokers": bus.brokers}, "sites": {"bench": {"topics": [TOPIC]}}}
        config.write_text(json.dumps(settings | {"state_dir": "state"}))
        agent = Watched("agent", config)
        processed = partial(agent.metric, "vedette_events_processed_total")
        try:
            wait_for(lambda: agent.get("/readyz")[0] == 200, pause=0.02)
            began, early = time.perf_counter(), processed()
            # A scrape costs the agent time, so they are rare until the end is near.
            wait_for(lambda: processed() >= 0.9 * EVENTS, 600, pause=0.5)
            wait_for(lambda: processed() >= EVENTS, 600, pause=0.05)
            return (EVENTS - early) / (time.perf_counter() - began)
        finally:
            stop(agent)


def plain_rate(bus: Bus) -> float:
    """Poll one, json.loads, one call of the same network with its weights built in."""
    graph = onnx.load(FLOW.shipped("onnx"))
    del graph.graph.input[1:]
    for name, tensor in shipped(FLOW).weights.items():
        graph.graph.initializer.append(onnx.numpy_helper.from_array(tensor, name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    # The agent's fetch settings, so that the baseline never waits where the agent would not.
    fetching = {"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 100}
    consumer = Consumer({"bootstrap.servers": bus.brokers, "group.id": "plain", **fetching})
    consumer.assign([TopicPartition(TOPIC, 0, OFFSET_BEGINNING)])
    consumer.poll(30)
    row = np.zeros((1, len(FLOW.features)), np.float32)
    began = time.perf_counter()
    for _ in range(BASELINE_EVENTS):
        message = consumer.poll(30)
        assert message is not None
        record = json.loads(message.value() or b"")
        row[0, : len(_NUMBERS)] = [math.log1p(record.get(name, 0)) for name in _NUMBERS]
        session.run(None, {"rows": row})
    seconds = time.perf_counter() - began
    consumer.close()
    return BASELINE_EVENTS / seconds


def run(data: Path) -> dict[str, object]:
    records = list(zeek_records(data))
    if not records:
        raise SystemExit(
            f"{data} holds no conn logs: docs/benchmarks.md says what --data must hold"
        )
    with real_kafka() as brokers:
        bus = Bus(brokers)
        fill(bus, records)
        plain_rate(bus)  # lets the broker compile its hot code before either side is timed
        pairs = [(agent_rate(bus), plain_rate(bus)) for _ in range(REPEATS)]
    agent, plain = map(median, zip(*pairs, strict=True))
    return {
        "events": EVENTS,
        "distinct_flows": len(records),
        "events_per_s": round(agent),
        "plain_events_per_s": round(plain),
        "ratio": round(agent / plain, 2),
        "ratio_of_each_run": [round(ours / theirs, 2) for ours, theirs in pairs],
    }
