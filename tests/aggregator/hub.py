"""A tier with its registry on disk and no bus, which can die and start again at any moment."""

import numpy as np
from msgspec.structs import replace

from aggregator.coordinator import Coordinator
from aggregator.region import Region
from aggregator.registry import Registry
from aggregator.settings import AggregatorSettings
from bench.rig.simulated_agents import identity_of
from models.federation import compression
from models.federation.releasing.release import model_of, verify
from models.federation.releasing.rollout import RolloutSettings
from models.federation.settings import RoundSettings
from models.model import shipped, starting_models
from models.tasks import FLOW, TASKS
from streams.kafka.topics import Bus
from streams.schema.messages import Telemetry, Trial, Update
from streams.trust.chunks import Assembler
from streams.trust.roster import Identity
from vedette.config import load
from vedette.fleet.provisioning import provision_fleet

START, NOW = shipped(FLOW), 1e9


def update(value, base=START, **changes):
    packed = compression.pack(np.full(base.size, value, np.float32), "none")
    made = Update(base.task.name, base.task.schema, base.version, base.sha256, 100, packed)
    return replace(made, **changes)


class Hub:
    def __init__(self, config, sum_key=None, rollout=None, **rounds):
        self.config, self.now, self.releases, self.sent = load(config), NOW, {}, []
        limits = RoundSettings(**{"rule": "mean"} | rounds)
        self.settings = AggregatorSettings(rounds=limits, rollout=rollout or RolloutSettings())
        self.registry, self._sum_key, self._folder = None, sum_key, config.parents[1]
        self.reported = {}  # by site: further fields of each of its reports
        self.restart()

    @staticmethod
    def of_new_fleet(folder, sites="abc", **settings):
        return Hub(provision_fleet(folder / "fleet", sites, Bus())["aggregator"], **settings)

    def restart(self):
        if self.registry:
            self.registry.close()
        state = self.config.state_dir
        self.registry = Registry(state)
        identity = Identity(self.config.keys, "aggregator", "region", state_dir=state)
        common = identity, self.registry, starting_models()
        if identity.member.role == "region":
            self.tier = Region(*common, self.settings.rounds, self._sum_key)
        else:
            self.tier = Coordinator(*common, self.settings, self.now, sum_key=self._sum_key)

    def agent(self, site):
        return identity_of(self._folder / f"agent-{site}" / "vedette.yaml")

    def send(self, site, made):
        self.tier.receive_update(self.agent(site).seal(made), self.now)

    def report(
        self, site, idle=(), schema=FLOW.schema, version=None, pace=0, stopped=False, **counts
    ):
        """Telemetry, with a trial of the flow model's `version` in which nothing changed."""
        calm = {"rows": 1000, "flagged": 10, "gained": 0, "lost": 0, "verdicts": 0}
        calm |= {"wrong_before": 0, "wrong_after": 0}
        trials = (Trial("flow", version, **calm | counts),) if version else ()
        self.now += 1e-3
        told = Telemetry(self.now, site, 0, 0, 0, 0, {}, {"flow": schema}, idle, trials)
        told = replace(told, pace=pace, stopped=stopped, **self.reported.get(site, {}))
        self.tier.receive_telemetry(self.agent(site).seal(told), self.now)

    def tick(self, seconds=0):
        """The flow model's newest version at each stage."""
        self.now += seconds
        self.sent, chunks = self.tier.tick(self.now), Assembler(self.tier.identity)
        for message in (each for each in self.sent if each.kind == "models"):
            release = verify(chunks.add(message.value), self.tier.identity, self.now)
            self.releases[release.stage] = model_of(release)
        return {stage: model.version for stage, model in self.releases.items()}

    def play_round(self, value=1e-4, sites="abc"):
        for site in sites:
            self.send(site, update(value, self.releases.get("head", START)))
        return self.tick()

    def status(self, task="flow"):
        assert task in TASKS
        return next(each for each in self.tier.status(self.now).tasks if each.task == task)
