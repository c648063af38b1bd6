"""Response selection on attacks that the mapper was never shown."""

from pathlib import Path

from bench.truth import recordings
from bench.zeroshot import findings, techniques
from bench.zeroshot.attack import Catalogue


def run(data: Path) -> dict[str, object]:
    catalogue = Catalogue.read(data)
    tested = catalogue.hashes % 2 == 1  # the settings were chosen on the other families
    scores = techniques.held_out_families(catalogue, tested)
    mapper = scores.pop("mapper")
    return {
        **mapper,
        "top1_gain": round(mapper["top1"] - max(of["top1"] for of in scores.values()), 3),
        "techniques": int(tested.sum()),
        "baselines": scores,
        "unseen_mitigations": techniques.unseen_mitigations(catalogue, tested),
        **findings.left_out(catalogue, findings.real(recordings(data))),
    }
