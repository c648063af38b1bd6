"""Real Kafka and Vedette's real processes on loopback, for benchmarks and tests."""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

from prometheus_client.parser import text_string_to_metric_families

from vedette.demo.processes import Service

KAFKA_SCRIPT = Path(__file__).parents[1] / "deploy" / "kafka.sh"


def free_port() -> int:
    """One whose successor is free too, as Kafka's controller needs."""
    while True:
        with socket.socket() as first, socket.socket() as second:
            first.bind(("127.0.0.1", 0))
            port: int = first.getsockname()[1]
            try:
                second.bind(("127.0.0.1", port + 1))
            except OSError:
                continue
            return port


@contextmanager
def real_kafka() -> Iterator[str]:
    with TemporaryDirectory(prefix="vedette-kafka-") as folder:
        start = [str(KAFKA_SCRIPT), "start", folder, str(free_port())]
        try:
            yield subprocess.run(
                start, check=True, stdout=subprocess.PIPE, text=True
            ).stdout.strip()
        finally:
            subprocess.run([KAFKA_SCRIPT, "stop", folder], check=True)


def vedette(*arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-P", "-m", "vedette", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if check and result.returncode:
        raise RuntimeError(f"vedette {arguments[0]} failed: {result.stderr}")
    return result


class Watched(Service):
    """A service whose HTTP endpoint can be asked."""

    def __init__(self, command: str, config: Path, **settings: object) -> None:
        self.port = free_port()
        super().__init__(
            command, config, {f"{command}__listen": f"127.0.0.1:{self.port}", **settings}
        )

    def get(self, path: str) -> tuple[int, str]:
        self.check()
        connection = HTTPConnection("127.0.0.1", self.port, timeout=10)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        except ConnectionError:
            return 0, ""
        finally:
            connection.close()

    def metric(self, name: str, **labels: str) -> float:
        lines = [line for line in self.get("/metrics")[1].splitlines() if line.startswith(name)]
        families = text_string_to_metric_families("\n".join(lines))
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


def wait_for(done: Callable[[], object], seconds: float = 60, pause: float = 0.05) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"it did not happen within {seconds} s")
        time.sleep(pause)
