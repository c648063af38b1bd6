"""Real Kafka and Vedette's real processes on loopback, for benchmarks and tests."""

import json
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from prometheus_client.parser import text_string_to_metric_families

from bench.rig.secure_kafka import SecureKafka
from streams.kafka.admin import Admin, keeping_of
from streams.kafka.topics import Bus
from vedette.demo.processes import Service

KAFKA_SCRIPT = Path(__file__).parents[2] / "deploy" / "kafka.sh"


def free_port(following: int = 1) -> int:
    """One whose successors are free too, as Kafka's controller and other listeners need."""
    while True:
        with ExitStack() as held:
            # Below the ports of outgoing connections, one of which could take it in the meantime.
            port = 10_000 + secrets.randbelow(22_000)
            try:
                for step in range(1 + following):
                    held.enter_context(socket.socket()).bind(("127.0.0.1", port + step))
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


@contextmanager
def secure_kafka() -> Iterator[SecureKafka]:
    """A broker with TLS, SASL and an authorizer. It allows nothing and creates no topic unasked.

        with secure_kafka() as kafka:
            admin = kafka.admin_config(prefix="vedette")    # a file for --config
            vedette("init", folder, "--site", "plant", "--config", admin)
            vedette("topics", "--site", "plant", "--config", admin)
            acls = vedette("topics", "--acls", "--json", "--site", "plant", "--config", admin)
            kafka.allow(json.loads(acls.stdout))
            kafka.add_user("agent-plant", (folder / "agent-plant/kafka.password").read_text())

    `add_user` and `add_certificate` return a `bus` section for that user. `brokers` speaks SASL
    over TLS, `mutual_brokers` mutual TLS, and `ca_file` vouches for both, as 127.0.0.1 only.
    `stop` and `start` make an outage.
    """
    with TemporaryDirectory(prefix="vedette-kafka-") as folder:
        kafka = SecureKafka(KAFKA_SCRIPT, Path(folder), free_port(following=3))
        try:
            kafka.start()
            kafka.add_user("admin", (kafka.folder / "admin.password").read_text())
            yield kafka
        finally:
            kafka.stop()


def create_topics(bus: Bus, names: Iterable[str]) -> dict[str, bool]:
    """Whether each was new."""
    return Admin(bus).create({name: keeping_of(bus, name) for name in names})


def vedette(*arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-P", "-m", "vedette", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if check and result.returncode:
        raise RuntimeError(f"vedette {arguments[0]} failed: {result.stderr}")
    return result


def http_get(address: str, port: int, path: str) -> tuple[int, str]:
    """The status is 0 while nothing listens."""
    with closing(HTTPConnection(address, port, timeout=10)) as connection:
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        except ConnectionError:
            return 0, ""


class Watched(Service):
    """A service whose HTTP endpoint can be asked."""

    def __init__(
        self, command: str, config: Path, section: str = "", /, **settings: object
    ) -> None:
        """`section` is the one with its `listen` key, if that is not named as the command is."""
        self.port = free_port()
        listen = {f"{section or command}__listen": f"127.0.0.1:{self.port}"}
        super().__init__(command, config, listen | settings)

    def get(self, path: str) -> tuple[int, str]:
        self.check()
        return http_get("127.0.0.1", self.port, path)

    def metric(self, name: str, **labels: str) -> float:
        lines = [line for line in self.get("/metrics")[1].splitlines() if line.startswith(name)]
        families = text_string_to_metric_families("\n".join(lines))
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


class Console(Watched):
    """With a client that is signed in as a responder."""

    def __init__(self, config: Path, **settings: object) -> None:
        super().__init__("console", config, **settings)
        self.url, self.config = f"http://127.0.0.1:{self.port}", config
        wait_for(lambda: self.get("/healthz")[0] == 200)
        self.client = self.client_of("ana", "responder")

    def token(self, name: str, role: str, valid: str = "1h") -> str:
        asked = "--link", name, "--role", role, "--for", valid, "--json", "--config", self.config
        return str(json.loads(vedette("console", *asked).stdout)["token"])

    def client_of(self, name: str, role: str) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.token(name, role)}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=40, trust_env=False)


def wait_for(done: Callable[[], object], seconds: float = 60, pause: float = 0.05) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"it did not happen within {seconds} s")
        time.sleep(pause)
