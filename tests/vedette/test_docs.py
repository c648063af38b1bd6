"""The reference names exactly what exists."""

import re
from pathlib import Path

from msgspec import inspect
from prometheus_client.metrics import MetricWrapperBase
from typer.main import get_command

from aggregator import metrics as aggregator_metrics
from edge_agent import metrics as agent_metrics
from streams.topics import Bus
from vedette.cli import app
from vedette.config import Config

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs" / "reference.md").read_text()


def listed(section):
    rows = re.findall(
        r"^\| (`.*?) \|", REFERENCE.split(f"## {section}\n")[1].split("\n## ")[0], re.M
    )
    return {name for row in rows for name in re.findall("`(.*?)`", row)}


def keys(kind, path=()):
    match kind:
        case inspect.StructType(cls=cls) if cls is Bus and path != ("bus",):
            pass  # its keys are listed once
        case inspect.StructType(fields=fields):
            return {key for field in fields for key in keys(field.type, (*path, field.encode_name))}
        case inspect.UnionType(types=(inner, *_)):
            return keys(inner, path)
        case inspect.DictType(value_type=inner):
            return keys(inner, (*path, "SITE"))
    return {".".join(path)}


def test_commands():
    assert listed("Commands") == set(get_command(app).commands)


def test_configuration():
    assert listed("Configuration") == keys(inspect.type_info(Config))


def test_metrics():
    defined = [*vars(agent_metrics).values(), *vars(aggregator_metrics).values()]
    names = {m.describe()[0].name for m in defined if isinstance(m, MetricWrapperBase)}
    assert {name.removesuffix("_total") for name in listed("Endpoints")} == names


def test_links_lead_to_files():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/shipped/*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
