"""The policy of release 0.1.0, with its graph, is kept in tests/recordings."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from models import migration
from models.model import starting_models, unpack
from models.runtime.inference import Scorer, reference_rows
from models.schemas import Schema, schema_of
from models.tasks import POLICY
from models.weights import load, metadata_of
from streams.errors import BadInput
from streams.recording import Snapshot

FILE = Path(__file__).parents[2] / "recordings" / "policy-1.safetensors"
RAW = FILE.read_bytes()
OLD = schema_of(metadata_of(RAW)["schema"])


def named_under_models():
    return starting_models([FILE])["policy"]


def held_in_state():
    return unpack(Snapshot("policy", OLD.id, 0, RAW))


@pytest.mark.parametrize("opened", [named_under_models, held_in_state])
def test_it_answers_as_it_did_without_the_features_that_are_gone(opened):
    rows = reference_rows(POLICY, 40)
    features, links = np.split(rows, [len(POLICY.features)], axis=2)
    as_then = np.concatenate([migration.rows(features, POLICY.features, OLD.features), links], 2)
    graph = onnxruntime.InferenceSession(FILE.with_suffix(".onnx"))
    (then,) = graph.run(None, {"rows": as_then, **load(RAW)})
    assert len({*then.sum(axis=1).argmax(axis=1)}) > 1
    assert Scorer(opened())(rows) == pytest.approx(then, abs=1e-3)


def test_one_with_another_history_or_other_tensors_is_refused():
    with pytest.raises(BadInput, match="another history"):
        migration.weights(load(RAW), Schema(OLD.features[1:], OLD.classes), POLICY)
    with pytest.raises(BadInput, match="not the model's"):
        migration.weights({}, OLD, POLICY)
