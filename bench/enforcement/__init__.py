"""An enforcing agent on a gateway made of network namespaces, with real Kafka and real packets."""

import json
import subprocess
import sys
from pathlib import Path

from bench.rig import KAFKA_SCRIPT


def run(data: Path) -> dict[str, object]:
    subprocess.run([KAFKA_SCRIPT, "fetch"], check=True)  # the namespace has no way out
    # A user namespace of its own: it needs no root, and cannot reach this machine's firewall.
    inside = ["unshare", "--map-root-user", "--net", sys.executable, "-m", f"{__name__}.drill"]
    drill = subprocess.run(inside, check=True, stdout=subprocess.PIPE, cwd=KAFKA_SCRIPT.parents[1])
    return dict(json.loads(drill.stdout))
