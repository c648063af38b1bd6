"""A pipeline's state as the named arrays of a checkpoint, and back."""

from collections.abc import Iterator, Mapping

import numpy as np

from edge_agent.pipeline import Pipeline
from edge_agent.state import records, upgrade
from edge_agent.state.records import Records
from models.network.tracking.rings import ArrayParts
from models.network.tracking.table import Column
from models.stateful import Owned, Stateful
from models.tasks import FLOW

_RECORDS = "memory"  # the array that holds the encoded `Records`


def snapshot(pipeline: Pipeline) -> Iterator[tuple[str, Column | ArrayParts]]:
    """Nothing is copied: write each array before taking the next, and all before the next event."""
    correlation = pipeline.correlation
    kept = Records(
        events=pipeline.events,
        files=pipeline.files.examiner.pending(),
        followed=pipeline.detection.engine.followed,
        outcomes=pipeline.advice.selector.outcomes,
        choices=pipeline.advice.preferences.choices,
        earliest=correlation.clock.earliest,
        store=correlation.store.contents,
        rulings=correlation.verdicts.rulings,
        unlisted=correlation.unlisted,
    )
    yield _RECORDS, np.frombuffer(records.encode(kept), np.uint8)
    for owner, part in _parts(pipeline).items():
        yield from ((f"{owner}.{name}", column) for name, column in part.snapshot().items())


def restore(pipeline: Pipeline, arrays: Mapping[str, Column]) -> None:
    """Into a new pipeline, from a checkpoint of this release or of an earlier one."""
    kept = records.decode(arrays[_RECORDS].tobytes())
    upgrade.findings(kept)
    pipeline.events, pipeline.detection.engine.followed = kept.events, kept.followed
    pipeline.correlation.restore(kept.store, kept.rulings, kept.unlisted)
    pipeline.correlation.clock.earliest = kept.earliest
    pipeline.advice.selector.recall(kept.outcomes)
    pipeline.advice.preferences.recall(kept.choices)
    while kept.files:
        pipeline.files.examiner.submit(kept.files.pop(0))
    for owner, part in _parts(pipeline).items():
        part.restore(Owned(owner, arrays, lambda name: upgrade.array(arrays, name, kept)))
    if kept.schemas[FLOW.name] != FLOW.names:
        pipeline.detection.use(pipeline.scorers)  # which scores the budgets' rows anew


def _parts(pipeline: Pipeline) -> dict[str, Stateful]:
    allowlist: dict[str, Stateful] = {"allowlist": pipeline.correlation.allowlist}
    parts = pipeline.netflow.parts() | pipeline.detection.parts() | pipeline.files.parts()
    return parts | allowlist
