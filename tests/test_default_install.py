"""What works with no extra, and what the rest says."""

import json
import subprocess

import pytest
import yaml

from streams.extras import MODULES
from streams.kafka.topics import Bus
from tests.default_install import PROJECT, ROOT
from tests.vedette.test_train import labelled_logs
from vedette.fleet.provisioning import provision_fleet

NEED_AN_EXTRA = (
    "models.training",
    "models.federation.private.encryption",
    "models.pe.ember.conversion",
    "vedette.commands.learning.evaluation_plot",
)


@pytest.fixture
def vedette(default_install, tmp_path):
    def run(*arguments):
        command = [default_install, "-m", "vedette", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)

    return run


def test_every_other_module_loads_and_no_extra_is_there(default_install):
    folders = ("streams", "models", "edge_agent", "aggregator", "vedette")
    files = (path.relative_to(ROOT) for name in folders for path in (ROOT / name).rglob("*.py"))
    names = (".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in files)
    wanted = [name for name in names if not name.startswith((*NEED_AN_EXTRA, "vedette.__main__"))]
    absent = ["torch", *(module for modules in MODULES.values() for module in modules)]
    program = f"""
import importlib.util
for name in {wanted}: importlib.import_module(name)
print([name for name in {absent} if importlib.util.find_spec(name)])"""
    assert subprocess.check_output([default_install, "-c", program], text=True) == "[]\n"


def test_each_extra_that_an_error_names_exists():
    assert MODULES.keys() <= PROJECT["optional-dependencies"].keys()


def test_webgpu_names_its_extra(vedette):
    result = vedette("scan", ROOT / "samples" / "zeek", "--device", "webgpu")
    assert result.returncode == 1
    assert "pip install '.[webgpu]'" in result.stderr


def test_a_user_trains_and_evaluates(vedette, tmp_path):
    logs = labelled_logs(tmp_path, 6001)
    trained = json.loads(vedette("train", *logs, "--out", "own", "--json").stdout)
    (tmp_path / "own.yaml").write_text(json.dumps({"models": trained["models"]}))
    told = vedette("evaluate", *logs, "--config", "own.yaml").stdout
    assert "6 of 6 episodes" in told
    assert "pip install '.[plots]'" in told


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("plots", "evaluate no.log --labels no.csv --plot plot.png"),
        ("ember", "model fetch ember2024"),
        ("images", "model fetch resnet18"),
        ("encryption", "init fleet --site a --site b --site c --region r --encrypt"),
    ],
)
def test_a_command_names_its_extra_and_writes_nothing(vedette, tmp_path, extra, command):
    result = vedette(*command.split())
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert f"pip install '.[{extra}]'" in result.stderr


@pytest.mark.parametrize(
    ("extra", "member", "settings"),
    [
        ("noise", "aggregator", "aggregator: {rounds: {rule: mean, privacy: {epsilon: 8}}}"),
        ("families", "agent-a", "images: {backbone: b.onnx, families: .}"),
        ("notify", "agent-a", "sites: {a: {outputs: [{notify: x, secret_file: root.pub}]}}"),
    ],
)
def test_a_service_names_its_extra_before_it_starts(vedette, tmp_path, extra, member, settings):
    config = provision_fleet(tmp_path / "fleet", ["a"], Bus("127.0.0.1:1"))[member]
    (config.parent / "b.onnx").touch()
    kept = yaml.safe_load(config.read_text())
    config.write_text(yaml.safe_dump(kept | yaml.safe_load(settings)))
    result = vedette(member.partition("-")[0], "--config", config)
    assert result.returncode == 2
    assert f"pip install '.[{extra}]'" in result.stderr
