"""The aggregator's CPU time and memory for a round of the largest task, as the fleet grows."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from aggregator.coordinator import Coordinator
from aggregator.registry import Registry
from aggregator.settings import AggregatorSettings
from bench.rig.simulated_agents import identity_of
from edge_agent.fleet.packer import Packer
from models.federation.compression import DEFAULT_COMPRESSION
from models.model import starting_models
from models.tasks import TASKS, TRIAGE
from streams.kafka.topics import Bus
from streams.schema.messages import Member, Roster, Telemetry
from streams.trust.roster import Identity
from streams.trust.signing import public_bytes, read_private_key, seal
from vedette.fleet.provisioning import provision_fleet

FLEETS, TURNS = (100, 1000), 3


class Clocked:
    """A coordinator that ticks as the service makes it, on a clock that only its own work moves."""

    def __init__(self, tier: Coordinator) -> None:
        self.tier, self.seconds, self._ticked = tier, 0.0, 0.0
        self.kernel_seconds, self._began = 0.0, time.time()

    @property
    def now(self) -> float:
        return self._began + self.seconds

    def tick(self) -> float:
        spent = self._timed(lambda: self.tier.tick(self.now))
        self._ticked = self.seconds
        return spent

    def take(self, receive: Callable[[bytes, float], None], messages: Iterable[bytes]) -> float:
        before = self.seconds
        for raw in messages:
            if self.seconds - self._ticked >= self.tier.tick_seconds:
                self.tick()
            self._timed(lambda: receive(raw, self.now))  # noqa: B023
        return self.seconds - before

    def _timed(self, work: Callable[[], object]) -> float:
        kernel, began = getrusage(RUSAGE_SELF).ru_stime, time.process_time()
        work()
        self.seconds += (spent := time.process_time() - began)
        self.kernel_seconds += getrusage(RUSAGE_SELF).ru_stime - kernel
        return spent


def one_round(agents: int) -> dict[str, float]:
    """Every agent reports and sends an update at once, which is the worst case."""
    keys = {f"site-{number}": Ed25519PrivateKey.generate() for number in range(agents)}
    starts, draw = starting_models(), np.random.default_rng(0)
    head, pack = starts[TRIAGE.name], Packer(DEFAULT_COMPRESSION)
    schemas = {name: task.schema for name, task in TASKS.items()}
    with TemporaryDirectory() as folder, closing(Registry(Path(folder))) as registry:
        identity = _identity(Path(folder, "fleet"), keys)
        tier = Coordinator(identity, registry, starts, AggregatorSettings(), time.time())
        clocked = Clocked(tier)
        clocked.tick()
        clocked.kernel_seconds = 0.0
        reports = [
            seal(Telemetry(clocked.now, site, 0, 0, 0, 0, dict.fromkeys(starts, 0), schemas), key)
            for site, key in keys.items()
        ]
        updates = (
            seal(pack(head, 1e-4 * draw.standard_normal(head.size, np.float32), examples=100), key)
            for key in keys.values()
        )
        spent = {
            "telemetry": clocked.take(tier.receive_telemetry, reports),
            "updates": clocked.take(tier.receive_update, updates),
            "closing": clocked.tick(),
        }
        (stands,) = (task for task in tier.status(clocked.now).tasks if task.task == TRIAGE.name)
        if stands.versions[-1].updates != agents:
            raise RuntimeError("the round did not close with every update")
    peak_kib = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return spent | {
        "seconds": sum(spent.values()),
        "of_which_kernel": clocked.kernel_seconds,
        "peak_mib": int(peak_kib) / 1024,
        "roster_bytes": len(identity.sealed_roster),
    }


def rounds() -> list[dict[str, float]]:
    # A process for each round, so that its peak of memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return list(pool.map(one_round, FLEETS))


def run() -> dict[str, object]:
    turns = [rounds() for _ in range(TURNS)]
    medians = {
        name: [round(median(turn[n][name] for turn in turns), 3) for n in range(len(FLEETS))]
        for name in turns[0][0]
    }
    ratio = median(large["seconds"] / small["seconds"] for small, large in turns)
    return {"sizes": FLEETS, **medians, "ratio": round(ratio, 1)}


def _identity(folder: Path, keys: dict[str, Ed25519PrivateKey]) -> Identity:
    """The agents join by a newer roster, since a folder for each would take minutes to write."""
    identity = identity_of(provision_fleet(folder, [], Bus())["aggregator"])
    agents = (Member(f"agent-{s}", "agent", public_bytes(key), (s,)) for s, key in keys.items())
    roster = Roster(identity.roster.version + 1, (*identity.roster.members, *agents))
    identity.offer(seal(roster, read_private_key(folder / "root.key")))
    return identity
