"""The mapper's input: a finding's meaning, a response's meaning, and facts about the two."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from models.mapper.aim import AIMS, DISRUPTIVE, Entry, aim_of, kind_of
from models.mapper.lexicon import WIDTH, Lexicon, Reading, unit
from models.mapper.observed import ROLES, SUPPORTING, WORDING, Observed
from models.network.signals import LEADS
from models.weights import Floats

_MATCHES = ("shared words", "shared words of one observation", "shared words of a leading signal")
# A block works whatever the attack is. Any other response works only on the one it was made for.
FACTS = (
    *_MATCHES,
    *(f"{match}, if it is no block" for match in _MATCHES),
    *AIMS,
    "is an operator's own",
)
# The mapper is wrong more often about such entries. That lowers the chance that it gives one, and
# never its rank.
IS_OWN = -1
_LEADING, _OF_A_ROLE = 2.0, 0.7  # beside a trait; the supporting signals weigh as one together
_SCALE = 4.0  # brings a good match to about one


class Reader:
    """Reads findings and responses through a lexicon."""

    def __init__(self, lexicon: Lexicon, wording: Mapping[str, str] = WORDING) -> None:
        self.text, self._wording = lru_cache(1024)(lexicon.read), wording

    def finding(self, observed: Observed) -> Reading:
        return _summed(self._parts(observed))

    def rows(self, observed: Observed, entries: Sequence[Entry]) -> Floats:
        """One for each entry."""
        parts, seen = self._parts(observed), {*observed}
        found = _summed(parts)
        rows = np.zeros((len(entries), 2 * WIDTH + len(FACTS)), np.float32)
        rows[:, :WIDTH] = found.meaning
        for row, entry in zip(rows, entries, strict=True):
            text = self.text(entry.text)
            shared = [(weight, part.overlap(text)) for weight, part in parts]
            best = max((min(weight, 1) * share for weight, share in shared), default=0)
            leading = max((share for weight, share in shared if weight == _LEADING), default=0)
            matches = _SCALE * np.array([found.overlap(text), best, leading])
            of_others = matches * (kind_of(entry) not in DISRUPTIVE)
            row[WIDTH : 2 * WIDTH] = text.meaning
            row[2 * WIDTH :] = *matches, *of_others, *aim_of(seen, entry), entry.is_own
        return rows

    def _parts(self, observed: Observed) -> list[tuple[float, Reading]]:
        worded = [name for name in observed if self._wording.get(name)]
        supporting = max(len(SUPPORTING.intersection(worded)), 4) ** -0.5
        return [(_weight(name, supporting), self.text(self._wording[name])) for name in worded]


def _summed(parts: Sequence[tuple[float, Reading]]) -> Reading:
    meaning, words = np.zeros(WIDTH, np.float32), defaultdict[int, float](float)
    for weight, part in parts:
        meaning += weight * part.meaning
        for place, share in part.words.items():
            words[place] += weight * share
    shares = unit(np.array(list(words.values()))).tolist()
    return Reading(unit(meaning), dict(zip(words, shares, strict=True)))


def _weight(name: str, supporting: float) -> float:
    if name in SUPPORTING:
        return supporting
    return _LEADING if name in LEADS else _OF_A_ROLE if name in ROLES else 1.0
