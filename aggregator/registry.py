"""The aggregator's SQLite store: the one authority on rounds and versions."""

from pathlib import Path

import msgspec
import numpy as np

from models.federation.clipping import Bounds
from models.federation.rounds import Contribution, Round
from models.model import Model, unpack
from models.weights import to_bytes
from streams.recording import Snapshot
from streams.store import Store

FORMAT_VERSION = 1
_SCHEMA = """
CREATE TABLE rounds (
    task TEXT PRIMARY KEY, schema TEXT, version INTEGER, tensors BLOB, bounds BLOB, velocity BLOB
);
CREATE TABLE updates (
    task TEXT, agent TEXT, arrived REAL, examples INTEGER, delta BLOB, cases BLOB,
    PRIMARY KEY (task, agent)
)"""


class Registry(Store):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "aggregator.sqlite", FORMAT_VERSION, _SCHEMA)

    def current(self, start: Model) -> Round:
        query = "SELECT task, schema, version, tensors, bounds, velocity FROM rounds WHERE task = ?"
        for *packed, bounds, velocity in self.db.execute(query, (start.task.name,)):
            stored = Snapshot(*packed)
            if stored.schema == start.task.schema:
                limits = msgspec.json.decode(bounds, type=Bounds)
                return Round(unpack(stored), limits, np.frombuffer(velocity, "<f4"))
            # An upgrade changed the features: training starts again, and versions go on.
            restarted = Round(Model(start.task, start.weights, stored.version + 1))
            self.advance(restarted)
            return restarted
        return Round(start)

    def add(self, task: str, part: Contribution) -> bool:
        """False if the agent already has an update in this round."""
        row = task, *part._replace(delta=part.delta.astype("<f4"))
        with self.db:
            added = self.db.execute("INSERT OR IGNORE INTO updates VALUES (?, ?, ?, ?, ?, ?)", row)
        return added.rowcount == 1

    def arrivals(self, task: str) -> dict[str, float]:
        return dict(self.db.execute("SELECT agent, arrived FROM updates WHERE task = ?", (task,)))

    def contributions(self, task: str) -> list[Contribution]:
        rows = self.db.execute("SELECT * FROM updates WHERE task = ? ORDER BY agent", (task,))
        return [
            Contribution(agent, arrived, examples, np.frombuffer(delta, "<f4"), cases)
            for _, agent, arrived, examples, delta, cases in rows
        ]

    def advance(self, following: Round) -> None:
        """One transaction, before anything is signed: a version never gets two sets of weights."""
        model, bounds = following.model, msgspec.json.encode(following.bounds)
        row = model.task.name, model.task.schema, model.version, to_bytes(model.weights), bounds
        velocity = following.velocity.astype("<f4").tobytes()
        with self.db:
            self.db.execute("REPLACE INTO rounds VALUES (?, ?, ?, ?, ?, ?)", (*row, velocity))
            self.db.execute("DELETE FROM updates WHERE task = ?", (model.task.name,))
