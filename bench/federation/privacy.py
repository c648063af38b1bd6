"""What noise, encryption and distillation cost and give, on the APT table."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import roc_curve

from bench.triage import sites, table
from bench.triage.sgd import Sgd
from models.examples import Examples
from models.federation import rounds
from models.federation.contribution import Contribution
from models.federation.distilling import distillation
from models.federation.private import privacy
from models.federation.private.encryption import SumKey, new_keys
from models.federation.releasing.reference import ReferenceCheck
from models.federation.settings import RoundSettings
from models.learning.distil import distil
from models.learning.fit import fit
from models.model import Model, shipped
from models.pe.features import encode
from models.runtime.inference import Scorer
from models.schedule import Schedule
from models.tasks import ANSWERS, SHIFT, TRIAGE, TRIAGE_CNN, TRIAGE_DAE
from models.training.network import logits, untrained
from models.training.pe.data import TEST_FOLD, Corpus
from models.weights import flatten

ROUNDS, DELTA = 20, 1e-5
NOISES = (0.0, 0.5, 1.0, 3.0)
TASK = replace(TRIAGE, length=1.0)  # from random weights, steps are longer than from shipped ones
SITE = Schedule(4, 0.3, batch=32, decay=0.0, noise=0.0, balance=1.0)


def run(data: Path) -> dict[str, object]:
    corpus, rows = table.read(data / "pe/laurenza_apt/clean.csv.xz")
    # Each distinct row once, or a copy among the members would hide what a model remembers.
    distinct = Examples(rows, corpus.labels)[np.unique(rows, axis=0, return_index=True)[1]]
    out = sites.random_fifth(distinct.labels, seed=0)
    split = table.selected(distinct[~out], distinct[out])
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        trials = [pool.submit(private, *split, *each) for each in product((200, 10), NOISES)]
        taught = pool.submit(distilled, corpus[corpus.folds == TEST_FOLD])
        return {
            "differential_privacy": [trial.result() for trial in trials],
            "encrypted_sum": encrypted(),
            "distillation": taught.result(),
        }


def private(training: Examples, test: Examples, count: int, noise: float) -> dict[str, object]:
    limits = privacy.Privacy(1e6, noise, DELTA) if noise else None
    settings = RoundSettings(rule="mean", privacy=limits)
    current = rounds.Round(Model(TASK, untrained(TASK, 0)))
    dealt = _dealt(training, count)
    for number in range(ROUNDS):
        start = current.model.weights
        deltas = (
            fit(TASK, site, SITE, number * count + n, start, optimiser_of=Sgd)
            for n, site in enumerate(dealt)
        )
        parts = [
            Contribution(str(n), 0, 1, flatten(each) - flatten(start))
            for n, each in enumerate(deltas)
        ]
        current = rounds.close(current, parts, lambda _: True, settings, blind=True).following
    right = Scorer(current.model)(test.rows).argmax(axis=1) == test.labels
    return {
        "sites": count,
        "noise": noise,
        "epsilon": round(privacy.spent({noise: ROUNDS}, DELTA), 1) if noise else None,
        "accuracy": round(float(right.mean()), 3),
        "largest_class": round(float(np.bincount(test.labels).max() / len(test)), 3),
        "membership_advantage": _advantage(current.model, training, test),
    }


def encrypted() -> dict[str, float]:
    size = shipped(TRIAGE).size
    updates = np.random.default_rng(0).normal(0, 1e-3, (10, size)).astype(np.float32)
    with TemporaryDirectory() as folder:
        for name, key in zip(("secret", "public"), new_keys(), strict=True):
            Path(folder, name).write_bytes(key)
        secret, public = SumKey(Path(folder, "secret"), True), SumKey(Path(folder, "public"), False)
    sealed = [public.encrypt(update) for update in updates]
    total = secret.decrypt(public.add(sealed, size), size)
    return {
        "largest_difference": float(f"{np.abs(total - updates.sum(axis=0)).max():.1e}"),
        "bytes_a_weight": round(len(sealed[0]) / size),
    }


def distilled(held_out: Corpus) -> dict[str, str]:
    """A site with the MLP calls malware what the other two learners miss. They only get answers."""
    rows, teacher = encode(held_out.raw), shipped(TRIAGE)
    pupils = [shipped(TRIAGE_CNN), shipped(TRIAGE_DAE)]
    missed = [Scorer(pupil)(rows)[:, 0] > 0.5 for pupil in pupils]
    taught = rows[missed[0] & missed[1]]
    labelled = Examples(taught, np.ones(len(taught), np.int64))
    current = rounds.Round(shipped(ANSWERS))
    check = ReferenceCheck(current.model)
    for number in range(5):
        shift = distillation.shift_of(teacher, distil(teacher, current.model, labelled, number))
        part = Contribution("teacher", 0, 1, (shift - current.model.weights[SHIFT]).ravel())
        current = rounds.close(current, [part], check).following
    found = {
        p.task.name: Scorer(distil(p, current.model, labelled[:0], 0))(taught)[:, 0] <= 0.5
        for p in pupils
    }
    return {name: f"{hits.sum()} of {len(hits)}" for name, hits in found.items()}


def _dealt(training: Examples, count: int) -> Sequence[Examples]:
    """No row is at two sites, and a site holds a few classes: four runs of the sorted rows."""
    runs = np.array_split(np.argsort(training.labels, kind="stable"), 4 * count)
    owners = np.random.default_rng(0).permutation(len(runs)).reshape(count, 4)
    return [training[np.concatenate([runs[each] for each in own])] for own in owners]


def _advantage(model: Model, members: Examples, others: Examples) -> float:
    """Yeom et al.'s attack: a low loss means a member. Its threshold is set on the other half."""
    everyone = Examples.join(members, others)
    scores = logits(model.task, model.weights, everyone.rows)
    fit_of = scores[np.arange(len(scores)), everyone.labels] - np.logaddexp.reduce(scores, axis=1)
    inside = np.arange(len(everyone)) < len(members)
    draw, gains = np.random.default_rng(0), []
    for half in draw.random((20, len(everyone))) < 0.5:
        false, true, thresholds = roc_curve(inside[half], fit_of[half])
        guessed = fit_of >= thresholds[(true - false).argmax()]
        gains.append(guessed[~half & inside].mean() - guessed[~half & ~inside].mean())
    return round(float(np.mean(gains)), 3)
