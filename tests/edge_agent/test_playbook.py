import pytest

from edge_agent.response.playbook import SHIPPED, Playbook
from streams.errors import BadConfiguration
from streams.findings import Finding, Severity


def finding(*traits, severity=Severity.MEDIUM, **fields):
    ends = {"src_ip": "10.0.0.5", "dst_ip": "192.0.2.9", "host": "10.0.0.5"} | fields
    words = dict.fromkeys(("id", "site", "behaviour", "title", "reason"), "x")
    return Finding(**words, **ends, severity=severity, confidence=1, start=0, end=0, traits=traits)


@pytest.mark.parametrize(
    ("seen", "response"),
    [
        (finding("command", "one-peer", "periodic", "outbound"), "block-peer"),
        (finding("command", "dns", "domain", "outbound", domain="bad.example"), "block-domain"),
        (finding("probing", "many-ports", "failing", "internal"), "isolate-host"),
        (finding("probing", "many-hosts", "failing", "inbound"), "block-source"),
        (finding("volume", "overload", "many-sources", "inbound", src_ip=""), "filter-upstream"),
        (finding("command", "one-peer", severity=Severity.LOW), "watch"),
    ],
)
def test_the_nearest_response_that_has_a_target_is_proposed(seen, response):
    assert Playbook().propose(seen).response == response


def test_a_name_that_is_no_host_name_never_becomes_a_target():
    seen = finding("command", "dns", "domain", domain="a;reboot.example")
    assert "domain_name" not in Playbook().propose(seen).target


def test_an_added_entry_can_win_at_once(tmp_path):
    entry = "- {id: own, title: Ours, fits: [command, periodic], action: investigate, scope: host}"
    (tmp_path / "own.yaml").write_text(SHIPPED.read_text() + entry)
    proposal = Playbook(tmp_path / "own.yaml").propose(finding("command", "periodic"))
    assert (proposal.response, proposal.similarity) == ("own", 1.0)


def test_a_wrong_entry_is_named(tmp_path):
    (tmp_path / "own.yaml").write_text("- {id: a, title: b, fits: [c], action: nuke, scope: host}")
    with pytest.raises(BadConfiguration, match="nuke"):
        Playbook(tmp_path / "own.yaml")
