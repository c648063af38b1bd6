import numpy as np
import pytest
import torch

from bench.cage import sensors, variants
from bench.cage.network import network_of
from models.policy.layout import FEATURES
from models.policy.stages import BITS
from models.training.policy import gateway
from streams.schema.findings import Severity

USERS = {22: "root", 443: "www-data", 25: "root"}
SERVER = {
    "System info": {"OSType": "LINUX"},
    "User Info": [{"Bruteforceable": True}],
    "Processes": [{"Username": u, "Connections": [{"local_port": p}]} for p, u in USERS.items()],
}
SCENARIO = {"Hosts": {"server": SERVER}, "Subnets": {"only": {"Hosts": ["server"]}}}
CHANNEL = {"local_port": 50000, "remote_port": 4444}


def test_decoys_draw_off_only_the_tries_that_pass_over_the_most_inviting_service():
    network = network_of(SCENARIO, with_decoys=True)
    assert network.decoys == [["DecoyApache"]]
    assert network.topology.exposure[0, 0, :2] == pytest.approx([1, 0.75 + 0.25 * 2 / 3])
    assert network.topology.grip[0, 0] == 0.125


@pytest.mark.parametrize(
    ("ports", "more", "entered", "stages", "severity"),
    [
        ([22, 25, 443], [], False, "scan", Severity.MEDIUM),
        ([80, 80], [], False, "exploit", Severity.MEDIUM),
        ([22] * 11, [], True, "credential", Severity.MEDIUM),
        ([443], [CHANNEL], True, "exploit c2", Severity.MEDIUM),
        ([25], [], True, "exploit", Severity.HIGH),
    ],
)
def test_connections_are_read_as_signs(ports, more, entered, stages, severity):
    connections = [{"local_port": port} for port in ports] + more
    seen = {"server": {"Processes": [{"Connections": [each]} for each in connections]}}
    signs = sensors.from_connections(np.zeros(4), seen, network_of(SCENARIO, with_decoys=True))
    assert (signs.entered, signs.probed) == (entered, not entered)
    assert (signs.stages, signs.severity) == (sum(map(BITS.get, stages.split())), severity)


def test_the_variant_without_stages_answers_the_same_whatever_they_are():
    rows = torch.from_numpy(gateway.backlog(4, 6, np.random.default_rng(0)).rows())
    graver, network = rows.clone(), variants.Unconditioned()
    graver[:, 0, FEATURES.index("severity")] += 1
    assert torch.equal(network(rows), network(graver))
    assert torch.equal(network.logs(rows), network.logs(graver))
