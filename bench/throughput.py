"""One agent on real Kafka with a site's mix of real records, and on each dialect and wrapper."""

import gc
import json
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import cast

import msgspec
import numpy as np
import onnx
from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, TopicPartition

from bench.inputs import dialects
from bench.inputs.feeds import simulated_feed
from bench.inputs.forms import FORMS
from bench.rig import Watched, create_topics, real_kafka, wait_for
from models.model import shipped
from models.runtime.session import onnxruntime  # type: ignore[attr-defined]
from models.tasks import FLOW
from streams.kafka.publisher import Publisher
from streams.kafka.topics import Bus
from streams.readers.message import DECODED_AT_ONCE, decode_messages
from streams.readers.shapes import Shape
from streams.readers.zeek.logs import LOGS, log_of
from vedette.demo.processes import stop

TOPIC = "zeek"
EVENTS, REPEATS = 2_500_000, 3  # long enough for a checkpoint
BASELINE_EVENTS, FORM_REPEATS, INDICATORS = 150_000, 2, 100_000
_NUMBERS = ("duration", "orig_bytes", "resp_bytes", "orig_pkts", "resp_pkts", "id.resp_p")


def real_flows(data: Path) -> list[dialects.Record]:
    if records := list(dialects.zeek_records(data)):
        return records
    raise SystemExit(f"{data} holds no conn logs: bench/data.md says how to build --data")


def fill(bus: Bus, topic: str, messages: Iterable[bytes]) -> int:
    create_topics(bus, [topic])
    publisher, count = Publisher(bus), 0
    for message in messages:
        publisher.send(topic, message, partition=0)
        count += 1
    publisher.confirm()
    return count


@contextmanager
def lone_agent(bus: Bus, topic: str, **settings: object) -> Iterator[Watched]:
    """Ready, and with no state."""
    with TemporaryDirectory() as folder:
        config = Path(folder, "vedette.yaml")
        where = {"brokers": bus.brokers, "prefix": bus.prefix}
        sites = {"bench": {"topics": [topic], **settings}}
        config.write_text(json.dumps({"bus": where, "sites": sites, "state_dir": "state"}))
        agent = Watched("agent", config)
        try:
            wait_for(lambda: agent.get("/readyz")[0] == 200, pause=0.02)
            yield agent
        finally:
            stop(agent)


def agent_rate(bus: Bus, topic: str = TOPIC, events: int = EVENTS, **settings: object) -> float:
    with lone_agent(bus, topic, **settings) as agent:
        return rate_of(agent, events)


def rate_of(agent: Watched, events: int) -> float:
    """From the end of its first batch to the end of its last."""
    processed = partial(agent.metric, "vedette_events_processed_total")
    wait_for(processed, pause=0.02)
    began, early = time.perf_counter(), processed()
    if early >= events:
        raise SystemExit(f"{events:,} events are too few to time")
    # A scrape costs the agent time, so they are rare until the end is near.
    wait_for(lambda: processed() >= events - 100_000, 600, pause=0.3)
    wait_for(lambda: processed() >= events, 600, pause=0.05)
    return (events - early) / (time.perf_counter() - began)


def plain_rate(bus: Bus) -> float:
    """Poll one, json.loads, one call of the same network with its weights built in."""
    graph = onnx.load(FLOW.shipped("onnx"))
    del graph.graph.input[1:]
    for name, tensor in shipped(FLOW).weights.items():
        graph.graph.initializer.append(onnx.numpy_helper.from_array(tensor, name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    consumer = _consumer(bus)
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


def ceiling_rate(bus: Bus) -> float:
    """Consume in batches and decode each message into a struct, and nothing more.

    One struct has the fields that the agent reads of all four logs, so no type need be found.
    """
    fields = [field for log in dialects.MIX for field in LOGS[log].fields]
    decode = msgspec.json.Decoder(Shape(fields).struct).decode
    consumer, count = _consumer(bus), 0
    began = time.perf_counter()
    while wanted := min(DECODED_AT_ONCE, EVENTS - 1 - count):  # the first message was the warm-up
        messages = consumer.consume(wanted, 30)
        assert messages
        count += len(list(map(decode, cast(Iterable[bytes], map(Message.value, messages)))))
    seconds = time.perf_counter() - began
    consumer.close()
    return count / seconds


def form_rates(bus: Bus, records: list[dialects.Record], **settings: object) -> dict[str, float]:
    """The agent's rate on one pass over the records in each form. The forms take turns."""
    for name, form in FORMS.items():
        fill(bus, f"form.{name}", form(records))
    turns = [
        {name: agent_rate(bus, f"form.{name}", len(records), **settings) for name in FORMS}
        for _ in range(FORM_REPEATS)
    ]
    return {name: median(turn[name] for turn in turns) for name in FORMS}


def run(data: Path) -> dict[str, object]:
    records = dialects.site_mix(data)
    # Only those that are events: one bad record would cost a message of several all the others.
    places = decode_messages(list(map(msgspec.json.encode, records))).batch.place
    records = [records[place] for place in places.tolist()]
    gc.freeze()  # or the loops in this process would pay for collecting among the records
    with real_kafka() as brokers, TemporaryDirectory() as folder:
        (feed := Path(folder, "feed.txt")).write_text("\n".join(simulated_feed(INDICATORS)))
        bus, intel = Bus(brokers), [str(feed)]
        fill(bus, TOPIC, dialects.messages(records, dialects.zeek_message, EVENTS))
        ceiling_rate(bus)  # lets the broker compile its hot code before either side is timed
        runs = [
            (agent_rate(bus, TOPIC, EVENTS, intel=intel), plain_rate(bus), ceiling_rate(bus))
            for _ in range(REPEATS)
        ]
        forms = form_rates(bus, records, intel=intel)
    agent, plain, ceiling = map(median, zip(*runs, strict=True))
    return {
        "events": EVENTS,
        "distinct_records": dict(Counter(map(log_of, records))),
        "indicators": INDICATORS,
        "events_per_s": round(agent),
        "plain_events_per_s": round(plain),
        "ratio": round(agent / plain, 2),
        "ceiling_events_per_s": round(ceiling),
        "of_ceiling": round(agent / ceiling, 2),
        "of_ceiling_in_each_run": [round(ours / most, 2) for ours, _, most in runs],
        "events_per_s_by_dialect": {name: round(rate) for name, rate in forms.items()},
        "slowest_dialect_share": round(min(forms.values()) / max(forms.values()), 2),
    }


def _consumer(bus: Bus) -> Consumer:
    # The agent's fetch settings, so that a yardstick never waits where the agent would not.
    fetching = {"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 100}
    consumer = Consumer({"bootstrap.servers": bus.brokers, "group.id": "plain", **fetching})
    consumer.assign([TopicPartition(TOPIC, 0, OFFSET_BEGINNING)])
    consumer.poll(30)
    return consumer
