"""From an event on the topic to its finding on the topic, under load and on a quiet link."""

import gc
import json
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from bench.inputs import dialects
from bench.rig import create_topics, real_kafka
from bench.throughput import TOPIC, agent_rate, fill, lone_agent, real_flows
from models.network.views.due import is_due
from streams.kafka.publisher import Publisher
from streams.kafka.subscriber import Subscriber
from streams.kafka.topics import Bus

EVENTS, SECONDS, QUIET_SECONDS = 2_000_000, 35, 10  # long enough for three checkpoints
PROBES_A_SECOND, PORTS = 30, 40


def scan(source: str, start: float) -> list[bytes]:
    ends = {"id.orig_h": source, "id.orig_p": 40000, "id.resp_h": "172.31.255.9"}
    refused = {"proto": "tcp", "conn_state": "REJ", "history": "Sr"}
    rows = ({"ts": start + n / 10, **ends, "id.resp_p": 1 + n, **refused} for n in range(PORTS))
    return [json.dumps(row).encode() for row in rows]


def delays(bus: Bus, load: Sequence[bytes], rate: float, seconds: float) -> dict[str, object]:
    """Each scan is timed from when it was due, so a producer that falls behind hides nothing."""
    findings = bus.site_topic("findings", "bench")
    create_topics(bus, [topic := f"{bus.prefix}.input", findings])
    publisher, probes = Publisher(bus), int(seconds * PROBES_A_SECOND)
    due: dict[bytes, float] = {}
    took: dict[bytes, float] = {}
    with lone_agent(bus, topic), closing(Subscriber(bus, [findings])) as subscriber:
        subscriber.discover({})
        time.sleep(2)  # a new producer's first message waits up to half a second for its id
        began, sent = time.perf_counter(), 0
        while len(took) < probes and (now := time.perf_counter() - began) < seconds + 10:
            wanted = int(rate * min(now, seconds))
            for number in range(sent, wanted):
                publisher.send(topic, load[number % len(load)])
            sent = wanted
            while len(due) < min(now * PROBES_A_SECOND, probes):
                source = "172.30.{}.{}".format(*divmod(len(due), 250))
                due[source.encode()] = began + len(due) / PROBES_A_SECOND
                for message in scan(source, time.time()):
                    publisher.send(topic, message)
            for run in subscriber.read(1000, 0.002):
                for value in run.values:
                    named = value.partition(b'"src_endpoint":{"ip":"')[2].partition(b'"')[0]
                    if named in due:
                        took.setdefault(named, time.perf_counter() - due[named])
    if len(took) < probes:
        raise SystemExit(f"only {len(took)} of {probes} scans were reported")
    middle, high, most = (1000 * np.percentile([*took.values()], [50, 99, 100])).round().tolist()
    return {"scans": probes, "p50_ms": middle, "p99_ms": high, "max_ms": most}


def run(data: Path) -> dict[str, object]:
    load = list(dialects.messages(real_flows(data), dialects.zeek_message, EVENTS))
    gc.freeze()
    with real_kafka() as brokers:
        fill(Bus(brokers), TOPIC, load)
        rate = agent_rate(Bus(brokers), events=EVENTS) / 2
        loaded = delays(Bus(brokers, "loaded"), load, rate, SECONDS)
        quiet = delays(Bus(brokers, "quiet"), load, 0, QUIET_SECONDS)
    judged = is_due(np.arange(1, 1000)).nonzero()[0] + 1
    waits = {f"up_to_{n}": int(np.diff(judged[judged <= n]).max()) - 1 for n in (16, 64, 256, 999)}
    return {
        "load_events_per_s": round(rate),
        **loaded,
        "quiet_link": quiet,
        "most_events_awaited_by_count": waits,
    }
