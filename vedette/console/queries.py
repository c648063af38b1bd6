"""Reading the index."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any

import msgspec

from streams.actions import Action
from streams.commands import Entry
from streams.plans import Plan
from vedette.console import views
from vedette.console.index import SILENCING, VERDICTS
from vedette.console.records import FindingRecord

PAGE, MOST_FINDINGS, MOST_LISTED = 50, 25, 100
_STATES = {
    "new": "NOT closed AND verdict IN ('', 'retract')",
    "confirmed": "NOT closed AND verdict = 'true'",
    "open": "NOT closed",
    "closed": "closed",
    "all": "1",
}
_SUMMARY = "site, id, severity, closed, host, host_name, title, stages, start, end, count, verdict"
_LIKE_AN_ADDRESS = re.compile(r"(?<!\S)(?:[\d.]{7,15}|[\da-f]*:[\da-f]*:[\da-f:]*)(?!\S)")
_RULING = "site, id, kind, who, time, detail"
_DEED = "site, time, who, what, detail, done"


@dataclass(frozen=True)
class Filter:
    q: str = ""  # every word must occur: an address, range, name, title, technique, hash or id
    state: views.State = "new"
    severity: int = 3  # the least
    site: str = ""
    behaviour: str = ""

    def where(self) -> tuple[str, list[object]]:
        terms: list[tuple[str, object]] = [("severity >= ?", min(max(self.severity, 0), 6))]
        terms += [("site = ?", self.site)] * bool(self.site)
        terms += [("instr(behaviours, ?)", f" {self.behaviour} ")] * bool(self.behaviour)
        terms += [
            ("within(words, ?)" if "/" in word and _range(word) else "instr(words, ?)", word)
            for word in self.q.lower().split()[:8]
        ]
        return " AND ".join([_STATES[self.state], *(t for t, _ in terms)]), [v for _, v in terms]


class Queries:
    """One request's own connection, which may pass from thread to thread."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(
            f"{path.absolute().as_uri()}?mode=ro", uri=True, check_same_thread=False
        )
        self._db.create_function("within", 2, _within, deterministic=True)

    def close(self) -> None:
        self._db.close()

    def queue(self, wanted: Filter, page: int = 1) -> views.Queue:
        where, values = wanted.where()
        # A search reads every row, which is several times faster in the table's own order.
        table = "incidents NOT INDEXED" if wanted.q or wanted.behaviour else "incidents"
        (total,) = self._db.execute(
            f"SELECT count(*) FROM {table} WHERE {where}", values
        ).fetchone()
        table = table if total < 20 * PAGE else "incidents"
        order = f"ORDER BY severity DESC, end DESC LIMIT {PAGE} OFFSET ?"
        query = f"SELECT {_SUMMARY} FROM {table} WHERE {where} {order}"
        rows = self._db.execute(query, (*values, (page - 1) * PAGE)) if total else ()
        return views.Queue(total, list(map(_summary, rows)))

    def summaries(self, wanted: Filter) -> Iterator[views.Summary]:
        where, values = wanted.where()
        query = f"SELECT {_SUMMARY} FROM incidents WHERE {where} ORDER BY severity DESC, end DESC"
        return map(_summary, self._db.execute(query, values))

    def records(self, site: str, incident: str) -> list[bytes]:
        """As they were published: the incident's own, then its findings'."""
        query = """SELECT record FROM records WHERE site = ?1 AND id = ?2 UNION ALL
            SELECT record FROM findings JOIN records USING (site, id)
            WHERE site = ?1 AND incident = ?2"""
        return [record for (record,) in self._db.execute(query, (site, incident))]

    def incident(self, site: str, identity: str) -> views.Incident | None:
        query = f"SELECT {_SUMMARY} FROM incidents WHERE site = ? AND id = ?"
        if not (row := self._db.execute(query, (site, identity)).fetchone()):
            return None
        listed = self._db.execute(
            f"""SELECT record, {_RULING} FROM findings
            JOIN records USING (site, id) LEFT JOIN rulings USING (site, id)
            WHERE site = ? AND incident = ?
            ORDER BY severity DESC, start DESC LIMIT {MOST_FINDINGS}""",
            (site, identity),
        )
        findings = [
            views.Judged(
                msgspec.json.decode(raw, type=FindingRecord),
                views.Ruling(*r) if r[2] in VERDICTS else None,
            )
            for raw, *r in listed
        ]
        ids = [finding.record.metadata.uid for finding in findings]
        of_them = f"site = ? AND finding IN ({', '.join('?' * len(ids))})"
        steps = (enumerate(each.plan.steps, start=1) for each in self._plans() if each.site == site)
        return views.Incident(
            _summary(row),
            findings,
            self._proposed(of_them, site, *ids),
            {rank: step for of in steps for rank, step in of if step.incident_id == identity},
            self._history(of_them, site, *ids),
        )

    def action(self, site: str, identity: str) -> Action | None:
        return next((p.action for p in self._proposed("site = ? AND id = ?", site, identity)), None)

    def has_heard(self, site: str, entry: Entry) -> bool:
        query = "SELECT 1 FROM audit WHERE site = ? AND time = ?"
        return bool(self._db.execute(query, (site, entry.time)).fetchone())

    def responses(self) -> views.Responses:
        query = f"""SELECT {_RULING} FROM rulings WHERE {SILENCING}
            ORDER BY time DESC LIMIT {MOST_LISTED}"""
        return views.Responses(
            [each for each in self._plans() if each.plan.steps],
            self._proposed("state = 'pending'"),
            self._proposed("state = 'active'"),
            [views.Ruling(*row) for row in self._db.execute(query)],
            self._history("what != 'advised'"),
        )

    def _proposed(self, where: str, *values: str) -> list[views.Proposed]:
        incident = "SELECT incident FROM findings WHERE site = actions.site AND id = finding"
        query = f"""SELECT site, coalesce(({incident}), ''), action FROM actions WHERE {where}
            ORDER BY state NOT IN ('pending', 'active'), minor, changed DESC LIMIT {MOST_LISTED}"""
        return [
            views.Proposed(site, of, msgspec.json.decode(raw, type=Action))
            for site, of, raw in self._db.execute(query, values)
        ]

    def _history(self, where: str, *values: str) -> list[views.Deed]:
        query = f"SELECT {_DEED} FROM audit WHERE {where} ORDER BY time DESC LIMIT {MOST_LISTED}"
        rows = self._db.execute(query, values)
        return [views.Deed(s, t, by, what, said, bool(done)) for s, t, by, what, said, done in rows]

    def _plans(self) -> list[views.SitePlan]:
        rows = self._db.execute("SELECT site, plan FROM plans ORDER BY site, share")
        return [views.SitePlan(site, msgspec.json.decode(raw, type=Plan)) for site, raw in rows]


@lru_cache(maxsize=1 << 14)
def _range(text: str) -> IPv4Network | IPv6Network | None:
    try:
        return ip_network(text, strict=False)
    except ValueError:
        return None


def _within(words: str, cidr: str) -> bool:
    wanted, named = _range(cidr), map(_range, _LIKE_AN_ADDRESS.findall(words))
    return any(wanted and each and each.network_address in wanted for each in named)


def _summary(row: Any) -> views.Summary:
    summary = views.Summary(*row)
    summary.closed, summary.stages = bool(row[3]), row[7].splitlines()
    summary.verdict = summary.verdict if summary.verdict in VERDICTS else ""
    return summary
