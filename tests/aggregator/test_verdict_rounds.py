"""A verdict calls a round, and the console follows it from there."""

from contextlib import closing

import msgspec
import pytest
from msgspec.structs import replace

from bench.rig import wait_for
from edge_agent.correlation import teaching
from edge_agent.fleet import trainer
from edge_agent.fleet.packer import Packer
from edge_agent.response.control.rulings import describe
from models.examples import Examples
from models.federation.private.privacy import Privacy
from models.federation.releasing.release import verify
from models.model import Model, shipped
from models.tasks import FLOW, MAPPER, SIGNALS
from streams.kafka.topics import Bus
from streams.schema.commands import Ruling
from streams.schema.messages import VerdictTimes
from streams.schema.status import Status
from tests.aggregator.hub import START, Hub, update
from tests.aggregator.test_region import relay
from tests.aggregator.test_rollout import BAD, steer
from vedette.console import views
from vedette.console.learning import progress_of
from vedette.fleet import status_text
from vedette.fleet.provisioning import provision_fleet


def everyone_reports(hub, **said):
    for site in "abc":
        hub.report(site, **said)


def running(folder, **settings):
    hub = Hub.of_new_fleet(folder, **settings)
    everyone_reports(hub)
    return hub


@pytest.fixture
def hub(tmp_path):
    return running(tmp_path)


def judge(hub, site="a", **times):
    """Returns the verdict's time."""
    given = hub.now
    hub.reported[site] = {"verdicts": {"flow": VerdictTimes(given, **times)}}
    hub.report(site)
    return given


def teach(hub, given, site="a", value=1e-4):
    head = hub.releases.get("head", START)
    hub.send(site, update(value, head, verdicts={f"agent-{site}": given}))


def calls(hub, seconds=0):
    """How many calls the next tick sends."""
    hub.tick(seconds)
    models = (message.value for message in hub.sent if message.kind == "models")
    return sum(verify(sealed, hub.tier.identity, hub.now).called for sealed in models)


def progress(hub, given, site="a"):
    status = msgspec.msgpack.decode(msgspec.msgpack.encode(hub.tier.status(hub.now)), type=Status)
    verdict = views.Ruling(site, "id", "false", "ana", given, "teaches the class normal to flow")
    (found,) = progress_of(verdict, status, in_fleet=True)
    return found


def stage(hub, given):
    """Also after a restart."""
    before = progress(hub, given)
    hub.tick(5)
    hub.restart()
    assert progress(hub, given) == before
    return before.stage


def to_the_canaries(hub):
    given = judge(hub)
    assert calls(hub) == 1
    teach(hub, given)
    hub.play_round(sites="bc")
    return given


def release(hub):
    version = hub.status().candidate
    hub.tick(300)
    everyone_reports(hub, version=version)
    assert hub.tick()["fleet"] == version


def test_a_verdict_is_followed_from_its_call_to_the_sites_that_use_it(hub):
    assert progress(hub, hub.now).detail.endswith("the aggregator has not heard of it.")
    given = judge(hub)
    assert calls(hub) == 1
    assert "round 1, called for verdicts, has" in [*status_text.fleet(hub.tier.status(0), 0)][-1]
    assert stage(hub, given) == "untrained"
    assert calls(hub) == 1  # a restart says it again
    hub.reported["a"]["verdicts"] = {"flow": VerdictTimes(given, given)}
    hub.report("a")
    hub.tick(5)
    assert stage(hub, given) == "trained"
    teach(hub, given)
    assert stage(hub, given) == "in_round"
    assert progress(hub, given).detail == "In round 1, which waits for agent-b, agent-c."
    hub.play_round(sites="bc")
    assert stage(hub, given) == "canary"
    release(hub)
    assert stage(hub, given) == "released"
    hub.reported["b"] = hub.reported["c"] = {"model_versions": {"flow": 1}}
    everyone_reports(hub)
    assert progress(hub, given).detail == "In use at 2 of 3 sites; model 1 is released."
    assert calls(hub, 60) == 0
    later = judge(hub)
    assert (progress(hub, given).stage, progress(hub, later).stage) == ("in_use", "untrained")
    assert progress(hub, given, site="b").stage == "untrained"


