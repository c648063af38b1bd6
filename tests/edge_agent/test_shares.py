"""Several agents of one site."""

import json
import shutil
from contextlib import closing
from ipaddress import ip_network

import pytest
from confluent_kafka import Consumer, TopicPartition
from prometheus_client import REGISTRY

from aggregator.fleet_view import FleetView
from bench.rig import create_topics, vedette, wait_for
from bench.rig.simulated_agents import identity_of
from edge_agent.ingest.intake import Intake
from edge_agent.response.assembly import responder_of
from edge_agent.response.control.answers import Answers
from edge_agent.response.settings import ResponseSettings
from edge_agent.settings import SiteSettings
from streams.errors import BadConfiguration, VedetteError
from streams.kafka.admin import Admin, Keeping
from streams.kafka.feeder import Feeder
from streams.kafka.local_host import LocalHost
from streams.kafka.publisher import Publisher
from streams.kafka.shard import Shard
from streams.kafka.topics import Bus
from streams.schema.commands import PASSED, Entry
from streams.schema.events import Event
from streams.schema.messages import Telemetry
from streams.trust.signing import gateway_responder
from tests.rig import findings_of, port_scan, published, read_topic, zeek_conn
from tests.streams.readers.single import decode
from vedette.commands.responding.analyst import Analyst
from vedette.config import load
from vedette.demo.processes import stop
from vedette.fleet.provisioning import FleetFolder, provision_fleet
from vedette.fleet.topics import create_topics as create_site_topics

START = 1_767_600_000


def attacks():
    """Scans and beacons of eight hosts, and a flood from many on a ninth."""
    records = [r for n in range(1, 5) for r in port_scan(f"10.0.1.{n}")]
    records += (
        zeek_conn(START + 60 * n, f"10.0.2.{host}", f"203.0.113.{host}", 4444, out=300, back=200)
        for host in range(1, 5)
        for n in range(48)
    )
    records += (
        zeek_conn(START + n / 300, f"198.51.{n // 250}.{1 + n % 250}", "10.0.3.1", 80, "REJ")
        for n in range(700)
    )
    return sorted(map(decode, records), key=lambda event: event.end)


def committed(bus, topic):
    settings = {"bootstrap.servers": bus.brokers, "group.id": bus.agent_group("lab")}
    with closing(Consumer(settings)) as consumer:
        return [p.offset for p in consumer.committed([TopicPartition(topic, n) for n in (0, 1)])]


def test_two_agents_find_what_one_finds_and_answer_as_one(kafka, tmp_path, start, capsys):
    def configure(number, share):
        path = tmp_path / f"{number}.yaml"
        where = {"brokers": kafka.brokers, "prefix": kafka.prefix}
        sites = {"lab": {"share": share}}
        path.write_text(json.dumps({"bus": where, "state_dir": str(number), "sites": sites}))
        return path

    def processed(*agents):
        return [agent.metric("vedette_events_processed_total") for agent in agents]

    configs = configure(1, "1/2"), configure(2, "2/2")
    gateway_responder(tmp_path / "1", ("lab",))
    shutil.copytree(tmp_path / "1", tmp_path / "2")
    create_site_topics(load(configs[0]), [], None, as_json=True)
    agents = [start("agent", config) for config in configs]
    events, publisher = attacks(), Publisher(kafka)
    feeder = Feeder(publisher, "lab")
    for event in events:
        feeder.send(event)
    publisher.confirm()
    alone = {finding.id: finding.behaviour for finding in findings_of(events, site="lab")}
    assert {*alone.values()} == {"scan", "beacon", "flood"}

    def serious():
        return {r["finding_info"]["uid"] for r in published(kafka, "lab") if r["severity_id"] >= 3}

    wait_for(lambda: sum(processed(*agents)) == len(events) and serious() >= alone.keys())
    assert serious() == alone.keys()
    counts = processed(*agents)
    assert all(counts)

    analyst = Analyst(load(configs[0]), "lab", as_json=True)

    def said(command, *arguments, **details):
        capsys.readouterr()
        command(*arguments, **details)
        return json.loads(capsys.readouterr().out)

    actions = said(analyst.list_actions, everything=False)
    owners = {said(analyst.decide, "approve", a["proposal"]["id"])["share"] for a in actions[:1]}
    scans = [identity for identity, behaviour in alone.items() if behaviour == "scan"]
    owners |= {said(analyst.ask, "false", subject=scan, seconds=60)["share"] for scan in scans}
    assert owners == {"1/2", "2/2"}
    with pytest.raises(VedetteError, match="remembers no finding"):
        analyst.ask("true", subject="0" * 32)
    assert said(analyst.lift)["detail"].count("0 lifted") == 2
    assert all(json.loads(e)["done"] for e in read_topic(kafka, kafka.site_topic("audit", "lab")))
    wait_for(lambda: all(agent.metric("vedette_response_halted") for agent in agents))
    assert not any(agent.metric("vedette_commands_refused_total") for agent in agents)
    assert not any(agent.metric("vedette_faults_total") for agent in agents)

    stop(*agents)
    assert committed(kafka, kafka.site_topic("events.network", "lab")) == counts
    survivor = start("agent", configure(1, "1/1"))
    wait_for(lambda: processed(survivor) == counts[1:])
    assert survivor.metric("vedette_faults_total", fault="share_changed") == 1


