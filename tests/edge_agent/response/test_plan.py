import json
from contextlib import closing
from random import Random

import pytest
from msgspec.structs import replace

from bench.plan.incidents import incidents, planner_of
from bench.plan.stories import plan_for, story
from bench.rig import vedette, wait_for
from edge_agent import metrics, offline
from edge_agent.response.advice.assets import Assets
from edge_agent.response.advice.preferences import Preferences
from edge_agent.response.assembly import responder_of
from edge_agent.response.control.own_indicators import OwnIndicators
from edge_agent.response.control.publishing import LedgerPublisher
from edge_agent.response.control.service import ResponseService
from edge_agent.response.settings import ResponseSettings
from edge_agent.settings import SiteSettings
from edge_agent.state.outbox import Outbox
from edge_agent.state.site_topics import SiteTopics
from edge_agent.state.snapshot import restore
from models.network.site.topology import Network
from streams.kafka.publisher import Publisher
from streams.kafka.shard import WHOLE
from streams.readers.own_form import encode
from streams.schema.actions import Action
from streams.schema.events import Alert, Event
from streams.schema.findings import INDISPENSABLE
from streams.trust.signing import GatewayKey
from tests.rig import new_pipeline, publish, saved
from tests.traffic import flow

STORY = story(100)
ASSETS = Assets(vital=(Network(STORY.asset),))


@pytest.mark.parametrize("seed", range(100, 104))
def test_the_policys_plan_begins_with_the_host_nearest_the_asset(seed):
    told = story(seed)
    first, *others = plan_for(told).steps
    assert (first.host, first.do) == (told.nearest, "contain")
    assert f"1 hop from {told.asset}" in first.reason
    assert len(others) >= 2


def test_with_no_asset_named_the_gravest_host_comes_first():
    with new_pipeline() as pipeline:
        list(offline.run(pipeline, story(102).events))
        first, *others = pipeline.advice.plan()[0].steps
    assert (first.do, first.reason.partition(":")[0]) == ("contain", "compromised")
    assert {step.do for step in others if "Unknown" not in step.reason} == {"contain"}


def test_whoever_gets_a_shells_answer_is_not_taken_for_its_target():
    name = "ET ATTACK_RESPONSE Output of id command from HTTP server"
    alert = Event("alert", 1e9, "10.0.0.5", 80, "10.0.0.66", 40000, "tcp", name=name, alert=Alert())
    with new_pipeline() as pipeline:
        list(offline.run(pipeline, [alert]))
        assert [step.host for step in pipeline.advice.plan()[0].steps] == ["10.0.0.5"]


@pytest.mark.parametrize(
    ("ports", "blocked"),
    [((80, 40000), "tcp"), ((40000, 4444), "tcp/4444")],
    ids=["from a server", "from a reverse shell"],
)
def test_a_block_for_a_shells_answer_names_no_port_that_the_next_one_will_not_use(ports, blocked):
    name = "ET ATTACK_RESPONSE Output of id command from HTTP server"
    ends = "10.0.0.5", ports[0], "10.0.0.66", ports[1]
    with new_pipeline() as pipeline:
        list(offline.run(pipeline, [Event("alert", 1e9, *ends, "tcp", name=name, alert=Alert())]))
        (step,) = pipeline.advice.plan()[0].steps
    assert step.target == f"10.0.0.5 to 10.0.0.66 {blocked}"


@pytest.mark.parametrize("seed", range(5))
def test_hosts_keep_their_places_while_their_findings_go_on(seed):
    draw, planner = Random(seed), planner_of(SiteSettings(), Preferences())
    told = incidents(draw, 12)
    before, _ = planner.plan(told, (), lambda _: ())
    for finding in (finding for incident in told for finding in incident.findings):
        finding.end += draw.uniform(0, 10_000)
    assert planner.plan(told, (), lambda _: ())[0] == before


