"""`python -m bench ensemble`: one model, FedAvg and the stack, and families never seen."""

from pathlib import Path
from typing import Any

import numpy as np

from bench.ensemble import corpus, fine_tuning
from bench.ensemble.experiments import by_file, by_package, compare, left_out
from models.images.backbone import PRETRAINED
from models.images.samples import files_by_family

SEEDS = range(5)
HARMLESS = (
    "No malware: real harmless PE files, with their publisher as the family. "
    "The figures do not say how well malware families are told apart."
)


def run(data: Path, families: Path | None = None) -> dict[str, Any]:
    """`families` is a folder sorted like Malimg. The public data sets hold no files to draw."""
    result: dict[str, Any] = {"corpus": str(families) if families else HARMLESS}
    for name in PRETRAINED:
        files = files_by_family(families) if families else corpus.first()
        samples = corpus.samples(files, name, "given" if families else "first")
        splits = [by_file(samples, seed) for seed in SEEDS]
        result["files"], result["families"] = len(samples), len(set(samples.families))
        result[name] = {"held_out_files": compare(splits), "unknown_families": left_out(splits)}
        if not families:
            second = corpus.samples(corpus.second(), name, "second")
            second = second[~np.isin(second.hashes, samples.hashes)]
            later = [split._replace(test=second) for split in splits]
            result[name] |= {
                "held_out_packages": compare([by_package(samples, seed) for seed in SEEDS]),
                "second_corpus": compare(later),
                "unknown_families_second_corpus": left_out(later),
            }
            if name == fine_tuning.NAME:
                tests = {"held_out_files": splits[0].test, "second_corpus": second}
                result["fine_tuning"] = fine_tuning.against_frozen(splits[0], tests)
    return result
