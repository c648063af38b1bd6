"""The ten-site experiment's figures, on the paper's split and on harder ones."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from bench.triage import heatmap, sites
from models.examples import Examples
from models.features.executable import CLASSES, encode
from models.inference import Scorer
from models.model import Model
from models.tasks import TRIAGE, TRIAGE_LEARNERS, Task
from models.training.triage_data import TEST_FOLD, Corpus, gather, laurenza

SEEDS = 3
HEATMAP = Path(__file__).parents[2] / "docs/triage-heatmap.png"
Scores = NDArray[np.float64]  # an F1 for each class but the harmless one, in the last axis


def reproduce(table: Path) -> dict[str, Any]:
    samples = list(laurenza(table))
    corpus, builds = gather(samples, ignored=()), gather(samples)
    scores = {task.name: _on_random_splits(task, corpus) for task in TRIAGE_LEARNERS}
    heatmap.draw({name: runs.mean(axis=0) for name, runs in scores.items()}, HEATMAP)
    harder = {
        "each_build_once": (builds, sites.random_fifth(builds.labels, seed=0)),
        "build_clusters": (corpus, corpus.folds == TEST_FOLD),
        "newest_files": (corpus, corpus.newest),
    }
    return {
        "rows": len(corpus),
        "learners": {
            name: {
                "alone": _macro(runs[:, :-2]),
                "federated": _macro(runs[:, -2]),
                "central": _macro(runs[:, -1]),
                "federated_by_seed": [_macro(run[-2]) for run in runs],
            }
            for name, runs in scores.items()
        },
        **{name: _on_split(*split) for name, split in harder.items()},
        "heatmap": str(HEATMAP),
    }


def _on_random_splits(task: Task, corpus: Corpus) -> Scores:
    runs = []
    for seed in range(SEEDS):
        training, test = _parted(corpus, sites.random_fifth(corpus.labels, seed))
        ten = sites.sites_of(training)
        models = [sites.alone(task, site, seed) for site in ten]
        models += [sites.federated(task, ten, seed), sites.central(task, training, seed)]
        runs.append([_f1(model, test) for model in models])
    return np.array(runs)


def _on_split(corpus: Corpus, held_out: NDArray[np.bool_]) -> dict[str, float]:
    training, test = _parted(corpus, held_out)
    return {
        "federated": _macro(_f1(sites.federated(TRIAGE, sites.sites_of(training), 0), test)),
        "central": _macro(_f1(sites.central(TRIAGE, training, 0), test)),
        "classes_tested": len(np.unique(test.labels)),
    }


def _parted(corpus: Corpus, held_out: NDArray[np.bool_]) -> tuple[Examples, Examples]:
    examples = Examples(encode(corpus.raw), corpus.labels)
    return examples[~held_out], examples[held_out]


def _f1(model: Model, test: Examples) -> Scores:
    """NaN for a class without test rows."""
    answers, classes = Scorer(model)(test.rows).argmax(axis=1), np.arange(1, len(CLASSES))
    scores = f1_score(test.labels, answers, labels=classes, average=None, zero_division=0)
    return np.where(np.isin(classes, test.labels), scores, np.nan)


def _macro(scores: Scores) -> float:
    return round(float(np.nanmean(scores)), 4)