def test_an_agent_with_no_partition_says_so(kafka):
    topics = kafka.inputs("lab", ())
    create_topics(kafka, topics)
    wait_for(lambda: all(map(Publisher(kafka).partitions, topics)))
    with closing(Intake(Publisher(kafka), "lab", SiteSettings(share="2/2"), {})) as intake:
        assert intake.begin(10) == [f"partition 1 of {topics[0]}"]


def test_beside_an_existing_topic_ours_needs_no_partition_for_each_agent(kafka):
    theirs = f"{kafka.prefix}-zeek"
    Admin(kafka).create({theirs: Keeping(1, partitions=2)})
    create_topics(kafka, kafka.own_inputs("lab"))
    wait_for(lambda: all(map(Publisher(kafka).partitions, kafka.inputs("lab", (theirs,)))))
    settings = SiteSettings(topics=(theirs,), share="2/2")
    with closing(Intake(Publisher(kafka), "lab", settings, {})) as intake:
        assert intake.begin(10) == []
        assert [*intake.positions] == [(theirs, 1)]


def test_a_producer_that_sets_no_key_is_a_fault(embedded):
    publisher = Publisher(embedded)
    publisher.send(embedded.site_topic("events.network", "keyless"), port_scan()[0], partition=1)
    publisher.confirm()
    with closing(Intake(Publisher(embedded), "keyless", SiteSettings(share="2/2"), {})) as intake:
        intake.begin(10)
        wait_for(lambda: intake.read(10, 0.1))
    labels = {"site": "keyless", "fault": "unkeyed_events"}
    assert REGISTRY.get_sample_value("vedette_faults_total", labels) == 1


@pytest.mark.parametrize(
    ("kind", "source", "target", "local", "key"),
    [
        ("flow", "10.0.0.5", "8.8.8.8", (), "10.0.0.5"),
        ("flow", "8.8.8.8", "100.64.0.5", (), "100.64.0.5"),
        ("flow", "192.0.2.1", "10.0.0.5", (), "10.0.0.5"),
        ("flow", "10.0.0.5", "64.225.56.2", ("64.225.56.0/24",), "64.225.56.2"),
        ("dns", "10.0.0.5", "10.0.0.1", (), "10.0.0.5"),
        ("lease", "64.225.56.2", "10.0.0.1", (), "64.225.56.2"),
        ("alert", "", "8.8.8.8", (), "8.8.8.8"),
    ],
)
def test_the_key_is_the_local_host(kind, source, target, local, key):
    assert LocalHost([*map(ip_network, local)])(Event(kind, 0, source, 0, target)) == key


def test_the_caps_are_the_sites(tmp_path):
    response, caps = ResponseSettings(max_active=50, max_burst=10), []
    for share in Shard(1, 3).all:
        settings = SiteSettings(share=str(share), response=response)
        responder = responder_of("lab", settings, tmp_path / str(share.number))
        caps.append((responder.guard.settings.max_active, responder.guard.settings.max_burst))
        responder.ledger.close()
    assert caps == [(17, 4), (17, 3), (16, 3)]


@pytest.mark.parametrize(
    "site",
    [
        *({"share": share} for share in ("0/2", "3/2", "2", "a/b", "1/65")),
        {"share": "1/2", "follow": ["logs"]},
        {"share": "1/2", "response": {"mode": "enforce", "max_burst": 1}},
    ],
)
def test_what_cannot_be_shared_is_refused(site):
    with pytest.raises(BadConfiguration, match=r"sites"):
        load(None, {"sites.lab": site})


def test_a_silent_agent_fails_only_what_is_for_all():
    def joined(verb, what):
        answers = Answers(verb)
        answers.add(Entry(time=0, by="", what=what, share="1/2"))
        assert answers.silent == [(2, 2)]
        return answers.joined()

    assert joined("false", "false").done
    assert joined("false", PASSED) is None
    assert joined("lift", "lift") is None


def test_the_fleet_sees_a_site_once_all_its_agents_report(tmp_path):
    configs = provision_fleet(tmp_path / "fleet", ["mill"], Bus())
    fleet = FleetFolder(tmp_path / "fleet")
    fleet.enrol(["mill"], share=Shard(2, 2))
    configs |= fleet.sign()
    assert load(configs["agent-mill-2"]).sites["mill"].share == "2/2"
    view = FleetView(identity_of(configs["aggregator"]))
    view.follow_roster()

    def report(member, share, now):
        told = Telemetry(now, "mill", 100, 0, 0, 0, {}, share=share)
        assert view.receive(identity_of(configs[member]).seal(told), now)
        gauges = "vedette_site_heard_timestamp_seconds", "vedette_site_events"
        return [REGISTRY.get_sample_value(name, {"site": "mill"}) for name in gauges]

    assert report("agent-mill", "1/2", 1000) == [0, 100]
    assert report("agent-mill-2", "2/2", 1001) == [1000, 200]
    assert report("agent-mill", "1/2", 2000) == [1001, 200]
    assert report("agent-mill", "1/1", 2001) == [2001, 100]


def test_the_second_agent_may_not_use_the_firsts_key(tmp_path, monkeypatch):
    config = provision_fleet(tmp_path / "fleet", ["mill"], Bus())["agent-mill"]
    monkeypatch.setenv("VEDETTE_SITES__MILL__SHARE", "2/2")
    refused = vedette("agent", "--config", config, check=False)
    assert refused.returncode == 2
    assert "--share 2/2" in refused.stderr
