"""The models that are compared. Each is run through the product's own pipeline."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import cast

import numpy as np
from msgspec import defstruct

from bench.network.scoring import Findings
from bench.signals import by_hand
from bench.signals.running import pipeline_with
from bench.train import train_flow
from bench.truth import Recording
from edge_agent import offline
from edge_agent.detection.detector import Detector
from edge_agent.detection.detectors import DETECTORS
from edge_agent.detection.detectors.signals import Signals
from edge_agent.detection.evaluation import serious
from models.examples import Examples
from models.federation import rounds
from models.federation.contribution import Contribution
from models.federation.releasing.reference import ReferenceCheck
from models.learning import flow
from models.learning.local import local_delta
from models.model import Model, shipped
from models.tasks import FLOW, NOVELTY
from models.weights import flatten
from streams.schema.batch import Batch
from streams.schema.events import Event
from streams.schema.findings import Finding

# Where a model for each network would take too long, networks are held out a group at a time.
GROUPS = 4
ROUNDS = 5


def detect(
    events: Iterable[Event], models: Iterable[Model], detectors: Sequence[Detector] = DETECTORS
) -> list[Finding]:
    with closing(pipeline_with(models, detectors)) as pipeline:
        return serious(offline.run(pipeline, events))


def confirming_model() -> Model:
    """It confirms every candidate of the statistics, and proposes none."""
    return Model(FLOW, {name: np.zeros_like(each) for name, each in shipped(FLOW).weights.items()})


@dataclass(frozen=True)
class Lab:
    """The recordings, and the experiments on them."""

    public: list[Recording]
    simulated: Examples
    starts: list[Model]  # the flow model and the autoencoder, before they have seen anything real
    signals: dict[str, Model]  # for each network, trained without its publisher

    def real(self, without: Collection[str]) -> Examples:
        return Examples.join(*(r.examples for r in self.public if r.network not in without))

    def findings(
        self,
        networks: Collection[str],
        models: Sequence[Model],
        detectors: Sequence[Detector] = DETECTORS,
    ) -> Findings:
        chosen = (recording for recording in self.public if recording.network in networks)
        return {
            r.pattern: detect(r.events, [self.signals[r.network], *models], detectors)
            for r in chosen
        }

    def statistics_alone(self) -> Findings:
        """With no trained model: the rules, and the signals with weights set by hand."""
        networks = {recording.network for recording in self.public}
        found = self.findings(networks, [confirming_model(), by_hand.model()])
        unlearned = ("statistic", "signals")
        return {name: [f for f in of if f.detector in unlearned] for name, of in found.items()}


_lab: Lab


def enter(lab: Lab) -> None:
    global _lab
    _lab = lab


def held_out(*networks: str) -> list[Model]:
    """Made as the shipped weights are, but without the networks."""
    real = _lab.real(without=networks)
    return [
        Model(FLOW, flow.refine(_lab.starts[0].weights, _lab.simulated, real)),
        Model(NOVELTY, train_flow.autoencoder(_lab.simulated, real)),
    ]


def unshown(groups: Sequence[Sequence[str]], behaviour: str) -> list[Model]:
    """For each group, a flow model that saw neither the group nor any example of the behaviour."""
    number = FLOW.classes.index(behaviour)
    simulated = _lab.simulated[_lab.simulated.labels != number]
    grounded, reals = train_flow.grounded(simulated), map(_lab.real, groups)
    return [
        Model(FLOW, flow.refine(grounded, simulated, real[real.labels != number])) for real in reals
    ]


def without_statistic(behaviour: str) -> list[Detector]:
    silent = {"rule": lambda _, seen: np.zeros(len(seen), np.bool_)}
    return [
        cast(Detector, defstruct("Silent", [], bases=(type(each),), namespace=silent)())
        if each.behaviour == behaviour
        else each
        for each in DETECTORS
    ]


def zero_day(
    groups: Sequence[Sequence[str]], autoencoders: Mapping[str, Model], behaviour: str
) -> Findings:
    found: Findings = {}
    on_windows = [each for each in without_statistic(behaviour) if not isinstance(each, Signals)]
    for group, model in zip(groups, unshown(groups, behaviour), strict=True):
        for network in group:
            found |= _lab.findings([network], [model, autoencoders[network]], on_windows)
    return found


def after_rounds(group: Sequence[str]) -> Findings:
    return fleet(group, held_out(*group))


def fleet(group: Sequence[str], starts: Sequence[Model] = ()) -> Findings:
    """The product's rounds among the other networks' agents, by default from the simulator's."""
    others = {recording.network for recording in _lab.public} - set(group)
    sites = [
        Examples.join(*(r.examples for r in _lab.public if r.network == name))
        for name in sorted(others)
    ]
    return _lab.findings(group, [_federated(start, sites) for start in starts or _lab.starts])


def own(network: str) -> Findings:
    """The same rounds with the network's agent alone, on the examples that it keeps by itself."""
    starts, kept = _lab.starts, []
    for recording in (recording for recording in _lab.public if recording.network == network):
        with closing(pipeline_with(starts)) as pipeline:
            pipeline.process(Batch.of(recording.events))
            kept.append(pipeline.detection.examples.ordinary())
    return _lab.findings([network], [_federated(start, [Examples.join(*kept)]) for start in starts])


def _federated(start: Model, sites: Sequence[Examples]) -> Model:
    current, check = rounds.Round(start), ReferenceCheck(start)
    for number in range(ROUNDS):
        parts = []
        for seat, site in enumerate(sites):
            sets = site[site.labels == 0], site[site.labels > 0]
            delta = local_delta(start, current.model.weights, *sets, seed=number * 100 + seat)
            parts.append(Contribution(str(seat), 0, max(len(site), 1), flatten(delta)))
        current = rounds.close(current, parts, check).following
    return current.model
