"""Choosing a listed mitigation for ATT&CK techniques whose whole family was held out."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from bench.zeroshot.attack import Catalogue, Mask
from models.mapper.lexicon import shipped_lexicon, stems
from models.mapper.reader import Reader
from models.training.mapper import cosines
from models.weights import Floats

FOLDS = 4


def held_out_families(catalogue: Catalogue, tested: Mask) -> dict[str, dict[str, float]]:
    scores: dict[str, Floats] = {}
    for fold in range(FOLDS):
        test = tested & (catalogue.hashes // 2 % FOLDS == fold)
        answers = {"mapper": _mapped(catalogue, ~test)} | _baselines(catalogue, ~test)
        for name, found in answers.items():
            scores.setdefault(name, np.zeros_like(catalogue.listed))[test] = found[test]
    return {name: _hits(found[tested], catalogue.listed[tested]) for name, found in scores.items()}


def unseen_mitigations(catalogue: Catalogue, tested: Mask) -> dict[str, dict[str, float]]:
    """A quarter of the mitigations is in no training pair. It is chosen from, alone or with all."""
    parts: dict[str, list[tuple[Floats, Floats]]] = {}
    for fold in range(FOLDS):
        unseen = np.arange(len(catalogue.mitigations)) % FOLDS == fold
        rows = tested & catalogue.listed[:, unseen].any(axis=1)
        listed = (catalogue.listed * unseen)[rows]
        techniques, mitigations = _bags(catalogue, ~tested)
        mapped = _mapped(catalogue, ~tested, ~unseen)[rows]
        for name, found in {
            "among_unseen": mapped - 9 * ~unseen,
            "among_unseen_by_tfidf": (techniques @ mitigations.T)[rows] - 9 * ~unseen,
            "among_unseen_at_random": np.random.default_rng(0).random(listed.shape) + unseen,
            "among_all": mapped,
        }.items():
            parts.setdefault(name, []).append((found, listed))
    return {name: _hits(*map(np.vstack, zip(*of, strict=True))) for name, of in parts.items()}


def _mapped(catalogue: Catalogue, training: Mask, shown: Mask | None = None) -> Floats:
    reader = Reader(shipped_lexicon())
    return cosines(catalogue.tower(reader, training, shown), *catalogue.meanings(reader))


def _baselines(catalogue: Catalogue, training: Mask) -> dict[str, Floats]:
    """They read the same texts. A neighbour's mitigations go by how frequent each is."""
    techniques, mitigations = _bags(catalogue, training)
    frequency = catalogue.listed[training].mean(axis=0)
    neighbours = (techniques @ techniques[training].T).argmax(axis=1)
    return {
        "most_frequent": np.tile(frequency, (len(techniques), 1)),
        "tfidf_nearest_technique": catalogue.listed[training][neighbours] + frequency,
        "tfidf_nearest_mitigation": techniques @ mitigations.T,
    }


def _bags(catalogue: Catalogue, training: Mask) -> tuple[Floats, Floats]:
    counter = TfidfVectorizer(analyzer=stems, sublinear_tf=True, min_df=3, max_df=0.5)
    read = np.array(catalogue.techniques)[training].tolist()
    counter.fit([*read, *catalogue.mitigations, *catalogue.defences])
    bags = counter.transform([*catalogue.techniques, *catalogue.mitigations]).toarray()
    return bags[: len(training)], bags[len(training) :]


def _hits(scores: Floats, listed: Floats) -> dict[str, float]:
    ranked = np.take_along_axis(listed, np.argsort(-scores, axis=1, kind="stable"), axis=1)
    return {f"top{n}": round(float(ranked[:, :n].any(axis=1).mean()), 3) for n in (1, 3)}
