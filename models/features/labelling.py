"""Which observations a person's labels speak about."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.features.behaviour import CLASSES, SHOWS_IN
from models.features.observer import Observations
from streams.labels import Label

UNLABELLED = -1
UNCLEAR = -2  # part of a labelled attack, but not a fair example of it
_ENOUGH_EVENTS = 12


def classes_of(seen: Observations, labels: Sequence[Label]) -> NDArray[np.int64]:
    classes = np.full(len(seen), UNLABELLED)
    if not labels:
        return classes
    events = list(map(seen.batch.event, seen.row))
    sources = np.array([event.src_ip for event in events])
    for label in labels:
        near = (label.start <= seen["end"]) & (seen["start"] <= label.end)
        if label.source:
            near &= sources == label.source
        about = np.zeros(len(seen), np.bool_)
        about[near] = [
            label.covers(event.src_ip, event.dst_ip, event.name, event.dst_port)
            for event in map(events.__getitem__, near.nonzero()[0])
        ]
        classes[about & (classes == UNLABELLED)] = UNCLEAR
        clear = about & np.isin(seen["view"], SHOWS_IN[label.behaviour])
        if label.behaviour != "normal":
            clear &= _shows(seen, label)
        classes[clear] = CLASSES.index(label.behaviour)
    return classes


def _shows(seen: Observations, label: Label) -> NDArray[np.bool_]:
    """Whether the evidence is in the trail yet, and the trail is not mostly something else."""
    if label.behaviour == "exfiltration":
        return np.greater_equal(seen["day_out"], 1e7)
    if label.behaviour == "lateral":
        return np.not_equal(seen["remote_execution"], 0)
    within = (seen["start"] >= label.start - 1) & (seen["end"] <= label.end + 1)
    return np.asarray(has_evidence(seen) & within)


def has_evidence(seen: Observations) -> NDArray[np.bool_]:
    """Enough events, or one that says much by itself."""
    single = (seen["duration"] >= 1800) | (seen["packets_out"] >= 5000) | (seen["day_out"] >= 1e7)
    return np.asarray(single | (seen["events"] >= _ENOUGH_EVENTS))
