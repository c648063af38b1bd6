"""Saying that something went wrong which the agent outlives: always a count, and a line of log."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from edge_agent import metrics
from edge_agent.metrics import Fault

log = logging.getLogger(__name__)
REPEAT_SECONDS = 10.0  # a lasting fault must not fill the disk with its own log
_told: dict[tuple[str, Fault], float] = {}


def note(site: str, fault: Fault, message: str) -> None:
    metrics.FAULTS.labels(site, fault).inc()
    if time.monotonic() - _told.get((site, fault), -inf) >= REPEAT_SECONDS:
        _told[site, fault] = time.monotonic()
        # Repeats are dropped by their place in the code, which must be the caller.
    log.error("%s: %s: %s", site, fault, message, stacklevel=2)


@contextmanager
def writing(site: str, what: str) -> Iterator[None]:
    """If the disk refuses, the rest of the block is left out and the caller goes on."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        note(site, "disk_full", f"{what} cannot be written, and detection goes on: {error}")
