"""What rounds on a few verdicts teach a shipped model, and what they cost."""

from typing import Any

import numpy as np

from bench.triage.detection import Figures, counted, judge_of, reached
from models.examples import Examples
from models.federation import rounds
from models.federation.contribution import Contribution
from models.federation.releasing.reference import ReferenceCheck
from models.learning.local import local_delta
from models.model import Model, shipped
from models.pe.features import encode
from models.tasks import Task
from models.training.pe.data import REAL_FILES, Corpus
from models.training.pe.examples import completed
from models.weights import flatten

ROUNDS, VERDICTS, FLEETS = 15, 5, 3


def after_rounds(task: Task, test: Corpus) -> Figures:
    """In each of a few fleets, one site of two calls a few missed APT files malware.

    Their content is borrowed, or a model could tell them from real files by its absence.
    """
    start, draw = shipped(task), np.random.default_rng(0)
    whole, apt = completed(test, draw), test.malicious & (test.tables == "laurenza")
    missed = np.flatnonzero(apt & ~reached(judge_of(start), whole)["low"])
    taught = draw.choice(missed, (FLEETS, VERDICTS), replace=False)
    models = [_taught(start, Examples(encode(whole[t]), np.ones(VERDICTS, int))) for t in taught]
    others = test.malicious & ~np.isin(np.arange(len(test)), taught)
    tests: dict[str, Any] = {
        "taught": taught,
        "real_files": [test.tables == REAL_FILES] * FLEETS,
        "other_malware": [others] * FLEETS,
    }
    figures: Figures = {name: {} for name in tests}
    for when, heads in {"before": [start] * FLEETS, "after": models}.items():
        for name, rows in tests.items():
            hits = [reached(judge_of(m), whole[own]) for m, own in zip(heads, rows, strict=True)]
            figures[name][when] = {
                level: counted(np.concatenate([each[level] for each in hits])) for level in hits[0]
            }
    return figures


def _taught(start: Model, labelled: Examples) -> Model:
    current, check = rounds.Round(start), ReferenceCheck(start)
    for number in range(ROUNDS):
        parts = []
        for seat, site in enumerate((labelled, labelled[:0])):
            delta = local_delta(start, current.model.weights, site[:0], site, 2 * number + seat)
            parts.append(Contribution(str(seat), 0, max(len(site), 1), flatten(delta)))
        current = rounds.close(current, parts, check).following
    return current.model
