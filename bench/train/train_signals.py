"""Fit the shipped signals model, and write it and its example sets."""

from pathlib import Path

import numpy as np

from bench.episodes.corpus import Corpus
from models.tasks import SIGNALS
from models.training.export import ship, ship_graphs
from models.training.signals.simulation import simulated


def run(data: Path) -> dict[str, object]:
    ship_graphs(SIGNALS)
    corpus = Corpus(data)
    ship(corpus.model())
    SIGNALS.examples("rehearsal").write_bytes(simulated(3000, seed=1).to_bytes())
    SIGNALS.examples("reference").write_bytes(simulated(20_000, seed=2).sample(1200, 50).to_bytes())
    return {
        name: dict(zip(SIGNALS.classes, np.bincount(examples.labels).tolist(), strict=False))
        for name, examples in (("simulated", corpus.simulated), ("real", corpus.real()))
    }
