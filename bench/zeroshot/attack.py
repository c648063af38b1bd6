"""ATT&CK and D3FEND as the mapper's training data."""

import csv
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.mapper.reader import Reader
from models.training.mapper import Matches, fit_tower
from models.training.network import Siamese
from models.weights import Floats

Mask = NDArray[np.bool_]
_MARKUP = re.compile(r"\(Citation:[^)]*\)|\(https?://[^)]*\)|<[^>]*>")


@dataclass(frozen=True)
class Catalogue:
    """ATT&CK's techniques and their responses."""

    families: list[str]  # of each technique that has a mitigation
    techniques: list[str]
    mitigations: list[str]
    listed: Floats  # a row for each technique, and a column for each mitigation
    defences: list[str]
    sentences: list[str]  # of all three tables

    @staticmethod
    def read(data: Path) -> "Catalogue":
        def rows(name: str) -> list[dict[str, str]]:
            with (data / "attack" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
                return list(csv.DictReader(file))

        pairs = {(row["technique"], row["mitigation"]) for row in rows("technique_mitigation")}
        techniques = [t for t in rows("techniques") if any(t["id"] == pair[0] for pair in pairs)]
        mitigations = rows("mitigations")
        return Catalogue(
            [technique["id"].partition(".")[0] for technique in techniques],
            list(map(_text, techniques)),
            list(map(_text, mitigations)),
            np.array(
                [[(t["id"], m["id"]) in pairs for m in mitigations] for t in techniques], "f4"
            ),
            [f"{row['name']} {row['definition']}" for row in rows("d3fend_techniques")],
            _sentences([*rows("techniques"), *mitigations, *rows("d3fend_techniques")]),
        )

    @property
    def hashes(self) -> NDArray[np.int64]:
        return np.array([zlib.crc32(family.encode()) for family in self.families])

    def tower(
        self, reader: Reader, techniques: Mask | None = None, mitigations: Mask | None = None
    ) -> Siamese:
        """One that has matched only the chosen techniques, and only those mitigations."""
        shown = np.ones(len(self.mitigations), np.bool_) if mitigations is None else mitigations
        kept = self.listed[:, shown].any(axis=1) & (True if techniques is None else techniques)
        sizes, (attacks, responses) = Counter(self.families), self.meanings(reader)
        shares = np.array([sizes[family] ** -0.5 for family in self.families], np.float32)
        fits = self.listed[kept][:, shown]
        return fit_tower(Matches(attacks[kept], responses[shown], fits, shares[kept]))

    def meanings(self, reader: Reader) -> list[Floats]:
        """Those of the techniques, and those of the mitigations."""
        texts = self.techniques, self.mitigations
        return [np.array([reader.text(text).meaning for text in each]) for each in texts]


def _sentences(rows: Sequence[dict[str, str]]) -> list[str]:
    texts = (f"{row['name']}\n{row.get('description') or row['definition']}" for row in rows)
    parts = (
        part for text in texts for part in re.split(r"(?<=[.:])\s+|\n+", _MARKUP.sub(" ", text))
    )
    return [*dict.fromkeys(" ".join(part.split()) for part in parts if len(part.split()) > 1)]


def _text(row: dict[str, str]) -> str:
    """The name and the tactics are repeated, to weigh more than a word of the description."""
    heading = f"{row['name']} {row.get('tactics', '').replace('-', '')} "
    return f"{heading * 3}{row.get('platforms', '')} {_MARKUP.sub(' ', row['description'])}"
