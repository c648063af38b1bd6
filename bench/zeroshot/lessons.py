"""The judged choices that the mapper's head learns from. The sealed publishers give none."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

from bench.zeroshot.attack import Catalogue
from bench.zeroshot.key import Key, added, keys
from bench.zeroshot.recorded import HARMLESS, Recorded
from bench.zeroshot.unseen import FAMILIES, attacks_without, commonest, reader_without, unnamed
from edge_agent.response.advice.imagined import imagined
from edge_agent.response.advice.playbook import KnownAttack, Response, shipped_responses
from edge_agent.response.advice.usable import usable_for
from models.mapper.observed import observed_in
from models.mapper.reader import Reader
from models.model import Model
from models.training.mapper import Choice, fit_head
from streams.schema.findings import Finding

BALANCE = 0.7  # at 1 every class weighs the same, and at 0 every episode
OF_A_KNOWN_ATTACK = 0.1  # beside a class's only episode, in one playbook


class Lessons:
    """Trains mappers on the open episodes, each as it looks when its class is unknown."""

    def __init__(self, catalogue: Catalogue, recorded: Sequence[Recorded]) -> None:
        self._catalogue, self.mapper = catalogue, cache(self._train)
        open_ones = [each for each in recorded if not each.is_sealed]
        sizes = Counter(each.truth for each in open_ones)
        self._choices: list[tuple[Recorded, Choice]] = []
        for each, playbook in product(open_ones, [shipped_responses(), added("1"), added("2")]):
            reader, weight = reader_without(each.truth), sizes[each.truth] ** -BALANCE
            for finding, share in commonest(each.findings):
                choice = _judged(finding, reader, playbook, keys()[each.name])
                self._choices.append((each, choice._replace(weight=weight * share)))

    def _train(self, without: str = "", harmless_of: str = "") -> Model:
        """Without a class of attack, or without one publisher's harmless recordings."""
        real = (
            choice._replace(is_attack=each.truth != HARMLESS)
            for each, choice in self._choices
            if each.truth != without and (each.truth, each.publisher) != (HARMLESS, harmless_of)
        )
        read = ~np.isin(self._catalogue.families, FAMILIES.get(without, ()))
        tower = self._catalogue.tower(reader_without(""), read)
        return fit_head(
            tower, [*real, *of_known(attacks_without(without), reader_without(without))]
        )


def of_known(attacks: Sequence[KnownAttack], reader: Reader) -> Iterator[Choice]:
    """They bring in files and hosts' own logs, which no recording has."""
    for attack in (each for each in attacks if each.traits):
        finding, key = imagined(attack.traits, "unknown"), Key({*attack.responses})
        yield _judged(finding, reader, shipped_responses(), key)._replace(weight=OF_A_KNOWN_ATTACK)


def _judged(finding: Finding, reader: Reader, playbook: Sequence[Response], key: Key) -> Choice:
    finding = unnamed(finding)
    aimed = [(playbook[at], target) for at, target in usable_for(finding, playbook).items()]
    fits, harms = (
        np.array([is_so(*each) for each in aimed], "f4") for is_so in (key.fits, key.harms)
    )
    return Choice(reader.rows(observed_in(finding), [r for r, _ in aimed]), fits, harms, 1.0)
