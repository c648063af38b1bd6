"""What release 0.1.0 stored opens whole. `test_upgrade` repeats this with other features."""

import sqlite3
from contextlib import closing

import msgspec
import numpy as np
import pytest

from edge_agent import offline
from edge_agent.correlation.verdicts import ruling_on
from edge_agent.fleet.examples import training_examples
from edge_agent.response.ledger import Ledger
from edge_agent.state import recovery
from edge_agent.state.site_state import SiteState
from edge_agent.state.snapshot import restore
from models.federation.releasing.release import model_of, verify
from models.model import starting_models
from models.pe.features import HEADER_FEATURES
from models.schemas import FIRST_TRIAGE, shipped_schemas
from models.tasks import FLOW, NOVELTY, TASKS, TRIAGE
from streams.schema.findings import Finding
from streams.simulation import attacks, habits
from streams.simulation.world import World
from streams.trust import bundle
from streams.trust.roster import Identity
from tests.aggregator.hub import Hub, update
from tests.recordings import first_release
from tests.recordings.first_release import FIRST, assert_answers_as_before, by_name
from tests.rig import new_pipeline, saved
from vedette.config import load

NEWEST_FLOW = "SELECT tensors FROM {} WHERE task = 'flow' AND version = 2"


@pytest.fixture
def stored(tmp_path):
    return first_release.unpack_into(tmp_path)


@pytest.fixture
def state(stored):
    with closing(SiteState(stored / "fleet/agent-lab/state", "lab")) as state:
        yield state


@pytest.fixture
def restored(state):
    """After a second restart, from a checkpoint of this release."""
    with new_pipeline("lab") as first, new_pipeline("lab") as second:
        recovery.resume("lab", state, first)
        restore(second, saved(first))
        yield second


def test_the_rows_and_classes_of_its_checkpoint_keep_their_meaning(state, restored):
    with np.load(state.checkpoints()[0][1]) as arrays:
        ordinary = arrays["notebook.ordinary"]
    before = ordinary[(ordinary["key"] != 0) & (ordinary["label"] == 0)]["features"]
    after, _ = training_examples(restored, FLOW)
    assert len(after) > 10
    assert [by_name(row) for row in after.rows] == [by_name(row, FIRST.features) for row in before]
    assert restored.events == first_release.EVENTS


def test_detection_goes_on_from_its_checkpoint(restored):
    world = World(78, hours=3)
    habits.browsing(world, world.host(10))
    attacks.scan(world, world.host(30))
    found = [o for o in offline.run(restored, world.events()) if isinstance(o, Finding)]
    assert ("scan", world.host(30)) in {(finding.behaviour, finding.host) for finding in found}


def test_the_verdicts_in_its_ledger_train_without_a_checkpoint(stored, restored):
    with closing(Ledger(stored / "fleet/agent-lab/state", "lab")) as ledger:
        feedback = [entry.feedback for _, entry in ledger.entries(0) if entry.feedback]
    with new_pipeline("lab") as pipeline:
        pipeline.apply_feedback(feedback)
    (_, labelled), (_, expected) = (training_examples(p, FLOW) for p in (pipeline, restored))
    assert len(labelled) == 2
    assert labelled.to_bytes() == expected.to_bytes()


def test_the_verdicts_in_its_checkpoint_train_beside_a_new_one_on_an_old_finding(restored):
    findings = restored.correlation.store.findings
    new = msgspec.structs.replace(ruling_on(findings[first_release.UNJUDGED]), taught="dga")
    restored.apply_feedback([new])
    _, labelled = training_examples(restored, FLOW)
    assert [FLOW.classes[label] for label in labelled.labels] == ["normal", "beacon", "dga"]
    judged = first_release.JUDGED_TRUE, first_release.UNJUDGED
    shown = [np.frombuffer(findings[identity].finding.example, "<f2") for identity in judged]
    assert np.array_equal(labelled.rows[1:], shown)
    rulings = restored.correlation.verdicts.rulings
    oldest = np.frombuffer(rulings[first_release.JUDGED_FALSE].example, "<f2")
    assert by_name(labelled.rows[0]) == by_name(oldest, FIRST.features)


