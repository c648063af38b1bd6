"""Plain ways to choose. Each reads the mapper's observations, and keeps to the same rules."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from bench.zeroshot.scoring import Chooser, Chosen
from bench.zeroshot.unseen import attacks_without, wording_without
from edge_agent.response.advice.playbook import Response
from edge_agent.response.advice.usable import usable_for
from models.mapper.lexicon import explained, stems
from models.mapper.observed import Observed, observed_in
from models.weights import Floats
from streams.schema.findings import Finding

Ranking = Callable[[Observed], Sequence[int]]  # of the playbook's places, the best first


def overlap(playbook: Sequence[Response], without: str, has_glossary: bool = False) -> Chooser:
    """The response whose description shares most words with the observations, by TF-IDF."""
    bag = _bags(playbook, without, has_glossary)
    texts = np.array([bag(response.text) for response in playbook])
    return _first(playbook, lambda seen: _descending(texts @ bag(_worded(seen, without))))


def nearest_known(playbook: Sequence[Response], without: str) -> Chooser:
    """The first usable response of the known attack that shares most words with them."""
    bag, attacks = _bags(playbook, without), attacks_without(without)
    texts = np.array([bag(_worded(attack.traits, without)) for attack in attacks])
    places = {response.id: place for place, response in enumerate(playbook)}

    def ranking(seen: Observed) -> list[int]:
        nearest = _descending(texts @ bag(_worded(seen, without)))
        return [places[response] for at in nearest for response in attacks[at].responses]

    return _first(playbook, ranking)


def constant(playbook: Sequence[Response], place: int) -> Chooser:
    return _first(playbook, lambda _: [place])


def _first(playbook: Sequence[Response], ranking: Ranking) -> Chooser:
    def choose(finding: Finding) -> Chosen | None:
        usable = usable_for(finding, playbook)
        ranked = (place for place in ranking(observed_in(finding)) if place in usable)
        return next((Chosen(playbook[place], usable[place]) for place in ranked), None)

    return choose


def _bags(
    playbook: Sequence[Response], without: str, has_glossary: bool = False
) -> Callable[[str], Floats]:
    analyse = (lambda text: stems(explained(text))) if has_glossary else stems
    counter = TfidfVectorizer(analyzer=analyse, binary=True)
    counter.fit([*(response.text for response in playbook), *wording_without(without).values()])
    return lru_cache(None)(lambda text: counter.transform([text]).toarray()[0])


def _worded(observed: Observed, without: str) -> str:
    return " ".join(wording_without(without).get(name, "") for name in observed)


def _descending(scores: Floats) -> list[int]:
    return list(map(int, np.argsort(-scores, kind="stable")))
