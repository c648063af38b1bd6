"""The CPU time to read and join flow records, beside that to read as many lines of Zeek."""

import time
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.inputs import dialects
from bench.netflow import forms
from models.network.netflow.joiner import joined
from streams.readers.files.folders import read_batches
from streams.readers.message import decode_lines

RECORDS, REPEATS = 200_000, 3


def measure(connections: list[dialects.Record]) -> dict[str, object]:
    """The records are simulated, from the same rows of Zeek's conn.log."""
    lines = list(dialects.messages(connections, dialects.zeek_message, RECORDS))
    records = forms.records(decode_lines(lines).batch)[:RECORDS]
    with TemporaryDirectory() as name:
        files = {form: Path(name, form) for form in ("zeek_json", *forms.FORMS)}
        files["zeek_json"].write_bytes(b"\n".join(lines[: len(records)]))
        for form, written in forms.FORMS.items():
            files[form].write_text(written(records))
        # They take turns, so that a busy spell of the machine meets all of them.
        runs = [{form: _seconds(path) for form, path in files.items()} for _ in range(REPEATS)]
    best = {form: min(run[form] for run in runs) for form in files}
    return {
        "microseconds_a_record": {
            form: round(s / len(records) * 1e6, 1) for form, s in best.items()
        },
        "times_zeek": {form: round(best[form] / best["zeek_json"], 2) for form in forms.FORMS},
    }


def _seconds(path: Path) -> float:
    began = time.process_time()
    deque(joined(read_batches([path], _fail)), maxlen=0)
    return time.process_time() - began


def _fail(problem: object) -> None:
    raise SystemExit(str(problem))
