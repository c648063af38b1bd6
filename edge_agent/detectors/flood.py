"""Floods: unanswered flows arriving by the hundred each second, or one flow of endless packets."""

import numpy as np

from edge_agent.detectors.detector import Account, Detector, Holds, Sighting
from edge_agent.detectors.wording import duration, size
from models.features.observer import ARRIVALS_SAMPLED, Observations, View
from streams.findings import Attack


def statistic(seen: Observations) -> Holds:
    arrivals = seen["view"] == View.ARRIVALS
    fast = (seen["fill"] == 1) & (seen["events"] * ARRIVALS_SAMPLED >= 200 * seen["span"])
    crowd = arrivals & fast & (seen["accepted_share"] <= 0.3)
    torrent = (seen["packets_out"] >= 50_000) & (seen["packets_out"] >= 1000 * seen["duration"])
    return crowd | (~arrivals & torrent & (seen["bytes_in"] == 0) & ~seen["next_door"])


def impossible(seen: Observations) -> Holds:
    # One source that walks through a target's ports is scanning it.
    scan = (seen["peers"] <= 2) & (seen["ports"] > 4)
    trickle = seen["packets_out"] < 100 * seen["duration"] + 1000
    return np.where(seen["view"] == View.ARRIVALS, scan | (seen["span"] > 60), trickle)


def account(s: Sighting) -> Account:
    attack = Attack("TA0040", "T1498", "Network Denial of Service")
    if s["view"] == View.CHANNEL:
        reason = (
            f"{s.event.src_ip} sent {s['packets_out']:,.0f} packets ({size(s['bytes_out'])}) to "
            f"{s.peer} in {duration(s['duration'])}, and got {size(s['bytes_in'])} back."
        )
        return Account("Flood", reason, attack, ("packets_out", "duration"))
    single = s["peers"] == 1 and not s["reflected"]
    return Account(
        "Flood",
        f"{s.target} received {s['events'] * ARRIVALS_SAMPLED} flows "
        f"in {duration(s['span'])} from {s.event.src_ip if single else 'many sources'}; "
        f"it answered {s['accepted_share']:.0%} of them.",
        attack,
        ("span", "peers", "accepted_share"),
        one_source=single,
        one_port=s["ports"] == 1,
    )


DETECTOR = Detector("flood", statistic, account, impossible)
