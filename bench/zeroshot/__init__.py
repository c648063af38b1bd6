"""Response selection on attacks that the mapper was never shown."""

from pathlib import Path

from bench.zeroshot import adaptive, findings, techniques
from bench.zeroshot.attack import Catalogue
from bench.zeroshot.lessons import Lessons
from bench.zeroshot.recorded import recorded


def run(data: Path) -> dict[str, object]:
    catalogue, episodes = Catalogue.read(data), recorded(data)
    lessons = Lessons(catalogue, episodes)
    tested = catalogue.hashes % 2 == 1  # the settings were chosen on the other families
    scores = techniques.held_out_families(catalogue, tested)
    mapper = scores.pop("mapper")
    return {
        **mapper,
        "top1_gain": round(mapper["top1"] - max(of["top1"] for of in scores.values()), 3),
        "techniques": int(tested.sum()),
        "baselines": scores,
        "unseen_mitigations": techniques.unseen_mitigations(catalogue, tested),
        **findings.left_out(lessons, episodes),
        "added_entries": findings.added_entries(lessons, episodes),
        "adaptive": adaptive.adapted(lessons, episodes),
        "named": findings.named(episodes),
    }
