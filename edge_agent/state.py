"""A site's state on disk: the checkpoint, the journal, and the models that the journal names.

A checkpoint's arrays are in one of two files, so the older stays whole while the other is written.
"""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from models.features.table import Column
from models.model import Model
from models.weights import to_bytes
from streams.partitions import Partition
from streams.recording import Snapshot, Step
from streams.store import Store

FORMAT_VERSION = 1
KEPT_STEPS = 200_000
KEPT_MODELS = 100
_SCHEMA = """
CREATE TABLE checkpoint (id INTEGER PRIMARY KEY, progress BLOB, arrays TEXT);
CREATE TABLE journal (number INTEGER PRIMARY KEY AUTOINCREMENT, step BLOB);
CREATE TABLE models (
    task TEXT, schema TEXT, version INTEGER, tensors BLOB, first_step INTEGER,
    PRIMARY KEY (task, schema, version)
)"""


class Progress(Struct):
    cluster_id: str = ""
    offsets: tuple[tuple[Partition, int], ...] = ()
    step: int = 0  # the last journal entry that the checkpoint includes
    audited: int = 0  # the last entry of the ledger that was published and learned from
    baseline_events: int = 0
    findings: int = 0
    dead_letters: int = 0
    last_event: float = 0.0  # by the wall clock; before the first, when the agent first started
    adopted: dict[str, tuple[int, float]] = {}  # each task's version in use, and since when


class SiteState(Store):
    def __init__(self, folder: Path, site: str, writer: bool = True) -> None:
        super().__init__(self.path(folder, site), FORMAT_VERSION, _SCHEMA, writer)
        self._folder, self._site = folder, site
        # A power cut may cost the newest entries, never the file: their events are read again.
        self.db.execute("PRAGMA synchronous = NORMAL")

    @staticmethod
    def path(folder: Path, site: str) -> Path:
        return folder / f"site-{site}.sqlite"

    def progress(self) -> Progress:
        row = self.db.execute("SELECT progress FROM checkpoint").fetchone()
        return msgspec.json.decode(row[0], type=Progress) if row else Progress()

    def arrays(self) -> dict[str, Column]:
        for (name,) in self.db.execute("SELECT arrays FROM checkpoint"):
            with np.load(self._folder / name, allow_pickle=False) as arrays:
                return dict(arrays)
        return {}

    def spare_file(self) -> Path:
        """For the next checkpoint's arrays."""
        first, second = (f"site-{self._site}.{letter}.npz" for letter in "ab")
        used = self.db.execute("SELECT arrays FROM checkpoint").fetchone()
        return self._folder / (second if used == (first,) else first)

    def save(self, progress: Progress, arrays: Path) -> None:
        row = msgspec.json.encode(progress), arrays.name
        # This entry must outlast a power cut, since the file that it frees is written over next.
        self.db.execute("PRAGMA synchronous = FULL")
        with self.db:
            self.db.execute("REPLACE INTO checkpoint VALUES (1, ?, ?)", row)
            self._forget_old(progress.step)
        self.db.execute("PRAGMA synchronous = NORMAL")

    def write_step(self, step: Step) -> int:
        with self.db:
            row = (msgspec.json.encode(step),)
            return self.db.execute("INSERT INTO journal (step) VALUES (?)", row).lastrowid or 0

    def steps(self, after: int = 0) -> list[tuple[int, Step]]:
        rows = self.db.execute("SELECT number, step FROM journal WHERE number > ?", (after,))
        return [(number, msgspec.json.decode(raw, type=Step)) for number, raw in rows]

    def clear_journal(self) -> None:
        with self.db:
            self.db.execute("DELETE FROM journal")

    def keep_model(self, model: Model, first_step: int) -> None:
        row = model.task.name, model.task.schema, model.version, to_bytes(model.weights), first_step
        with self.db:
            self.db.execute("REPLACE INTO models VALUES (?, ?, ?, ?, ?)", row)

    def models(self) -> list[Snapshot]:
        rows = self.db.execute("SELECT task, schema, version, tensors FROM models ORDER BY version")
        return [Snapshot(*row) for row in rows]

    def _forget_old(self, step: int) -> None:
        """Models go with the journal entries that name them."""
        nth_newest = "SELECT first_step FROM models ORDER BY first_step DESC LIMIT 1 OFFSET ?"
        (by_models,) = self.db.execute(nth_newest, (KEPT_MODELS,)).fetchone() or (0,)
        oldest = min(max(step - KEPT_STEPS, by_models), step)
        self.db.execute("DELETE FROM journal WHERE number < ?", (oldest,))
        self.db.execute(
            """DELETE FROM models WHERE EXISTS (
                SELECT 1 FROM models AS newer WHERE newer.task = models.task
                AND newer.version > models.version AND newer.first_step <= ?)""",
            (oldest,),
        )


def write_arrays(path: Path, arrays: Mapping[str, Column]) -> Path:
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
        file.flush()
        os.fsync(file.fileno())
    return path
