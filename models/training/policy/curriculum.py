"""Which attackers a site plays next.

It leans towards those that do the most damage, as an adversary would. No attacker that it has met
is ever dropped, and those played least of late come back, so that nothing is forgotten.
"""

from collections.abc import Collection

import numpy as np

from models.policy.picture import Index
from models.training.policy.attackers import Attacker
from models.weights import Floats

ADVERSARIAL = 0.25  # the share of episodes that goes by damage
MEMORY = 0.95
# How common each is taken to be.
_USUAL = np.array([0.02, 0.43, 0.43, 0.04, 0.08])


class Curriculum:
    """Draws attackers, the more often the more damage they have done."""

    def __init__(self, attackers: Collection[Attacker]) -> None:
        self._usual = _USUAL * np.isin(list(Attacker), list(attackers))
        self._usual /= self._usual.sum()
        self._damage, self._played = self._usual.copy(), self._usual.copy()

    def draw(self, count: int, draw: np.random.Generator) -> Index:
        hard = self._usual * self._damage
        owed = self._usual**2 / np.maximum(self._played, 1e-3)
        chances = ADVERSARIAL * hard / hard.sum() + (1 - ADVERSARIAL) * owed / owed.sum()
        return draw.choice(len(Attacker), count, p=chances)

    def note(self, kinds: Index, damage: Floats) -> None:
        played = np.bincount(kinds, minlength=len(Attacker))
        suffered = np.bincount(kinds, damage, len(Attacker)) / np.maximum(played, 1)
        self._damage += np.where(played > 0, (1 - MEMORY) * (suffered + 1e-3 - self._damage), 0)
        self._played += (1 - MEMORY) * (played / len(kinds) - self._played)

    def novelty(self, kinds: Index) -> Floats:
        return np.asarray(1 - self._played[kinds] / self._played.max(), np.float32)
