import json
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import settings

from bench.rig import Watched, real_kafka
from streams.kafka.embedded import embedded_broker
from streams.kafka.topics import Bus
from streams.trust.roster import Identity
from tests import default_install as default
from vedette.config import load
from vedette.demo.processes import stop
from vedette.fleet.provisioning import provision_fleet

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_make_parametrize_id(val, argname):
    # The workers must collect the same names, and bytes may hold the time, as gzip's do.
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(config, items):
    # `python -m bench.data` makes the benchmarks' part of the folder, and not this one.
    if not (SHARED_DATA / "formats").is_dir():
        left_out = [item for item in items if item.get_closest_marker("shared_data")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session")
def shared_data():
    return SHARED_DATA


@pytest.fixture(scope="session")
def default_install(tmp_path_factory):
    """The interpreter of an install with no extra."""
    return default.make(tmp_path_factory.mktemp("default-install"))


@pytest.fixture(scope="session")
def kafka_brokers():
    with real_kafka() as brokers:
        yield brokers


@pytest.fixture
def kafka(kafka_brokers):
    """Apache Kafka, under a prefix of the test's own."""
    return Bus(kafka_brokers, f"t{uuid4().hex[:8]}")


@pytest.fixture
def embedded():
    with embedded_broker() as bus:
        yield bus


@pytest.fixture(params=["embedded", "kafka"])
def bus(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def start():
    """Starts Vedette's services, and stops them after the test."""
    started = []

    def start(command, config, **settings):
        started.append(Watched(command, config, **settings))
        return started[-1]

    yield start
    stop(*started)


@pytest.fixture
def lone_config(tmp_path):
    """Writes the configuration of an agent with no keys and no fleet."""

    def write(bus, site="lab", **site_settings):
        path = tmp_path / "vedette.yaml"
        where = {"brokers": bus.brokers, "prefix": bus.prefix}
        path.write_text(
            json.dumps({"bus": where, "state_dir": "state", "sites": {site: site_settings}})
        )
        return path

    return write


@pytest.fixture
def identities(tmp_path):
    """The aggregator and three agents of a new fleet."""
    configs = provision_fleet(tmp_path / "fleet", ["a", "b", "c"], Bus())
    return {
        name.removeprefix("agent-"): Identity(load(path).keys, name.partition("-")[0])
        for name, path in configs.items()
    }
