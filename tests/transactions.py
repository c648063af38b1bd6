"""A topic as a transactional producer leaves it."""

from confluent_kafka import Producer

from bench.rig import create_topics


def write_and_abort(bus, topic, values, aborted):
    create_topics(bus, [topic])
    producer = Producer({"bootstrap.servers": bus.brokers, "transactional.id": topic})
    producer.init_transactions(60)
    for batch, end in (
        (values, producer.commit_transaction),
        ([b"aborted"] * aborted, producer.abort_transaction),
    ):
        producer.begin_transaction()
        for value in batch:
            producer.produce(topic, value)
        producer.flush()
        end(60)
    # Markers are written after the answer; a successor has to wait for them.
    Producer({"bootstrap.servers": bus.brokers, "transactional.id": topic}).init_transactions(60)
