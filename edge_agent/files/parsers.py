"""A pool of worker processes, each driven by a thread, so that no file can stall the caller."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from edge_agent.child import Child
from models.features.executable_columns import Columns
from models.inference import Device
from models.weights import Floats

WORKER = "edge_agent.files.worker"
IMAGE_WORKER = "edge_agent.files.image_worker"
PARSE_SECONDS = 20.0
REMEMBERED = 4096

Result = TypeVar("Result")
Parsed = Columns | str  # a string is the cause of failure
_Worker = tuple[str, ...]  # a module and its arguments
_Place = tuple[_Worker, int]  # and the thread that drives it
_decode = msgspec.json.Decoder(Parsed).decode


class Parsers:
    def __init__(self, workers: int, backbone: Path | None = None, device: Device = "cpu") -> None:
        self._image_worker = (IMAGE_WORKER, str(backbone), device) if backbone else None
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix="parser")
        self._children: dict[_Place, Child] = {}
        self._known: dict[tuple[_Worker, str], bytes] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        """Runs the job on one of the threads, where it may call `parse`."""
        return self._threads.submit(job)

    def parse(self, sha256: str, data: bytes) -> Parsed:
        try:
            parsed: Parsed = _decode(self._answer((WORKER,), sha256, data))
        except OSError as error:  # it timed out, died or could not start
            return f"parsing did not finish: {error}"
        return parsed

    def image(self, sha256: str, data: bytes) -> Floats | str | None:
        """The features of the file's byte image, or why there are none. None with no backbone."""
        if not self._image_worker:
            return None
        try:
            return np.frombuffer(self._answer(self._image_worker, sha256, data), np.float32)
        except OSError as error:
            return str(error)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children.values():
                child.kill()
        self._threads.shutdown(cancel_futures=True)
        while self._children:
            self._children.popitem()[1].close()

    def _answer(self, worker: _Worker, sha256: str, data: bytes) -> bytes:
        """Once for each hash: what a worker finds does not depend on the model's version."""
        if (known := self._known.get((worker, sha256))) is None:
            known = self._ask((worker, threading.get_ident()), data)
            with self._lock:
                self._known[worker, sha256] = known
                if len(self._known) > REMEMBERED:
                    del self._known[next(iter(self._known))]
        return known

    def _ask(self, place: _Place, data: bytes) -> bytes:
        try:
            return self._child_at(place).ask(data, PARSE_SECONDS)
        except OSError:
            with self._lock:
                if place in self._children:
                    self._children.pop(place).close()
            raise

    def _child_at(self, place: _Place) -> Child:
        with self._lock:
            if self._closed:
                raise ChildProcessError("the agent is stopping")
            if place not in self._children:
                self._children[place] = Child(*place[0])
            return self._children[place]
