"""The short form of `python -m bench faults`."""

from bench import faults


def test_nothing_is_lost_or_done_twice(tmp_path):
    found = faults.run(tmp_path, faults.SHORT)
    assert (found["lost"], found["applied_twice"]) == (0, 0)
    crashes, outages = found["crashes"], found["outages"]
    assert crashes["same_ids"]
    assert crashes["events_counted_twice"] == 0
    assert min(crashes["model_swaps"], crashes["blocked"]) > 0
    assert outages["blocked"] == outages["attacks"]
    assert outages["reports_from_before_restart"] > 0
    assert {kind for kind, count in outages["shed"].items() if count} == {"telemetry"}
    assert found["full_disk"]["found_while_full"] == 2
    assert found["full_disk"]["lifted_while_full"] == 3
    assert found["flood"]["beacon_found"]
    assert found["peak_rss_mb"] < 400
