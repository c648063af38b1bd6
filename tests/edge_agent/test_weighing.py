"""Simulated attacks and their look-alikes through the pipeline, with the shipped models."""

import random
from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from bench.truth import all_events
from edge_agent.correlation.verdicts import ruling_on
from edge_agent.detection.samples import (
    HOST,
    OUTSIDER,
    SERVER,
    START,
    event,
    flow,
    gibberish,
    paced,
    probe,
    query,
)
from edge_agent.fleet.examples import training_examples
from edge_agent.pipeline import Pipeline
from edge_agent.settings import SiteSettings
from edge_agent.state.snapshot import restore, snapshot
from models.learning.local import local_delta
from models.model import Model, shipped, starting_models
from models.network.tracking.rings import ArrayParts
from models.tasks import SIGNALS
from streams.schema.batch import Batch
from streams.schema.findings import Severity
from tests.models import signal_examples as x
from tests.models.signal_examples import EXAMPLES, FIREFOX, later
from vedette.config import load


def pipeline_of(**site):
    settings = SiteSettings(**site)
    return closing(Pipeline("test", settings, starting_models().values()))


def serious(events, pipeline=None, **site):
    with pipeline_of(**site) as own:
        (pipeline := pipeline or own).process(Batch.of(sorted(events, key=lambda e: e.end)))
        return [finding for finding in pipeline.correlation.final()[0] if finding.is_serious]


def timer(make, count=180, jitter=0.15):
    """`make` gives a check-in's events."""
    draw, ts, events = random.Random(0), START, []
    for number in range(count):
        ts += 60 * draw.uniform(1 - jitter, 1 + jitter)
        events += [replace(each, ts=ts, src_port=20_000 + number) for each in make(number)]
    return events


def visit(name, address=OUTSIDER, host=HOST, **fields):
    ends = {"src_ip": host, "dst_ip": address}
    return [
        query(name, answers=(address,), src_ip=host),
        x.tls(name=name, **ends),
        flow(**ends, **fields),
    ]


def browsing(host=HOST):
    pages = (visit(f"www.shop{n}.example", f"198.51.100.{1 + n}", host) for n in range(45))
    return [each for n, page in enumerate(pages) for each in later(20 * n, *page)]


def example(name):
    return EXAMPLES[name][0]