@pytest.mark.parametrize(
    ("client", "peer", "is_blocked"),
    [
        (None, "domain-controller", True),
        ("station", "domain-controller", True),
        ("domain-controller", None, True),
        ("domain-controller", "domain-controller", False),
        ("controller", "station", False),
        (None, "controller", False),
    ],
)
def test_a_role_that_only_another_finding_shows_protects_a_connection(client, peer, is_blocked):
    guessing, other = told = incidents(Random(0), 2)
    ends, traits = (guessing.host, "10.9.9.9"), ("internal", "login", "one-peer", "refused")
    guessing.findings = (
        replace(guessing.findings[0], behaviour="brute", traits=traits, dst_ip=ends[1], roles={}),
    )
    roles = zip(ends, (client, peer), strict=True)
    other.findings[0].roles = {end: role for end, role in roles if role}
    plan, _ = planner_of(SiteSettings(), Preferences()).plan(told, (), lambda _: ())
    targets = [step.target for step in plan.steps]
    assert (f"{ends[0]} to {ends[1]} tcp/443" in targets) == is_blocked


def test_a_harmless_replay_gets_no_plan():
    assert plan_for(story(100, harmless=True)).steps == ()


def test_a_host_that_is_only_odd_is_not_contained():
    told = story(10, harmless=True)
    peers = (f"10.9.1.{number}" for number in range(30, 200))  # one file is copied to each
    copies = [flow(told.events[-1].end + n, peer, 445, 40_000, 900) for n, peer in enumerate(peers)]
    (step,) = plan_for(told._replace(events=[*told.events, *copies])).steps
    assert "Unknown behaviour" in step.reason
    assert step.do not in ("contain", "recover")


@pytest.mark.parametrize("role", INDISPENSABLE)
@pytest.mark.parametrize("ordering", ["policy", "severity"])
def test_no_step_isolates_or_wipes_a_host_that_the_site_cannot_do_without(role, ordering):
    def responses(role):
        told = incidents(Random(1), 8)
        for finding in (finding for incident in told for finding in incident.findings):
            finding.roles = dict.fromkeys((finding.host, finding.dst_ip), role) if role else {}
        everyone, response = (
            Assets(vital=(Network("10.0.0.0/8"),)),
            ResponseSettings(order_by=ordering),
        )
        planner = planner_of(SiteSettings(assets=everyone, response=response), Preferences())
        done = []
        for _ in range(4):  # each plan is carried out, so that the later steps come too
            _, new = planner.plan(told, (), lambda h: [a for a in done if a.proposal.host == h])
            done += [Action(proposal=p, mode="advise", state="accepted", changed=4000) for p in new]
        return {action.proposal.response for action in done}

    drastic = {"isolate-host", "restore-host", "block-port"}
    assert responses(None) & drastic
    assert (planned := responses(role))
    assert not planned & drastic


@pytest.mark.shared_data
def test_a_real_office_gets_no_plan(shared_data):
    assert "Plan" not in vedette("scan", shared_data / "flows/m57-office").stdout


@pytest.mark.shared_data
def test_among_real_alerts_the_compromised_hosts_come_first_and_are_contained(shared_data):
    told = vedette("scan", shared_data / "alerts/cptc2017_team5.eve.json.xz", "--json").stdout
    records = map(json.loads, told.splitlines())
    steps = [step for record in records for step in record["unmapped"].get("plan", ())]
    states = [step["reason"].partition(":")[0] for step in sorted(steps, key=lambda s: s["rank"])]
    assert states[0] == "compromised"
    assert states == sorted(states, key="probed".__eq__)
    assert "recover" not in {step["do"] for step in steps}


@pytest.mark.parametrize("state", ["rejected", "refused", "active"])
def test_a_step_that_is_settled_is_not_planned_again(state):
    with new_pipeline(assets=ASSETS) as pipeline:
        list(offline.run(pipeline, STORY.events))
        plan, (proposal, *_) = pipeline.advice.plan()
        settled = Action(proposal=proposal, mode="approve", state=state, changed=proposal.seen + 1)
        again, _ = pipeline.advice.plan(lambda host: [settled] if host == proposal.host else [])
    assert plan.steps[0].action == proposal.id
    assert proposal.id not in [step.action for step in again.steps]


