"""File events in, features out, in order and without ever waiting for a parser."""

from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field

from edge_agent.files.assembly import Arrival, Assembly, footprint, part_of, with_data
from edge_agent.files.parsers import Parsed, Parsers
from models.features.executable import feature_row
from models.features.executable_columns import Columns
from models.weights import Floats
from streams.events import MAX_FILE_BYTES, Event

FULL_BYTES = 64 << 20


@dataclass(frozen=True, eq=False)
class Examined:
    event: Event  # without the file's data
    features: Floats | None = None  # None when the file was not examined
    cause: str = ""  # why it was not
    columns: Columns = field(default_factory=dict)  # the raw values behind the features


class Examiner:
    """Not safe to share between threads. A chunked file takes its place with its last chunk."""

    def __init__(self, workers: int = 1) -> None:
        self._assembly = Assembly()
        self._parsers = Parsers(workers)
        self._queue: deque[tuple[list[Event], Future[Parsed]]] = deque()
        self._queued_bytes = 0

    @property
    def full(self) -> bool:
        """Hold back and collect. Incomplete files do not count: only more events can end them."""
        return self._queued_bytes >= FULL_BYTES

    def submit(self, event: Event) -> None:
        part = event.file
        if event.kind == "file" and part and (part.data or part.size > MAX_FILE_BYTES):
            self._enqueue(self._assembly.add(event))

    def collect(self, wait: bool = False) -> list[Examined]:
        """With `wait`, everything: also the incomplete files, as not examined."""
        self._enqueue(self._assembly.give_up(everything=wait))
        finished = []
        while self._queue and (wait or self._queue[0][1].done()):
            events, parsing = self._queue[0]
            finished.append(_examined(with_data(events[0], b""), parsing.result()))
            self._queue.popleft()
            self._queued_bytes -= sum(map(footprint, events))
        return finished

    def pending(self) -> list[Event]:
        """What a new examiner must be given to go on from here."""
        return [event for events, _ in self._queue for event in events] + self._assembly.pending()

    def close(self) -> None:
        self._parsers.close()

    def _enqueue(self, arrivals: list[Arrival]) -> None:
        for events, fault in arrivals:
            parsing = _failed(fault) if fault else self._parsers.parse(part_of(events[0]).data)
            self._queue.append((events, parsing))
            self._queued_bytes += sum(map(footprint, events))


def _failed(cause: str) -> Future[Parsed]:
    parsing: Future[Parsed] = Future()
    parsing.set_result(cause)
    return parsing


def _examined(event: Event, parsed: Parsed) -> Examined:
    if isinstance(parsed, str):
        return Examined(event, cause=parsed)
    return Examined(event, feature_row(parsed), columns=parsed)
