"""The aggregator's SQLite store: the one authority on rounds, versions and privacy spent.

A caller changes all that belongs together within one `changing`, and only then signs, so a version
never gets two sets of weights.
"""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
import safetensors.numpy
from msgspec import Struct
from msgspec.structs import replace

from models.federation.releasing.rollout import Veto
from models.model import Model, unpack
from models.tasks import Task
from models.weights import Weights, to_bytes
from streams.errors import BadInput, VedetteError
from streams.recording import Snapshot
from streams.schema.intel import Bulletin
from streams.schema.messages import Telemetry, Update
from streams.schema.status import Version
from streams.store import Store, set_aside_if_torn
from streams.trust import chunks

log = logging.getLogger(__name__)
FORMAT_VERSION = 1
KEPT_RELEASES, KEPT_OTHERS = 20, 20
_SCHEMA = f"""
CREATE TABLE tasks (task TEXT PRIMARY KEY, course BLOB, memory BLOB);
CREATE TABLE versions (
    task TEXT, version INTEGER, schema TEXT, usable INTEGER, record BLOB, tensors BLOB,
    PRIMARY KEY (task, version)
);
CREATE TABLE updates (
    task TEXT, sender TEXT, base INTEGER, arrived REAL, waiting BLOB, PRIMARY KEY (task, sender)
);
CREATE TABLE privacy (noise REAL PRIMARY KEY, rounds INTEGER);
CREATE TABLE nonces (nonce TEXT PRIMARY KEY);
{chunks.SCHEMA}"""
# Added to a file that lacks it. The format's number stays, since an earlier release passes it over.
_REPORTS = """CREATE TABLE IF NOT EXISTS reports (
    agent TEXT, site TEXT, heard BLOB, PRIMARY KEY (agent, site)
)"""
_BULLETINS = "CREATE TABLE IF NOT EXISTS bulletins (part TEXT PRIMARY KEY, bulletin BLOB)"


class Course(Struct):
    """Where a task stands. The numbers are versions."""

    schema: str
    head: int = 0
    bases: dict[int, str] = {}  # from which updates are taken, with their hashes
    released: int = 0
    pinned: bool = False
    candidate: int | None = None
    canaries: tuple[str, ...] = ()
    shadow_since: float = 0.0
    fallback: int | None = None  # until the release has been watched long enough
    released_at: float = 0.0
    sent_up: Update | None = None  # a region's last
    pinned_by: str = ""
    pinned_at: float = 0.0
    vetoes: dict[str, Veto] = {}  # by agent


class LastReport(Struct, frozen=True):
    """An agent's last report on a site."""

    agent: str
    report: Telemetry
    sent: float  # no later than it arrived, so that a clock that ran ahead mutes nobody
    arrived: float


class Waiting(NamedTuple):
    """An accepted update whose round has not closed yet."""

    sender: str
    arrived: float
    update: Update


