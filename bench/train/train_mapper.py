"""Fit the shipped mapper, and write it with its example sets."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from bench.zeroshot.attack import Catalogue
from bench.zeroshot.lessons import Lessons, of_known
from bench.zeroshot.recorded import recorded
from bench.zeroshot.unseen import reader_without
from edge_agent.response.advice.playbook import known_attacks
from models.examples import Examples
from models.tasks import MAPPER
from models.training.export import ship


def run(data: Path) -> dict[str, object]:
    catalogue, episodes = Catalogue.read(data), recorded(data)
    ship(Lessons(catalogue, episodes).mapper())
    for use, seed in (("rehearsal", 0), ("reference", 1)):
        MAPPER.shipped(use).write_bytes(_examples(seed).to_bytes())
    trained_on = sum(not each.is_sealed for each in episodes)
    return {"techniques": len(catalogue.techniques), "episodes": trained_on}


def _examples(seed: int) -> Examples:
    """The known attacks, each time with a trait left out, beside each usable response."""
    draw = np.random.default_rng(seed)
    attacks = [
        replace(attack, traits=tuple(np.delete(attack.traits, gone).tolist()))
        for attack in known_attacks() * 3
        if len(attack.traits) > 2
        for gone in [draw.integers(1, len(attack.traits))]  # the first says where it is
    ]
    choices = of_known(attacks, reader_without(""))
    return Examples.join(*(Examples(c.rows, c.fits.astype("i8")) for c in choices)).sample(250, 100)
