"""The roles that a finding gives its two ends."""

import pytest

from bench.signals.running import findings_in
from streams.schema.batch import Batch
from streams.schema.events import Event

ATTACKER, TARGET, OTHER = "10.0.0.5", "10.0.0.6", "10.0.0.7"


def event(kind, ts, src, dst, port, outcome="ok", **more):
    ends = {"src_ip": src, "dst_ip": dst, "src_port": 50_000, "dst_port": port, "proto": "tcp"}
    return Event(kind, 1_800_000_000.0 + ts, **ends, outcome=outcome, **more)


def roles_after(*earlier):
    spreading = event("session", 60, ATTACKER, TARGET, 445, service="dce_rpc", detail="svcctl")
    (found,) = findings_in(Batch.of([*earlier, spreading]), [])
    return found.roles


@pytest.mark.parametrize(
    ("earlier", "roles"),
    [
        (event("flow", 0, OTHER, TARGET, 88), {TARGET: "domain-controller"}),
        (event("flow", 0, OTHER, ATTACKER, 3268), {ATTACKER: "domain-controller"}),
        (
            event("request", 0, OTHER, TARGET, 49_670, service="dce_rpc", detail="netlogon"),
            {TARGET: "domain-controller"},
        ),
        (
            event("request", 0, ATTACKER, TARGET, 502, service="modbus"),
            {ATTACKER: "station", TARGET: "controller"},
        ),
        (event("flow", 0, OTHER, TARGET, 5432), {TARGET: "server"}),
        (event("flow", 0, OTHER, TARGET, 88, "rejected"), {}),
        (event("flow", 0, TARGET, OTHER, 88), {}),
    ],
)
def test_a_role_comes_from_what_a_host_has_answered(earlier, roles):
    assert roles_after(earlier) == roles