HOME_MADE = x.tls(dst_port=4444, subject="CN=Server", issuer="CN=Server")
SYNC = [x.rpc("DRSDomainControllerInfo"), x.rpc("DRSGetNCChanges")]
NEW_WRITER = later(700, x.write(src_ip="10.0.0.66"))
MAIL = flow(dst_port=587, bytes_out=4000)
PROXY_TRY = x.http(src_ip="198.51.100.200", dst_ip=HOST, detail="CONNECT", status=301)
ATTACKS = {
    "a home-made TLS server": ("c2", [HOME_MADE]),
    "a shell": ("c2", [flow(dst_port=443, service="shell")]),
    "a dynamic name on an odd port": ("c2", [*browsing(), *x.named("a.hopto.org", dst_port=5552)]),
    "a stealer's mail": ("exfiltration", [*browsing(), x.ECHO, *x.named("m.example")[:1], MAIL]),
    "pings that carry a shell": ("tunnel", example("uneven_pings")),
    "a slow tunnel": ("tunnel", paced(x.queries(gibberish(9, 60), detail="TXT"), 3600)),
    "Stratum": ("mining", [flow(dst_port=3333, service="stratum")]),
    "SQL injection": ("web", example("sql_injection")),
    "a web shell": ("web", paced([x.post("/images/a.php", user_agent=FIREFOX)] * 9, 20)),
    "a lookup in a header": ("exploit", example("code_injection")),
    "a callback": ("exploit", example("calls_back")),
    "slow spraying": ("credential", example("many_users_refused")),
    "replication by a workstation": ("credential", SYNC),
    "roasting": ("credential", example("weak_service_ticket")),
    "SMB guessing in flows": ("credential", example("smb_guessing")),
    "DCOM": ("lateral", example("dcom_automation")),
    "an ACK scan": ("scan", example("stealth_probes")),
    "slow requests": ("flood", example("idle_connections")),
    "a stopped controller": ("ics", [*x.POLLS, *later(700, x.s7("PLC Stop"))]),
    "a new client of a controller": ("ics", [*x.POLLS, *NEW_WRITER]),
    "ARP poisoning": (
        "spoof",
        [x.arp(), *[x.arp(x.OTHER_MAC), x.arp(x.OTHER_MAC, HOST, to=SERVER)] * 12],
    ),
    **{
        f"a beacon on port {port}": (
            "beacon",
            browsing() + timer(lambda _, p=port: [flow(dst_port=p)]),
        )
        for port in (22, 25, 53, 123, 445, 2404, 3306)
    },
    "a beacon under a vendor's name": (
        "beacon",
        browsing() + timer(lambda _: [x.tls(name="www.microsoft.com"), flow()]),
    ),
    "a beacon to changing addresses": (
        "beacon",
        timer(lambda n: visit("a.relay.example", f"203.0.113.{1 + n % 40}", dst_port=7443)[::2]),
    ),
    "a beacon to changing domains": (
        "beacon",
        timer(lambda n: visit(f"a.relay{n}.example", dst_port=7443)[::2]),
    ),
    "a beacon after a stranger's CONNECT": (
        "beacon",
        [PROXY_TRY, *timer(lambda _: visit("a.example"))],
    ),
    "a beacon that nine hosts have visited": (
        "beacon",
        [e for n in range(9) for e in visit("a.example", host=f"10.0.1.{1 + n}")]
        + browsing()
        + timer(lambda _: visit("a.example")),
    ),
    "remote execution as a channel's tenth event": (
        "lateral",
        paced([*[x.smb(detail="SYSVOL")] * 9, x.smb(detail="ADMIN$")], 3600),
    ),
    "remote execution on a busy server": (
        "lateral",
        [*x.hosts(12, lambda **ends: x.smb(detail="SYSVOL", **ends)), x.smb(detail="svcctl")],
    ),
}
HARMLESS = {
    "a client of an API": paced([x.post("/api.php", user_agent="python-requests/2")] * 30, 5),
    "a login with no referrer": [x.post("/login.php", user_agent=FIREFOX)],
    "replication before any role is known": example("replication"),
    "a speaker's notification": [
        x.http(detail="SUBSCRIBE", dst_port=1400),
        *later(1, x.http(detail="NOTIFY", src_ip=SERVER, dst_ip=HOST, dst_port=3400)),
    ],
    "a dynamic DNS client": timer(lambda _: visit("checkip.dyndns.org")),
    "a slow poller": example("new_controller_client"),
    "a vendor's heartbeat": browsing() + timer(lambda _: visit("settings.microsoft.com")),
    "an appliance's keep-alive": [
        *visit("time.maker.example", "198.51.100.1"),
        *timer(lambda _: visit("hub.cloud-maker.example"), jitter=0),
    ],
    "software on every host": timer(
        lambda _: [e for n in range(8) for e in visit("a.example", host=f"10.0.1.{1 + n}")]
    ),
    "a domain member": timer(lambda _: [flow(dst_ip="192.168.1.2", dst_port=p) for p in (88, 445)]),
    "controllers that replicate": [x.DC, *later(9, *example("replication"))],
    "an old domain": [x.ticket("krbtgt/CORP"), x.ticket()],
    "an operator's writes": paced([x.modbus(), x.modbus(), x.write()] * 300, 10),
    "a mail client": [*browsing(), *x.named("m.example")[:1], MAIL],
    "a search for SQL": browsing()
    + x.named("www.google.com")
    + [x.http("/?q=union+select", dst_ip=OUTSIDER, name="www.google.com", user_agent=FIREFOX)],
    "a failover": example("address_taken"),
    "a build server and its Git host": timer(
        lambda _: [event("session", dst_ip=SERVER, dst_port=22, outcome="")]
    ),
    "passive FTP": paced(
        [flow(dst_port=30_000 + 7 * n, bytes_in=500_000 + n) for n in range(60)], 1
    ),
    "search domains": paced(
        [
            query(f"assets{n}.s3.eu-central-1.amazonaws.com.k8s.corp.example", outcome="rejected")
            for n in range(80)
        ],
        30,
    ),
    "health probes": paced([flow(dst_ip="192.168.1.9", dst_port=8181)] * 240, 10),
    "a gallery's missing previews": paced(
        [x.http(f"/preview?id={n}", status=404, outcome="rejected") for n in range(150)], 0.4
    ),
    "a mesh VPN": paced(
        [probe(dst_ip=f"10.2.{n}.2", dst_port=41641, proto="udp") for n in range(30)], 0.01
    ),
    "a video call": [
        *browsing(),
        flow(dst_port=3480, proto="udp", duration=3600, bytes_out=6 * 10**8, bytes_in=3 * 10**7),
    ],
}


