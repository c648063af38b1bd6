"""Triage models and rows of release 0.1.0, which had the header features only."""

import hashlib

import numpy as np
import pytest
import torch

from edge_agent.files.labels import FileExampleBuffer
from edge_agent.state import upgrade
from edge_agent.state.records import Records
from models.federation.distilling import distillation
from models.model import shipped, unpack
from models.pe.features import HEADER_FEATURES
from models.runtime.inference import Scorer, reference_rows
from models.schemas import FIRST_TRIAGE
from models.tasks import ANSWERS, SHIFT, TRIAGE, TRIAGE_CNN, TRIAGE_DAE
from models.weights import to_bytes
from streams.recording import Snapshot

ADDED = len(TRIAGE.features) - HEADER_FEATURES


def dense(weights, values, *layers):
    for layer in layers:
        values = values.relu() @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]
    return values


def convolved(weights, rows):
    values = torch.conv1d(rows[:, None], weights["1.weight"], weights["1.bias"], 4, 4).relu()
    values = torch.conv1d(values, weights["3.weight"], weights["3.bias"], 2, 1)
    return dense(weights, values.flatten(1), "6", "8")


@pytest.mark.parametrize(
    ("task", "first", "by_hand"),
    [
        (TRIAGE, "0", lambda w, rows: dense(w, rows, "0", "2", "4")),
        (TRIAGE_DAE, "encoder.0", lambda w, r: dense(w, r, "encoder.0", "encoder.2", "head.0")),
        (TRIAGE_CNN, "6", convolved),
    ],
    ids=["mlp", "dae", "cnn"],
)
def test_its_models_answer_as_before_whatever_a_file_holds(task, first, by_hand):
    old = {n: w[:-ADDED] if "decoder" in n else w for n, w in shipped(task).weights.items()}
    old[f"{first}.weight"] = old[f"{first}.weight"][:, :-ADDED].copy()
    model, rows = (
        unpack(Snapshot(task.name, FIRST_TRIAGE, 3, to_bytes(old))),
        reference_rows(task, 99),
    )
    tensors = {name: torch.tensor(value) for name, value in old.items()}
    before = by_hand(tensors, torch.tensor(rows[:, :-ADDED])).softmax(dim=1).numpy()
    assert Scorer(model)(rows) == pytest.approx(before, abs=1e-3)


def test_its_consensus_is_kept_and_speaks_of_the_same_states():
    shift = np.random.default_rng(0).random(shipped(ANSWERS).weights[SHIFT].shape, np.float32)
    model = unpack(Snapshot(ANSWERS.name, FIRST_TRIAGE, 3, to_bytes({SHIFT: shift})))
    assert np.array_equal(model.weights[SHIFT], shift)
    headers = distillation.states()[:, :HEADER_FEATURES].tobytes()
    assert (
        hashlib.sha256(headers).hexdigest()[:16] == "45e0c5ec406cbb00"
    )  # of that release's states


def test_the_files_in_its_checkpoint_still_take_a_verdict():
    row = reference_rows(TRIAGE, 1)[0, :HEADER_FEATURES]
    stored = np.array([("a" * 64, row)], [("sha256", "S64"), ("features", "f2", HEADER_FEATURES)])
    buffer = FileExampleBuffer({})
    buffer.restore({"rows": upgrade.array({"files.rows": stored}, "files.rows", Records())})
    assert buffer.labelled({"a" * 64: 1}).rows.tolist() == [[*row, *[0] * ADDED]]
