"""A pool of worker processes, each driven by a thread, so that no file can stall the caller."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import msgspec

from edge_agent.child import Child
from models.features.executable_columns import Columns

WORKER = "edge_agent.files.worker"
PARSE_SECONDS = 20.0
REMEMBERED = 4096

Result = TypeVar("Result")
Parsed = Columns | str  # a string is the cause of failure
_decode = msgspec.json.Decoder(Parsed).decode


class Parsers:
    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix="parser")
        self._children: dict[int, Child] = {}  # by thread
        self._known: dict[str, bytes] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        """Runs the job on one of the threads, where it may call `parse`."""
        return self._threads.submit(job)

    def parse(self, sha256: str, data: bytes) -> Parsed:
        """Once for each hash: what pefile reads does not depend on the model."""
        if (known := self._known.get(sha256)) is None:
            try:
                known = self._ask(data)
            except OSError as error:  # it timed out, died or could not start
                return f"parsing did not finish: {error}"
            with self._lock:
                self._known[sha256] = known
                if len(self._known) > REMEMBERED:
                    del self._known[next(iter(self._known))]
        parsed: Parsed = _decode(known)
        return parsed

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children.values():
                child.kill()
        self._threads.shutdown(cancel_futures=True)
        while self._children:
            self._children.popitem()[1].close()

    def _ask(self, data: bytes) -> bytes:
        thread = threading.get_ident()
        try:
            return self._child_of(thread).ask(data, PARSE_SECONDS)
        except OSError:
            with self._lock:
                if thread in self._children:
                    self._children.pop(thread).close()
            raise

    def _child_of(self, thread: int) -> Child:
        with self._lock:
            if self._closed:
                raise ChildProcessError("the agent is stopping")
            if thread not in self._children:
                self._children[thread] = Child(WORKER)
            return self._children[thread]
