from dataclasses import replace

import numpy as np
import pytest

from edge_agent.files.examiner import Examined
from edge_agent.files.triage import judge
from models.features.executable import CLASSES, feature_row
from models.features.executable_reader import read_columns
from models.inference import Scorer
from models.model import Model, shipped
from models.tasks import TRIAGE
from streams.findings import Severity, stable_id
from tests.executables import file_events, harmless, suspicious


def examined(data):
    columns = read_columns(data)
    return Examined(file_events(data)[0], feature_row(columns), columns=columns)


def always(chances):
    """A model that gives these probabilities for any file."""
    weights = {name: np.zeros_like(value) for name, value in shipped(TRIAGE).weights.items()}
    last_bias = max(name for name in weights if name.endswith("bias"))
    weights[last_bias][:] = np.log([chances.get(name, 1e-9) for name in CLASSES])
    return Scorer(Model(TRIAGE, weights))


def test_the_shipped_model_reports_all_but_the_harmless_file():
    unread = Examined(file_events(b"text")[0], cause="it is not a Windows executable")
    files = [examined(harmless()), unread, examined(suspicious())]
    unexamined, malware = judge("lab", files, Scorer(replace(shipped(TRIAGE), version=7)))

    assert (unexamined.behaviour, unexamined.severity) == ("unexamined", Severity.LOW)
    assert unread.cause in unexamined.reason
    assert malware.id == stable_id("lab", "malware", files[2].event.file.sha256, "10.0.0.5")
    assert (malware.host, malware.detector, malware.model_version) == ("10.0.0.5", "triage", 7)
    assert malware.severity >= Severity.MEDIUM
    assert malware.file.size == len(suspicious())


@pytest.mark.parametrize(
    ("chances", "severity", "words"),
    [
        ({"Sandworm": 0.99, "malware": 0.01}, Severity.HIGH, "samples attributed to Sandworm"),
        ({"Sandworm": 0.6, "APT28": 0.4}, Severity.MEDIUM, "resembles no known group"),
        ({"malware": 1.0}, Severity.MEDIUM, "resembles no known group"),
    ],
)
def test_a_group_is_named_only_when_it_stands_out(chances, severity, words):
    (finding,) = judge("lab", [examined(harmless())], always(chances))
    assert finding.severity == severity
    assert words in finding.reason


def test_doubt_and_an_empty_batch_give_no_finding():
    scorer = always({"harmless": 0.4, "malware": 0.6})
    assert judge("lab", [examined(suspicious())], scorer) == []
    assert judge("lab", [], scorer) == []
