"""What the shipped policy has learned of a plan. Nothing but `Picture.allowed` limits it here."""

from typing import NamedTuple

import numpy as np
import pytest

from models.model import shipped
from models.policy.layout import ANALYSIS, RECONNAISSANCE, RECOVERY, RESPONSE, WAIT
from models.policy.picture import Picture, choice
from models.policy.stages import BITS
from models.policy.topology import FARTHEST, IMPORTANT, ORDINARY, ROLE_NUMBERS, VITAL, topology_of
from models.runtime.inference import Scorer
from models.tasks import POLICY
from models.training.policy import gateway

PROBED, ENTERED, CONFIRMED = range(3)


class Host(NamedTuple):
    kind: int = ENTERED
    stage: str = "c2"
    severity: int = 3
    importance: float = ORDINARY
    hops: int = FARTHEST
    role: str | None = None
    cuts_off: bool = True


def picture_of(*hosts):
    def each(name, read=lambda value: value):
        return np.array([[read(getattr(host, name)) for host in hosts]])

    roles, links = each("role", ROLE_NUMBERS.get), np.zeros((1, len(hosts), len(hosts)), bool)
    topology = topology_of(
        each("importance"), links, 0.85, 0.1, None, True, roles, each("cuts_off")
    )
    picture, kind = Picture(topology._replace(hops=each("hops"))), each("kind")
    signs = kind == PROBED, kind > PROBED, kind == CONFIRMED
    picture.see(*signs, each("stage", BITS.get), each("severity"))
    return picture


def next_step(picture):
    option, host = choice(Scorer(shipped(POLICY))(picture.rows()))
    return int(option[0]), int(host[0])


@pytest.mark.parametrize(
    ("host", "options"),
    [
        (Host(PROBED, "scan"), [RECONNAISSANCE, WAIT]),
        (Host(), [RESPONSE]),
        (Host(stage="anomaly"), [ANALYSIS, WAIT]),
        (Host(CONFIRMED, "anomaly", 4), [ANALYSIS, WAIT]),
        (Host(CONFIRMED, severity=4), [RESPONSE, RECOVERY]),
        (Host(CONFIRMED, severity=4, importance=VITAL, hops=0), [RESPONSE, RECOVERY]),
        (Host(role="controller"), [ANALYSIS, WAIT]),
        (Host(role="domain-controller"), [ANALYSIS, WAIT]),
        (Host(role="controller", cuts_off=False), [RESPONSE]),
    ],
)
def test_the_steps_for_one_host(host, options):
    picture = picture_of(host)
    for wanted in options:
        assert next_step(picture)[0] == wanted
        picture.act(np.array([wanted]), np.array([0]))
        picture.topology.permitted[0, 0] &= np.arange(WAIT) != wanted


def test_a_suspected_host_that_was_examined_is_still_contained():
    picture = picture_of(Host())
    picture.act(np.array([ANALYSIS]), np.array([0]))
    assert next_step(picture)[0] == RESPONSE


@pytest.mark.parametrize("others", [1, 63])
@pytest.mark.parametrize(
    ("first", "later"),
    [
        (Host(hops=1), Host(hops=2)),
        (Host(importance=IMPORTANT), Host()),
        (Host(severity=5), Host()),
        (Host(stage="impact"), Host(stage="scan")),
        (Host(role="domain-controller"), Host()),
        (Host(), Host(PROBED, "scan", importance=VITAL, hops=0)),
        (Host(), Host(stage="anomaly")),
    ],
)
def test_which_host_comes_first(first, later, others):
    assert next_step(picture_of(*[later] * others, first))[1] == others


def test_it_seldom_takes_a_step_that_gains_much_less_than_the_best():
    picture, policy = gateway.backlog(200, 24, np.random.default_rng(7)), Scorer(shipped(POLICY))
    option, host = choice(policy(picture.rows()))
    gains = gateway.gains(picture)
    assert (option != WAIT).all()
    assert np.mean(gains[np.arange(200), host, option] >= 0.8 * gains.max(axis=(1, 2))) > 0.9
