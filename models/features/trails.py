"""A trail is an entity's last 32 events. This is what one cell keeps, and what a trail measures."""

from enum import IntFlag

import numpy as np

from models.features.columns import Columns
from models.features.context import Context
from models.features.spelling import STEPS_PER_BIT
from models.features.table import TRAIL, Column, Keys, Mask

CELL = np.dtype(
    [
        ("ts", "f8"),
        ("duration", "f4"),
        ("bytes_out", "f4"),
        ("bytes_in", "f4"),
        ("peer", "u2"),  # 16 bits of a key are enough to count the distinct among 32
        ("subnet", "u2"),
        ("port", "u2"),
        ("name", "u2"),
        ("length", "u1"),
        ("oddness", "u1"),
        ("flags", "u2"),
    ]
)
BURST_SECONDS = 1.0  # events closer than this are one check-in


class Flag(IntFlag):
    PRESENT = 1
    FAILED = 2
    REJECTED = 4
    ACCEPTED = 8
    NAMED = 16
    VENDOR = 32
    ROOMY = 64
    MIDSTREAM = 128
    LOW_PORT = 256


def cells_of(events: Columns, context: Context) -> Column:
    rejected = events.ended("rejected")
    # A DNS or HTTP row without an answer mostly means that the sensor missed it.
    failed = rejected | (events.ended("unanswered") & events.is_flow)
    flags = {
        Flag.FAILED: failed,
        Flag.REJECTED: rejected,
        Flag.ACCEPTED: events.ended("ok"),
        Flag.NAMED: context.name("key") != 0,
        Flag.VENDOR: context.name("vendor"),
        Flag.ROOMY: events.detail("roomy"),
        Flag.MIDSTREAM: events.ended("midstream"),
        Flag.LOW_PORT: events.dst_port < 1024,
    }
    cells = np.empty(events.size, CELL)
    cells["flags"] = Flag.PRESENT + sum(np.uint16(flag) * marked for flag, marked in flags.items())
    cells["ts"], cells["duration"] = events.ts, events.duration
    cells["bytes_out"], cells["bytes_in"] = events.bytes_out, events.bytes_in
    cells["peer"], cells["subnet"] = _short(context.dst_key), context.dst.subnet
    cells["port"], cells["name"] = events.dst_port, _short(context.name("key"))
    cells["length"], cells["oddness"] = context.name("length"), context.name("prefix_oddness")
    return cells


def measure(trails: Column) -> dict[str, Column]:
    """One number a trail for each measure. Cell 0 is the newest event."""
    flags = np.ascontiguousarray(trails["flags"])
    present = flags != 0
    size = present.sum(axis=1)

    def share(flag: Flag) -> Column:
        return np.asarray(np.count_nonzero(flags & np.uint16(flag), axis=1) / size)

    def distinct(name: str) -> Column:
        ordered = np.sort(np.where(present, trails[name], trails[name][:, :1]).astype("i4"), axis=1)
        return np.asarray(1 + np.count_nonzero(ordered[:, 1:] != ordered[:, :-1], axis=1))

    measures = {
        "events": size,
        "first_failure": _onset(trails["ts"], flags & np.uint16(Flag.FAILED) != 0),
        **_timing(trails["ts"], present, size),
        **{f"{name}s": distinct(name) for name in ("peer", "subnet", "port", "name")},
        **{f"{str(flag.name).lower()}_share": share(flag) for flag in Flag if flag != Flag.PRESENT},
        "name_length": trails["length"].sum(axis=1) / size,
        "name_oddness": trails["oddness"].sum(axis=1) / size / STEPS_PER_BIT,
    }
    for name in ("duration", "bytes_out", "bytes_in"):
        low, middle, high = _quantiles(trails[name], present, (0.25, 0.5, 0.75))
        measures[f"{name}_median"] = middle
        measures[f"{name}_spread"] = (high - low) / (middle + 1e-3)
        measures[f"{name}_total"] = trails[name].sum(axis=1, dtype="f8")
    traffic = measures["bytes_out_total"] + measures["bytes_in_total"]
    measures["out_share"] = (measures["bytes_out_total"] + 1) / (traffic + 2)
    return measures


def _timing(ts: Column, present: Mask, size: Column) -> dict[str, Column]:
    ordered = np.sort(np.where(present, ts, ts[:, :1]), axis=1)
    gaps = np.diff(ordered, axis=1).astype("f4")
    between_bursts = gaps >= BURST_SECONDS
    tenth, low, middle, high, ninth = _quantiles(gaps, between_bursts, (0.1, 0.25, 0.5, 0.75, 0.9))
    span = ordered[:, -1] - ordered[:, 0]
    bursts = between_bursts.sum(axis=1) + 1
    return {
        "start": ordered[:, 0],
        "span": span,
        "bursts": bursts,
        "gap_median": middle,
        "gap_spread": (high - low) / (middle + 1e-3),
        "gap_range": (ninth - tenth) / (middle + 1e-3),
        # Near 1 for a steady rhythm; small when a few long pauses fill most of the span.
        "steadiness": np.minimum(middle * (bursts - 1) / (span + 1e-3), 1.5),
        "last_5_minutes": np.count_nonzero(present & (np.abs(ts[:, :1] - ts) <= 300), axis=1),
        "fill": size / TRAIL,
    }


def _onset(ts: Column, failed: Mask) -> Column:
    """When the run of failures began. One far older than most is a typing error from before."""
    ages = np.maximum(ts[:, :1] - ts, 0)
    (middle,) = _quantiles(ages.astype("f4"), failed, (0.5,))
    return np.asarray(
        ts[:, 0] - np.where(failed & (ages <= 3 * middle[:, None]), ages, 0).max(axis=1)
    )


def _quantiles(values: Column, counted: Mask, levels: tuple[float, ...]) -> Column:
    ordered = np.sort(np.where(counted, values, np.float32(np.inf)), axis=1)
    size = counted.sum(axis=1)[:, None]
    at = (np.maximum(size - 1, 0) * np.array(levels)).round().astype(np.intp)
    return np.where(size > 0, np.take_along_axis(ordered, at, axis=1), 0).T.astype("f8")


def _short(keys: Keys) -> Column:
    return keys.astype("u2")
