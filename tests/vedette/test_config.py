import pytest

from bench.rig import vedette
from streams.errors import BadConfiguration
from streams.health import Health
from tests.rig import port_scan
from vedette.config import load


@pytest.fixture
def config(tmp_path):
    def config(text, **overrides):
        (tmp_path / "vedette.yaml").write_bytes(text.encode())
        return load(tmp_path / "vedette.yaml", overrides)

    return config


def test_the_command_line_beats_the_environment_which_beats_the_file(config, monkeypatch):
    monkeypatch.setenv("VEDETTE_AGENT__BATCH_SIZE", "7")
    monkeypatch.setenv("VEDETTE_DEVICE", "cuda")
    loaded = config("agent: {batch_size: 5, train_seconds: 9}\ndevice: auto", device="cpu")
    assert (loaded.agent.batch_size, loaded.agent.train_seconds, loaded.device) == (7, 9, "cpu")


def test_paths_are_relative_to_the_file_and_a_bare_site_has_the_defaults(config, tmp_path):
    loaded = config("\ufeffstate_dir: state\r\nsites:\r\n  plant:\r\n")
    assert loaded.state_dir == tmp_path / "state"
    assert loaded.site(None)[0] == "plant"


def test_a_choice_may_be_in_any_letter_case(config):
    assert config("device: CPU").device == "cpu"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bus: {broker: x}", "unknown key bus.broker: did you mean bus.brokers"),
        ("sites: {a: {network: {locals: []}}}", "did you mean sites.a.network.local"),
        ("sites: {a: {network: {local: [10.0.0/8]}}}", "10.0.0/8"),
        ("sites: {a: {}, b: {max_tracked: 1}}", "`sites.b.max_tracked`"),
        ("expected: []", "did you mean sites.SITE.expected"),
        ("sites: {a: {local: []}}", "did you mean sites.a.network.local"),
        ("sites: {../up: {}}", "sites"),
        ("device: gpu", "gpu"),
        ("device: cpu\ndevice: auto", "line 2: 'device' is set twice"),
        ("bus:\n  brokers:\xa0x", "line 2: a no-break space"),
        ("bus:\n\tbrokers: x", "indent with spaces"),
        ("just words", "key: value"),
    ],
)
def test_a_mistake_is_named(config, text, cause):
    with pytest.raises(BadConfiguration, match=cause):
        config(text)


def test_a_variable_that_holds_a_mapping_keeps_what_it_does_not_name(tmp_path, monkeypatch):
    (tmp_path / "v.yaml").write_text("aggregator: {rounds: {rule: mean, privacy: {epsilon: 8}}}")
    monkeypatch.setenv("VEDETTE_AGGREGATOR__ROUNDS", "{last_version: 5}")
    rounds = load(tmp_path / "v.yaml").aggregator.rounds
    assert (rounds.last_version, rounds.privacy.epsilon) == (5, 8)


@pytest.mark.parametrize("listen", ["::1:0", "[::1]:0"])
def test_a_service_listens_on_an_ipv6_address_from_a_variable(monkeypatch, listen):
    monkeypatch.setenv("VEDETTE_AGENT__LISTEN", listen)
    assert Health(load(None).agent.listen)._server.server_address[0] == "::1"


@pytest.mark.parametrize("command", ["scan", "evaluate", "train"])
def test_a_mistyped_site_does_not_fall_back_to_the_defaults(tmp_path, command):
    (config := tmp_path / "v.yaml").write_text("sites: {plant: {}}")
    (labels := tmp_path / "labels.csv").write_text("behaviour,source\nscan,10.0.0.7\n")
    (log := tmp_path / "conn.log").write_bytes(b"\n".join(port_scan()))
    more = {"evaluate": ["--labels", labels], "train": ["--labels", labels, "--out", tmp_path]}
    done = vedette(
        command, log, "--site", "plnt", "--config", config, *more.get(command, []), check=False
    )
    assert (done.returncode, "only plant" in done.stderr) == (2, True)
