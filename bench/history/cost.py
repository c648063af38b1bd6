"""One agent on real Kafka with real records, with its history and hosts, and without."""

import time
from pathlib import Path
from statistics import median

import psutil

from bench.inputs import dialects
from bench.rig import real_kafka
from bench.throughput import fill, lone_agent, rate_of
from streams.kafka.topics import Bus

EVENTS, REPEATS = 1_500_000, 3


def measured(data: Path) -> dict[str, object]:
    results: dict[str, object] = {}
    with real_kafka() as brokers:
        bus = Bus(brokers)
        for log in ("conn", "dns"):
            records = [*dialects.zeek_records(data, log)]
            fill(bus, log, dialects.messages(records, dialects.zeek_message, EVENTS))
            pairs = [(_run(bus, log, True), _run(bus, log, False)) for _ in range(REPEATS)]
            results[log] = {
                name: {
                    "with": round(median(kept[name] for kept, _ in pairs), 2),
                    "without": round(median(plain[name] for _, plain in pairs), 2),
                    "ratio_of_each_run": sorted(round(a[name] / b[name], 2) for a, b in pairs),
                }
                for name in pairs[0][0]
            }
    return results


def _run(bus: Bus, topic: str, is_kept: bool) -> dict[str, float]:
    with lone_agent(bus, topic, history={"enabled": is_kept}) as agent:
        process = psutil.Process(agent.process.pid)
        before, rate = _clocks(process), rate_of(agent, EVENTS)
        taken = (now - then for now, then in zip(_clocks(process), before, strict=True))
        detecting, in_all, unhindered = taken
        return {
            "events_per_s": rate,
            "cpu_seconds_of_main_thread": detecting,
            "cpu_seconds": in_all,
            "seconds_less_the_wait_for_a_core": unhindered,
            "resident_mb": process.memory_info().rss / (1 << 20),
        }


def _clocks(process: psutil.Process) -> tuple[float, float, float]:
    running, waiting, _ = map(int, Path(f"/proc/{process.pid}/schedstat").read_text().split())
    return running / 1e9, sum(process.cpu_times()[:2]), time.monotonic() - waiting / 1e9
