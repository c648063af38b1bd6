"""Real records as Zeek would put them on a topic, repeated to any length."""

import json
import lzma
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
YEAR = 365 * 86_400
MIX = ("conn", "dns", "ssl", "http")
_TYPES: dict[str, Any] = {"time": float, "interval": float, "count": int, "port": int}
_TYPES["bool"] = "T".__eq__
_LISTS: dict[str, Any] = {
    "vector[string]": lambda cell: cell.split(","),
    "vector[interval]": lambda cell: list(map(float, cell.split(","))),
}


def zeek_records(data: Path, log: str = "conn") -> Iterator[Record]:
    """Every row of the tab-separated logs, with the fields of Zeek's JSON writer."""
    types = _TYPES | _LISTS if log == "dns" else _TYPES
    for path in sorted(data.glob(f"flows/*/*{log}*.xz")):
        if ".pcap" in path.suffixes:
            continue
        header: dict[str, list[str]] = {}
        with lzma.open(path, "rt") as lines:
            for line in lines:
                cells = line.rstrip("\n").split("\t")
                if line.startswith("#"):
                    header[cells[0]] = cells[1:]
                elif "#types" in header:
                    yield {
                        name: types.get(kind, str)(cell)
                        for name, kind, cell in zip(
                            header["#fields"], header["#types"], cells, strict=False
                        )
                        if cell not in ("-", "(empty)") and "label" not in name
                    }


def site_mix(data: Path) -> list[Record]:
    """The recordings' conn, DNS, TLS and HTTP records in the order of their times."""
    records = [record for log in MIX for record in zeek_records(data, log)]
    if not records:
        raise SystemExit(f"{data} holds no Zeek logs: bench/data.md says how to build --data")
    return sorted(records, key=lambda record: record["ts"])


def zeek_message(record: Record, passes: int) -> bytes:
    """Each further pass over the records is moved on by a year."""
    return _compact(record | {"ts": record["ts"] + passes * YEAR})


def messages(
    records: list[Record], form: Callable[[Record, int], bytes], count: int
) -> Iterator[bytes]:
    return (form(records[n % len(records)], n // len(records)) for n in range(count))


def _compact(record: Record) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode()
