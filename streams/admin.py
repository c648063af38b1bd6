"""Creating Vedette's topics."""

import logging
from collections.abc import Iterable

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from streams.publisher import BusAway, BusError
from streams.topics import COMPACTED, Bus

# Only closed segments are compacted, and a newcomer reads all that is left.
_COMPACTION = {"cleanup.policy": "compact", "segment.bytes": str(16 << 20)}


def create_topics(bus: Bus, names: Iterable[str]) -> dict[str, bool]:
    """Create those that are missing, and say of each whether it is new."""
    admin = AdminClient({"bootstrap.servers": bus.brokers}, logger=logging.getLogger("librdkafka"))
    # Compaction keeps each task's newest model for as long as it takes an agent to come back.
    compacted = {bus.fleet_topic(kind): _COMPACTION for kind in COMPACTED}
    wanted = [NewTopic(name, num_partitions=1, config=compacted.get(name, {})) for name in names]
    created = {}
    for name, outcome in admin.create_topics(wanted, request_timeout=10).items():
        try:
            outcome.result()
            created[name] = True
        except KafkaException as failure:
            error = failure.args[0]
            if error.code() == KafkaError._TIMED_OUT:
                raise BusAway(f"no Kafka broker answers at {bus.brokers}") from failure
            if error.code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise BusError(f"cannot create {name}: {error.str()}") from failure
            created[name] = False
    return created
