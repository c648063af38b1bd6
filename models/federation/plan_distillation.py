"""Federated distillation of analysts' preferences: the zero-shot paper's section 4.1.4.

A site's decisions stay at home. It sends how its answers for shared synthetic hosts have moved,
and fits its own weights to the fleet's mean of those answers.
"""

from functools import cache
from itertools import cycle

import numpy as np

from models.examples import Examples
from models.model import Model
from models.policy import preference
from models.policy import preference_facts as facts
from models.tasks import SHIFT
from models.weights import Floats, Weights
from streams.schema.plans import Choice, Listed

# Answers travel in this unit, so that no honest change is large enough to be zeroed in a round.
UNIT = 2 * preference.LIMIT
LARGEST = 0.6  # an honest answer's, with room for what compression adds
UPHELD = 0.9  # the share of the reference's plans that a release must leave sound
REHEARSED = 5  # as so many decisions does each part of the reference count in an update


@cache
def states() -> Floats:
    """The synthetic hosts. They are the same for as long as the facts are."""
    return preference.rows_of(_hosts())


def distilled(consensus: Model) -> Floats:
    """The weights whose answers are nearest to the fleet's."""
    return np.asarray(_inverse() @ consensus.weights[SHIFT] * UNIT, np.float32)


def trained(consensus: Model, compared: Examples) -> Weights:
    """A site's answers, once it has learned from the fleet's and from its own decisions.

    It rehearses the reference, so that a habit about some hosts does not spread to the compromised.
    """
    weights = preference.learnt(distilled(consensus), Examples.join(compared, *_reference()))
    return {SHIFT: preference.answers(weights, states()) / np.float32(UNIT)}


def is_sound(consensus: Model) -> bool:
    """The reference check."""
    weights = distilled(consensus)
    upheld = min((preference.margins(weights, part) > 0).mean() for part in _reference())
    return bool(upheld >= UPHELD and np.abs(consensus.weights[SHIFT]).max() <= LARGEST)


@cache
def _hosts() -> list[tuple[str, ...]]:
    draw = np.random.RandomState(0)  # whose stream numpy never changes

    def host() -> tuple[str, ...]:
        rare = (facts.IMPORTANCE, facts.ROLES, facts.BEHAVIOURS, [facts.TARGET], [facts.HANDLED])
        groups = (facts.STATES, facts.BEHAVIOURS, *(g for g in rare if draw.rand() < 1 / 3))
        return tuple(group[draw.randint(len(group))] for group in groups)

    return [host() for _ in range(facts.SYNTHETIC_HOSTS)]


@cache
def _reference() -> tuple[Examples, Examples]:
    """A compromised host keeps the first place against a probed one, and is contained."""
    probed = [Listed(each, 2, "watch", ()) for each in _hosts() if "probed" in each]
    taken = [each for each in _hosts() if "compromised" in each and facts.HANDLED not in each]
    firsts = (
        Choice("", "contain", True, Listed(each, 1, "contain", ()), (other,))
        for each, other in zip(cycle(taken), probed)
    )
    steps = (
        Choice("", "contain", True, Listed(each, 1, "contain", ("examine",))) for each in taken
    )
    order, contained = preference.comparisons(firsts), preference.comparisons(steps)
    for part in (order, contained):
        part.rows[:, -1] = REHEARSED / len(part)
    return order, contained


@cache
def _inverse() -> Floats:
    return np.linalg.pinv(states().astype(np.float64)).astype(np.float32)
