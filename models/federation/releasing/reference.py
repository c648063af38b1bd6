"""The check that a new model must pass before it is released."""

from collections.abc import Callable

import numpy as np

from models.examples import Examples
from models.federation.distilling import distillation, plan_distillation
from models.model import Model, shipped
from models.network.novelty import Novelty
from models.runtime.inference import Scorer
from models.tasks import ANSWERS, PLAN_ANSWERS, TRIAGE
from models.weights import Floats

# How much less of each class a release may recognise than the starting model did.
ALLOWED_HARMLESS_DROP, ALLOWED_ATTACK_DROP = 0.02, 0.10


def reference_check(start: Model) -> Callable[[Model], bool]:
    return plan_distillation.is_sound if start.task == PLAN_ANSWERS else ReferenceCheck(start)


class ReferenceCheck:
    """Compares with the starting model, not the last one, so that small losses cannot add up."""

    def __init__(self, start: Model) -> None:
        self._examples = Examples.read(start.task.examples("reference"))
        if start.task == ANSWERS:
            # Its first states. One on a boundary changes sides with any training.
            rehearsed = distillation.rehearsed()
            self._clear = np.flatnonzero(Scorer(shipped(TRIAGE))(rehearsed.rows).max(axis=1) >= 0.8)
            self._examples = rehearsed[self._clear]
        self._floor = self._recalls(start) - ALLOWED_ATTACK_DROP
        self._floor[0] += ALLOWED_ATTACK_DROP - ALLOWED_HARMLESS_DROP

    def __call__(self, candidate: Model) -> bool:
        return bool((self._recalls(candidate) >= self._floor).all())

    def _recalls(self, model: Model) -> Floats:
        labels = self._examples.labels
        if model.task == ANSWERS:
            answers = distillation.targets(shipped(TRIAGE), model)[self._clear]
            right = answers.argmax(axis=1) == labels
        elif model.task.classes:
            right = Scorer(model)(self._examples.rows).argmax(axis=1) == labels
        else:  # attacks should be novel; harmless rows set the scale, so they hardly ever are
            right = (Novelty(Scorer(model))(self._examples.rows) >= 1) == (labels > 0)
            labels = labels.clip(max=1)
        return np.asarray(np.bincount(labels, right) / np.bincount(labels).clip(1), np.float32)