def test_a_step_that_failed_stays_in_the_plan_and_is_not_proposed_again():
    with new_pipeline(assets=ASSETS) as pipeline:
        list(offline.run(pipeline, STORY.events))
        _, (proposal, *_) = pipeline.advice.plan()
        failed = Action(proposal=proposal, mode="enforce", state="failed", changed=proposal.seen)
        again, new = pipeline.advice.plan(lambda host: [failed] if host == proposal.host else [])
    assert (again.steps[0].action, proposal in new) == (proposal.id, False)


def test_it_proposes_nothing_that_the_playbook_has_switched_off(tmp_path):
    names = "isolate-host", "block-peer", "restore-host", "scan-host", "watch"
    (playbook := tmp_path / "own.yaml").write_text(
        json.dumps([{"id": n, "enabled": False} for n in names])
    )
    with new_pipeline(assets=ASSETS, playbook=playbook) as pipeline:
        list(offline.run(pipeline, STORY.events))
        plan, proposals = pipeline.advice.plan()
    assert plan.steps
    assert not {proposal.response for proposal in proposals} & {*names}


def test_a_checkpoint_of_the_first_release_opens_without_who_talks_to_whom():
    with new_pipeline() as before, new_pipeline() as after:
        list(offline.run(before, STORY.events))
        stored = saved(before)
        restore(after, {n: a for n, a in stored.items() if not n.startswith("local_talk.")})
        assert after.correlation.final() == before.correlation.final()
        assert {s.host for s in after.advice.plan()[0].steps} == {
            s.host for s in before.advice.plan()[0].steps
        }


def test_steps_that_wait_for_the_disk_are_proposed_once(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr("edge_agent.response.control.service.PLAN_SECONDS", 0)
    responder = responder_of("unwritable", SiteSettings(), tmp_path)
    responder.ledger.db.execute("PRAGMA query_only = ON")
    outbox = Outbox(tmp_path, "unwritable", 1 << 20)
    topics = SiteTopics("unwritable", tmp_path, outbox, True, False, 1 << 20)
    audit_log = LedgerPublisher("unwritable", WHOLE, GatewayKey(tmp_path), responder.ledger, topics)
    with new_pipeline(assets=ASSETS) as pipeline, closing(outbox):
        list(offline.run(pipeline, STORY.events))
        steps = pipeline.advice.plan()[1]
        known = pipeline.correlation, pipeline.advice, pipeline.view, OwnIndicators(tmp_path, "")
        service = ResponseService(responder, dict, Publisher(embedded), audit_log, *known)
        with closing(service):
            for findings in range(3):
                service.plan(findings)
    counted = (s for s in metrics.PROPOSALS.collect()[0].samples if s.name.endswith("_total"))
    assert sum(s.value for s in counted if s.labels["site"] == "unwritable") == len(steps) > 0


def test_an_agents_plan_goes_through_the_mode_and_the_guard(embedded, lone_config, start):
    response = {"mode": "enforce", "nftables": False, "never_touch": [STORY.nearest]}
    response["openc2"] = ["isolate-host", "block-peer"]
    config = lone_config(embedded, assets={"vital": [STORY.asset]}, response=response)
    publish(embedded, embedded.site_topic("events.network", "lab"), map(encode, STORY.events))
    agent = start("agent", config)
    wait_for(lambda: agent.metric("vedette_events_processed_total") == len(STORY.events))

    def told(*words):
        return json.loads(vedette("action", *words, "--json", "--config", config).stdout)

    wait_for(lambda: told("plan"))
    (plan,), actions = told("plan"), {a["proposal"]["id"]: a for a in told("list")}
    assert plan["ordered_by"] == "severity"
    containing = [step for step in plan["steps"] if step["do"] == "contain"]
    assert containing
    # The evidence is old, so even under `enforce` each waits for a person.
    assert {actions[step["action"]]["state"] for step in containing} == {"pending"}
    of_nearest = [a for a in actions.values() if a["proposal"]["host"] == STORY.nearest]
    assert {action["state"] for action in of_nearest if action["proposal"]["effect"]} == {"refused"}
    assert STORY.nearest in vedette("action", "plan", "--config", config).stdout
