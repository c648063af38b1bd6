"""What a fleet learns from its analysts' verdicts, judged on publishers that no site had."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import or_
from pathlib import Path

from bench.episodes.corpus import SIMULATED_ROWS
from bench.learning import splits
from bench.learning.fleet import after_rounds
from bench.learning.recordings import Recording, recordings
from bench.learning.scoring import change, score
from bench.learning.sites import Analyst, Site, played
from bench.train import train_flow
from models.model import Model
from models.tasks import SIGNALS
from models.training import signals
from models.training.signals.simulation import simulated

ROUNDS, LIARS = 8, 2

Dealt = list[list[Recording]]  # each site's recordings
Fleet = Callable[[Dealt], list[Site]]


def run(data: Path) -> dict[str, object]:
    every, origins = recordings(data), simulated_only()
    groups = [*splits.folds(every), [each for each in every if each.is_sealed]]
    before = [score(held_out, origins) for held_out in groups]
    results: dict[str, dict[str, object]] = {}
    for name, fleet in fleets(origins).items():
        after = [
            score(held_out, after_rounds(fleet(splits.sites(every, held_out)), origins, ROUNDS))
            for held_out in groups
        ]
        overall = change(reduce(or_, before), reduce(or_, after))
        results[name] = {**overall, "sealed": change(before[-1], after[-1])}
    return {**results.pop("fleet"), **results}


def simulated_only() -> list[Model]:
    """The shipped models as they are before they meet any real recording."""
    return [
        *train_flow.simulated_only(train_flow.simulated()),
        Model(SIGNALS, signals.ground(simulated(SIMULATED_ROWS))),
    ]


def fleets(origins: Sequence[Model]) -> dict[str, Fleet]:
    """The site that learns alone, and those that lie, are the ones with the most verdicts."""

    @cache
    def play(recording: Recording, analyst: Analyst) -> Site:
        return played(recording, origins, analyst)

    def site(own: list[Recording], analyst: Analyst = "honest") -> Site:
        return Site.join([play(each, analyst) for each in own])

    def busiest_first(dealt: Dealt) -> Dealt:
        return sorted(dealt, key=lambda own: -site(own).verdicts.total())

    return {
        "fleet": lambda dealt: [site(own) for own in dealt],
        "site_alone": lambda dealt: [site(busiest_first(dealt)[0])],
        "no_verdicts": lambda dealt: [site(own, "absent") for own in dealt],
        "two_sites_lying": lambda dealt: [
            site(own, "lying" if rank < LIARS else "honest")
            for rank, own in enumerate(busiest_first(dealt))
        ],
    }
