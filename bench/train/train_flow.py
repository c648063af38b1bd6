"""Fit the shipped flow and novelty models, and write them and their example sets."""

from pathlib import Path

import numpy as np

from bench.truth import recordings
from models.examples import Examples
from models.learning import flow, novelty
from models.model import Model
from models.network import corpus
from models.tasks import FLOW, NOVELTY
from models.training.export import ship, ship_graphs
from models.training.network import untrained
from models.weights import Weights


def simulated() -> Examples:
    return corpus.simulated(range(240)).sample(150_000, 6000)


def grounded(practice: Examples) -> Weights:
    return flow.ground(untrained(FLOW, 0), practice)


def autoencoder(practice: Examples, real: Examples) -> Weights:
    return novelty.train(practice, real, untrained(NOVELTY, 0))


def simulated_only(practice: Examples) -> list[Model]:
    """The flow model and the autoencoder, before they meet any real recording."""
    return [
        Model(FLOW, grounded(practice)),
        Model(NOVELTY, autoencoder(practice, practice[:0])),
    ]


def run(data: Path) -> dict[str, object]:
    for task in (FLOW, NOVELTY):
        ship_graphs(task)
    practice = simulated()
    real = Examples.join(*(recording.examples for recording in recordings(data)))
    ship(Model(FLOW, flow.refine(grounded(practice), practice, real)))
    ship(Model(NOVELTY, autoencoder(practice, real)))
    FLOW.examples("rehearsal").write_bytes(practice.sample(2400, 200).to_bytes())
    reference = corpus.simulated(range(1000, 1060)).sample(1600, 100)
    FLOW.examples("reference").write_bytes(reference.to_bytes())
    return {
        name: dict(zip(FLOW.classes, np.bincount(examples.labels).tolist(), strict=True))
        for name, examples in (("simulated_examples", practice), ("real_examples", real))
    }
