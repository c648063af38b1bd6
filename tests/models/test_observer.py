"""What counts once, what counts as local, and what leaves the windows alone."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from edge_agent.detection import samples
from edge_agent.detection.samples import HOST, OUTSIDER, SERVER, START
from edge_agent.state.snapshot import restore, snapshot
from models.network import behaviour
from models.network.observations import View
from models.network.observer import Observer
from models.network.site.topology import Network, Topology
from models.network.tracking import redelivery
from models.network.tracking.redelivery import Redeliveries
from streams.schema.batch import Batch
from streams.schema.events import Alert
from tests.rig import findings_of, new_pipeline, through_disk


def batches(events, size):
    return [Batch.of(events[start : start + size]) for start in range(0, len(events), size)]


def features(events, size=10**6):
    observer = Observer(Topology())
    due = [observer.observe(batch).due for batch in batches(events, size)]
    return np.vstack([behaviour.encode(seen) for seen in due if seen]).tolist()


def final_findings(events, size=10**6):
    with new_pipeline() as pipeline:
        for batch in batches(events, size):
            pipeline.process(batch)
        return pipeline.correlation.final()[0]


def with_uids(events):
    return [replace(event, uid=f"C{number}") for number, event in enumerate(events)]


@pytest.mark.parametrize(
    ("shared", "changes", "is_repeat"),
    [
        ({}, {}, True),
        ({"alert": Alert(7), "answers": ("10.0.0.1",)}, {}, True),
        ({"uid": ""}, {}, False),
        ({"sensor": "capture"}, {}, False),
        ({}, {"uid": "C2"}, False),
        ({}, {"ts": START + 1e-6}, False),
        ({}, {"uri": "/b"}, False),
        ({}, {"status": 0}, False),
        ({}, {"uri": "", "referrer": "/a"}, False),
        ({"alert": Alert(7)}, {"alert": Alert(8)}, False),
    ],
)
def test_only_the_same_line_again_is_a_repeat(shared, changes, is_repeat):
    first = samples.event("http", **{"uid": "C1", "uri": "/a"} | shared)
    bystander = samples.event("tls", uid="C9", ja4="x", code=3, alt_names=("a",))
    seen = Redeliveries()
    seen.repeats(Batch.of([first]))
    assert seen.repeats(Batch.of([replace(first, **changes), bystander]))[0] == is_repeat


@pytest.mark.parametrize("size", [1, 5, 16, 1000])
def test_repeats_are_found_as_a_loop_would_while_it_forgets(monkeypatch, size):
    monkeypatch.setattr(redelivery, "GENERATION", 16)
    uids = random.Random(0).choices([f"C{n}" for n in range(40)], k=300)
    wanted = [uid in uids[max(0, (row // 16 - 1) * 16) : row] for row, uid in enumerate(uids)]
    seen, found = Redeliveries(), []
    for batch in batches([samples.flow(uid=uid) for uid in uids], size):
        found += seen.repeats(batch).tolist()
        seen, before = Redeliveries(), seen
        seen.restore(before.snapshot())
    assert found == wanted


def test_lines_that_come_again_after_a_restart_count_once():
    refused = samples.event("session", dst_ip=SERVER, dst_port=22, outcome="rejected")
    logins = with_uids(samples.paced([refused] * 12, 3))
    with new_pipeline() as first, new_pipeline() as second:
        assert first.process(Batch.of(logins[:9])) == []
        restore(second, through_disk(snapshot(first)))
        assert second.process(Batch.of(logins[:9])) == []
        second.process(Batch.of(logins))
        assert [finding.events for finding in second.correlation.final()[0]] == [12]


@pytest.mark.parametrize("ssl_log", [{}, {"proto": "udp", "ja4": "q13d0310h3"}])
@pytest.mark.parametrize("seed", range(3))
def test_a_quic_handshake_in_two_logs_counts_once_as_udp(ssl_log, seed):
    chance, events = random.Random(seed), []
    for hello in with_uids(samples.paced([samples.event("tls", name="c.example")] * 100, 60)):
        both = [
            replace(hello, proto="udp", service="quic"),
            replace(hello, ts=hello.ts + 0.03, **ssl_log),
        ]
        events += chance.sample(both, 2)
    (finding,) = final_findings(events)
    assert (finding.behaviour, finding.events, finding.proto) == ("beacon", 100, "udp")


def locality(events, size, topology):
    observer, found = Observer(topology), []
    for batch in batches(events, size):
        facts = observer.observe(batch).context.facts(np.arange(len(batch)))
        found += zip(facts.src_local.tolist(), facts.dst_local.tolist(), strict=True)
    return found


@pytest.mark.parametrize("size", [1, 10])
@pytest.mark.parametrize(
    ("marked", "asked", "is_local"),
    [
        ("192.0.2.7", "192.0.2.7", True),
        ("192.0.2.7", "192.0.2.8", False),
        ("2001:db8:1:1::7", "2001:db8:1:1::8", True),
        ("2001:db8:1:1::7", "2001:db8:1:2::7", False),
    ],
)
def test_an_address_that_the_sensor_marks_is_local_from_then_on(marked, asked, is_local, size):
    hello = samples.event("tls", dst_ip=asked)
    events = [hello, samples.flow(src_ip=marked, src_local=True), hello]
    assert locality(events, size, Topology()) == [(True, False), (True, False), (True, is_local)]
    configured = Topology(local=(Network("10.0.0.0/8"),))
    assert locality(events, size, configured) == [(True, False), (False, False), (True, False)]


@pytest.mark.parametrize(
    ("source", "target", "host"),
    [
        ("10.1.0.5", "10.1.0.9", "10.1.0.5"),
        ("198.51.100.5", "10.1.0.9", "198.51.100.5"),
        ("10.1.0.5", "198.51.100.9", "198.51.100.9"),  # it is from outside, as configured
        ("10.1.0.5", "192.0.2.9", None),
        ("192.0.2.5", "10.1.0.9", None),
    ],
)
def test_lateral_movement_is_found_in_a_private_range_that_local_leaves_out(source, target, host):
    runs = samples.event("session", src_ip=source, dst_ip=target, dst_port=445, detail="svcctl")
    found = findings_of([runs], network=Topology(local=(Network("198.51.100.0/24"),)))
    assert [(each.behaviour, each.host) for each in found] == ([("lateral", host)] if host else [])


def test_a_copy_to_a_marked_public_server_is_no_exfiltration():
    copy = samples.flow(dst_port=445, bytes_out=3 * 10**9, duration=400)
    assert [finding.behaviour for finding in findings_of([copy])] == ["exfiltration"]
    assert findings_of([replace(copy, dst_local=True)]) == []


def records(count, seconds, **fields):
    """Of one long connection."""
    return [
        samples.flow(duration=seconds * (n + 1), continued=n > 0, **fields) for n in range(count)
    ]


@pytest.mark.parametrize("size", [1, 100])
def test_a_long_upload_is_one_connection_with_all_its_bytes(size):
    (finding,) = final_findings(records(15, 600, bytes_out=10**8), size)
    assert (finding.behaviour, finding.events) == ("exfiltration", 1)
    assert (finding.measures["sent"], finding.end) == (15 * 10**8, START + 9000)


def test_a_held_channel_is_found_while_it_is_open_and_a_slow_download_is_not():
    (finding,) = final_findings(records(12, 300, dst_port=4444))
    assert (finding.title, finding.events) == ("Long-lived channel", 1)
    download = final_findings(records(40, 300, dst_port=4444, bytes_in=500_000))
    assert [f for f in download if f.detector == "statistic"] == []


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_later_records_are_no_ticks_of_a_timer_and_no_new_contacts(size):
    calls = samples.paced([samples.flow(dst_port=4444)] * 100, 60)
    mixed = [
        event
        for number, call in enumerate(calls)
        for event in (call, replace(calls[0], continued=True, duration=60 * number + 1))
    ]
    observer = Observer(Topology())
    due = [seen for batch in batches(mixed, size) if (seen := observer.observe(batch).due)]
    assert {view for seen in due for view in seen.view} == {View.CHANNEL}
    last = due[-1]
    assert (last.count[-1], last.calls[-1], last.events[-1]) == (100, 100, 32)
    assert (last.span[-1], last.gap_median[-1], last.sent[-1]) == (31 * 60, 60, 200 * 300)
    assert observer.tables["contacts"].columns["count"].sum() == 1
    assert features(mixed, size) == features(mixed)


def test_a_later_record_stands_for_its_connection_if_the_first_was_missed():
    (finding,) = final_findings(records(3, 3600, bytes_out=10**9)[1:])
    assert (finding.events, finding.measures["sent"]) == (1, 2 * 10**9)


@pytest.mark.parametrize("kind", ["request", "certificate", "arp"])
def test_the_kinds_that_only_detectors_read_change_no_window(kind):
    calls = samples.paced([samples.flow(dst_port=4444)] * 40, 60)
    checks = ("www.msftconnecttest.com", "captive.apple.com", "nmcheck.gnome.org")
    others = [
        samples.event(kind, src_ip=source, dst_ip=target, dst_port=502, name=name, ts=START - 9e4)
        for source in (HOST, "10.0.0.77", "")
        for target in (OUTSIDER, SERVER, "")
        for name in checks
    ]
    mixed = [event for call in calls for event in (*others, call)]
    found = final_findings(mixed)
    assert [each.roles for each in found] == [{HOST: "station"} if kind == "request" else {}]
    found[0].roles = {}
    assert found == final_findings(calls)
    observer = Observer(Topology())
    assert observer.observe(Batch.of(others * 20)).due is None
    assert observer.tables["site"].columns["host_hours"].sum() == 0
