"""The rows that a site has for each task, to train a model on or to try one with."""

import numpy as np

from edge_agent.pipeline import Pipeline
from models.examples import Examples
from models.tasks import FLOW, MAPPER, NOVELTY, PLAN_ANSWERS, SIGNALS, Task
from models.weights import Floats


def training_examples(pipeline: Pipeline, task: Task) -> tuple[Examples, Examples]:
    """Those that are assumed benign, and those that people have labelled."""
    verdicts = pipeline.correlation.verdicts
    if task in (FLOW, NOVELTY):
        kept = pipeline.detection.examples
        return kept.ordinary(), Examples.join(kept.labelled(), verdicts.flow_examples())
    if task == SIGNALS:
        labelled = verdicts.signal_examples()
    elif task == PLAN_ANSWERS:
        labelled = pipeline.advice.preferences.compared
    elif task == MAPPER:
        labelled = pipeline.advice.selector.examples
    else:
        labelled = pipeline.files.examples.labelled(verdicts.file_labels())
    return labelled[:0], labelled


def recent_rows(pipeline: Pipeline, task: Task) -> Floats:
    """The inputs of what the site has lately seen, whether it was flagged or not."""
    if task in (MAPPER, PLAN_ANSWERS):
        return np.zeros((0, len(task.features)), np.float32)
    if task in (FLOW, NOVELTY):
        return pipeline.detection.examples.recent()
    if task == SIGNALS:
        return pipeline.detection.engine.weigher.recent()
    return pipeline.files.examples.recent()