@pytest.mark.parametrize("name", ATTACKS)
def test_an_attack_is_found_by_its_behaviour(name):
    behaviour, events = ATTACKS[name]
    assert behaviour in {finding.behaviour for finding in serious(events)}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_look_alike_is_quiet(name):
    assert [finding.reason for finding in serious(HARMLESS[name])] == []


def test_an_outbreak_raises_the_severity_and_hides_no_host():
    upload = {"bytes_out": 2 * 10**9, "duration": 60}
    events = [
        each
        for n in range(12)
        for each in later(300 * n, *visit("a.example", host=f"10.0.1.{1 + n}", **upload))
    ]
    severities = [finding.severity for finding in serious(events)]
    assert severities == [Severity.MEDIUM] * 2 + [Severity.HIGH] * 10


def test_a_finding_says_what_counted_and_keeps_counting():
    (finding,) = serious(paced([x.http("/?id=1'+or+1=1--")] * 5, 60))
    assert (finding.title, finding.attack.technique) == ("SQL injection", "T1190")
    assert finding.reason.startswith("10.0.0.5 contacted 10.0.0.9:80. A request held SQL.")
    assert finding.reason.endswith("Seen: GET /?id=1'+or+1=1--")
    assert (finding.events, finding.end - finding.start) == (5, 240)
    assert "sql_injection" in finding.signals


def test_a_site_can_declare_a_behaviour_or_raise_the_bar():
    entry = {"source": HOST, "behaviour": "c2", "destination": OUTSIDER}
    for changes in ({"expected": [entry]}, {"thresholds": {"signals": {"serious": 1}}}):
        site = load(None, {f"sites.a.{key}": value for key, value in changes.items()}).sites["a"]
        assert not serious([HOME_MADE], expected=site.expected, thresholds=site.thresholds)


def test_signals_add_up_across_a_restart():
    def whole(column):
        return (
            np.concatenate([*column.parts]).view(column.dtype)
            if isinstance(column, ArrayParts) and column.size
            else column
        )

    events = example("many_users_refused")
    with pipeline_of() as first, pipeline_of() as second:
        assert not serious(events[:-1], first)
        stored = {name: whole(column) for name, column in snapshot(first)}
        restore(
            second,
            {
                n: np.zeros(0, c.dtype) if isinstance(c, ArrayParts) else c.copy()
                for n, c in stored.items()
            },
        )
        assert [finding.behaviour for finding in serious(events[-1:], second)] == ["credential"]


def test_verdicts_at_one_site_quieten_the_same_mistake_at_another_and_no_other_attack():
    def old_service(host):
        return [x.ticket(f"HTTP/{host}", src_ip=host)]

    with pipeline_of() as site:
        serious([e for n in range(4) for e in old_service(f"10.0.1.{1 + n}")], site)
        for tracked in site.correlation.store.findings.values():
            site.correlation.verdicts.apply(replace(ruling_on(tracked), taught="normal"))
        examples = training_examples(site, SIGNALS)
    weights = shipped(SIGNALS).weights
    for seed in range(3):
        delta = local_delta(shipped(SIGNALS), weights, *examples, seed)
        weights = {name: weights[name] + delta[name] for name in weights}
    with pipeline_of() as other:
        other.swap(Model(SIGNALS, weights, 1))
        found = serious([*old_service("10.0.2.1"), *SYNC], other)
    assert [finding.title for finding in found] == ["Directory replication"]


def test_tables_grow_with_the_site_and_a_loss_of_history_is_counted():
    hosts = [f"10.{1 + n // 250}.{n % 250}.1" for n in range(2000)]
    events = [flow(src_ip=host, dst_ip=f"198.51.100.{1 + n}") for n in range(66) for host in hosts]
    for site, is_lost in (({}, False), ({"max_tracked": 100_000}, True)):
        with pipeline_of(**site) as pipeline:
            pipeline.process(Batch.of(events))
            assert bool(pipeline.detection.lost_channels) == is_lost


def test_the_host_whose_address_is_spoofed_is_not_taken_for_compromised():
    with pipeline_of() as pipeline:
        serious(ATTACKS["ARP poisoning"][1], pipeline)
        steps = pipeline.advice.plan()[0].steps
    assert {step.reason.partition(":")[0] for step in steps} == {"probed"}


@pytest.mark.shared_data
def test_an_upload_by_ftp_is_not_tied_to_its_data_port(shared_data):
    files = sorted((shared_data / "episodes/anyrun-agenttesla-ftp").iterdir())
    (finding,) = serious(all_events(files, "ftp"))
    assert (finding.title, finding.dst_port) == ("Data sent out by FTP", 0)
