"""Analysts' decisions on the plan: at their own site, and through the fleet's rounds."""

from random import Random

import numpy as np
import pytest

from bench.plan import analysts
from edge_agent import offline
from edge_agent.fleet.shadow import trial_on
from edge_agent.response.advice.preferences import Preferences
from edge_agent.response.entries import APPROVED, OVERRULED, RECURRED
from edge_agent.settings import SiteSettings
from edge_agent.state.snapshot import restore
from models.federation import rounds
from models.federation.contribution import Contribution
from models.federation.distilling import plan_distillation
from models.federation.releasing import rollout
from models.model import Model, shipped
from models.policy import preference
from models.policy.preference_facts import ANSWERS, FACTS
from models.tasks import PLAN_ANSWERS, SHIFT
from streams import recording
from streams.schema.commands import Outcome
from streams.schema.plans import Choice, Listed
from tests.plans import TUNNELS, scans_and_tunnels
from tests.rig import new_pipeline, saved

START = shipped(PLAN_ANSWERS)
THEFT, SERVERS = analysts.HABITS.values()


@pytest.fixture(scope="module")
def plans():
    return analysts.plans(80)


@pytest.fixture
def site():
    with new_pipeline() as pipeline:
        list(offline.run(pipeline, scans_and_tunnels()))
        yield pipeline


def order(pipeline):
    return [step.host for step in pipeline.advice.plan()[0].steps]


def decide(pipeline, actions, value):
    outcomes = [Outcome(action, (), "", value) for action in actions]
    choices = [*pipeline.advice.preferences.choices_in(outcomes)]
    pipeline.apply_feedback(choices)
    return choices


def of_tunnels(pipeline):
    return [step.action for step in pipeline.advice.plan()[0].steps if step.host in TUNNELS]


def release_of(weights):
    return Model(
        PLAN_ANSWERS, {SHIFT: plan_distillation.states() @ weights / plan_distillation.UNIT}
    )


def weights_of(*entries):
    weights = np.zeros(preference.SHAPE, np.float32)
    for fact, answer, value in entries:
        weights[FACTS.index(fact), ANSWERS.index(answer)] = value
    return weights


def test_what_a_site_takes_first_moves_up_its_own_plan_and_an_undo_takes_that_back(site):
    before, actions = order(site), of_tunnels(site)
    assert before[0] not in TUNNELS
    first, second = decide(site, actions, APPROVED)
    assert len(second.others) == len(first.others) - 1  # the first no longer waited
    assert {*order(site)[:2]} == {*TUNNELS}
    assert site.advice.plan()[0].steps[0].reason.endswith("analysts take such hosts sooner")
    decide(site, actions, OVERRULED)
    assert order(site) == before


def test_following_the_plan_leaves_it_as_it_is(site):
    plan = site.advice.plan()[0]
    assert decide(site, [step.action for step in plan.steps if step.action], APPROVED)
    assert site.advice.plan()[0] == plan


def test_only_a_persons_decision_on_a_planned_step_counts(site):
    assert not decide(site, of_tunnels(site), RECURRED)
    assert not decide(site, ["never planned"], APPROVED)


def test_decisions_outlast_a_restart_and_are_replayed(site, tmp_path):
    before, choices = order(site), decide(site, of_tunnels(site), APPROVED)
    recording.write(path := tmp_path / "day.rec", "test", [recording.Step((), {}, (*choices,))])
    with new_pipeline() as restarted, new_pipeline() as replayed:
        restore(restarted, saved(site))
        list(offline.run(replayed, scans_and_tunnels()))
        list(offline.replay(replayed, path, pytest.fail))
        assert order(restarted) == order(replayed) == order(site) != before


@pytest.mark.parametrize("habit", [THEFT, SERVERS], ids=analysts.HABITS)
def test_a_habit_of_two_sites_reaches_a_third_despite_a_site_that_sends_the_opposite(habit, plans):
    met = [plan for plan in plans if any(map(habit.is_about, plan))]
    sites = {name: analysts.taught(habit, met[:15], Random(name)) for name in "ab"}
    current, third = rounds.Round(START), Preferences()

    def share():
        return np.mean([habit.is_met(analysts.course(third, plan)) for plan in met[15:]])

    before = share()
    for _ in range(8):
        parts = [analysts.update_of(each, current.model, name) for name, each in sites.items()]
        lie = parts[0]._replace(agent="liar", delta=-10 * parts[0].delta)
        current = rounds.close(current, [*parts, lie], plan_distillation.is_sound).following
    third.use(current.model)
    assert share() > before + 0.2


@pytest.mark.parametrize(
    "wish",
    [
        [("probed", "sooner", 4), ("compromised", "sooner", -4)],
        [("compromised", "examine", 4), ("compromised", "contain", -4)],
    ],
    ids=["the probed first", "contain nothing"],
)
def test_a_liar_that_alone_sends_updates_cannot_demote_the_compromised(wish, plans):
    wanted, current = release_of(weights_of(*wish)).weights[SHIFT], rounds.Round(START)
    for _ in range(20):
        lie = Contribution("liar", 0, 1, (wanted - current.model.weights[SHIFT]).ravel())
        current = rounds.close(current, [lie], plan_distillation.is_sound).following
    (third := Preferences()).use(current.model)
    for plan in plans:
        course = analysts.course(third, plan)
        assert all(do == host.advised for host, do in course if "compromised" in host.facts)
        assert "compromised" not in plan[0].facts or "probed" not in course[0][0].facts


@pytest.mark.parametrize("seed", range(3))
def test_no_release_drops_a_step_or_brings_in_a_wipe(seed, plans):
    weights = np.random.default_rng(seed).normal(0, 50, preference.SHAPE).astype(np.float32)
    (third := Preferences()).use(release_of(weights))
    for plan in plans:
        course = analysts.course(third, plan)
        assert sorted(host.rank for host, _ in course) == [host.rank for host in plan]
        assert ["probed" in host.facts for host, _ in course] == ["probed" in h.facts for h in plan]
        for host, do in course:
            assert do == host.advised or (do in host.offered and do != "recover")


def test_sparing_suspected_hosts_does_not_spare_a_compromised_one():
    def host(state):
        return Listed((state, "beacon"), 1, "contain", ("examine", "contain"))

    site = Preferences()
    site.recall([Choice(action, "contain", False, host("suspected")) for action in "ab"])
    assert site.correct([host("suspected")]) == [(0, "examine")]
    assert site.correct([host("compromised")]) == [(0, "contain")]


def test_an_edit_of_the_settings_calls_for_a_new_plan(site):
    before = site.advice.revision
    site.configure(SiteSettings())
    assert site.advice.revision > before


def test_a_canary_objects_to_a_release_that_goes_against_its_decisions(plans):
    met = [plan for plan in plans if any(map(THEFT.is_about, plan))]
    compared = analysts.taught(THEFT, met, Random(0)).compared

    def objection(value):
        release = release_of(weights_of(("exfiltration", "sooner", value)))
        return rollout.objection(trial_on(compared.rows[:0], compared, START, release))

    assert objection(-3)
    assert not objection(3)
