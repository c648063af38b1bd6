"""`python -m bench NAME`: one benchmark or training run."""

import argparse
import json
import os
from importlib import import_module
from pathlib import Path

NAMES: tuple[str, ...] = ("network", "triage", "ensemble", "scan_files", "throughput", "zeroshot")
NAMES += ("enforcement", "federation", "fleet", "faults", "train_flow", "train_mapper")
NAMES += ("latency", "footprint", "console", "cage", "train_policy", "inference")
NAMES += ("captures", "scaling")

parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
parser.add_argument("name", choices=NAMES)
parser.add_argument("--json", action="store_true", help="print the result on one line")
parser.add_argument(
    "--data", type=Path, default=Path("../shared/data"), help="the public data sets' folder"
)
parser.add_argument(
    "--families", type=Path, help="for ensemble: a folder with a subfolder a family, like Malimg"
)
arguments = parser.parse_args()
if arguments.families and arguments.name != "ensemble":
    parser.error("--families is for ensemble")
options = {"families": arguments.families} if arguments.families else {}
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
result = import_module(f"bench.{arguments.name}").run(arguments.data.absolute(), **options)
print(json.dumps(result, indent=None if arguments.json else 2))
