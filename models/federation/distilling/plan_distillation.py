"""Federated distillation of analysts' preferences: the zero-shot paper's section 4.1.4.

A site's decisions stay at home. It sends how its answers for shared synthetic hosts have moved,
and fits its own weights to the fleet's mean of those answers.
"""

from functools import cache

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
REHEARSED = 5  # as so many decisions does the reference count at a site


@cache
def states() -> Floats:
    """The synthetic hosts. They are the same for as long as the facts are."""
    return preference.rows_of(_hosts())


def distilled(consensus: Model) -> Floats:
    """The weights whose answers are nearest to the fleet's."""
    return np.asarray(_inverse() @ consensus.weights[SHIFT] * UNIT, np.float32)


def fitted(consensus: Model, compared: Examples) -> Floats:
    """A site's weights, once it has learned from the fleet's answers and from its own decisions.

    It rehearses the reference, so that a habit about some hosts does not spread to the compromised.
    """
    rehearsed = Examples.join(compared, _reference()) if compared else compared
    return preference.learnt(distilled(consensus), rehearsed)


def trained(consensus: Model, compared: Examples) -> Weights:
    """The answers that a site sends."""
    return {SHIFT: preference.answers(fitted(consensus, compared), states()) / np.float32(UNIT)}


def is_sound(consensus: Model) -> bool:
    """The reference check."""
    upheld = (preference.margins(distilled(consensus), _reference()) > 0).mean()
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
def _reference() -> Examples:
    """A compromised host is contained, and not only examined."""
    taken = [each for each in _hosts() if "compromised" in each and facts.HANDLED not in each]
    contained = preference.comparisons(
        Choice("", "contain", True, Listed(each, 1, "contain", ("examine",))) for each in taken
    )
    contained.rows[:, -1] = REHEARSED / len(contained)
    return contained


@cache
def _inverse() -> Floats:
    return np.linalg.pinv(states().astype(np.float64)).astype(np.float32)
