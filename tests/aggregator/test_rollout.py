import pytest
from msgspec.structs import replace

from models.federation.releasing.rollout import RolloutSettings, draw_canaries, objection
from streams.errors import VedetteError
from streams.schema.messages import Steering, Trial
from tests.aggregator.hub import START, Hub
from vedette.fleet import status_text


@pytest.fixture
def hub(tmp_path):
    made = Hub.of_new_fleet(tmp_path)
    everyone_reports(made)
    return made


def everyone_reports(hub, version=None):
    for site in "abc":
        hub.report(site, version=version)


def release_next(hub):
    version = hub.play_round()["canary"]
    hub.tick(300)
    everyone_reports(hub, version)
    assert hub.tick()["fleet"] == version


def steer(hub, verb, version=None, signer=None):
    told = Steering(verb, "flow", version, "ada", f"{hub.now}{verb}", hub.now + 60)
    sealed = (signer or hub.tier.identity).seal(told)
    hub.tier.receive_steering(sealed, hub.now)
    hub.tick(1)
    return sealed


def test_a_model_is_released_only_after_its_time_in_shadow(hub):
    assert hub.play_round() == {"head": 1, "canary": 1}
    everyone_reports(hub, 1)
    assert "fleet" not in hub.tick(299)
    assert hub.play_round()["canary"] == 1  # training goes on meanwhile
    hub.restart()
    hub.tick(1)
    everyone_reports(hub, 1)
    assert hub.tick()["fleet"] == 1
    assert hub.tick()["canary"] == 2


@pytest.mark.parametrize("is_torn", [False, True])
def test_a_lost_registry_goes_on_above_the_fleet_with_its_released_weights(hub, is_torn):
    release_next(hub)
    released, published = hub.releases["fleet"], [message.value for message in hub.sent]
    hub.play_round()
    published += [message.value for message in hub.sent]
    hub.config = replace(hub.config, state_dir=hub.config.state_dir.with_name("other"))
    if is_torn:
        hub.config.state_dir.mkdir()
        (hub.config.state_dir / "aggregator.sqlite").write_bytes(b"SQLite format 3\0" * 500)
    hub.restart()
    hub.tier.resume(published, hub.now)
    assert hub.tick()["fleet"] == 3
    assert hub.releases["fleet"].sha256 == released.sha256


def test_silence_releases_nothing(hub):
    hub.play_round()
    assert "fleet" not in hub.tick(1000) | hub.tick(86_400)


def test_an_objection_stops_the_model_and_resets_the_head(hub):
    hub.play_round()
    hub.report("b", version=1, gained=200)
    assert hub.tick() == {"head": 2, "canary": 1}
    assert hub.releases["head"].sha256 == START.sha256
    stopped = hub.status().versions[1]
    assert (stopped.state, stopped.note[:26]) == ("stopped", "agent-b: it flags 200 more")


def test_a_release_that_turns_out_bad_is_rolled_back_as_a_higher_version(hub):
    release_next(hub)
    hub.report("a", version=1, verdicts=10, wrong_after=5)
    assert hub.tick()["fleet"] == 2
    assert hub.releases["fleet"].sha256 == START.sha256
    assert hub.status().versions[1].state == "withdrawn"


def try_next(hub, sites="abc", **said):
    """The state in which the next model ends, if those sites report so and the others are calm."""
    for site in sites:
        hub.report(site)
    version = hub.play_round(sites=sites)["canary"]
    hub.tick(300)
    for site in sites:
        hub.report(site, version=version, **said.get(site, {}))
    hub.tick()
    hub.tick()
    return next(each for each in hub.status().versions if each.version == version)


BAD, EMPTY = {"gained": 200}, {"rows": 0, "flagged": 0}


@pytest.mark.parametrize(
    ("sites", "named"), [("ab", ()), ("abc", ()), ("abc", ("b",))], ids=["two", "three", "named"]
)
def test_a_canary_that_objects_to_every_model_stops_one(tmp_path, sites, named):
    hub = Hub.of_new_fleet(tmp_path, sites, rollout=RolloutSettings(canaries=named))
    assert try_next(hub, sites, b=BAD).state == "stopped"
    for _ in range(5):
        hub.restart()
        tried = try_next(hub, sites, b=BAD)
        assert (tried.state, tried.note[:25]) == ("released", "despite agent-b: it flags")
    assert try_next(hub, sites, a=BAD, b=BAD, c=BAD).state == "stopped"


def test_an_agent_that_waits_for_each_release_rolls_few_of_them_back(hub):
    kept = []
    for _ in range(7):
        version = try_next(hub).version
        hub.report("b", version=version, **BAD)
        kept.append(hub.tick()["fleet"] == version)
    assert kept == [False, True, True, False, True, True, False]


def test_a_second_objection_backs_an_agent_that_has_used_its_veto(hub):
    try_next(hub, b=BAD)
    assert try_next(hub, b=BAD, c=BAD).state == "stopped"
    version = try_next(hub, b=BAD).version
    hub.report("c", version=version, **BAD)
    assert hub.tick()["fleet"] > version


