"""The reference names exactly what exists."""

import re
from pathlib import Path

import pytest
from msgspec import inspect
from prometheus_client.metrics import MetricWrapperBase
from typer.main import get_command

from aggregator import metrics as aggregator_metrics
from edge_agent import metrics as agent_metrics
from streams.topics import FLEET_TOPICS, SITE_TOPICS, Bus
from vedette.cli import app
from vedette.config import Config
from vedette.reload import metrics as reload_metrics

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/shipped/*.md")]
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


def test_topics():
    assert {name.removesuffix(".SITE") for name in listed("Topics")} == {
        *SITE_TOPICS,
        *FLEET_TOPICS,
    }


def test_metrics():
    modules = agent_metrics, aggregator_metrics, reload_metrics
    defined = [each for module in modules for each in vars(module).values()]
    names = {m.describe()[0].name for m in defined if isinstance(m, MetricWrapperBase)}
    assert {name.removesuffix("_total") for name in listed("Endpoints")} == names


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_source_files_exist(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
    source = r"`((?:streams|models|edge_agent|aggregator|vedette|bench|tests)/[a-z_/]+\.py)`"
    assert [
        name for name in re.findall(source, page.read_text()) if not (ROOT / name).exists()
    ] == []
