"""Words to vectors. Fleets refine the network above the lexicon, and never the lexicon itself."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from models.weights import Floats
from streams import yaml_file

WIDTH = 128
FILE = Path(__file__).parents[1] / "shipped" / "mapper.lexicon"


def stem(word: str) -> str:
    return re.sub("(ing|ed|es|s|e)$", "", word) if len(word) > 4 else word


def words(text: str) -> list[str]:
    return re.findall("[a-z][a-z0-9]+", text.lower())


def stems(text: str) -> list[str]:
    return list(map(stem, words(text)))


@cache
def glossary() -> dict[str, str]:
    """Each of the trade's terms, with its meaning in plain words."""
    listed = yaml_file.read_shipped(Path(__file__).with_name("glossary.yaml"))
    return {term: meaning for meaning, terms in listed.items() for term in terms.split()}


def explained(text: str) -> str:
    """The text, followed by the meanings of its terms."""
    meanings = (glossary().get(word) for word in words(text))
    return " ".join([text, *dict.fromkeys(filter(None, meanings))])


class Reading(NamedTuple):
    """A text as the mapper sees it. Both parts are of length one, or zero if no word is known."""

    meaning: Floats
    words: dict[int, float]  # by their places in the vocabulary; a rare one weighs more

    def overlap(self, other: "Reading") -> float:
        shared = self.words.keys() & other.words.keys()
        return sum(self.words[place] * other.words[place] for place in shared)


def unit(vector: NDArray[Any]) -> Floats:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9), np.float32)


@dataclass(frozen=True)
class Lexicon:
    """A vector for each known word stem, kept as bytes and a scale, and how telling it is."""

    vocabulary: list[str]
    vectors: NDArray[np.int8]
    scales: Floats
    rarity: Floats

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.vocabulary)}

    def read(self, text: str) -> Reading:
        counts = Counter(self._places[w] for w in stems(explained(text)) if w in self._places)
        places = list(counts)
        weights = (1 + np.log(list(counts.values()))) * self.scales[places]
        telling = dict(zip(places, unit(self.rarity[places]).tolist(), strict=True))
        return Reading(unit(weights @ self.vectors[places]), telling)

    def unknown(self, text: str) -> list[str]:
        plain = (word for word in words(text) if word not in glossary())
        return sorted({word for word in plain if stem(word) not in self._places})

    def to_bytes(self) -> bytes:
        text = np.frombuffer(" ".join(self.vocabulary).encode(), np.uint8)
        return safetensors.numpy.save(
            {"words": text, "vectors": self.vectors, "scales": self.scales, "rarity": self.rarity}
        )


@cache
def shipped_lexicon() -> Lexicon:
    stored = safetensors.numpy.load_file(FILE)
    return Lexicon(stored.pop("words").tobytes().decode().split(), **stored)


def features_of(lexicon: bytes) -> tuple[str, ...]:
    """Of a finding's meaning and a response's. They name the lexicon: weights fit no other."""
    digest = hashlib.sha256(lexicon).hexdigest()[:12]
    return tuple(f"{side} {n} of {digest}" for side in ("first", "second") for n in range(WIDTH))
