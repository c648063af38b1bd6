"""The steps that a plan gives hosts with several findings, and their targets."""

import pytest
from msgspec.structs import replace

from bench.plan.incidents import planner_of
from edge_agent.response.advice.imagined import imagined
from edge_agent.response.advice.preferences import Preferences
from edge_agent.response.settings import ResponseSettings
from edge_agent.settings import SiteSettings
from streams.schema.actions import Action
from streams.schema.findings import Attack, Incident, Severity

HOST, PEER, OUTSIDER = "10.0.0.5", "10.0.0.9", "192.0.2.9"


def finding(behaviour, observed, **fields):
    made = imagined(observed.split(), behaviour)
    return replace(made, **{"id": behaviour, "title": behaviour, **fields})


BEACON = finding("beacon", "outbound web one-peer periodic")
EXPLOIT = finding("exploit", "internal one-peer exploit", severity=Severity.HIGH)
SWEEP = finding("scan", "internal probing many-hosts failing rapid")


def plans(*findings, ordering="severity"):
    """Each plan's steps by host, until none is left. Only the first step of each is carried out."""
    severity = max(each.severity for each in findings)
    incident = Incident(id="", site="", host=HOST, severity=severity, start=0, end=0)
    settings = SiteSettings(response=ResponseSettings(order_by=ordering))
    planner, ledger = planner_of(settings, Preferences()), {}
    while True:
        plan, new = planner.plan(
            [replace(incident, findings=findings)],
            (),
            lambda host: [action for action in ledger.values() if action.proposal.host == host],
        )
        assert ledger.keys().isdisjoint(proposal.id for proposal in new)
        ledger |= {p.id: Action(proposal=p, mode="advise", state="advised", changed=1) for p in new}
        if not (steps := [step for step in plan.steps if step.action]):
            return
        yield {step.host: (ledger[step.action].proposal.response, step) for step in steps}
        ledger[steps[0].action] = replace(ledger[steps[0].action], state="accepted")


def containments(*findings, **settings):
    steps = (step for plan in plans(*findings, **settings) for _, step in plan.values())
    return [*dict.fromkeys((step.host, step.target) for step in steps if step.do == "contain")]


@pytest.mark.parametrize("ordering", ["severity", "policy"])
def test_the_command_channel_is_cut_first_and_no_block_is_listed_twice(ordering):
    assert containments(BEACON, EXPLOIT, ordering=ordering) == [
        (HOST, f"{HOST} to {OUTSIDER} tcp/443"),
        (HOST, f"{HOST} to {PEER} tcp/443"),
    ]


def test_a_step_says_which_finding_it_answers_and_what_is_left():
    first = next(plans(BEACON, EXPLOIT))
    said = "compromised: exploit; this step answers: beacon; its other findings need 1 more step"
    assert first[HOST][1].reason == said
    assert first[PEER][0] == "scan-host"


def test_a_graver_finding_does_not_narrow_the_containment():
    assert containments(SWEEP, BEACON, EXPLOIT) == [(HOST, HOST)]


def test_an_earlier_isolation_does_not_answer_what_a_host_did_after_it():
    later = replace(BEACON, start=7200, end=9000)
    assert containments(SWEEP, later) == [(HOST, HOST), (HOST, f"{HOST} to {OUTSIDER} tcp/443")]


def test_a_target_needs_no_block_once_its_attacker_is_isolated():
    observed = "internal windows one-peer remote-execution to-domain-controller"
    first, second, *_ = plans(finding("lateral", observed, dst_port=0))
    step = first[PEER][1]
    assert (first[HOST][0], step.title) == ("isolate-host", f"Block {HOST} from this host")
    assert step.reason.endswith(f"all TCP between the two; {HOST} then cannot sign in at {PEER}")
    assert second[PEER][0] == "scan-host"


def test_a_web_shell_is_looked_for_on_the_server_and_only_once():
    shell = finding("web", "internal one-peer web exploit script_among_files script_put")
    every = [*plans(shell)]
    assert (every[0][HOST][0], every[0][PEER][0]) == ("scan-host", "remove-web-shell")
    first = [next(iter(plan.items())) for plan in every]
    assert [host for host, (name, _) in first if name == "remove-web-shell"] == [PEER]


def test_a_controller_that_was_written_to_is_checked():
    observed = "internal one-peer blind_writes new_controller_client to-controller from-station"
    first = next(plans(finding("ics", observed, attack=Attack("TA0106"))))
    assert [name for name, _ in first.values()] == ["restrict-controller", "check-controller"]
    assert first[PEER][1].reason.startswith("suspected")


def test_a_spoofed_address_is_pinned():
    assert (
        next(plans(finding("spoof", "internal one-peer address_taken")))[HOST][0] == "pin-address"
    )


@pytest.mark.parametrize("server", [OUTSIDER, ""])
def test_a_sinkhole_says_when_the_host_goes_round_the_resolver(server):
    tunnel = finding("tunnel", "outbound dns domain changing-names", dst_ip=server)
    name, step = next(plans(replace(tunnel, domain="tunnel-example.net")))[HOST]
    assert (name, OUTSIDER in step.title) == ("sinkhole-domain", bool(server))
