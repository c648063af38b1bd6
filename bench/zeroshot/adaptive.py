"""The paper's adaptive loop: decisions at some sites, through the fleet's rounds, to the others."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from bench.zeroshot.findings import selector_without, unseen
from bench.zeroshot.key import keys
from bench.zeroshot.lessons import Lessons
from bench.zeroshot.recorded import Recorded
from bench.zeroshot.scoring import Marked, chooser_of, marked, summary
from bench.zeroshot.unseen import FAMILIES
from edge_agent.response.advice.playbook import shipped_responses
from edge_agent.response.advice.selection import Selector
from edge_agent.response.entries import APPROVED, OVERRULED
from models.federation import rounds
from models.federation.contribution import Contribution
from models.federation.releasing.reference import ReferenceCheck
from models.learning.local import local_delta
from models.mapper import knowledge
from models.mapper.observed import observed_in
from models.model import Model
from models.runtime.inference import Scorer
from models.weights import flatten
from streams.schema.commands import Outcome

ROUNDS, DECISIONS_A_ROUND = 4, 5
SITES, FOLDS = 4, 4


def adapted(lessons: Lessons, recorded: Sequence[Recorded]) -> dict[str, Any]:
    """Each class's recordings are dealt into folds, and each fold is taught by the others."""
    before, after = list[Marked](), list[Marked]()
    for name in FAMILIES:
        own = unseen([each for each in recorded if each.truth == name])
        places = {place: at % FOLDS for at, place in enumerate(dict.fromkeys(map(_place, own)))}
        for fold in sorted({*places.values()}):
            tested = [each for each in own if places[_place(each)] == fold]
            others = [each for each in own if places[_place(each)] != fold and not each.is_sealed]
            start = lessons.mapper(name)
            before += _marks(name, start, tested)
            after += _marks(name, _taught(name, start, others), tested)
    wrong = [sum(mark.share for mark in marks if not mark.fits) for marks in (before, after)]
    changes = [(not old.fits, new) for old, new in zip(before, after, strict=True)]
    return {
        "decisions": ROUNDS * DECISIONS_A_ROUND,
        "wrong_before": round(wrong[0], 1),
        "wrong_after": round(wrong[1], 1),
        "wrong_removed": round(1 - wrong[1] / wrong[0], 3),
        "spoiled": round(sum(m.share for was_wrong, m in changes if not (was_wrong or m.fits)), 1),
        "still_wrong": sorted(
            {f"{m.episode.name} {m.response}" for m in after if not (m.fits or m.episode.is_sealed)}
        ),
        **summary(after),
    }


def _place(episode: Recorded) -> str:
    return episode.name.partition("#")[0]


def _marks(name: str, mapper: Model, episodes: Sequence[Recorded]) -> list[Marked]:
    """At a site that has decided nothing itself."""
    choose = chooser_of(selector_without(name, shipped_responses(), mapper), shipped_responses())
    return [mark for each in episodes for mark in marked(each, choose)]


def _taught(name: str, start: Model, episodes: Sequence[Recorded]) -> Model:
    """Simulated analysts go by the answer key. With few episodes, those come back again."""
    sites = [selector_without(name, shipped_responses(), start) for _ in episodes[:SITES]]
    current, check, turns = rounds.Round(start), ReferenceCheck(start), cycle(enumerate(episodes))
    draw = np.random.default_rng(0)
    for number in range(ROUNDS if episodes else 0):
        for at, episode in islice(turns, DECISIONS_A_ROUND):
            _decide(sites[at % SITES], current.model, episode, draw)
        parts = [
            Contribution(str(at), 0, len(site.examples), flatten(delta), knowledge.pack(site.cases))
            for at, site in enumerate(sites)
            for said in [site.examples]
            for delta in [local_delta(start, current.model.learnt, said[:0], said, number)]
        ]
        current = rounds.close(current, parts, check).following
    return current.model


def _decide(site: Selector, mapper: Model, episode: Recorded, draw: np.random.Generator) -> None:
    site.use(Scorer(mapper))
    finding = episode.findings[draw.integers(len(episode.findings))]
    if chosen := chooser_of(site, shipped_responses())(finding):
        value = APPROVED if keys()[episode.name].fits(*chosen[:2]) else OVERRULED
        site.learn(
            Outcome(str(len(site.outcomes)), observed_in(finding), chosen.response.id, value)
        )
