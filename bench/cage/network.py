"""CAGE Challenge 2's network as its defender knows it: hosts, values, links and services."""

from typing import Any, NamedTuple

import numpy as np

from models.policy.topology import Topology, topology_of
from models.training.policy.sites import CONTROL, MOST_DECOYS, NOTHING, PASSWORD, SHELL

Scenario = dict[str, Any]
Services = dict[int, int]  # what an attack on each port yields
SSH = 22
_VALUES = {"None": 0.0, "Low": 0.1, "Medium": 1.0, "High": 10.0}
# As the challenge documents it: an intruder tries the port that comes first here three times in
# four, and otherwise any other.
_INVITING = (21, 25, 3390, 443, 80, 139, 3389, SSH)
_ONLY_AGAINST = {139: "smb", 3389: "rdp"}  # other programs on these ports are not vulnerable
_DECOYS = {
    "WINDOWS": {21: "Femitter", 443: "Tomcat", 80: "Apache", 139: "Smss", 3389: "Svchost"},
    "LINUX": {25: "HarakaSMPT", 443: "Tomcat", 80: "Apache"},
}


class Network(NamedTuple):
    """CAGE's hosts, as the policy sees them."""

    hosts: list[str]
    topology: Topology
    services: list[Services]
    decoys: list[list[str]]  # each host's actions, the most useful first


def network_of(scenario: Scenario, with_decoys: bool) -> Network:
    hosts = sorted(scenario["Hosts"])
    told = [scenario["Hosts"][name] for name in hosts]
    kinds = ("ConfidentialityValue", "AvailabilityValue")
    values = np.array([max(_VALUES[host.get(kind, "Low")] for kind in kinds) for host in told])
    subnet = {host: name for name, net in scenario["Subnets"].items() for host in net["Hosts"]}
    links = [
        [subnet[a] == subnet[b] or b in host.get("info", ()) for b in hosts]
        for a, host in zip(hosts, told, strict=True)
    ]
    services = [_services(host) for host in told]
    fakes = [
        _fakes(host, real)[: MOST_DECOYS * with_decoys]
        for host, real in zip(told, services, strict=True)
    ]
    exposure = [
        [1 - _chance(NOTHING, real, dict(fake[:count])) for count in range(MOST_DECOYS + 1)]
        for real, fake in zip(services, fakes, strict=True)
    ]
    grip = [
        _chance(SHELL, real, {}) / max(1 - _chance(NOTHING, real, {}), 1e-6) for real in services
    ]
    topology = topology_of(
        np.maximum(values, _VALUES["Low"])[None],
        np.array([links]),
        np.array([grip]),
        exposure=np.array([exposure]).round(6),
        permitted=(values > 0)[None, :, None],
    )
    return Network(hosts, topology, services, [[f"Decoy{n}" for _, n in of] for of in fakes])


def _services(host: Scenario) -> Services:
    is_guessable = any(user.get("Bruteforceable") for user in host["User Info"])

    def yields(port: int, process: Scenario) -> int:
        if port == SSH:
            return PASSWORD if is_guessable else NOTHING
        if port in _ONLY_AGAINST and process.get("Process Type") != _ONLY_AGAINST[port]:
            return NOTHING
        return CONTROL if process["Username"] in ("root", "SYSTEM") else SHELL

    listening = ((c["local_port"], p) for p in host["Processes"] for c in p.get("Connections", ()))
    return {port: yields(port, process) for port, process in listening if port in _INVITING}


def _fakes(host: Scenario, real: Services) -> list[tuple[int, str]]:
    possible = _DECOYS[host["System info"]["OSType"]] | {SSH: "SSHD"}
    return [(port, name) for port, name in possible.items() if port not in real]


def _chance(wanted: int, real: Services, fake: dict[int, str]) -> float:
    """That an exploit yields this."""
    first, *others = (real.get(port, NOTHING) for port in sorted(real | fake, key=_INVITING.index))
    others = others or [first]
    return 0.75 * (first == wanted) + 0.25 * others.count(wanted) / len(others)
