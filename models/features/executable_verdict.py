"""What the triage model's probabilities mean, alike for findings and for measurements."""

from typing import NamedTuple

from models.features.executable import GROUPS
from models.weights import Floats

# In cross-validation, the score that 1% of harmless files from unseen publishers reach.
SUSPICIOUS = 0.9
RESEMBLES = 0.9


class Verdict(NamedTuple):
    suspicion: float  # the probability of any class but the harmless one
    nearest_group: str
    resemblance: float  # that group's probability

    @property
    def suspicious(self) -> bool:
        return self.suspicion >= SUSPICIOUS

    @property
    def group(self) -> str | None:
        return self.nearest_group if self.resemblance >= RESEMBLES else None


def verdict(probabilities: Floats) -> Verdict:
    groups = probabilities[-len(GROUPS) :]
    return Verdict(
        round(1 - float(probabilities[0]), 4),
        GROUPS[groups.argmax()],
        round(float(groups.max()), 4),
    )
