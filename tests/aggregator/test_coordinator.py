import numpy as np
import pytest
from prometheus_client import REGISTRY

from aggregator.rollout import Rollout
from models.federation.private import privacy
from models.federation.private.privacy import Privacy
from models.federation.settings import RoundSettings
from models.weights import flatten, to_bytes
from streams.trust.chunks import split
from tests.aggregator.hub import START, Hub, update
from vedette.fleet import status_text
from vedette.fleet.provisioning import FleetFolder


@pytest.fixture
def hub(tmp_path):
    return Hub.of_new_fleet(tmp_path)


def refused(reason):
    return REGISTRY.get_sample_value("vedette_updates_refused_total", {"reason": reason}) or 0


def moved(hub):
    return flatten(hub.releases["head"].weights) - flatten(START.weights)


def test_a_round_survives_restarts_and_repeats_and_averages_each_update_once(hub):
    for site, value in (("a", 3e-4), ("a", 3e-4), ("b", 0.0)):
        hub.send(site, update(value))
        hub.restart()
    assert hub.tick() == {}
    assert hub.status().waiting_for == ("agent-c",)
    hub.send("c", update(0.0))
    assert hub.tick() == {"head": 1}
    first = hub.releases["head"]
    hub.restart()
    hub.send("a", update(3e-4))  # Kafka delivers it again, and it must not pass as a late one
    assert (hub.tick(), hub.releases["head"].sha256) == ({"head": 1}, first.sha256)
    assert hub.status().updates == 0
    assert moved(hub) == pytest.approx(moved(hub).mean(), abs=1e-6)
    assert 0.99e-4 < moved(hub).mean() < 2e-4  # the mean, and at most its momentum


def test_a_death_while_a_round_closes_signs_nothing_and_loses_nothing(hub, monkeypatch):
    with monkeypatch.context() as dying:
        dying.setattr(Rollout, "roll_out", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            hub.play_round()
    hub.restart()
    assert (hub.status().head, hub.status().updates) == (0, 3)
    assert hub.tick() == {"head": 1}


def test_the_deadline_closes_a_round_and_a_late_update_counts_for_less(tmp_path):
    steps = {}
    for late in (False, True):
        hub = Hub.of_new_fleet(tmp_path / str(late))
        assert hub.play_round(0.0, "ab") == hub.tick(599) == {}
        assert hub.tick(1) == {"head": 1}
        hub.send("c", update(3e-4, START if late else hub.releases["head"]))
        assert hub.play_round(0.0, "ab") == {"head": 2}
        steps[late] = moved(hub).mean()
    assert 0 < steps[True] < 0.7 * steps[False]


@pytest.mark.parametrize("sites", ["a", "ab"])
def test_a_round_waits_only_a_minute_for_sites_that_have_never_started(hub, sites):
    for site in sites:
        hub.report(site)
    assert hub.play_round(sites=sites) == hub.tick(59) == {}
    assert hub.tick(2)["head"] == 1


def test_a_site_that_is_away_holds_no_round_up_but_leaves_none_to_a_single_site(hub):
    hub.report("a", pace=3600)
    hub.report("b", stopped=True)
    hub.report("c", pace=15)
    assert hub.play_round(sites="a") == hub.tick(61) == hub.tick(600) == {}
    assert hub.play_round(sites="c")["head"] == 1
    hub.report("c", pace=3600)
    hub.play_round(sites="ac")
    assert hub.tick(61)["head"] == 2


def test_a_round_waits_out_its_deadline_for_a_site_that_is_alive(hub):
    for site in "abc":
        hub.report(site, pace=3600)
    assert hub.play_round(sites="ab") == hub.tick(599) == {}
    assert hub.tick(2)["head"] == 1


def test_a_round_waits_for_nobody_who_has_nothing_to_train_on(hub):
    hub.report("b", idle=("flow",))
    hub.report("c", schema="other")
    assert hub.play_round(sites="a")["head"] == 1
    assert hub.tier.status(hub.now).sites[2].other_schemas == ("flow",)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (update(np.nan), "tensors"),
        (update(0.0, tensors=b"junk"), "tensors"),
        (update(0.0, tensors=to_bytes({"0.bias": np.zeros(3, np.float32)})), "tensors"),
        (update(0.0, base_version=4), "round"),
        (update(0.0, base_sha256="other"), "round"),
        (update(0.0, schema="other"), "schema"),
        (update(0.0, task="other"), "task"),
        (update(0.0, members=50), "tier"),
        (update(0.0, encrypted=True), "privacy"),
    ],
)
def test_a_bad_update_is_counted_by_its_reason_and_left_out(hub, bad, reason):
    before = refused(reason)
    hub.send("c", bad)
    assert refused(reason) == before + 1
    assert hub.play_round(sites="ab") == {}
    assert hub.tier.status(hub.now).sites[2].last_refusal


