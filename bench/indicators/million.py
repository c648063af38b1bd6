"""An agent with a million indicators, beside the same agent with none, on real records."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from bench.inputs import dialects
from bench.inputs.feeds import simulated_feed
from bench.throughput import fill, lone_agent, rate_of
from streams.kafka.topics import Bus

INDICATORS, EVENTS, REPEATS = 1_000_000, 1_500_000, 5


class Run(NamedTuple):
    """One agent's pass over the topic."""

    events_per_s: float
    cpu_seconds: float  # of the agent's own process, once it was ready
    start_seconds: float
    memory_mb: float
    peak_mb: float


def compare(bus: Bus, data: Path) -> dict[str, object]:
    records = dialects.site_mix(data)
    with TemporaryDirectory() as folder:
        (feed := Path(folder, "feed.txt")).write_text("\n".join(simulated_feed(INDICATORS)))
        fill(bus, "mixed", dialects.messages(records, dialects.zeek_message, EVENTS))
        _pass(bus, [])  # lets the broker compile its hot code
        pairs = [(_pass(bus, []), _pass(bus, [str(feed)])) for _ in range(REPEATS)]
    none, million = (
        Run(*map(median, zip(*runs, strict=True))) for runs in zip(*pairs, strict=True)
    )
    return {
        "indicators": INDICATORS,
        "without": {name: round(value, 1) for name, value in none._asdict().items()},
        "with": {name: round(value, 1) for name, value in million._asdict().items()},
        "speed_kept": round(million.events_per_s / none.events_per_s, 2),
        "speed_kept_in_each_run": [round(b.events_per_s / a.events_per_s, 2) for a, b in pairs],
        "speed_kept_in_cpu_time": round(none.cpu_seconds / million.cpu_seconds, 2),
        "more_mb": round(million.memory_mb - none.memory_mb),
        "more_mb_at_the_peak": round(million.peak_mb - none.peak_mb),
    }


def _pass(bus: Bus, feeds: list[str]) -> Run:
    began = time.perf_counter()
    with lone_agent(bus, "mixed", intel=feeds) as agent:
        start, process = time.perf_counter() - began, psutil.Process(agent.process.pid)
        before = sum(process.cpu_times()[:2])
        rate = rate_of(agent, int(0.98 * EVENTS))  # a few records are no event
        cpu = sum(process.cpu_times()[:2]) - before
        if feeds and agent.metric("vedette_indicators") < 0.9 * INDICATORS:
            raise SystemExit("the agent has not loaded the indicators")
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
        return Run(rate, cpu, start, process.memory_info().rss / 2**20, peak)
