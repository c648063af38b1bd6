"""`python -m bench NAME`: one benchmark or training run."""

import argparse
import json
import os
from importlib import import_module
from pathlib import Path

_FLOWS, _TRUTH, _TABLES = "flows", "flows/TRUTH.csv", "pe/laurenza_apt/clean.csv.xz"
_EPISODES = "episodes/TRUTH.csv"
# Each is a module with `run`. Beside it: what it measures, and what it needs under --data.
BENCHMARKS: dict[str, tuple[str, ...]] = {
    "episodes": ("detection on the wider set, each publisher held out", _EPISODES, _TRUTH),
    "network": ("the same, and on the development set, each network held out", _TRUTH, _EPISODES),
    "learning": ("what a fleet learns from verdicts, on other publishers", _EPISODES, _TRUTH),
    "triage": ("file triage, and the ten sites", _TABLES),
    "scan_files": ("scanning a folder, beside a full parse",),
    "ensemble": ("byte images: one model, FedAvg and the stack",),
    "zeroshot": ("responses to attacks that were held out", "attack", _TRUTH, _EPISODES),
    "enforcement": ("from a beacon to its block in the kernel",),
    "harm": ("what an enforcing agent does to harmless hosts", _TRUTH, _EPISODES),
    "cage": ("the response policy on CAGE Challenge 2", "cage2", _FLOWS, _EPISODES),
    "plan": ("the plan on real intrusions, and as analysts teach it", _FLOWS, _EPISODES),
    "federation": ("rules under attack beside Flower, and privacy", _TABLES, _TRUTH),
    "fleet": ("a round of 200 agents on Kafka",),
    "faults": ("crashes, outages, a full disk and a flood",),
    "doors": ("each command, service and page, on a small and a large input", _FLOWS),
    "throughput": ("events a second on a site's mix, and in each dialect", _FLOWS),
    "scan_logs": ("scanning a million Zeek rows, beside release 0.1", _FLOWS),
    "indicators": ("the cost of a million indicators, and the time to share one", _FLOWS),
    "history": ("the history's size and cost, and hunts in 50 million events", _TRUTH, _EPISODES),
    "hosts": ("the inventory's cost for each event, and a host's page after 50 million", _FLOWS),
    "latency": ("from an event to its finding", _FLOWS),
    "footprint": ("memory, start-up and idle time", _FLOWS),
    "install": ("the install's size, and a fresh clone's first finding",),
    "console": ("the console with 100,000 findings",),
    "captures": ("packets a second, beside scapy and Suricata", _FLOWS, _EPISODES),
    "capture_facts": ("what is read from packets, beside Suricata's EVE", _EPISODES),
    "netflow": ("scans and beacons in flows, beside those in their packets", _TRUTH, _EPISODES),
    "scaling": ("ten times the events, hosts and agents", _TRUTH),
    "inference": ("each model by device, precision and batch size",),
    "train_flow": ("writes the shipped flow model and autoencoder", _TRUTH),
    "train_signals": ("writes the shipped signals model", _TRUTH, _EPISODES),
    "train_lexicon": ("writes the mapper's shipped lexicon", "attack"),
    "train_mapper": ("writes the shipped mapper", "attack", _TRUTH, _EPISODES),
    "train_policy": ("writes the shipped policy and its variants",),
    "sample": ("writes the simulated logs in samples/",),
}

parser = argparse.ArgumentParser(
    prog="python -m bench",
    epilog="\n".join(
        f"{name:14}{does}{'; needs --data' if needs else ''}"
        for name, (does, *needs) in BENCHMARKS.items()
    ),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("name", choices=BENCHMARKS, metavar="NAME")
parser.add_argument("--json", action="store_true", help="print the result on one line")
parser.add_argument(
    "--data", type=Path, default=Path("../shared/data"), help="the public data sets' folder"
)
parser.add_argument(
    "--families", type=Path, help="for ensemble: a folder with a subfolder a family, like Malimg"
)
parser.add_argument("--only", nargs="+", metavar="DOOR", help="for doors: just these")
arguments = parser.parse_args()
if arguments.families and arguments.name != "ensemble":
    parser.error("--families is for ensemble")
if arguments.only and arguments.name != "doors":
    parser.error("--only is for doors")
for needed in (arguments.data / part for part in BENCHMARKS[arguments.name][1:]):
    if not needed.exists():
        parser.error(f"{needed} is missing: bench/data.md says how to build --data")
options = {name: value for name in ("families", "only") if (value := getattr(arguments, name))}
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
package = "bench.train" if arguments.name.startswith("train_") else "bench"
result = import_module(f"{package}.{arguments.name}").run(arguments.data.absolute(), **options)
print(json.dumps(result, indent=None if arguments.json else 2))
