"""`vedette scan` of a million Zeek rows, beside release 0.1 and a loop of `json.loads`."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench.inputs import dialects
from bench.throughput import real_flows

RELEASE, ROWS, REPEATS = "1fd7650", 1_000_000, 3
ROOT = Path(__file__).parents[1]
_COLUMNS = (
    "ts uid id.orig_h id.orig_p id.resp_h id.resp_p proto service duration orig_bytes resp_bytes "
    "conn_state local_orig local_resp missed_bytes history orig_pkts orig_ip_bytes resp_pkts "
    "resp_ip_bytes tunnel_parents"
)
_LOADS = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def run(data: Path) -> dict[str, Any]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        source = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
        logs = _write(real_flows(data), folder)
        runs: dict[str, tuple[list[Any], Path]] = {
            "json_loads": (["-c", _LOADS, logs["json"]], ROOT)
        }
        for form, log in logs.items():
            runs[form] = ["-m", "vedette", "scan", "--json", log], ROOT
            runs[f"{form}_release"] = runs[form][0], folder
        # They take turns, so that a busy spell of the machine meets all of them.
        times = [{name: _seconds(*run) for name, run in runs.items()} for _ in range(REPEATS)]
    best = {name: min(each[name] for each in times) for name in runs}
    return {
        "cpu_seconds": {name: round(cpu, 2) for name, (cpu, _) in best.items()},
        "wall_seconds": {name: round(wall, 2) for name, (_, wall) in best.items()},
        "times_the_release": {f: round(best[f"{f}_release"][1] / best[f][1], 2) for f in logs},
        "in_cpu_time": {f: round(best[f"{f}_release"][0] / best[f][0], 2) for f in logs},
        "cpu_of_json_loads": {f: round(best[f][0] / best["json_loads"][0], 2) for f in logs},
    }


def _write(flows: list[dialects.Record], folder: Path) -> dict[str, Path]:
    logs, columns = {"tsv": folder / "conn.log", "json": folder / "conn.json"}, _COLUMNS.split()
    with logs["tsv"].open("w") as table, logs["json"].open("wb") as lines:
        print("#separator \\x09\n#path\tconn\n#fields", *columns, sep="\t", file=table)
        for message in dialects.messages(flows, dialects.zeek_message, ROWS):
            lines.write(message + b"\n")
            print(*map(_cell, map(json.loads(message).get, columns)), sep="\t", file=table)
    return logs


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "T" if value else "F"
    return "-" if value is None else f"{value:.6f}" if isinstance(value, float) else str(value)


def _seconds(arguments: list[Any], source: Path) -> tuple[float, float]:
    """CPU time and elapsed time, with the start."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    environment = os.environ | {"PYTHONPATH": str(source)}
    command = [sys.executable, "-P", *arguments]
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall
