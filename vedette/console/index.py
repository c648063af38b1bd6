"""The console's SQLite index. It holds nothing that did not come from the topics."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from streams import openc2
from streams.commands import PASSED, Entry
from streams.events import Seconds
from streams.ocsf import DETECTION_FINDING, INCIDENT_FINDING
from streams.partitions import Offsets, Partition
from streams.store import Store
from streams.topics import SiteTopic
from vedette.console.records import FindingRecord, IncidentRecord, Record

FORMAT_VERSION = 1
KINDS: tuple[SiteTopic, ...] = ("findings", "actions", "audit")
VERDICTS = ("true", "false", "authorised")
SILENCING = "kind IN ('suppress', 'false', 'authorised') AND NOT lapsed"
CLOSE = 3  # OCSF's activity
# Rows that the queue scans are kept narrow, with their records apart.
_SCHEMA = """
CREATE TABLE incidents (
    site TEXT, id TEXT, severity INTEGER, closed INTEGER, host TEXT, host_name TEXT, title TEXT,
    stages TEXT, start REAL, end REAL, count INTEGER, verdict TEXT DEFAULT '',
    behaviours TEXT DEFAULT '', words TEXT DEFAULT '', heard REAL, PRIMARY KEY (site, id)
);
CREATE INDEX by_urgency ON incidents (severity DESC, end DESC, closed, verdict, site);
CREATE TABLE outlines (
    site TEXT, id TEXT, last BLOB, fullest BLOB, heard REAL, PRIMARY KEY (site, id)
);
CREATE TABLE findings (
    site TEXT, id TEXT, incident TEXT, severity INTEGER, start REAL, heard REAL,
    PRIMARY KEY (site, id)
);
CREATE INDEX of_incident ON findings (site, incident, severity DESC, start DESC);
CREATE TABLE records (site TEXT, id TEXT, record BLOB, heard REAL, PRIMARY KEY (site, id));
CREATE TABLE actions (
    site TEXT, id TEXT, finding TEXT, state TEXT, minor INTEGER, changed REAL, action BLOB,
    heard REAL, PRIMARY KEY (site, id)
);
CREATE INDEX of_finding ON actions (site, finding);
CREATE INDEX by_state ON actions (state, minor, changed);
CREATE TABLE audit (
    site TEXT, time REAL, who TEXT, what TEXT, subject TEXT, detail TEXT, done INTEGER,
    finding TEXT, heard REAL, PRIMARY KEY (site, time, what, subject)
);
CREATE INDEX about ON audit (site, finding);
CREATE INDEX by_time ON audit (time);
CREATE TABLE rulings (
    site TEXT, id TEXT, kind TEXT, who TEXT, time REAL, detail TEXT, lapsed INTEGER,
    PRIMARY KEY (site, id)
);
CREATE TABLE plans (site TEXT, share TEXT, plan BLOB, PRIMARY KEY (site, share));
CREATE TABLE offsets (
    topic TEXT, number INTEGER, topic_id TEXT, next INTEGER, PRIMARY KEY (topic, number)
)
"""
_MOST_WORDS = 4000  # characters by which an incident is found


class _Outline(NamedTuple):
    """An incident as its agent told of it."""

    severity: int
    title: str
    stages: str
    start: float
    findings: int
    closed: bool


class Index(Store):
    def __init__(self, path: Path) -> None:
        super().__init__(path, FORMAT_VERSION, _SCHEMA)
        self.db.execute("PRAGMA synchronous = NORMAL")  # what a power cut takes is read again

    def offsets(self, topic_ids: dict[str, str]) -> Offsets:
        """Not those of a topic that was made again."""
        rows = self.db.execute("SELECT topic, number, topic_id, next FROM offsets")
        return {Partition(t, n): at for t, n, made, at in rows if made == topic_ids.get(t, "")}

    def note_offset(self, partition: Partition, topic_id: str, offset: int) -> None:
        self.db.execute("REPLACE INTO offsets VALUES (?, ?, ?, ?)", (*partition, topic_id, offset))

    def add(self, site: str, kind: SiteTopic, raw: bytes) -> None:
        """A message may come twice, and other programs may write to the topics too."""
        readers = {"findings": self._record, "actions": self._action, "audit": self._entry}
        with suppress(msgspec.MsgspecError, ValueError, RecursionError, OverflowError):
            readers[kind](site, raw)

    def empty(self) -> None:
        tables = self.db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        with self.db:
            for (table,) in tables:
                self.db.execute(f"DELETE FROM {table}")

    def forget_before(self, heard: float) -> None:
        for table in ("incidents", "outlines", "findings", "records", "actions", "audit"):
            self.db.execute(f"DELETE FROM {table} WHERE heard < ?", (heard,))
        self.db.execute(f"DELETE FROM rulings WHERE NOT ({SILENCING}) AND time < ?", (heard,))

    def _record(self, site: str, raw: bytes) -> None:
        record = msgspec.json.decode(raw, type=Record)
        if record.class_uid == DETECTION_FINDING:
            self._finding(site, msgspec.json.decode(raw, type=FindingRecord))
        elif record.class_uid == INCIDENT_FINDING:
            self._incident(site, msgspec.json.decode(raw, type=IncidentRecord))
        else:
            raise ValueError("another class")
        row = site, record.metadata.uid, raw, time.time()
        self.db.execute("REPLACE INTO records VALUES (?, ?, ?, ?)", row)

    def _finding(self, site: str, record: FindingRecord) -> None:
        incident, own = record.metadata.correlation_uid, record.unmapped
        row = site, record.metadata.uid, incident, record.severity_id, record.start_time / 1000
        self.db.execute("REPLACE INTO findings VALUES (?, ?, ?, ?, ?, ?)", (*row, time.time()))
        self._open(site, incident, record, record.finding_info.title)
        query = "SELECT behaviours, words FROM incidents WHERE site = ? AND id = ?"
        behaviours, words = self.db.execute(query, (site, incident)).fetchone()
        techniques = (attack.technique.uid for attack in record.finding_info.attacks)
        named = site, own.host, own.host_name, record.finding_info.title, *techniques
        new = [word.lower() for word in (*named, *record.pivots.values())]
        words = " ".join(dict.fromkeys(" ".join([words, *new]).split()))
        if len(words) > _MOST_WORDS:  # the first name the host, and the last are the newest
            words = f"{words[: _MOST_WORDS // 2]} {words[-_MOST_WORDS // 2 :]}"
        behaviours = " ".join(dict.fromkeys([*behaviours.split(), record.behaviour]))
        self.db.execute(
            """UPDATE incidents SET behaviours = ?, words = ?, end = max(end, ?), heard = ?
            WHERE site = ? AND id = ?""",
            (f" {behaviours} ", words, record.end_time / 1000, time.time(), site, incident),
        )
        if not own.host and (file := record.observed.file):  # all that tells such incidents apart
            query = "UPDATE incidents SET host_name = ? WHERE site = ? AND id = ?"
            self.db.execute(query, (file.name, site, incident))
        self._sum_verdicts(site, record.metadata.uid)

    def _incident(self, site: str, record: IncidentRecord) -> None:
        titles = " · ".join([*dict.fromkeys(info.title for info in record.finding_info_list)][:3])
        self._open(site, record.metadata.uid, record, titles)
        own, about = record.unmapped, (site, record.metadata.uid)
        told = record.severity_id, titles, "\n".join(own.stages), record.start_time / 1000
        last = _Outline(*told, record.count, record.activity_id == CLOSE)
        fullest = max((last, *self._outlines(*about)), key=lambda outline: outline.findings)
        kept = map(msgspec.json.encode, (last, fullest))
        self.db.execute(
            "REPLACE INTO outlines VALUES (?, ?, ?, ?, ?)", (*about, *kept, time.time())
        )
        self.db.execute(
            """UPDATE incidents SET host_name = coalesce(nullif(?, ''), host_name),
            end = max(end, ?), heard = ? WHERE site = ? AND id = ?""",
            (own.host_name, record.end_time / 1000, time.time(), *about),
        )
        self._outline(*about)

    def _outlines(self, site: str, incident: str) -> list[_Outline]:
        query = "SELECT last, fullest FROM outlines WHERE site = ? AND id = ?"
        row = self.db.execute(query, (site, incident)).fetchone()
        return [msgspec.json.decode(raw, type=_Outline) for raw in row or ()]

    def _outline(self, site: str, incident: str) -> None:
        """An agent never restores what a verdict removed. Here a retraction brings it back."""
        if outlines := self._outlines(site, incident):
            query = "SELECT verdict FROM incidents WHERE site = ? AND id = ?"
            is_retracted = self.db.execute(query, (site, incident)).fetchone() == ("retract",)
            shown = outlines[1]._replace(closed=False) if is_retracted else outlines[0]
            self.db.execute(
                """UPDATE incidents SET severity = ?, title = ?, stages = ?, start = ?, count = ?,
                closed = ? WHERE site = ? AND id = ?""",
                (*shown, site, incident),
            )

    def _open(self, site: str, incident: str, record: Record, title: str) -> None:
        """A finding and its incident may be in different partitions, so either can come first."""
        own, times = record.unmapped, (record.start_time / 1000, record.end_time / 1000)
        self.db.execute(
            """INSERT OR IGNORE INTO incidents
            VALUES (?, ?, ?, 0, ?, ?, ?, '', ?, ?, 1, '', '', '', ?)""",
            (
                site,
                incident,
                record.severity_id,
                own.host,
                own.host_name,
                title,
                *times,
                time.time(),
            ),
        )

    def _action(self, site: str, raw: bytes) -> None:
        action = openc2.decode(raw)
        for moment in (action.changed, action.expires, action.proposal.seen):
            msgspec.convert(moment, Seconds)
        proposal, encoded = action.proposal, msgspec.json.encode(action)
        row = site, proposal.id, proposal.finding_id, action.state, proposal.minor, action.changed
        self.db.execute(
            "REPLACE INTO actions VALUES (?,?,?,?,?,?,?,?)", (*row, encoded, time.time())
        )

    def _entry(self, site: str, raw: bytes) -> None:
        entry = msgspec.json.decode(raw, type=Entry)
        msgspec.convert(entry.time, Seconds)
        if entry.plan is not None:
            row = site, entry.share, msgspec.json.encode(entry.plan)
            self.db.execute("REPLACE INTO plans VALUES (?, ?, ?)", row)
        if entry.what in (PASSED, "planned", "list"):
            return
        finding, detail = entry.subject, entry.detail
        if entry.action:
            proposal = entry.action.proposal
            finding = proposal.finding_id
            detail = "; ".join(filter(None, (f"{proposal.title}: {proposal.target}", detail)))
        elif entry.what == "retract" and entry.done:
            query = "SELECT kind, detail FROM rulings WHERE site = ? AND id = ?"
            for kind, did in self.db.execute(query, (site, entry.subject)):
                detail = f"{entry.subject[:12]} {kind} is ended, which said: {did}"
        said = site, entry.time, entry.by, entry.what, entry.subject, detail, entry.done, finding
        self.db.execute(
            "INSERT OR IGNORE INTO audit VALUES (?,?,?,?,?,?,?,?,?)", (*said, time.time())
        )
        if entry.done and not entry.action:
            self._ruling(site, entry)

    def _ruling(self, site: str, entry: Entry) -> None:
        about = site, entry.subject
        if entry.what in (*VERDICTS, "suppress", "retract"):
            told = entry.what, entry.by, entry.time, entry.detail.partition(": ")[2]
            self.db.execute("REPLACE INTO rulings VALUES (?, ?, ?, ?, ?, ?, 0)", (*about, *told))
        elif entry.what == "lapse":
            self.db.execute("UPDATE rulings SET lapsed = 1 WHERE site = ? AND id = ?", about)
        self._sum_verdicts(*about)

    def _sum_verdicts(self, site: str, finding: str) -> None:
        """An incident is true if any finding is. It has no verdict while a serious one has none."""
        query = "SELECT incident FROM findings WHERE site = ? AND id = ?"
        for (incident,) in self.db.execute(query, (site, finding)).fetchall():
            rows = self.db.execute(
                """SELECT severity, kind FROM findings LEFT JOIN rulings USING (site, id)
                WHERE site = ? AND incident = ? ORDER BY severity DESC, start DESC LIMIT 25""",
                (site, incident),
            )
            kinds = {kind or "" for severity, kind in rows if kind or severity >= 3}
            verdict = next(
                (kind for kind in ("true", "retract", "", *VERDICTS) if kind in kinds), ""
            )
            query = "UPDATE incidents SET verdict = ? WHERE site = ? AND id = ?"
            self.db.execute(query, (verdict, site, incident))
            self._outline(site, incident)
