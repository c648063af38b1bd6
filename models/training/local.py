"""A site's share of a round. The agent runs this module as its child process."""

import os

import msgspec
import numpy as np

from models.examples import Examples
from models.federation.lesson import Lesson
from models.inference import Scorer
from models.model import shipped
from models.serve import serve
from models.tasks import TASKS, Task
from models.training.fit import fit
from models.weights import Floats, Weights, from_bytes, to_bytes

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
    targets = _anchored(task, mixed, len(rehearsal)) if task.anchored else None
    trained = fit(task, mixed, task.local, seed, start, targets)
    return {name: trained[name] - start[name] for name in start}


def _anchored(task: Task, mixed: Examples, rehearsed: int) -> Floats:
    """The shipped model's probabilities for the rehearsal rows that it gets right, else labels."""
    targets = np.eye(len(task.classes), dtype=np.float32)[mixed.labels]
    shipped_says = Scorer(shipped(task))(mixed.rows[:rehearsed])
    right = np.flatnonzero(shipped_says.argmax(axis=1) == mixed.labels[:rehearsed])
    targets[right] = shipped_says[right]
    return targets


def _repeats(labelled: Examples, rehearsal: Examples) -> int:
    return min(int(LABELLED_SHARE * len(rehearsal)), 40 * len(labelled))


def answer(request: bytes) -> bytes:
    lesson = msgspec.msgpack.decode(request, type=Lesson)
    task = TASKS[lesson.task]
    start = from_bytes(lesson.weights, like=shipped(task).learnt)
    ordinary, labelled = Examples.from_bytes(lesson.ordinary), Examples.from_bytes(lesson.labelled)
    return to_bytes(local_delta(task, start, ordinary, labelled, lesson.seed))


if __name__ == "__main__":
    os.nice(10)  # detection comes first
    serve(answer)
