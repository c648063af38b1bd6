"""Fleet topics that are deleted and made again under running services, on Apache Kafka."""

import shutil
import time
from contextlib import closing

from confluent_kafka import Consumer, TopicPartition

from aggregator.offsets import rewind_stale
from bench.rig import create_topics, vedette, wait_for
from bench.rig.simulated_agents import identity_of, sealed_update
from edge_agent.fleet.packer import Packer
from edge_agent.fleet.uplink import Fleet
from edge_agent.settings import AgentSettings
from models.federation.releasing.release import release_of, verify
from models.model import Model, starting_models
from streams.kafka.clients import make_client
from streams.kafka.topics import FLEET_TOPICS
from streams.schema.messages import Telemetry
from streams.trust.downlink import Downlink
from tests.aggregator.hub import START
from tests.rig import make_again, publish, read_topic
from vedette.config import load
from vedette.fleet.provisioning import FleetFolder, provision_fleet

PROMISED_SECONDS = 30


def soon(done):
    wait_for(done, PROMISED_SECONDS, pause=0.2)


def topics_of(bus, *kinds):
    return [bus.fleet_topic(kind) for kind in kinds or FLEET_TOPICS]


def report(bus, agent, events, times=1):
    told = agent.seal(Telemetry(time.time(), agent.member.sites[0], events, 0, 0, 0, {}))
    publish(bus, bus.fleet_topic("telemetry"), [told] * times)


def send_update(bus, agent, junk=0):
    publish(bus, bus.fleet_topic("updates"), [sealed_update(agent, START, 1e-4), *[b"?"] * junk])


def release(signer, version):
    return signer.seal(release_of(Model(START.task, START.weights, version), "fleet", time.time()))


def released(bus, reader):
    with closing(Downlink(bus, "models", reader)) as downlink:
        downlink.connect()
        found = (verify(sealed, reader, time.time()) for sealed in downlink.read_all())
        return {each.version for each in found if each.stage == "fleet"}


def test_the_aggregator_hears_each_topic_from_its_start_and_says_all_again(kafka, start, tmp_path):
    configs = provision_fleet(tmp_path / "fleet", "abcd", kafka)
    a, b, signer = (identity_of(configs[name]) for name in ("agent-a", "agent-b", "aggregator"))
    create_topics(kafka, topics_of(kafka))
    publish(kafka, kafka.fleet_topic("models"), [release(signer, 4)])
    send_update(kafka, a, junk=2)
    report(kafka, a, 7, times=5)
    aggregator = start("aggregator", configs["aggregator"])
    wait_for(lambda: aggregator.metric("vedette_site_events") == 7 and 5 in released(kafka, a))
    refused = aggregator.metric("vedette_updates_refused_total")

    make_again(kafka, *topics_of(kafka))
    publish(kafka, kafka.fleet_topic("updates"), [b"?"] * 10)  # past the old offset
    report(kafka, b, 1)  # short of it
    soon(lambda: aggregator.metric("vedette_site_events", site="b") == 1)
    soon(lambda: aggregator.metric("vedette_updates_refused_total") >= refused + 10)
    soon(lambda: released(kafka, a) == {5} and read_topic(kafka, kafka.fleet_topic("status")))
    assert read_topic(kafka, kafka.fleet_topic("trust")) == [signer.sealed_roster]
    assert "pinned" in vedette("model", "pin", "flow", "--config", configs["aggregator"]).stdout

    elsewhere = FleetFolder(shutil.copytree(tmp_path / "fleet", tmp_path / "elsewhere"))
    elsewhere.revoke("b")
    elsewhere.sign()
    publish(kafka, kafka.fleet_topic("trust"), [(tmp_path / "elsewhere" / "roster").read_bytes()])
    soon(lambda: aggregator.metric("vedette_site_events", site="b") == 0)
    assert aggregator.get("/readyz")[0] == 200


def test_an_offset_that_was_committed_for_the_old_topic_hides_nothing(kafka, start, tmp_path):
    configs = provision_fleet(tmp_path / "fleet", "a", kafka)
    create_topics(kafka, topics_of(kafka))
    report(kafka, identity_of(configs["agent-a"]), 7)
    with closing(make_client(Consumer, kafka, {"group.id": kafka.aggregator_group})) as consumer:
        stale = TopicPartition(kafka.fleet_topic("telemetry"), 0, 500)
        consumer.commit(offsets=[stale], asynchronous=False)
    aggregator = start("aggregator", configs["aggregator"])
    soon(lambda: aggregator.metric("vedette_site_events") == 7)


def test_only_the_offset_of_a_new_topic_is_taken_back(kafka):
    topics = topics_of(kafka, "updates", "telemetry")
    for topic in topics:
        publish(kafka, topic, [b"?"] * 5)
    partitions = [TopicPartition(topic, 0, 3) for topic in topics]
    with closing(make_client(Consumer, kafka, {"group.id": kafka.aggregator_group})) as consumer:
        consumer.commit(offsets=partitions, asynchronous=False)
        rewind_stale(kafka, partitions, renewed=topics[:1])
        assert [at.offset for at in consumer.committed(partitions, 10)] == [0, 3]


def test_a_region_goes_on_with_new_topics_above_and_its_own(kafka, start, tmp_path):
    configs = provision_fleet(tmp_path / "fleet", "a", kafka, region="north")
    agent, signer = identity_of(configs["agent-a"]), identity_of(configs["aggregator"])
    below, updates = load(configs["agent-a"]).fleet, kafka.fleet_topic("updates")
    create_topics(kafka, topics_of(kafka) + topics_of(below))
    publish(kafka, kafka.fleet_topic("models"), [release(signer, 1)])
    send_update(below, agent)
    region = start("aggregator", configs["region-north"], aggregator__rounds__min_updates=1)
    wait_for(lambda: read_topic(kafka, updates) and released(below, agent) == {1}, pause=0.2)
    forwarded = read_topic(kafka, updates)[0]

    make_again(kafka, *topics_of(kafka))
    publish(kafka, kafka.fleet_topic("models"), [release(signer, 2), release(signer, 1)])
    soon(lambda: forwarded in read_topic(kafka, updates) and 2 in released(below, agent))

    make_again(kafka, *topics_of(below))
    report(below, agent, 7)
    soon(lambda: released(below, agent) == {2})
    soon(lambda: read_topic(kafka, kafka.fleet_topic("telemetry")))
    assert region.metric("vedette_site_events") == 7


def test_an_agent_reads_a_new_models_topic_from_its_start(kafka, tmp_path):
    configs = provision_fleet(tmp_path / "fleet", "a", kafka)
    agent, signer = identity_of(configs["agent-a"]), identity_of(configs["aggregator"])
    topic, models = kafka.fleet_topic("models"), starting_models()
    create_topics(kafka, topics_of(kafka))
    fleet = Fleet(kafka, agent, AgentSettings(), starting_models(), tmp_path, Packer("none"))
    publish(kafka, topic, [release(signer, 1)])
    fleet.connect(10)
    soon(lambda: fleet.adopt(models) or models["flow"].version == 1)
    reader = fleet.releases.downlink.messages
    reader.pause_only({*reader.positions})  # as with a link down, it never sees the topic empty
    make_again(kafka, topic)
    publish(kafka, topic, [release(signer, 2), b"?"])
    reader.pause_only(set())
    fleet.connect(10)
    soon(lambda: fleet.adopt(models) or models["flow"].version == 2)