class Registry(Store):
    """The stored models, rounds, waiting updates and agents' reports of one tier."""

    def __init__(self, folder: Path) -> None:
        self._path, self._failure = folder / "aggregator.sqlite", ""
        if damage := set_aside_if_torn(self._path):  # `resume` finds the fleet's releases again
            log.error("%s is set aside as .torn, and begun anew: %s", self._path, damage)
        super().__init__(self._path, FORMAT_VERSION, _SCHEMA)
        with self.changing():
            self.db.execute(_REPORTS)
            self.db.execute(_BULLETINS)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One transaction. After one has failed all do, since memory is then ahead of the disk."""
        if self._failure:
            raise VedetteError(self._failure)
        try:
            with self.db:
                yield
        except sqlite3.DatabaseError as error:
            self._failure = f"{self._path} cannot be written: {error}"
            raise VedetteError(self._failure) from error

    def course(self, task: str) -> Course | None:
        row = self.db.execute("SELECT course FROM tasks WHERE task = ?", (task,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=Course) if row else None

    def memory(self, task: str) -> Weights:
        (raw,) = self.db.execute("SELECT memory FROM tasks WHERE task = ?", (task,)).fetchone()
        return safetensors.numpy.load(raw)

    def save(self, task: str, course: Course, memory: Weights | None = None) -> None:
        self.db.execute(
            """INSERT INTO tasks VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE
            SET course = ?2, memory = coalesce(?3, memory)""",
            (task, msgspec.msgpack.encode(course), None if memory is None else to_bytes(memory)),
        )

    def add_version(self, model: Model, record: Version, spared: int | None) -> None:
        task = model.task
        row = task.name, model.version, task.schema, model.to_bytes()
        self.db.execute("INSERT INTO versions VALUES (?, ?, ?, 0, NULL, ?)", row)
        self.describe(task.name, record)
        for usable, kept in ((True, KEPT_RELEASES), (False, KEPT_OTHERS)):
            self.db.execute(
                """DELETE FROM versions WHERE task = ?1 AND version NOT IN (0, ?2) AND version IN (
                    SELECT version FROM versions WHERE task = ?1 AND usable = ?3
                    ORDER BY version DESC LIMIT -1 OFFSET ?4)""",
                (task.name, spared or 0, usable, kept),
            )

    def describe(self, task: str, record: Version) -> None:
        usable = record.state in ("released", "withdrawn")
        self.db.execute(
            "UPDATE versions SET usable = ?, record = ? WHERE task = ? AND version = ?",
            (usable, msgspec.json.encode(record), task, record.version),
        )

    def versions(self, task: Task) -> dict[int, Version]:
        query = "SELECT record FROM versions WHERE task = ? AND schema = ? ORDER BY version"
        rows = self.db.execute(query, (task.name, task.schema))
        records = (msgspec.json.decode(raw, type=Version) for (raw,) in rows)
        return {record.version: record for record in records}

    def model(self, task: str, version: int) -> Model:
        query = "SELECT task, schema, version, tensors FROM versions WHERE task = ? AND version = ?"
        return unpack(Snapshot(*self.db.execute(query, (task, version)).fetchone()))

    def migrate(self, task: Task, schema: str) -> bool:
        """Bring the kept versions of that schema to the task's. False if that cannot be done."""
        query = "SELECT version, record FROM versions WHERE task = ? AND schema = ?"
        stored = self.db.execute(query, (task.name, schema)).fetchall()
        try:
            models = [(self.model(task.name, version), record) for version, record in stored]
        except BadInput as error:
            log.warning("Training starts again from the starting model: %s", error)
            return False
        for model, record in models:
            self.db.execute(
                "UPDATE versions SET schema = ?, tensors = ? WHERE task = ? AND version = ?",
                (task.schema, model.to_bytes(), task.name, model.version),
            )
            migrated = replace(msgspec.json.decode(record, type=Version), sha256=model.sha256)
            self.describe(task.name, migrated)
        return True

    def add_update(self, sender: str, update: Update, now: float) -> bool:
        """False unless it starts from a newer version than the sender's last, counted or not."""
        added = self.db.execute(
            """INSERT INTO updates VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
            SET base = ?3, arrived = ?4, waiting = ?5 WHERE base < ?3""",
            (update.task, sender, update.base_version, now, msgspec.msgpack.encode(update)),
        )
        return added.rowcount == 1

    def replace_update(self, sender: str, update: Update) -> bool:
        """False unless the sender has one from the same version waiting."""
        replaced = self.db.execute(
            """UPDATE updates SET waiting = ?4
            WHERE task = ?1 AND sender = ?2 AND base = ?3 AND waiting NOT NULL""",
            (update.task, sender, update.base_version, msgspec.msgpack.encode(update)),
        )
        return replaced.rowcount == 1

    def waiting(self, task: str) -> Iterator[Waiting]:
        query = "SELECT sender, arrived, waiting FROM updates WHERE task = ? AND waiting NOT NULL"
        for sender, arrived, raw in self.db.execute(f"{query} ORDER BY sender", (task,)):
            yield Waiting(sender, arrived, msgspec.msgpack.decode(raw, type=Update))

    def clear_updates(self, task: str) -> None:
        self.db.execute("UPDATE updates SET waiting = NULL WHERE task = ?", (task,))

    def last_updates(self) -> dict[str, float]:
        return dict(self.db.execute("SELECT sender, max(arrived) FROM updates GROUP BY sender"))

    def reports(self) -> list[LastReport]:
        rows = self.db.execute("SELECT heard FROM reports")
        return [msgspec.msgpack.decode(raw, type=LastReport) for (raw,) in rows]

    def save_reports(self, reports: Iterable[LastReport]) -> None:
        rows = ((each.agent, each.report.site, msgspec.msgpack.encode(each)) for each in reports)
        self.db.executemany("INSERT OR REPLACE INTO reports VALUES (?, ?, ?)", rows)

    def bulletins(self) -> list[Bulletin]:
        rows = self.db.execute("SELECT bulletin FROM bulletins")
        return [msgspec.msgpack.decode(raw, type=Bulletin) for (raw,) in rows]

    def save_bulletin(self, bulletin: Bulletin) -> None:
        row = bulletin.part, msgspec.msgpack.encode(bulletin)
        self.db.execute("REPLACE INTO bulletins VALUES (?, ?)", row)

    def private_rounds(self) -> dict[float, int]:
        return dict(self.db.execute("SELECT noise, rounds FROM privacy"))

    def spend(self, noise: float, rounds: int = 1) -> None:
        self.db.execute(
            "INSERT INTO privacy VALUES (?1, ?2) ON CONFLICT DO UPDATE SET rounds = rounds + ?2",
            (noise, rounds),
        )

    def is_new(self, nonce: str) -> bool:
        return self.db.execute("INSERT OR IGNORE INTO nonces VALUES (?)", (nonce,)).rowcount == 1