def test_a_fleet_that_pulls_the_model_apart_is_stopped_by_the_reference_set(hub):
    hashes = [hub.play_round(-0.5) and hub.releases["head"].sha256 for _ in range(12)]
    assert hub.status().versions[-1].state == "rejected"
    assert len(set(hashes[-4:])) == 1


def test_a_revoked_agent_is_ignored_also_with_an_update_waiting_and_after_a_restart(hub, tmp_path):
    hub.send("c", update(0.5))
    old = hub.config.keys.roster.read_bytes()
    fleet = FleetFolder(tmp_path / "fleet")
    fleet.revoke("c")
    fleet.sign()
    assert hub.play_round(0.0, "ab") == {"head": 1}
    assert not moved(hub).any()
    hub.config.keys.roster.write_bytes(old)
    hub.restart()
    hub.tier.receive_roster(old, hub.now)
    before = refused("signer")
    hub.send("c", update(0.0, hub.releases["head"]))
    assert refused("signer") == before + 1


def test_a_message_in_chunks_outlasts_a_restart_between_them(hub, monkeypatch):
    monkeypatch.setattr("streams.trust.chunks.CHUNK_BYTES", 20_000)
    parts = split(hub.agent("a").seal(update(1e-4)), "a", hub.agent("a"))
    assert len(parts) == 3
    for _, part in reversed(parts):
        assert hub.status().updates == 0
        hub.restart()
        hub.tier.receive_update(part, hub.now)
    assert hub.status().updates == 1


def test_epsilon_survives_restarts_and_the_budget_stops_training(tmp_path):
    budget = privacy.spent({40.0: 3}, 1e-5) + 1e-6
    hub = Hub.of_new_fleet(tmp_path, privacy=Privacy(epsilon=budget, noise=40.0))
    for _ in range(5):
        hub.play_round()
        hub.restart()
    status = hub.tier.status(hub.now)
    assert (hub.status().head, status.exhausted) == (3, True)
    assert status.epsilon == pytest.approx(budget, abs=1e-5)


def test_privacy_is_refused_beside_a_rule_that_would_void_it():
    with pytest.raises(ValueError, match="rule: mean"):
        RoundSettings(rule="median", privacy=Privacy(epsilon=8))


def test_status_shows_no_round_that_only_an_unheard_agent_is_awaited_for(hub):
    hub.report("a")
    shown = "\n".join(status_text.fleet(hub.tier.status(hub.now), hub.now))
    assert "flow: round 1" in shown
    assert "triage" not in shown


@pytest.mark.parametrize(("alive", "seconds"), [("ab", 60), ("abc", 600)])
def test_status_gives_the_deadline_that_the_round_will_keep(hub, alive, seconds):
    for site in alive:
        hub.report(site, pace=3600)
    hub.play_round(sites="ab")
    assert hub.status().deadline - hub.now == pytest.approx(seconds, abs=2)


def test_status_notes_a_bad_update_but_not_a_repeated_one(hub):
    for site, made in (("a", update(0)), ("a", update(0)), ("b", update(np.nan))):
        hub.send(site, made)
    assert [site.site for site in hub.tier.status(hub.now).sites if site.last_refusal] == ["b"]
