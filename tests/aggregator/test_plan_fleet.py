"""Analysts at two sites teach the plan of a third: real processes on Apache Kafka."""

import json
from pathlib import Path

import msgspec

from bench.rig import vedette, wait_for
from streams.readers.own_form import encode
from streams.schema.commands import Entry
from tests.plans import TUNNELS, scans_and_tunnels
from tests.rig import publish, read_topic
from vedette.fleet.provisioning import provision_fleet

PACE = {"agent__train_seconds": 0.2, "agent__telemetry_seconds": 0.5}


def test_decisions_at_two_sites_change_the_plan_at_a_third(kafka, tmp_path, start):
    configs = provision_fleet(tmp_path / "fleet", "abc", kafka)
    vedette("topics", "--config", configs["aggregator"])
    events = [*map(encode, scans_and_tunnels())]
    for site in "abc":
        publish(kafka, kafka.site_topic("events.network", site), events)
    agents = {site: start("agent", configs[f"agent-{site}"], **PACE) for site in "abc"}

    def steps(site):
        entries = read_topic(kafka, kafka.site_topic("audit", site))
        plans = (msgspec.json.decode(raw, type=Entry).plan for raw in reversed(entries))
        return next((plan.steps for plan in plans if plan), ())

    def order(site):
        return [step.host for step in steps(site)]

    for site in "abc":
        wait_for(lambda: {*order(site)} >= {*TUNNELS}, pause=0.5)
    before = order("c")
    assert before[0] not in TUNNELS

    for site in "ab":
        for step in (step for step in steps(site) if step.host in TUNNELS):
            vedette(
                "action", "approve", step.action, "--site", site, "--config", configs["responder"]
            )
        wait_for(lambda: agents[site].metric("vedette_updates_sent_total", task="plan_answers"))
    assert order("c") == before

    limits = {"aggregator__rounds__last_version": 3, "aggregator__rollout__shadow_seconds": 0}
    aggregator = start("aggregator", configs["aggregator"], **limits)
    wait_for(lambda: {*order("c")[: len(TUNNELS)]} == {*TUNNELS}, 120, pause=0.5)
    assert sorted(order("c")) == sorted(before)
    assert "plan_answers model 1: 2 updates, trained" in aggregator.log.read_text()
    assert "plan_answers model 1: canary" in aggregator.log.read_text()
    assert "Adopting plan_answers model" in agents["c"].log.read_text()
    assert "torch" not in Path(f"/proc/{agents['a'].process.pid}/maps").read_text()
    sent = (m for k in ("updates", "telemetry") for m in read_topic(kafka, kafka.fleet_topic(k)))
    assert not any(host.encode() in message for message in sent for host in before)

    # Without what they taught, the plan is as it was.
    vedette("model", "pin", "plan_answers", "0", "--config", configs["aggregator"])
    wait_for(lambda: order("c") == before, pause=0.5)
    status = json.loads(vedette("status", "--json", "--config", configs["responder"]).stdout)
    assert all(site["model_versions"]["plan_answers"] for site in status["sites"])
