from dataclasses import replace

import numpy as np
import pytest

from models import migration
from models.federation.releasing.release import model_of, release_of
from models.model import Model, shipped, starting_models, unpack
from models.runtime.inference import reference_rows
from models.schemas import Schema
from models.tasks import ANSWERS, FLOW, MAPPER, NOVELTY, TRIAGE, TRIAGE_CNN, TRIAGE_DAE
from models.training.network import logits
from models.weights import to_bytes
from streams.errors import BadInput
from streams.recording import Snapshot
from streams.trust.signing import Refused


def changed(task):
    """With a first feature added, its fourth removed, and a second class added."""
    features = ("added", *task.features[:3], *task.features[4:])
    classes = task.classes and (task.classes[0], "added", *task.classes[1:])
    return replace(
        task, features=task.features if task == TRIAGE_CNN else features, classes=classes
    )


def in_schema_of(other, task=FLOW):
    return Model(other, migration.weights(shipped(task).weights, task.names, other), 3)


@pytest.mark.parametrize(
    "task", [FLOW, NOVELTY, TRIAGE, TRIAGE_DAE, TRIAGE_CNN], ids=lambda t: t.name
)
def test_a_migrated_model_answers_as_before_whatever_the_added_feature_is(task):
    new, rows = changed(task), reference_rows(task, 50)
    rows[:, 3] = 0
    new_rows = migration.rows(rows, task.features, new.features)
    new_rows[:, [name == "added" for name in new.features]] = 1.5
    before = logits(task, shipped(task).weights, rows)
    after = logits(new, in_schema_of(new, task).weights, new_rows)
    if task.classes:
        assert np.delete(after, 1, axis=1) == pytest.approx(before, abs=1e-3)
        assert (after[:, 1] < after[:, 0] - 9).all()
    else:
        assert after[:, 1:] == pytest.approx(np.delete(before, 3, axis=1), abs=1e-4)


def test_a_table_keeps_its_other_fields_and_loses_the_labels_of_a_removed_class():
    old, new = Schema(("a", "b"), ("normal", "x", "y")), Schema(("c", "b", "d"), ("normal", "y"))
    stored = np.array(
        [(7, label, (1, 2)) for label in (-1, 0, 1, 2)],
        [("key", "u8"), ("label", "i8"), ("features", "f2", 2)],
    )
    table = migration.table(stored, old, new)
    assert (table["label"].tolist(), table["key"].tolist()) == ([-1, 0, -1, 1], [7] * 4)
    assert (table["features"].tolist(), table["features"].dtype) == ([[0, 2, 0]] * 4, np.float16)
    assert migration.table(stored[:0], old, new).dtype == table.dtype


def test_a_stored_model_names_its_features_so_it_opens_even_if_they_were_never_shipped(tmp_path):
    other = replace(FLOW, features=("added", *FLOW.features), classes=(*FLOW.classes, "added"))
    model = in_schema_of(other)
    model.save(tmp_path / "own.safetensors")
    from_file = starting_models([tmp_path / "own.safetensors"])["flow"]
    kept = unpack(Snapshot("flow", other.schema, 3, model.to_bytes()))
    assert from_file.sha256 == kept.sha256 == shipped(FLOW).sha256


def test_a_release_of_a_later_schema_is_refused():
    with pytest.raises(Refused, match="other features"):
        model_of(release_of(in_schema_of(changed(FLOW)), "fleet", 0))


@pytest.mark.parametrize("task", [TRIAGE_CNN, MAPPER, ANSWERS], ids=lambda task: task.name)
def test_weights_that_belong_to_no_single_feature_are_not_guessed_at(task):
    with pytest.raises(BadInput, match="cannot be carried over"):
        migration.weights(shipped(task).weights, Schema(task.features[1:], task.classes), task)


@pytest.mark.parametrize(
    "tensors",
    [
        b"",
        to_bytes(shipped(FLOW).weights),
        to_bytes(shipped(FLOW).weights, {"names": "{"}),
        Model(changed(FLOW), {}).to_bytes(),
        Model(changed(FLOW), shipped(NOVELTY).weights).to_bytes(),
        Model(changed(FLOW), shipped(TRIAGE).weights).to_bytes(),
    ],
    ids=["empty", "no names", "broken names", "no tensors", "other layers", "other width"],
)
def test_a_stored_model_that_does_not_fit_its_names_is_refused(tensors):
    with pytest.raises(BadInput, match="'flow' model 3"):
        unpack(Snapshot("flow", changed(FLOW).schema, 3, tensors))
