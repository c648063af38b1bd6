"""A site's share of a round. The agent runs this module as its child process."""

import os

import msgspec
import numpy as np

from models.examples import Examples
from models.federation.lesson import Lesson
from models.model import shipped
from models.serve import serve
from models.tasks import TASKS, Task
from models.training.fit import Schedule, fit
from models.weights import Weights, from_bytes, to_bytes

SCHEDULE = Schedule(steps=300, rate=3e-3, balance=0.0)
ORDINARY_SHARE, LABELLED_SHARE = 0.3, 0.3  # the most that each has, beside the rehearsal's 1


def local_delta(
    task: Task, start: Weights, ordinary: Examples, labelled: Examples, seed: int
) -> Weights:
    """Rehearsal keeps a quiet site from learning that everything is harmless."""
    rehearsal = Examples.read(task.examples("rehearsal"))
    if not task.classes:
        rehearsal, labelled = rehearsal[rehearsal.labels == 0], labelled[labelled.labels == 0]
    draw = np.random.default_rng(seed)
    mixed = Examples.join(
        rehearsal,
        ordinary[draw.permutation(len(ordinary))[: int(ORDINARY_SHARE * len(rehearsal))]],
        labelled[np.resize(draw.permutation(len(labelled)), _repeats(labelled, rehearsal))],
    )
    trained = fit(task, mixed, SCHEDULE, seed, start)
    return {name: trained[name] - start[name] for name in start}


def _repeats(labelled: Examples, rehearsal: Examples) -> int:
    return min(int(LABELLED_SHARE * len(rehearsal)), 40 * len(labelled))


def answer(request: bytes) -> bytes:
    lesson = msgspec.msgpack.decode(request, type=Lesson)
    task = TASKS[lesson.task]
    start = from_bytes(lesson.weights, like=shipped(task).weights)
    ordinary, labelled = Examples.from_bytes(lesson.ordinary), Examples.from_bytes(lesson.labelled)
    return to_bytes(local_delta(task, start, ordinary, labelled, lesson.seed))


if __name__ == "__main__":
    os.nice(10)  # detection comes first
    serve(answer)
