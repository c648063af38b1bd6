"""The sizing table: `python -m tests.deploy.measure_memory`. It takes a few minutes."""

import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.rig import Watched, real_kafka, vedette, wait_for
from streams.topics import Bus
from tests import executables
from tests.deploy.rig import traffic
from tests.rig import publish, zeek_conn
from vedette.demo.processes import stop
from vedette.founding import found_fleet

FLOWS, CHANNELS, HOSTS = 1_000_000, 250_000, 5000


def resident(service):
    """With its children. Pages that they share count once for each."""
    parent, total = psutil.Process(service.process.pid), 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def report(what, service, done):
    peak, next_look = resident(service), 0
    deadline = time.monotonic() + 600
    while (now := time.monotonic()) < deadline:
        peak = max(peak, resident(service))
        if now > next_look:
            if done():
                print(f"{what}: {peak >> 20} MiB", flush=True)
                return
            next_look = now + 1
        time.sleep(0.05)
    raise TimeoutError(what)


def flows(start):
    for number in range(FLOWS):
        channel = number % CHANNELS
        source = "10.1.{}.{}".format(*divmod(channel % HOSTS, 250))
        peer = "44.{}.{}.7".format(*divmod(channel // 5, 250))
        yield zeek_conn(start + number / 100, source, peer, 443, out=900, back=9000)


def measure(bus, folder, running):
    def start(command, member, **settings):
        running.callback(stop, service := Watched(command, configs[member], **settings))
        wait_for(lambda: service.get("/readyz")[0] == 200, 120, 0.5)
        return service

    def feed(path):
        vedette("feed", path, "--config", configs["agent-lab"])

    configs = found_fleet(folder / "fleet", ["lab"], bus)
    vedette("topics", "--config", configs["aggregator"])
    aggregator = start("aggregator", "aggregator")
    agent = start("agent", "agent-lab", agent__train=False)
    report("agent, idle", agent, lambda: True)
    feed(traffic(folder, 0))
    report("agent, a few hosts", agent, lambda: agent.metric("vedette_findings_total"))
    stop(agent)

    publish(bus, bus.site_topic("events.network", "lab"), flows(time.time() - FLOWS / 100))
    agent = start("agent", "agent-lab", agent__train=False)
    processed = "vedette_events_processed_total"
    report("agent, full tables, backlog", agent, lambda: agent.metric(processed) >= FLOWS)
    (folder / "large.dll").write_bytes(executables.harmless(bytes(60 << 20)))
    feed(folder / "large.dll")
    until = time.monotonic() + 20
    report("agent, then a 60 MiB executable", agent, lambda: time.monotonic() > until)
    stop(agent)

    agent = start("agent", "agent-lab", agent__train_seconds=1)
    sent = "vedette_updates_sent_total"
    report("agent, full tables, training", agent, lambda: agent.metric(sent) >= 4)
    report("aggregator", aggregator, lambda: aggregator.metric("vedette_rounds_total") >= 4)
    stop(agent)
    subprocess.run(["du", "-sm", "agent-lab/state", "aggregator/state"], cwd=folder / "fleet")


def busy_aggregator():
    with psutil.Popen([sys.executable, "-m", "bench", "fleet"], stdout=subprocess.DEVNULL) as bench:
        peak = 0
        while bench.poll() is None:
            with suppress(psutil.NoSuchProcess):
                found = (child for child in bench.children() if "aggregator" in child.cmdline())
                peak = max([peak, *(child.memory_info().rss for child in found)])
            time.sleep(0.05)
    print(f"aggregator, 200 updates at once: {peak >> 20} MiB")


if __name__ == "__main__":
    with real_kafka() as brokers, TemporaryDirectory() as folder, ExitStack() as running:
        measure(Bus(brokers), Path(folder), running)
    busy_aggregator()
