"""The pipeline on files and recordings, with no broker."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from edge_agent.pipeline import Output, Pipeline
from models.model import Model, unpack
from streams import recording
from streams.errors import BadInput
from streams.events import Event
from streams.partitions import Merger
from streams.readers.files import Problem
from streams.readers.message import decode

BATCH = 8192


def run(pipeline: Pipeline, events: Iterable[Event]) -> Iterator[Output]:
    batch: list[Event] = []
    for event in events:
        batch.append(event)
        if len(batch) >= BATCH or (event.file and event.file.data):
            yield from _process(pipeline, batch)
            batch = []
    yield from _process(pipeline, batch)
    yield from pipeline.flush()


def replay(
    pipeline: Pipeline, path: Path, report: Callable[[Problem], None], batch: int = BATCH
) -> Iterator[Output]:
    """Go through a recording by its journal: the same cuts, and the same models at each."""
    merger = Merger()
    starts = {task: scorer.model for task, scorer in pipeline.scorers.items()}
    models: dict[tuple[str, int], Model] = {}
    for entry in recording.read(path):
        if isinstance(entry, recording.Snapshot):
            try:
                models[entry.task, entry.version] = unpack(entry)
            except BadInput as error:
                report(Problem(path, None, f"{error}, so the starting model stands in"))
        elif isinstance(entry, recording.Recorded):
            try:
                event = decode(entry.value)
            except BadInput as error:
                event, where = None, f"{entry.partition.topic} offset {entry.offset}"
                report(Problem(path, None, f"{where}: {error}"))
            merger.add(entry.partition, [entry.offset], [event])
        else:
            for task, start in starts.items():
                pipeline.swap(models.get((task, entry.versions.get(task, 0)), start))
            events = iter(merger.take(entry.offsets))
            while some := list(islice(events, batch)):
                yield from _process(pipeline, some)
    yield from run(pipeline, merger.take(merger.next_cut(awaited=())))


def _process(pipeline: Pipeline, events: list[Event]) -> Iterator[Output]:
    yield from pipeline.process(events)
    while pipeline.examiner.full:
        time.sleep(0.01)
        yield from pipeline.process([])
