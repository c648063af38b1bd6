"""Sites and the product's aggregator, with signed messages handed over in place of a bus."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from aggregator.coordinator import Coordinator
from aggregator.registry import Registry
from aggregator.settings import AggregatorSettings
from bench.learning.sites import Site
from bench.rig.simulated_agents import identity_of
from edge_agent.fleet.packer import Packer
from edge_agent.fleet.shadow import trial_on
from edge_agent.fleet.trainer import MIN_EXAMPLES
from edge_agent.settings import AgentSettings
from models.federation.releasing.release import model_of, verify
from models.learning.local import local_delta
from models.model import Model
from models.tasks import Task
from models.weights import flatten
from streams.kafka.topics import Bus
from streams.schema.messages import Release, Telemetry, Trial
from streams.trust.chunks import Assembler
from streams.trust.roster import Identity
from vedette.fleet.provisioning import provision_fleet

_AGENT, _AGGREGATOR = AgentSettings(), AggregatorSettings()


class Agent:
    """One site's part in the rounds: it trains, tries models, and adopts releases."""

    def __init__(self, identity: Identity, site: Site, origins: Sequence[Model], seed: int) -> None:
        self._identity, self._kept, self._seed = identity, site.kept, seed
        self._origins = {model.task: model for model in origins}
        self._heads, self.used = dict(self._origins), dict(self._origins)
        self._trials: dict[tuple[Task, str], Trial] = {}
        self._pack = Packer(_AGENT.compression)

    def updates(self) -> Iterator[bytes]:
        for task in filter(self._trains, self._origins):
            (ordinary, labelled, _), head = self._kept[task], self._heads[task]
            seed = self._seed + head.version
            delta = local_delta(self._origins[task], head.weights, ordinary, labelled, seed)
            examples = len(ordinary) + len(labelled)
            yield self._identity.seal(self._pack(head, flatten(delta), examples))

    def report(self, now: float) -> bytes:
        versions = {task.name: model.version for task, model in self.used.items()}
        schemas = {task.name: task.schema for task in self.used}
        idle = tuple(task.name for task in self.used if not self._trains(task))
        site, trials = self._identity.member.sites[0], tuple(self._trials.values())
        return self._identity.seal(
            Telemetry(now, site, 0, 0, 0, 0, versions, schemas, idle, trials)
        )

    def take(self, release: Release, model: Model) -> None:
        task = model.task
        if release.stage == "head":
            self._heads[task] = model
        elif release.stage == "fleet" or self._identity.member.name in release.canaries:
            _, labelled, recent = self._kept[task]
            self._trials[task, release.stage] = trial_on(recent, labelled, self.used[task], model)
            if release.stage == "fleet":
                self.used[task] = model

    def _trains(self, task: Task) -> bool:
        ordinary, labelled, _ = self._kept[task]
        return bool(labelled) or len(ordinary) >= MIN_EXAMPLES


def after_rounds(sites: Sequence[Site], origins: Sequence[Model], rounds: int) -> list[Model]:
    """The models in use at the end."""
    names = [f"site{number}" for number in range(len(sites))]
    with TemporaryDirectory() as folder, closing(Registry(Path(folder))) as registry:
        configs = provision_fleet(Path(folder) / "fleet", names, Bus())
        agents = [
            Agent(identity_of(configs[f"agent-{name}"]), site, origins, 1000 * seat)
            for seat, (name, site) in enumerate(zip(names, sites, strict=True))
        ]
        starts, now = {model.task.name: model for model in origins}, 1e9
        hub = Coordinator(identity_of(configs["aggregator"]), registry, starts, _AGGREGATOR, now)
        for _ in range(rounds):
            now += _AGENT.train_seconds
            for update in (each for agent in agents for each in agent.updates()):
                hub.receive_update(update, now)
            # The round closes, the canaries report, and then every site does on the release.
            for wait in (0, _AGGREGATOR.rollout.shadow_seconds, _AGENT.telemetry_seconds):
                now += wait
                _exchange(hub, agents, now)
    return [*agents[0].used.values()]


def _exchange(hub: Coordinator, agents: Sequence[Agent], now: float) -> None:
    for agent in agents:
        hub.receive_telemetry(agent.report(now), now)
    chunks = Assembler(hub.identity)
    for message in (each for each in hub.tick(now) if each.kind == "models"):
        if sealed := chunks.add(message.value):
            release = verify(sealed, hub.identity, now)
            model = model_of(release)
            for agent in agents:
                agent.take(release, model)
