"""A site's own triage network, from the fleet's answers and its labels. It runs as a child."""

import os

import msgspec
import numpy as np

from models.examples import Examples
from models.federation.distilling import distillation
from models.federation.lesson import Lesson
from models.learning.fit import fit
from models.model import Model, shipped
from models.schedule import Schedule
from models.serve import serve
from models.tasks import ANSWERS, TASKS
from models.weights import from_bytes, to_bytes

SCHEDULE = Schedule(steps=400, rate=1e-3, batch=128, decay=0.0, noise=0.0, balance=0.0)
LABELLED_SHARE, REPEATS = 0.5, 100


def distil(origin: Model, consensus: Model, labelled: Examples, seed: int) -> Model:
    """Always from the origin, so a site keeps nothing between rounds."""
    states, targets = distillation.states(), distillation.targets(origin, consensus)
    size = min(int(LABELLED_SHARE * len(states)), REPEATS * len(labelled))
    own = labelled[np.resize(np.random.default_rng(seed).permutation(len(labelled)), size)]
    mixed = Examples.join(Examples(states, targets.argmax(axis=1)), own)
    targets = np.vstack([targets, np.eye(targets.shape[1], dtype=np.float32)[own.labels]])
    return Model(origin.task, fit(origin.task, mixed, SCHEDULE, seed, origin.weights, targets))


def answer(request: bytes) -> bytes:
    lesson = msgspec.msgpack.decode(request, type=Lesson)
    origin, consensus = (
        Model(task, from_bytes(raw, like=shipped(task).weights))
        for task, raw in ((TASKS[lesson.task], lesson.origin), (ANSWERS, lesson.weights))
    )
    labelled = Examples.from_bytes(lesson.labelled)
    return to_bytes(distil(origin, consensus, labelled, lesson.seed).weights)


if __name__ == "__main__":
    os.nice(10)  # detection comes first
    serve(answer)
