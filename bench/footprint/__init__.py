"""What an agent costs its gateway: memory, time to start, an idle core, and a round of training."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from shutil import rmtree
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from bench.faults.witness import findings
from bench.footprint import office
from bench.inputs import dialects
from bench.rig import Watched, real_kafka, vedette, wait_for
from bench.throughput import fill, real_flows
from streams.kafka.topics import Bus
from vedette.demo.processes import stop
from vedette.fleet.provisioning import provision_fleet

EVENTS = 2_000_000  # of real flows: enough to outlast a round
FLOWS, IDLE_SECONDS, REPEATS = 1_000_000, 30, 3
BEACON_HOURS = 24
PROCESSED, UPDATES = "vedette_events_processed_total", "vedette_updates_sent_total"


class Gateway:
    """A member of a fleet, with a prefix of its own."""

    def __init__(self, brokers: str, folder: Path) -> None:
        self.bus = Bus(brokers, folder.name)
        self.config = provision_fleet(folder, ["lab"], self.bus)["agent-lab"]
        self.topic = self.bus.site_topic("events.network", "lab")
        self.state = self.config.with_name("state")
        self.ready_seconds = 0.0
        vedette("topics", "--config", self.config)

    @contextmanager
    def agent(self, train: bool = False) -> Iterator[Watched]:
        began, agent = time.perf_counter(), Watched("agent", self.config, agent__train=train)
        try:
            wait_for(lambda: agent.get("/readyz")[0] == 200, pause=0.02)
            self.ready_seconds = round(time.perf_counter() - began, 2)
            yield agent
        finally:
            stop(agent)


def own_peak_mb(agent: Watched) -> int:
    """The kernel's high-water mark, which no sampling can miss."""
    status = Path(f"/proc/{agent.process.pid}/status").read_text()
    return round(int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6)


def tree_peak_mb(agent: Watched, done: Callable[[], object]) -> int:
    """With its children. Pages that they share count once for each."""
    parent, sizes = psutil.Process(agent.process.pid), []

    def sampled() -> object:
        with suppress(psutil.NoSuchProcess):
            sizes.append(sum(p.memory_info().rss for p in (parent, *parent.children(True))))
        return len(sizes) % 10 == 0 and done()

    wait_for(sampled, 300, pause=0.02)
    return round(max(sizes) / 1e6)


def idle_share(agent: Watched) -> float:
    process = psutil.Process(agent.process.pid)
    time.sleep(3)  # it is ready before it has joined the fleet
    before = sum(process.cpu_times()[:2])
    time.sleep(IDLE_SECONDS)
    return round((sum(process.cpu_times()[:2]) - before) / IDLE_SECONDS, 4)


def backlog_peak_mb(gateway: Gateway, messages: Iterator[bytes]) -> int:
    count = fill(gateway.bus, gateway.topic, messages)
    with gateway.agent() as agent:
        wait_for(lambda: agent.metric(PROCESSED) >= count, 600, pause=0.5)
        caught_up = time.time()
        wait_for(lambda: agent.metric("vedette_checkpoint_timestamp_seconds") > caught_up, pause=1)
        return own_peak_mb(agent)


def crowded(gateway: Gateway, regulars: int) -> dict[str, object]:
    """A backlog at full speed, the checkpoint after it, and a restart."""
    peak = backlog_peak_mb(gateway, office.messages(FLOWS, regulars))
    with gateway.agent() as agent:
        restart = {"restart_ready_s": gateway.ready_seconds, "restart_mb": own_peak_mb(agent)}
    stored = sum(file.stat().st_size for file in gateway.state.iterdir() if file.is_file())
    return {"peak_mb": peak, **restart, "state_on_disk_mb": round(stored / 1e6)}


def with_beacon(gateway: Gateway) -> dict[str, object]:
    """Whether the tables keep a channel that is used once an hour, among all the others."""
    peak = backlog_peak_mb(gateway, office.with_hourly_beacon(FLOWS, 5, BEACON_HOURS))
    beacons = [f for f in findings(gateway.bus, "lab") if f["finding_info"]["types"] == ["beacon"]]
    peers = [each["evidences"][0]["dst_endpoint"].get("ip") for each in beacons]
    return {"peak_mb": peak, "found": office.BEACON_PEER in peers, "beacon_peers": len({*peers})}


def with_workers(gateway: Gateway) -> dict[str, object]:
    large = gateway.state.with_name("large.exe")
    large.write_bytes((files("distlib") / "t64.exe").read_bytes() + bytes(60 << 20))
    with gateway.agent() as agent:
        idle = idle_share(agent)
        vedette("feed", large, "--config", gateway.config)
        until = time.monotonic() + 10
        triage = tree_peak_mb(agent, lambda: time.monotonic() > until)
    with gateway.agent(train=True) as agent:
        training = tree_peak_mb(agent, lambda: agent.metric(UPDATES) >= 2)
    return {"idle_core_share": idle, "tree_mb": {"triage": triage, "training": training}}


def training_cost(gateway: Gateway) -> float:
    """The share of throughput lost from the start until a round's two updates are sent."""

    def progress(train: bool, done: Callable[[Watched], bool]) -> tuple[float, float]:
        rmtree(gateway.state, ignore_errors=True)
        with gateway.agent(train) as agent:
            began, early = time.perf_counter(), agent.metric(PROCESSED)
            wait_for(lambda: done(agent), 300, pause=0.25)
            events = agent.metric(PROCESSED)
            return events, (events - early) / (time.perf_counter() - began)

    events, slowed = progress(
        True, lambda a: a.metric(UPDATES) >= 2 or a.metric(PROCESSED) >= EVENTS
    )
    _, free = progress(False, lambda agent: agent.metric(PROCESSED) >= events)
    return round(1 - slowed / free, 3)


def help_seconds() -> float:
    began = time.perf_counter()
    vedette("--help")
    return round(time.perf_counter() - began, 3)


def run(data: Path) -> dict[str, object]:
    result: dict[str, object] = {"help_s": median(help_seconds() for _ in range(9))}
    with real_kafka() as brokers, TemporaryDirectory() as folder:
        usual, heavy, busy = (Gateway(brokers, Path(folder, n)) for n in ("usual", "heavy", "busy"))
        with usual.agent() as agent:
            result |= {"ready_s": usual.ready_seconds, "empty_mb": own_peak_mb(agent)}
        result |= {"hosts": office.HOSTS, **crowded(usual, regulars=5), **with_workers(usual)}
        result["one_regular_peer"] = crowded(Gateway(brokers, Path(folder, "light")), regulars=1)
        result["hourly_beacon"] = with_beacon(Gateway(brokers, Path(folder, "day")))
        result["ten_regular_peers"] = crowded(heavy, regulars=10)
        count = fill(
            busy.bus, busy.topic, dialects.messages(real_flows(data), dialects.zeek_message, EVENTS)
        )
        with busy.agent() as agent:
            wait_for(lambda: agent.metric(PROCESSED) >= count, 600, pause=0.5)
            result["real_flows_peak_mb"] = own_peak_mb(agent)
        costs = [training_cost(busy) for _ in range(REPEATS)]
    return result | {"training_cost": median(costs), "training_cost_of_each_run": costs}
