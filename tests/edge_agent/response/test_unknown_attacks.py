"""What a finding gets for its signals and its hosts' roles, and when a person is asked."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import json
from msgspec.structs import replace

from edge_agent.response.advice.imagined import imagined
from edge_agent.response.advice.playbook import known_attacks, shipped_responses
from edge_agent.response.entries import outcome_of
from models.mapper.lexicon import shipped_lexicon
from models.mapper.observed import WORDING, observed_in
from models.mapper.traits import PHRASES
from streams.schema.actions import Action
from streams.schema.findings import INDISPENSABLE
from tests.edge_agent.response.test_selection import SHIPPED, selector
from tests.responses import BEACON, finding

BEHAVIOURS = sorted({"unknown", *(attack.behaviour for attack in known_attacks())})


def chosen(observed, behaviour="unknown", by=SHIPPED):
    return by.propose(imagined(observed.split(), behaviour))


@pytest.mark.parametrize(
    ("observed", "response"),
    [
        ("internal one-peer program_sent to-controller", "check-controller"),
        ("internal one-peer new_controller_client to-controller", "restrict-controller"),
        ("internal one-peer address_taken address_contested", "pin-address"),
        ("internal one-peer replication to-domain-controller", "suspend-account"),
        ("internal probing many-ports failing", "isolate-host"),
        ("internal probing many-hosts failing", "block-port"),
        ("outbound one-peer self_signed", "block-peer"),
    ],
)
def test_an_unnamed_attack_is_answered_by_its_signals_and_roles(observed, response):
    proposal = chosen(observed)
    assert (proposal.response, proposal.method) == (response, "blend")


def test_a_person_is_asked_when_nothing_says_what_was_done():
    vague, clear = chosen("outbound one-peer web anomalous"), chosen(" ".join(BEACON))
    assert (vague.method, clear.method) == ("ask", "blend")
    assert vague.title == f"{clear.title} (unsure: check first)"


def test_an_operators_entry_is_found_by_the_trades_terms(tmp_path):
    (tmp_path / "own.yaml").write_text(
        "- {id: dai, title: Turn on DAI, description: For ARP poisoning., action: update,"
        " scope: host, cost: low}\n- {id: pin-address, enabled: false}"
    )
    observed = "internal one-peer address_taken address_contested"
    assert chosen(observed, by=selector(tmp_path / "own.yaml")).response == "dai"


def test_being_an_operators_own_lowers_an_entrys_chance_and_not_its_rank(tmp_path):
    (shipped,) = (each for each in shipped_responses() if each.id == "block-peer")
    (tmp_path / "own.yaml").write_bytes(json.encode([replace(shipped, id="twin")]))
    own = chosen(" ".join(BEACON), by=selector(tmp_path / "own.yaml"))
    assert (own.response, own.runners_up[0]) == ("twin", "block-peer")
    assert 0 < own.chance < chosen(" ".join(BEACON)).chance


@given(
    st.sets(st.sampled_from([*PHRASES]), max_size=4),
    st.sampled_from(INDISPENSABLE),
    st.sampled_from(BEHAVIOURS),
)
def test_no_response_takes_an_indispensable_host_away(traits, role, behaviour):
    seen = finding(behaviour, *sorted(traits), roles={"10.0.0.5": role})
    advice = SHIPPED.propose(seen)
    taking = {"isolate-host", "restore-host", "block-port", "block-source", "end-process"}
    assert not taking & {advice.response, *advice.runners_up}
    assert not any(SHIPPED.planned(seen, seen.host, name) for name in taking)


def test_a_controllers_client_is_cut_off_only_by_an_entry_that_names_the_behaviour(tmp_path):
    polling = "internal one-peer periodic to-controller"
    assert chosen(polling, "beacon").effect == ""
    (tmp_path / "own.yaml").write_text("- {id: block-peer, answers: [ics]}")
    fencing = selector(tmp_path / "own.yaml")
    assert chosen(polling, "ics", fencing).response == "block-peer"
    assert chosen(polling, "beacon", fencing).effect == ""


def test_an_entry_that_blocks_is_a_block_whatever_its_verb(tmp_path):
    (tmp_path / "own.yaml").write_text(
        "- {id: cut, title: Cut it off, description: For a flood of writes to a controller.,"
        " action: update, scope: host, effect: block, seconds: 600}"
    )
    advice = chosen(
        "internal one-peer from-station write_flood", by=selector(tmp_path / "own.yaml")
    )
    assert "cut" not in (advice.response, *advice.runners_up)


@pytest.mark.parametrize(
    ("observed", "behaviour", "response"),
    [
        (
            "internal one-peer web exploit script_among_files repeated_posts",
            "web",
            "remove-web-shell",
        ),
        ("internal one-peer web exploit sql_injection", "web", "filter-requests"),
        ("inbound one-peer web exploit sql_injection", "web", "block-source"),
        ("on-host one-peer exploit", "alert", "scan-host"),
        ("inbound one-peer exploit", "alert", "block-source"),
        ("inbound login one-peer refused rapid", "alert", "block-source"),
        ("on-host login one-peer refused rapid", "alert", "watch"),
        ("on-host infected", "alert", "isolate-host"),
        ("outbound one-peer upload", "alert", "block-peer"),
        ("outbound domain command", "intel", "sinkhole-domain"),
    ],
)
def test_a_named_attack_or_an_alert_gets_the_response_that_suits_its_place(
    observed, behaviour, response
):
    assert chosen(observed, behaviour).response == response


def test_a_decision_counts_for_findings_with_the_same_signals_and_not_for_others():
    chooser, seen = selector(), imagined(["internal", "one-peer", "weak_service_ticket"], "unknown")
    first = chooser.propose(seen)
    for number in "ab":
        action = Action(
            proposal=replace(first, id=number), mode="advise", state="rejected", changed=0
        )
        chooser.learn(outcome_of(action, -1))
    assert chooser.propose(seen).response != first.response
    assert chosen("internal one-peer shell", by=chooser) == chosen("internal one-peer shell")


def test_what_the_mapper_reads_holds_nothing_from_the_traffic():
    seen = finding(
        "c2", *BEACON, domain="secret.example", roles={"10.0.0.5": "server"}, dst_port=22
    )
    assert observed_in(seen) == (*BEACON, "ssh", "from-server")


def test_the_lexicon_knows_every_shipped_text_and_the_known_attacks_name_real_things():
    texts = [*(response.text for response in shipped_responses()), *PHRASES.values()]
    assert not shipped_lexicon().unknown(" ".join(texts))
    assert {name for attack in known_attacks() for name in attack.traits} <= WORDING.keys()
    ids = {response.id for response in shipped_responses()}
    assert {name for attack in known_attacks() for name in attack.responses} <= ids
