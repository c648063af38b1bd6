import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from bench.rig import vedette
from bench.rig.simulated_agents import identity_of
from streams.kafka.topics import Bus
from streams.trust.signing import write_private_key, write_public_key
from vedette.config import load
from vedette.fleet.provisioning import FleetFolder, provision_fleet


@pytest.fixture
def folder(tmp_path):
    provision_fleet(tmp_path / "fleet", ["a"], Bus())
    return tmp_path / "fleet"


def test_two_hundred_agents_in_one_command_from_a_file_that_windows_saved(folder, tmp_path):
    names = "\r\n".join(f"shop-{number}" for number in range(200))
    (tmp_path / "sites.txt").write_bytes(names.encode("utf-8-sig"))
    made = vedette("enrol", folder, "--sites-file", tmp_path / "sites.txt", "--json").stdout
    assert len(json.loads(made)) == 200
    responder = identity_of(folder / "responder" / "vedette.yaml")
    assert len(responder.members("agent")) == len(responder.member.sites) == 201


def test_a_private_key_can_stay_on_its_gateway(folder, tmp_path):
    key = Ed25519PrivateKey.generate()
    write_public_key(tmp_path / "own.pub", key)
    vedette("enrol", folder, "--site", "b", "--public-key", tmp_path / "own.pub")
    write_private_key(folder / "agent-b" / "private.key", key)  # which fails if one was made
    assert identity_of(folder / "agent-b" / "vedette.yaml").member.sites == ("b",)


@pytest.mark.parametrize(
    "words",
    [
        ("enrol", "--site", "b", "--site", "a"),
        ("enrol", "--site", "../b"),
        ("enrol", "--rotate", "nobody"),
        ("revoke", "a", "nobody"),
        ("revoke", "aggregator"),
    ],
)
def test_a_mistake_changes_nothing(folder, words):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert vedette(words[0], folder, *words[1:], check=False).returncode == 2
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_the_responder_can_command_a_site_that_is_enrolled_later(folder):
    config, fleet = folder / "responder" / "vedette.yaml", FleetFolder(folder)
    config.write_text(config.read_text() + "log_format: json\n")
    fleet.enrol(["b"])
    fleet.sign()
    assert ([*load(config).sites], load(config).log_format) == (["a", "b"], "json")
