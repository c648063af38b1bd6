"""The shipped models through the product's own rounds, where few sites or none have verdicts."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bench import harmless
from bench.federation.servers import Sent, Vedette
from bench.triage import detection
from bench.truth import recordings
from models.examples import Examples
from models.federation.compression import DEFAULT_COMPRESSION
from models.federation.releasing.reference import ReferenceCheck
from models.federation.rules import DEFAULT_RULE
from models.learning.local import local_delta
from models.model import Model, shipped
from models.network import corpus
from models.pe.features import encode
from models.runtime.inference import Scorer
from models.tasks import FLOW, TRIAGE, Task
from models.training.pe.data import REAL_FILES, TEST_FOLD, load
from models.weights import flatten

ROUNDS, SITES = 20, 3
UNSEEN_WORLDS = range(2000, 2030)  # neither trained on, nor rehearsed, nor in the reference set

Site = tuple[Examples, Examples]  # ordinary and labelled


def run(data: Path) -> dict[str, Any]:
    found = {**_flow(data), "triage": _triage(data)}
    drops = (each["before"]["recall"] - each["after"]["recall"] for each in found.values())
    return {"recall_drop": round(max(drops), 4), **found}


def heads(task: Task, sites: Sequence[Site], rounds: int) -> Iterator[Model]:
    model = origin = shipped(task)
    close = Vedette(DEFAULT_RULE, DEFAULT_COMPRESSION, ReferenceCheck(origin)).open(origin)
    for number in range(rounds):
        sent = {}
        for seat, (ordinary, labelled) in enumerate(sites):
            delta = local_delta(origin, model.weights, ordinary, labelled, number * 100 + seat)
            sent[str(seat)] = Sent(flatten(delta), len(ordinary) + len(labelled))
        model, _ = close(sent)
        yield model


def _after_quiet_rounds(task: Task, ordinary: Examples) -> dict[str, Model]:
    order = np.random.default_rng(0).permutation(len(ordinary))
    sites = [(ordinary[share], ordinary[:0]) for share in np.array_split(order, SITES)]
    *_, last = heads(task, sites, ROUNDS)
    return {"before": shipped(task), "after": last}


def _flow(data: Path) -> dict[str, Any]:
    """The shipped model was fitted to the real rows, but no round shows it their attacks."""
    real = Examples.join(*(recording.examples for recording in recordings(data)))
    normal = real[real.labels == 0]
    models = _after_quiet_rounds(FLOW, normal[::2])
    tests = {
        "flow_real": Examples.join(normal[1::2], real[real.labels > 0]),
        "flow_simulated": corpus.simulated(UNSEEN_WORLDS),
    }
    return {
        name: {when: _flow_rates(model, test) for when, model in models.items()}
        for name, test in tests.items()
    }


def _flow_rates(model: Model, test: Examples) -> dict[str, float]:
    flagged = Scorer(model)(test.rows).argmax(axis=1) > 0
    return {
        "recall": round(float(flagged[test.labels > 0].mean()), 4),
        "harmless_flagged": round(float(flagged[test.labels == 0].mean()), 4),
    }


def _triage(data: Path) -> dict[str, Any]:
    files = load(data / "pe", [harmless.folder()])
    own = files[(files.folds != TEST_FOLD) & (files.tables == REAL_FILES)]
    found = {}
    for when, model in _after_quiet_rounds(TRIAGE, Examples(encode(own.raw), own.labels)).items():
        rates = detection.headline(detection.judge_of(model), files[files.folds == TEST_FOLD])
        found[when] = {"recall": rates.pop("malware_detected"), **rates}
    return found