def test_the_first_of_several_to_object_keeps_its_veto(hub):
    stopped = try_next(hub, b=BAD)
    hub.report("c", version=stopped.version, **BAD)
    hub.tick()
    assert try_next(hub, b=BAD).state == "stopped"


def test_canaries_that_have_seen_nothing_outvote_nobody(hub):
    assert [try_next(hub, a=EMPTY, b=BAD, c=EMPTY).state for _ in range(3)] == ["stopped"] * 3


def test_rollback_goes_further_back_each_time_and_cannot_be_replayed(hub):
    release_next(hub)
    first = hub.releases["fleet"]
    release_next(hub)
    sealed = steer(hub, "rollback")
    assert (hub.releases["fleet"].version, hub.releases["fleet"].sha256) == (3, first.sha256)
    hub.restart()
    hub.tier.receive_steering(sealed, hub.now)
    steer(hub, "rollback", signer=hub.agent("a"))
    assert hub.tick()["fleet"] == 3
    steer(hub, "rollback")
    assert hub.releases["fleet"].sha256 == START.sha256
    steer(hub, "rollback", version=77)
    assert not hub.tier.status(hub.now).answers[-1].done


def test_a_pin_holds_the_release_while_training_goes_on(hub):
    release_next(hub)
    steer(hub, "pin")
    assert hub.play_round() == {"head": 2, "canary": 1, "fleet": 1}
    steer(hub, "unpin")
    assert hub.tick()["canary"] == 2


def test_a_pin_names_who_set_it_also_after_a_restart(hub):
    release_next(hub)
    steer(hub, "pin")
    hub.restart()
    told = "pinned by ada (aggregator) since 2001-09-09 01:51 UTC"
    assert f"flow: model 1 is {told}" in status_text.fleet(hub.tier.status(hub.now), hub.now)
    assert status_text.models([hub.status()])[1].endswith(told)
    steer(hub, "unpin")
    assert (hub.status().pinned, hub.status().pinned_by) == (False, "")


def test_unpin_with_a_version_changes_nothing(hub):
    release_next(hub)
    steer(hub, "pin")
    steer(hub, "unpin", version=0)
    assert hub.tier.status(hub.now).answers[-1].text == "unpin takes no version"
    assert (hub.status().released, hub.status().pinned) == (1, True)


def test_unpin_without_a_pin_leaves_the_canaries_at_work(hub):
    hub.play_round()
    hub.tick(299)
    steer(hub, "unpin")
    everyone_reports(hub, 1)
    assert hub.tick()["fleet"] == 1


def test_a_stopped_agent_is_no_canary(hub):
    hub.report("c", stopped=True)
    hub.play_round()
    assert {*hub.status().canaries} == {"agent-a", "agent-b"}


@pytest.mark.parametrize("restarted", ["aggregator", "agents"])
def test_the_first_to_report_after_a_restart_cannot_roll_back_alone(tmp_path, restarted):
    hub = Hub.of_new_fleet(tmp_path, sites := "abcd")
    for site in sites:
        hub.report(site)
    hub.play_round(sites=sites)
    hub.tick(300)
    for site in sites:
        hub.report(site, version=1)
    assert hub.tick()["fleet"] == 1
    if restarted == "aggregator":
        hub.now += 3600
        hub.restart()
    else:
        for site in sites:
            hub.report(site, stopped=True)
    hub.report("a", version=1, verdicts=10, wrong_after=5)
    assert hub.tick()["fleet"] == 1
    hub.report("b", version=1, verdicts=10, wrong_after=5)
    assert hub.tick()["fleet"] == 2


@pytest.mark.parametrize(
    ("counts", "objects"),
    [
        ((1000, 10, 20, 0, 0, 0, 0), False),
        ((1000, 10, 21, 0, 0, 0, 0), True),
        ((1000, 10, 0, 9, 0, 0, 0), True),
        ((1000, 10, 0, 9, 4, 4, 0), False),  # the site's own verdicts asked for it
        ((1000, 10, 0, 0, 4, 0, 2), True),
    ],
)
def test_what_a_site_objects_to(counts, objects):
    assert bool(objection(Trial("flow", 1, *counts))) is objects


def test_canaries_are_a_tenth_and_change_with_the_candidate():
    agents = [f"agent-{number}" for number in range(100)]
    assert len(draw_canaries(agents, "x")) == 10
    assert draw_canaries(agents, "x") != draw_canaries(agents, "y")


def test_after_a_full_disk_nothing_is_signed_until_a_restart(hub):
    release_next(hub)
    db = hub.tier._registry.db
    db.execute("VACUUM")
    db.execute("PRAGMA max_page_count = 1")  # as many as it has now
    told = Steering("rollback", "flow", None, "ada", "n" * 32, hub.now + 60)
    sealed = hub.tier.identity.seal(told)
    with pytest.raises(VedetteError, match="disk is full"):
        hub.tier.receive_steering(sealed, hub.now)
    db.execute("PRAGMA max_page_count = 1000000")
    with pytest.raises(VedetteError, match="disk is full"):
        hub.tick()
    hub.restart()
    assert hub.tick()["fleet"] == 1
    hub.tier.receive_steering(sealed, hub.now)
    assert hub.tick()["fleet"] == 2
