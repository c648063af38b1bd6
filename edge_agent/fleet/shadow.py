"""A model beside the one before it, on what a site has lately seen and on its verdicts."""

import numpy as np

from edge_agent.detection.candidates import CONFIRMED
from edge_agent.detection.detectors.signals import Signals
from edge_agent.detection.engine import UNUSUAL
from edge_agent.fleet.examples import recent_rows, training_examples
from edge_agent.pipeline import Pipeline
from models.examples import Examples
from models.federation.distilling.plan_distillation import distilled
from models.model import Model
from models.network.novelty import Novelty
from models.network.tracking.table import Column
from models.pe.verdict import BORDERLINE
from models.policy.preference import contradicted
from models.runtime.inference import Scorer
from models.tasks import FLOW, NOVELTY, PLAN_ANSWERS, SIGNALS
from models.weights import Floats
from streams.schema.messages import Trial

CLEARLY_BELOW = 0.7  # a row that only wavers round the threshold is neither gained nor lost


def trial(pipeline: Pipeline, before: Model, after: Model) -> Trial:
    _, labelled = training_examples(pipeline, after.task)
    return trial_on(recent_rows(pipeline, after.task), labelled, before, after)


def trial_on(recent: Floats, labelled: Examples, before: Model, after: Model) -> Trial:
    if after.task == PLAN_ANSWERS:  # it flags nothing, so only the site's decisions speak
        wrong = (contradicted(distilled(model), labelled) for model in (before, after))
        decided = round(float(labelled.rows[:, -1].sum()))
        return Trial(after.task.name, after.version, 0, 0, 0, 0, decided, *wrong)
    if after.task == NOVELTY:  # a known attack need not be novel
        labelled = labelled[labelled.labels == 0]
    rows = np.vstack([recent, labelled.rows])
    (old, old_said), (new, new_said) = (
        np.split(_alarm(model, rows), [len(recent)]) for model in (before, after)
    )
    return Trial(
        task=after.task.name,
        version=after.version,
        rows=len(recent),
        flagged=int((old >= 1).sum()),
        gained=int(((new >= 1) & (old < CLEARLY_BELOW)).sum()),
        lost=int(((old >= 1) & (new < CLEARLY_BELOW)).sum()),
        verdicts=len(labelled),
        wrong_before=int(((old_said >= 1) != (labelled.labels > 0)).sum()),
        wrong_after=int(((new_said >= 1) != (labelled.labels > 0)).sum()),
    )


def _alarm(model: Model, rows: Floats) -> Column:
    """Each row's score, scaled so that 1 is the threshold for a finding."""
    if model.task == NOVELTY:
        return Novelty(Scorer(model))(rows) / UNUSUAL
    bar = {FLOW: CONFIRMED, SIGNALS: Signals().serious}.get(model.task, BORDERLINE)
    return (1 - Scorer(model)(rows)[:, 0]) / bar
