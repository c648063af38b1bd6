"""A site's share of a round. The agent runs this module as its child process."""

import os

import msgspec
import numpy as np

from models.examples import Examples
from models.federation.distilling import plan_distillation
from models.federation.lesson import Lesson
from models.learning import traffic
from models.learning.contrast import look_alikes
from models.learning.fit import fit
from models.learning.mixing import repeat_labelled, repeat_ordinary
from models.learning.triggers import disguised
from models.model import Model, shipped
from models.runtime.inference import Scorer
from models.serve import serve
from models.tasks import MAPPER, PLAN_ANSWERS, TASKS, TRAFFIC
from models.weights import Floats, Weights, from_bytes, to_bytes

LABELLED_REPEATS, TRIAGE_REPEATS = 60, 150


def local_delta(
    origin: Model, start: Weights, ordinary: Examples, labelled: Examples, seed: int
) -> Weights:
    """Rehearsal keeps a quiet site from learning that everything is harmless.

    `origin` is the model that the fleet began with. Its answers are rehearsed in place of labels,
    since they hold what it learned from real data, which no rehearsal set may contain. They also
    stand for the ordinary rows that it gets right: to be ever surer of those would cost recall.
    """
    head = Model(origin.task, start)
    if origin.task == PLAN_ANSWERS:
        weights = plan_distillation.trained(head, labelled)
    elif origin.task == MAPPER:
        weights = _mapper(origin, head, labelled, seed)
    else:
        train = traffic.trained if origin.task in TRAFFIC else _triage
        weights = train(origin, head, ordinary, labelled, seed)
    return {name: weights[name] - start[name] for name in start}


def _mapper(origin: Model, head: Model, decided: Examples, seed: int) -> Weights:
    """The rehearsed labels name only some of the responses that fit, so none of them is learned."""
    rehearsal = Examples.read(MAPPER.examples("rehearsal"))
    taught = repeat_labelled(decided, LABELLED_REPEATS, rehearsal, np.random.default_rng(seed))
    targets = np.vstack([Scorer(origin)(rehearsal.rows), np.eye(2, dtype="f4")[taught.labels]])
    return fit(MAPPER, Examples.join(rehearsal, taught), MAPPER.local, seed, head.weights, targets)


def _triage(
    origin: Model, head: Model, ordinary: Examples, labelled: Examples, seed: int
) -> Weights:
    task, draw = origin.task, np.random.default_rng(seed)
    rehearsal = Examples.read(task.examples("rehearsal"))
    own = repeat_ordinary(ordinary, rehearsal, draw)
    taught = repeat_labelled(labelled, TRIAGE_REPEATS, rehearsal, draw)
    invented = Examples.join(
        disguised(origin, head, rehearsal, seed), look_alikes(taught, rehearsal, draw)
    )
    mixed = Examples.join(invented, rehearsal, own, taught)
    targets = _anchored(origin, mixed, len(mixed) - len(taught))
    if invented:
        # Even where it is wrong: made surer of these, a model lets other malware pass.
        targets[: len(invented)] = Scorer(origin)(invented.rows)
    return fit(task, mixed, task.local, seed, head.weights, targets)


def _anchored(origin: Model, mixed: Examples, unlabelled: int) -> Floats:
    """The origin's probabilities for those of the first rows that it gets right, else labels."""
    targets = np.eye(len(origin.task.classes), dtype=np.float32)[mixed.labels]
    answers = Scorer(origin)(mixed.rows[:unlabelled])
    right = np.flatnonzero(answers.argmax(axis=1) == mixed.labels[:unlabelled])
    targets[right] = answers[right]
    return targets


def answer(request: bytes) -> bytes:
    lesson = msgspec.msgpack.decode(request, type=Lesson)
    task = TASKS[lesson.task]
    origin, start = (from_bytes(w, shipped(task).learnt) for w in (lesson.origin, lesson.weights))
    ordinary, labelled = Examples.from_bytes(lesson.ordinary), Examples.from_bytes(lesson.labelled)
    return to_bytes(local_delta(Model(task, origin), start, ordinary, labelled, lesson.seed))


if __name__ == "__main__":
    os.nice(10)  # detection comes first
    serve(answer)