def test_an_update_with_a_newer_verdict_takes_the_place_of_the_sites_earlier_one(tmp_path):
    heads = []
    for has_sent in (False, True):
        hub = running(tmp_path / str(has_sent))
        if has_sent:
            hub.send("a", update(-3e-4))
        given = judge(hub)
        assert calls(hub) == 1
        assert hub.play_round(0.0, "bc") == {"head": 0}  # it waits for the verdict
        teach(hub, given, value=3e-4)
        hub.restart()
        hub.send("a", update(-3e-4))  # delivered again
        teach(hub, given, value=9e-4)
        assert hub.tick()["head"] == 1
        assert hub.status().versions[-1].updates == 3
        heads.append(hub.releases["head"].sha256)
    assert heads[0] == heads[1]


def test_an_agent_cannot_speak_for_anothers_verdicts(hub):
    given = judge(hub)
    hub.send("b", update(1e-4, verdicts={"agent-a": given}))
    assert progress(hub, given).stage == "untrained"


@pytest.mark.parametrize(("judging", "rounds"), [("a", 7), ("abcdefgh", 14)])
def test_an_hour_of_verdicts_calls_few_rounds(tmp_path, judging, rounds):
    given = dict.fromkeys("abcdefgh", 0.0)
    hub = Hub.of_new_fleet(tmp_path, [*given])
    for step in range(60):
        site = judging[step % len(judging)]
        given[site] = judge(hub, site)
        hub.tick(59)
        if hub.status().learning.called:
            for site, newest in given.items():
                teach(hub, newest, site, value=0.0)
            hub.tick()
        if step % 20 == 0:
            hub.restart()
    assert hub.status().head == rounds


def test_a_verdict_that_never_arrives_calls_two_rounds(hub):
    judge(hub)
    called = []
    for _ in range(4):
        everyone_reports(hub)
        hub.tick(100)
        called.append(hub.status().learning.called)
        hub.play_round()
        hub.tick(61)
    assert (hub.status().head, called) == (4, [True, True, False, False])


@pytest.mark.parametrize(
    ("settings", "is_called"),
    [
        ({"privacy": Privacy(epsilon=8, noise=40)}, False),
        ({"privacy": Privacy(epsilon=8, noise=40), "on_verdicts": True}, True),
        ({"on_verdicts": False}, False),
        ({"last_version": 0}, False),
    ],
)
def test_under_privacy_no_round_is_called_unless_that_is_set(tmp_path, settings, is_called):
    hub = running(tmp_path, **settings)
    judge(hub)
    assert calls(hub) == is_called


def test_a_site_that_does_not_train_calls_no_round(hub):
    given = judge(hub, trains=False)
    assert calls(hub) == 0
    assert "training is off" in progress(hub, given).detail


def test_a_model_that_one_canary_stops_is_trained_again_and_then_released(hub):
    given = to_the_canaries(hub)
    hub.report("b", version=1, **BAD)
    hub.tick()
    assert stage(hub, given) == "stopped"
    assert "an objection of agent-b counts only" in [*status_text.fleet(hub.tier.status(0), 0)][-1]
    assert calls(hub, 60) == 1
    teach(hub, given)
    hub.play_round(sites="bc")
    hub.tick(300)
    everyone_reports(hub, version=3)
    hub.report("b", version=3, **BAD)
    hub.tick()
    assert stage(hub, given) == "released"


def test_a_rollback_takes_the_verdict_out_of_use_and_calls_no_round_to_undo_it(hub):
    given = to_the_canaries(hub)
    release(hub)
    steer(hub, "rollback")
    assert stage(hub, given) == "rolled_back"
    assert calls(hub, 60) == 0
    steer(hub, "rollback", 1)
    assert (stage(hub, given), progress(hub, given).version) == ("released", 3)


def test_a_pin_keeps_a_verdict_from_the_fleet(hub):
    given = to_the_canaries(hub)
    steer(hub, "pin")
    assert stage(hub, given) == "pinned"
    steer(hub, "unpin")
    later = judge(hub)
    teach(hub, later)
    hub.play_round(sites="bc")
    assert (stage(hub, given), stage(hub, later)) == ("canary", "accepted")


