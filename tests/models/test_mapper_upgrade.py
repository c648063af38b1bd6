"""A mapper that the first release stored. Its fleet had decided on four cases."""

from pathlib import Path

import numpy as np
import pytest

from models import migration
from models.mapper.knowledge import KNOWLEDGE
from models.model import starting_models
from models.schemas import FIRST_MAPPER, schema_of
from models.tasks import MAPPER
from streams.errors import BadInput
from streams.schema.commands import Outcome
from tests.edge_agent.response.test_selection import selector
from tests.responses import BEACON, finding

STORED = Path(__file__).parents[1] / "recordings" / "mapper-1.safetensors"
DECIDED = [
    (BEACON, "block-peer", -1),
    (BEACON, "rate-limit", 1),
    (("outbound", "dns", "many-domains", "missing-names", "rapid"), "scan-host", 1),
    (("internal", "probing", "many-hosts", "many-ports", "failing"), "isolate-host", -1),
]


def test_each_case_is_read_as_it_would_be_made_today():
    cases, today = starting_models([STORED])[MAPPER.name].weights[KNOWLEDGE], selector()
    today.recall([Outcome(str(n), *decided) for n, decided in enumerate(DECIDED)])
    assert np.allclose(cases[:4, :-1], today.cases[:, :-1], atol=1e-3)
    assert cases[:4, -1].tolist() == [-0.9375, 0.9375, 0.9375, -0.9375]
    assert not cases[4:].any()


def test_the_fleets_decisions_still_move_the_choice():
    seen = finding("unknown", *BEACON, signals=("timer", "web_port", "lasting"))
    assert selector().propose(seen).response == "block-peer"
    upgraded = starting_models([STORED])[MAPPER.name]
    assert selector(mapper=upgraded).propose(seen).response != "block-peer"


def test_a_file_with_no_knowledge_base_is_refused():
    with pytest.raises(BadInput, match="not the model's"):
        migration.weights({}, schema_of(FIRST_MAPPER), MAPPER)
