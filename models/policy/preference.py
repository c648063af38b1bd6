"""Analysts' preference: a small correction to the plan's order and to its steps.

It is linear in a host's facts, and learned from comparisons (Bradley and Terry's model), in which
the plan's own opinion is the starting point. So it holds for whatever orders the plan.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from models.examples import Examples
from models.policy.preference_facts import ANSWERS, FACTS
from models.weights import Floats
from streams.schema.plans import Choice, Do, Listed

SOONER, SHAPE = 0, (len(FACTS), len(ANSWERS))
LIMIT = 4.0  # of an answer, as the logarithm of odds
# The plan's own opinion, in the same unit: against twice the rank, and for the step that it chose.
RANK_ODDS, STEP_ODDS = 1.0, 1.0
# How firmly a site keeps to the fleet's weights, and how fast those fade that no decision upholds.
TO_THE_FLEET, TO_NOTHING = 0.3, 0.05
_NEWTON_STEPS = 6
_PLACES = {fact: place for place, fact in enumerate(FACTS)}


def rows_of(hosts: Sequence[Iterable[str]]) -> Floats:
    rows = np.zeros((len(hosts), len(FACTS)), np.float32)
    for row, facts in zip(rows, hosts, strict=True):
        row[[_PLACES[fact] for fact in facts if fact in _PLACES]] = 1
    return rows


def answers(weights: Floats, rows: Floats) -> Floats:
    return (rows @ weights).clip(-LIMIT, LIMIT).round(3)


def corrected(weights: Floats, hosts: Sequence[Listed]) -> list[tuple[int, Do]]:
    """The same hosts, by their places, each with its step. Those that wait stay last.

    No preference can drop a host, make it wait, bring in a wipe, or give the place of a host that
    was entered to one that was only probed.
    """
    said = answers(weights, rows_of([host.facts for host in hosts]))

    def step(at: int) -> Do:
        host = hosts[at]
        return max(
            (host.advised, *_alternatives(host, host.advised)),
            key=lambda do: STEP_ODDS * (do == host.advised) + said[at, ANSWERS.index(do)],
        )

    acting = [at for at, host in enumerate(hosts) if host.advised != "wait"]
    wished = sorted(acting, key=lambda at: -_urgency(hosts[at]) - said[at, SOONER])
    queues = [iter([at for at in wished if _is_probed(hosts[at]) == of]) for of in (False, True)]
    acting = [next(queues[_is_probed(hosts[at])]) for at in acting]
    waiting = [(at, host.advised) for at, host in enumerate(hosts) if host.advised == "wait"]
    return [*((at, step(at)) for at in acting), *waiting]


def comparisons(choices: Iterable[Choice]) -> Examples:
    """A row says that one thing was preferred to another.

    It holds their difference for each weight, then the plan's own opinion, then how much it counts.
    """
    rows = [row for choice in choices for row in (*_of_order(choice), *_of_steps(choice))]
    table = np.array(rows, np.float32).reshape(len(rows), np.prod(SHAPE) + 2)
    return Examples(table, np.ones(len(rows), np.int64))


def learnt(fleet: Floats, compared: Examples) -> Floats:
    """The weights that explain a site's comparisons, near to the fleet's. By Newton's method."""
    if not compared:
        return fleet
    start = fleet.ravel().astype(np.float64) * TO_THE_FLEET / (TO_THE_FLEET + TO_NOTHING)
    used = np.flatnonzero(compared.rows[:, :-2].any(axis=0))
    rows, (opinions, counts) = compared.rows[:, used].astype(np.float64), compared.rows[:, -2:].T
    weights, pull = start[used], TO_THE_FLEET + TO_NOTHING
    for _ in range(_NEWTON_STEPS):
        doubts = (1 - np.tanh((rows @ weights + opinions) / 2)) / 2
        slope = pull * (weights - start[used]) - rows.T @ (counts * doubts)
        # A floor for the curvature keeps a step from overshooting where the start is far off.
        curvature = counts * np.maximum(doubts * (1 - doubts), 0.1)
        weights -= np.linalg.solve((rows.T * curvature) @ rows + pull * np.eye(len(used)), slope)
    start[used] = weights
    return start.reshape(SHAPE).astype(np.float32)


def margins(weights: Floats, compared: Examples) -> Floats:
    """Above zero where the corrected plan agrees with a comparison."""
    return np.asarray(compared.rows[:, :-2] @ weights.ravel() + compared.rows[:, -2])


def contradicted(weights: Floats, compared: Examples) -> int:
    """How many decisions' worth of the comparisons these weights get wrong."""
    return round(float(compared.rows[margins(weights, compared) < 0, -1].sum()))


def _urgency(host: Listed) -> float:
    return -RANK_ODDS * float(np.log2(host.rank))


def _is_probed(host: Listed) -> bool:
    return "probed" in host.facts


def _alternatives(host: Listed, do: Do) -> list[Do]:
    """It is too late to watch a host that was entered, and only the plan itself picks a wipe."""
    open_to = (host.advised, "examine", "watch" if _is_probed(host) else "contain")
    return [each for each in host.offered if each != do and each in open_to]


def _of_order(choice: Choice) -> Iterator[Floats]:
    """An approved step was taken before those of its rivals that still waited."""
    if choice.is_approved:
        rivals = [other for other in choice.others if _is_probed(other) == _is_probed(choice.host)]
        own, *others = rows_of([host.facts for host in (choice.host, *rivals)])
        for row, other in zip(others, rivals, strict=True):
            difference = np.zeros(SHAPE, np.float32)
            difference[:, SOONER] = own - row
            yield _row(difference, _urgency(choice.host) - _urgency(other), 1 / len(others))


def _of_steps(choice: Choice) -> Iterator[Floats]:
    """An approved step was preferred to the host's other steps, and those to a rejected one."""
    host, sign = choice.host, 1 if choice.is_approved else -1
    (own,), others = rows_of([host.facts]), _alternatives(host, choice.do)
    for other in others:
        difference = np.zeros(SHAPE, np.float32)
        difference[:, ANSWERS.index(choice.do)], difference[:, ANSWERS.index(other)] = own, -own
        opinion = STEP_ODDS * ((choice.do == host.advised) - (other == host.advised))
        yield _row(sign * difference, sign * opinion, 1 / len(others))


def _row(difference: Floats, opinion: float, count: float) -> Floats:
    return np.append(difference, [opinion, count])
