"""A pool of worker processes, each driven by a thread, so that no file can stall the caller."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor

import msgspec

from edge_agent.child import Child
from models.features.executable_columns import Columns

WORKER = "edge_agent.files.worker"
PARSE_SECONDS = 20.0

Parsed = Columns | str  # a string is the cause of failure
_decode = msgspec.json.Decoder(Parsed).decode


class Parsers:
    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix="parser")
        self._children: dict[int, Child] = {}  # by thread
        self._lock = threading.Lock()
        self._closed = False

    def parse(self, data: bytes) -> Future[Parsed]:
        return self._threads.submit(self._ask, data)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children.values():
                child.kill()
        self._threads.shutdown(cancel_futures=True)
        while self._children:
            self._children.popitem()[1].close()

    def _ask(self, data: bytes) -> Parsed:
        thread = threading.get_ident()
        try:
            parsed: Parsed = _decode(self._child_of(thread).ask(data, PARSE_SECONDS))
        except OSError as error:  # it timed out, died or could not start
            with self._lock:
                if thread in self._children:
                    self._children.pop(thread).close()
            return f"parsing did not finish: {error}"
        return parsed

    def _child_of(self, thread: int) -> Child:
        with self._lock:
            if self._closed:
                raise ChildProcessError("the agent is stopping")
            if thread not in self._children:
                self._children[thread] = Child(WORKER)
            return self._children[thread]