def test_its_agents_kept_models_answer_as_before(state):
    kept = {model.task.name: model for model in recovery.kept_models("lab", state)}
    assert {task: model.version for task, model in kept.items()} == {"flow": 2, "novelty": 2}
    (tensors,) = state.db.execute(NEWEST_FLOW.format("models")).fetchone()
    assert_answers_as_before(kept["flow"], tensors)


def test_its_trained_model_answers_as_before(stored):
    file = stored / "flow.safetensors"
    assert_answers_as_before(starting_models([file])["flow"], file.read_bytes())


def test_its_exported_models_are_verified_with_its_keys_and_answer_as_before(stored):
    agent = Identity(load(stored / "fleet/agent-lab/vedette.yaml").keys, "agent")
    sealed = bundle.read(stored / "today.models").releases
    releases = {r.task: r for r in (verify(each, agent, first_release.WRITTEN) for each in sealed)}
    assert model_of(releases["novelty"]).version == 2
    assert_answers_as_before(model_of(releases["flow"]), releases["flow"].tensors)


def test_its_recording_replays_with_its_models_and_verdicts(stored):
    problems = []
    with new_pipeline("lab") as pipeline:
        outputs = list(offline.replay(pipeline, stored / "day.rec", problems.append))
    assert (problems, pipeline.events) == ([], first_release.EVENTS)
    assert (pipeline.versions["flow"], pipeline.versions["novelty"]) == (2, 2)
    assert {"scan", "beacon"} <= {o.behaviour for o in outputs if isinstance(o, Finding)}
    assert len(training_examples(pipeline, FLOW)[1]) == 2


def test_its_aggregator_keeps_its_versions_and_its_pin_and_closes_a_further_round(stored):
    with closing(sqlite3.connect(stored / "fleet/aggregator/state/aggregator.sqlite")) as db:
        (tensors,) = db.execute(NEWEST_FLOW.format("versions")).fetchone()
    hub = Hub(stored / "fleet/aggregator/vedette.yaml")
    assert hub.status("novelty").pinned
    assert [version.version for version in hub.status().versions][:3] == [0, 1, 2]
    assert_answers_as_before(hub.registry.model("flow", 2), tensors)
    head = hub.registry.model("flow", hub.status().head)
    hub.now = first_release.WRITTEN
    hub.report("lab")
    hub.send("lab", update(1e-5, head))
    hub.tick()
    newest = hub.status().versions[-1]
    assert (newest.version, newest.updates) == (head.version + 1, 1)
    assert newest.state != "rejected"


def test_its_aggregator_starts_to_learn_the_plan_by_itself(stored):
    hub = Hub(stored / "fleet/aggregator/vedette.yaml")
    hub.now = first_release.WRITTEN
    hub.send("lab", update(1e-3, starting_models()["plan_answers"]))
    hub.tick()
    assert [each.state for each in hub.status("plan_answers").versions] == ["released", "trained"]


def test_the_schemas_that_can_be_migrated_are_on_record():
    """`models.training.export.ship` records them."""
    assert all(schema.id == identity for identity, schema in shipped_schemas().items())
    for task in (FLOW, NOVELTY, TRIAGE):
        assert shipped_schemas()[task.schema] == task.names
        assert len({*task.features}) == len(task.features)
        assert not any("," in name for name in task.features)  # a ruling lists them by commas


def test_the_schemas_that_cannot_be_migrated_stay_as_they_are():
    """Only the first release's mapper has a migration. Any other change of it needs another."""
    fixed = {"mapper": "434c29b66e7c", "image": "35a35f1ff7a6"}
    assert {name: TASKS[name].schema for name in fixed} == fixed
    assert TRIAGE.features[:HEADER_FEATURES] == shipped_schemas()[FIRST_TRIAGE].features
