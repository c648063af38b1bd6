"""The knowledge base: cases of an attack's meaning, a response's meaning, and how it turned out.

An outcome runs from -1 (rejected or undone) to 1 (approved). The meanings are the lexicon's, so a
case outlives every change of the network.
"""

from collections.abc import Sequence

import numpy as np

from models.mapper.lexicon import WIDTH
from models.weights import Floats, from_bytes, to_bytes
from streams.errors import BadInput

KNOWLEDGE = "knowledge"  # the name of the cases among a mapper's tensors
KEPT, SENT = 256, 32  # cases in a release, and in an update
ALIKE, SAME = 0.8, 0.99
RATE = 0.5


def no_cases(count: int = 0) -> Floats:
    return np.zeros((count, 2 * WIDTH + 1), np.float32)


def advice(cases: Floats, attack: Floats, responses: Floats) -> Floats:
    """From -1 to 1 for each response: how its like turned out against the attack's like."""
    of_attack = _weight(cases[:, :WIDTH] @ attack) * cases[:, -1]
    return np.tanh(_weight(responses @ cases[:, WIDTH:-1].T) ** 4 @ of_attack)


def merge(known: Floats, reports: Sequence[Floats]) -> Floats:
    """Each site has one vote on a case, and one that is alone counts half."""
    cases = known[known[:, -1] != 0]
    votes: dict[int, dict[int, float]] = {}
    for site, report in enumerate(reports):
        for case in report:
            sameness = np.minimum(
                cases[:, :WIDTH] @ case[:WIDTH], cases[:, WIDTH:-1] @ case[WIDTH:-1]
            )
            place = int(sameness.argmax()) if (sameness >= SAME).any() else len(cases)
            if place == len(cases):
                cases = np.vstack([cases, np.append(case[:-1], np.float32(0))])
            votes.setdefault(place, {})[site] = case[-1]
    for place, given in votes.items():
        cases[place, -1] += RATE * (sum(given.values()) / max(len(given), 2) - cases[place, -1])
    kept = cases[np.argsort(-np.abs(cases[:, -1]), kind="stable")[:KEPT]]
    return np.vstack([kept, no_cases(KEPT - len(kept))])


def pack(cases: Floats) -> bytes:
    newest = cases[-SENT:]
    return to_bytes({KNOWLEDGE: np.vstack([newest, no_cases(SENT - len(newest))])})


def unpack(raw: bytes) -> Floats:
    """Raises BadInput for a case that would weigh more than an honest one."""
    cases = from_bytes(raw, like={KNOWLEDGE: no_cases(SENT)})[KNOWLEDGE] if raw else no_cases()
    lengths = np.linalg.norm(cases[:, :-1].reshape(-1, WIDTH).astype("f8"), axis=1)
    if (lengths > 1.001).any() or (np.abs(cases[:, -1]) > 1).any():
        raise BadInput("a case is out of range")
    return cases.compress(cases[:, -1] != 0, axis=0)


def _weight(cosines: Floats) -> Floats:
    return ((cosines - ALIKE) / (1 - ALIKE)).clip(0, 1)
