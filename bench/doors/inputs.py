"""Logs of real records in two sizes, with labels."""

import csv
import json
from collections import deque
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from bench.doors.timing import cpu_of
from bench.inputs import dialects

RUN = 1000  # records that stay together, so that hosts keep their habits in the small log
LABEL_EVERY, LABEL_SECONDS = 100, 600


class Log(NamedTuple):
    """Zeek's JSON in a folder of its own."""

    folder: Path
    records: int

    @property
    def path(self) -> Path:
        return self.folder / "zeek.json"

    @property
    def labels(self) -> Path:
        return self.folder / "labels.csv"

    def json_loads(self) -> float:
        with self.path.open() as lines:
            return cpu_of(lambda: deque(map(json.loads, lines), 0))


class Inputs:
    """The public data, and a folder for what is made of it."""

    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder

    @cached_property
    def logs(self) -> tuple[Log, Log]:
        """The small one has every tenth run of the large one's records."""
        large = dialects.site_mix(self.data)
        large = large[: len(large) - len(large) % (10 * RUN)]
        small = [record for number, record in enumerate(large) if number // RUN % 10 == 0]
        return _written(self.folder / "small", small), _written(self.folder / "large", large)

    @property
    def sizes(self) -> tuple[int, int]:
        return self.logs[0].records, self.logs[1].records


def _written(folder: Path, records: list[dialects.Record]) -> Log:
    """The labels are simulated: each calls a real connection an attack, for some minutes."""
    folder.mkdir()
    log = Log(folder, len(records))
    log.path.write_bytes(b"".join(dialects.zeek_message(each, 0) + b"\n" for each in records))
    flows = [record for record in records if record.get("conn_state") == "SF"]
    count = len(records) // LABEL_EVERY
    with log.labels.open("w") as file:
        writer = csv.writer(file)
        writer.writerow(["behaviour", "source", "target", "port", "start", "end"])
        for flow in (flows[number * len(flows) // count] for number in range(count)):
            span = (
                datetime.fromtimestamp(flow["ts"] + way * LABEL_SECONDS, UTC) for way in (-1, 1)
            )
            writer.writerow(["c2", flow["id.orig_h"], flow["id.resp_h"], flow["id.resp_p"], *span])
    return log
