"""What a person says happened: the rows of a labels file."""

import csv
from datetime import UTC, datetime
from ipaddress import ip_address
from math import inf
from pathlib import Path
from typing import NamedTuple

from streams.errors import BadConfiguration


class Label(NamedTuple):
    """An empty source or target matches any."""

    behaviour: str
    source: str = ""
    target: str = ""  # an address, or a domain with all names under it
    port: int | None = None
    start: float = 0.0
    end: float = inf

    def covers(self, source: str, address: str, name: str, port: int) -> bool:
        return (
            self.source in ("", source)
            and (self.target in ("", address, name) or name.endswith(f".{self.target}"))
            and self.port in (None, port)
        )


def read_labels(path: Path, behaviours: tuple[str, ...]) -> list[Label]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise BadConfiguration(f"{path} cannot be read as UTF-8 text: {error}") from error
    labels, header = [], None
    for number, raw in enumerate(csv.reader(lines), start=1):
        cells = [cell.strip().lower() for cell in raw]
        try:
            if any(cells) and header is None:
                header = _header(cells)
            elif any(cells) and header:
                labels.append(_label(dict(zip(header, cells, strict=True)), behaviours))
        except ValueError as error:
            raise BadConfiguration(f"{path}, line {number}: {error}") from error
    if header is None:
        raise BadConfiguration(f"{path} is empty")
    return labels


def _header(cells: list[str]) -> list[str]:
    if "behaviour" not in cells or not set(cells) <= {*Label._fields, "note", ""}:
        columns = ", ".join(Label._fields[1:])
        raise ValueError(
            f"expected a comma-separated header of behaviour and any of {columns}, note"
        )
    return cells


def _label(row: dict[str, str], behaviours: tuple[str, ...]) -> Label:
    if row["behaviour"] not in behaviours:
        raise ValueError(f"behaviour {row['behaviour']!r} is not one of {', '.join(behaviours)}")
    source, target, port, start, end = (row.get(name, "") for name in Label._fields[1:])
    if not source and not target:
        raise ValueError("a label needs a source or a target")
    return Label(
        row["behaviour"],
        source and str(ip_address(source)),
        str(ip_address(target)) if ":" in target else target,
        int(port) if port else None,
        _seconds(start) if start else 0.0,
        _seconds(end) if end else inf,
    )


def _seconds(text: str) -> float:
    moment = datetime.fromisoformat(text.upper())
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
