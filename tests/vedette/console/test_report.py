import json

from bench.rig import vedette
from streams.readers.message import encode
from streams.simulation import attacks, habits
from streams.simulation.world import World
from tests import executables
from tests.vedette.console.lab import MARKUP, beacon


def test_a_scan_is_one_page_that_loads_nothing(tmp_path):
    world = World(7, hours=8)
    attacks.scan(world, habits.populate(world, 9)[0])
    (tmp_path / "events.json").write_bytes(b"\n".join(map(encode, world.events())))
    (tmp_path / "conn.log").write_bytes(b"\n".join(beacon(world.host(99))))
    (tmp_path / f"{MARKUP}.exe").write_bytes(executables.suspicious())
    told = vedette("scan", tmp_path, "--json", "--html", page := tmp_path / "report.html").stdout
    text = page.read_text()
    assert all(word in text for word in ("Port scan", "each ray is one contact", "image/png"))
    assert "32 times so far" in text  # it was reported at 16
    assert "&lt;img src=x" in text
    assert not any(mark in text for mark in ("<script", "<link", 'src="/', 'href="/', "<img src=x"))
    records = (
        record for record in map(json.loads, told.splitlines()) if record["class_uid"] == 2004
    )
    calls = next(r for r in records if r["finding_info"]["types"] == ["beacon"])
    usual = calls["unmapped"]["evidence"]["usual"]["gap_spread"]
    assert calls["evidences"][0]["data"]["gap_spread"] <= usual["low"] < usual["high"]


def test_the_page_never_takes_an_inputs_place(tmp_path):
    (log := tmp_path / "conn.log").write_text("kept")
    assert vedette("scan", log, "--html", log, check=False).returncode == 2
    assert log.read_text() == "kept"
