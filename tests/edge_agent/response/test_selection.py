import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bench.rig import vedette
from edge_agent.response.advice.playbook import known_attacks, read_playbook
from edge_agent.response.advice.selection import Selector
from models.federation import rounds
from models.federation.contribution import Contribution
from models.federation.releasing.reference import ReferenceCheck
from models.learning.local import local_delta
from models.mapper import knowledge
from models.mapper.lexicon import shipped_lexicon
from models.mapper.reader import Reader
from models.mapper.traits import PHRASES
from models.model import shipped
from models.runtime.inference import Scorer
from models.tasks import MAPPER
from models.weights import flatten
from streams.errors import BadConfiguration, BadInput
from streams.schema.commands import Outcome
from streams.schema.findings import Severity
from tests.responses import BEACON, finding


def selector(playbook=None, mapper=None):
    made = Selector(read_playbook(playbook), known_attacks(), Reader(shipped_lexicon()))
    made.use(Scorer(mapper or shipped(MAPPER)))
    return made


SHIPPED = selector()


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("seen", "response"),
    [
        (finding("beacon", *BEACON), "block-peer"),
        (finding("scan", "inbound", "probing", "many-hosts", "failing"), "block-source"),
        (finding("flood", "inbound", "many-sources", "volume", src_ip=""), "filter-upstream"),
        (
            finding("tunnel", "outbound", "dns", "domain", "changing-names", domain="bad.example"),
            "sinkhole-domain",
        ),
    ],
)
def test_an_attack_gets_its_response_with_or_without_a_name(seen, response, named):
    proposal = selector().propose(seen if named else replace(seen, behaviour="unknown"))
    assert (proposal.response, proposal.method) == (response, "known" if named else "blend")
    assert len(proposal.nearest) == 3
    assert len(proposal.runners_up) == 2


def test_a_minor_finding_is_watched_and_one_with_nothing_near_goes_to_a_person():
    assert selector().propose(finding("beacon", *BEACON, severity=Severity.LOW)).response == "watch"
    assert selector().propose(finding("unknown")).method == "ask"


def test_a_name_that_is_no_host_name_never_becomes_a_target():
    seen = finding("tunnel", "outbound", "dns", "domain", domain="a;reboot.example")
    assert not selector().propose(seen).target.domain


def test_an_added_entry_wins_by_its_description_alone(tmp_path):
    seen = finding("unknown", "internal", "database", "one-peer", "upload")
    (tmp_path / "own.yaml").write_text(
        """- id: freeze-database
  title: Make the database read-only
  description: For a large data transfer from a database service within the internal network.
  action: update
  scope: service"""
    )
    assert selector(tmp_path / "own.yaml").propose(seen).response == "freeze-database"
    assert selector(tmp_path / "own.yaml").propose(finding("unknown", *BEACON)).response == (
        "block-peer"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- {id: a, title: Block, description: '', action: nuke, scope: host}", "nuke"),
        ("- {id: block-peer, second: 5}", "second"),
        ("- {id: block-peer, seconds: 0}", "every action expires"),
        ("- {id: watch}\n- {id: watch}", "twice"),
        ("id: watch", "entries"),
    ],
)
def test_a_wrong_entry_is_named(tmp_path, text, cause):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(BadConfiguration, match=cause):
        read_playbook(tmp_path / "own.yaml")


def test_two_rejections_outweigh_the_known_response_and_one_does_not():
    chooser, chosen = selector(), []
    for action in "abc":
        chosen.append(chooser.propose(finding("beacon", *BEACON)).response)
        chooser.learn(Outcome(action, BEACON, "block-peer", -1))
    assert [response == "block-peer" for response in chosen] == [True, True, False]


def test_a_site_with_no_outcomes_follows_those_of_the_fleet():
    seen, teacher = finding("unknown", *BEACON), selector()
    teacher.learn(Outcome("a", BEACON, "block-peer", -1))
    teacher.learn(Outcome("b", BEACON, "rate-limit", 1))
    start, said = shipped(MAPPER), teacher.examples
    current, check = rounds.Round(start), ReferenceCheck(start)
    for number in range(4):
        delta = flatten(local_delta(start, current.model.learnt, said[:0], said, number))
        parts = [Contribution(s, 0, 2, delta, knowledge.pack(teacher.cases)) for s in "ab"]
        current = rounds.close(current, parts, check).following
    assert selector(mapper=current.model).propose(seen).response == "rate-limit"


def test_approvals_draw_a_response_nearer_in_the_network_itself():
    teacher, start = selector(), shipped(MAPPER)
    teacher.learn(Outcome("a", ("internal", "database", "upload"), "lock-accounts", 1))
    said = teacher.examples
    delta = flatten(local_delta(start, start.learnt, said[:0], said, seed=0))
    parts = [Contribution("site", 0, 1, delta)]
    refined = rounds.close(rounds.Round(start), parts, ReferenceCheck(start)).following.model
    assert Scorer(refined)(said.rows)[0, 1] > Scorer(start)(said.rows)[0, 1] + 0.1


def test_a_case_cannot_weigh_more_than_an_honest_one():
    with pytest.raises(BadInput, match="out of range"):
        knowledge.unpack(knowledge.pack(knowledge.no_cases(1) + 1))


def test_the_playbook_command_lists_checks_and_tries():
    listed = json.loads(vedette("playbook", "list", "--json").stdout)
    assert len(listed) == 27
    assert all(entry["d3fend"] and entry["mitigation"] for entry in listed)
    assert "27 responses are in order" in vedette("playbook", "check").stdout
    assert vedette("playbook", "try", *BEACON).stdout.startswith("block-peer")
    tried = vedette("playbook", "try", "internal", "to-controller", "program_sent").stdout
    assert re.match(r"check-controller: .* \(blend, 9\d% that it fits\)", tried)
    assert vedette("playbook", "try", "sideways", check=False).returncode == 2


@given(st.sets(st.sampled_from([*PHRASES]), max_size=5))
def test_advice_fits_its_evidence(traits):
    seen = finding("unknown", *sorted(traits))
    advice = SHIPPED.propose(seen)
    offered = {advice.response, *advice.runners_up}
    assert not offered & {"restore-host", "close-service", "reset-credentials"}
    assert "isolate-host" not in offered or {"internal", "many-ports", "failing"} <= traits
    named = SHIPPED.propose(replace(seen, behaviour="lateral"))
    if not traits & {"let-in", "remote-execution"}:
        assert "reset-credentials" not in (named.response, *named.runners_up)