def test_a_rejected_round_holds_no_verdict(hub):
    while hub.status().versions[-1].state != "rejected":
        teach(hub, given := judge(hub), value=-0.5)
        hub.play_round(-0.5, "bc")
    assert stage(hub, given) == "rejected"
    assert calls(hub, 60) == 0


def test_a_distrusted_update_holds_no_verdict(tmp_path):
    hub = running(tmp_path, rule="reputation")
    teach(hub, given := judge(hub), value=50.0)
    hub.play_round(sites="bc")
    assert stage(hub, given) == "distrusted"


@pytest.mark.parametrize("is_late", [False, True])
def test_the_call_and_the_verdict_pass_through_a_region(tmp_path, is_late):
    configs = provision_fleet(tmp_path, "abc", Bus(), "north")
    top, region = Hub(configs["aggregator"]), Hub(configs["region-north"])
    if is_late:  # the region has made its one update from this head
        region.play_round()
        (forwarded,) = (message.value for message in region.sent if message.upward)
    everyone_reports(top)
    given = judge(top)
    relay(region, top)
    assert verify(region.sent[0].value, top.tier.identity, top.now).called
    if is_late:
        teach(region, given)
        top.tier.receive_update(forwarded, top.now)
        relay(region, top)
        assert progress(top, given).stage == "untrained"
        top.now += 60
        relay(region, top)
        assert top.status().learning.called
    teach(region, given)
    for site in "bc":
        region.send(site, update(1e-4, region.releases["head"]))
    relay(region, top)
    assert stage(top, given) == ("accepted" if is_late else "canary")


def test_a_call_is_answered_at_once_and_again_only_for_newer_verdicts(monkeypatch):
    model, rows = shipped(MAPPER), Examples.read(MAPPER.examples("rehearsal"))[:1]
    following = Model(MAPPER, model.weights, 1)
    with closing(trainer.WeightTrainer(3600, Packer("none"))) as training:
        assert not training.start(model, model, rows[:0], rows, b"")
        assert training.start(model, model, rows[:0], rows, b"", fewest=1)
        wait_for(training.finished)
        assert training.is_due(following, is_called=True)
        assert not training.is_due(following, has_verdicts=True)
        assert not training.is_due(model, is_called=True, has_verdicts=True)
        monkeypatch.setattr(trainer, "AGAIN_SECONDS", 0)
        assert training.is_due(model, is_called=True, has_verdicts=True)
        assert not training.is_due(model, is_called=True)


EXAMPLE = {"example": bytes(2 * len(FLOW.features)), "features": ",".join(FLOW.features)}


@pytest.mark.parametrize(
    ("fields", "tasks"),
    [
        (EXAMPLE | {"taught": "normal", "until": 5.0}, ("flow", "novelty")),
        (EXAMPLE | {"taught": "beacon"}, ("flow",)),
        ({"signals": SIGNALS.features[:1], "taught": "normal"}, ("signals",)),
        ({"sha256": "0" * 64, "taught": "malware"}, ("triage",)),
        (EXAMPLE | {"until": 5.0}, ()),
    ],
)
def test_the_audit_log_names_the_models_that_a_verdict_teaches(fields, tasks):
    verdict = teaching.stamped(Ruling("id", "false", **fields), 7.0)
    said = describe(verdict).partition(": ")[2]
    assert teaching.tasks_in(f"{said}; a note, which teaches the class x to policy") == tasks
    assert teaching.newest([verdict, replace(verdict, time=99.0)], 8.0) == dict.fromkeys(tasks, 7.0)


@pytest.mark.parametrize(
    ("said", "in_fleet", "stages"),
    [
        ("teaches nothing", True, ["teaches_nothing"]),
        ("teaches the class normal", True, []),  # as the first release wrote it
        ("teaches the class normal to flow", False, ["no_fleet"]),
        ("teaches the class normal to flow", True, ["unknown"]),
    ],
)
def test_the_console_claims_nothing_that_it_cannot_know(hub, said, in_fleet, stages):
    status = hub.tier.status(hub.now)
    of_first_release = replace(status, tasks=[replace(t, learning=None) for t in status.tasks])
    for heard in (None, of_first_release):
        found = progress_of(views.Ruling("a", "id", "false", "ana", 1, said), heard, in_fleet)
        assert [each.stage for each in found] == stages
