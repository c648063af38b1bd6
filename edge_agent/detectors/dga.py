"""Generated domains: one host asks for many domains that do not exist."""

import numpy as np

from edge_agent.detectors.detector import Account, Detector, Holds, Sighting, of_kind, relayed
from edge_agent.detectors.wording import duration
from models.features.observer import Observations, View
from streams.findings import Attack


def statistic(seen: Observations) -> Holds:
    missing = seen["rejected_share"] * seen["events"]
    by_name = (missing >= 26) | ((missing >= 12) & (seen["name_oddness"] >= 4.8))
    # Where no names are logged: a long, quick run of questions that all have one length.
    by_size = (seen["count"] >= 256) & (seen["bytes_out_spread"] == 0) & (seen["span"] <= 10)
    return np.where(seen["view"] == View.LOOKUPS, by_name, by_size)


def impossible(seen: Observations) -> Holds:
    unnamed_dns = of_kind(seen, "flow") & (seen["port"] == 53) & ~seen["src_asks"]
    run = unnamed_dns & seen["src_local"] & (seen["count"] >= 256)
    return relayed(seen) | np.where(
        seen["view"] == View.CHANNEL, ~run, seen["rejected_share"] < 0.25
    )


def weak(seen: Observations) -> Holds:
    return seen["rejected_share"] < 0.75


def account(s: Sighting) -> Account:
    reason = (
        f"{s.event.src_ip} asked for {s['events']} new domains, "
        f"such as {s.domain}; {s['rejected_share']:.0%} of them do not exist, most within "
        f"{duration(s['end'] - s['first_failure'])}."
    )
    if s["view"] == View.CHANNEL:
        reason = (
            f"{s.event.src_ip} sent {s['count']:,} DNS questions to {s.peer}, the last "
            f"{s['events']} within {duration(s['span'])} and of one size. Names are not logged."
        )
    return Account(
        "Generated domains",
        reason,
        Attack("TA0011", "T1568.002", "Domain Generation Algorithms"),
        ("events", "rejected_share", "name_oddness", "span"),
        from_first_failure=s["view"] == View.LOOKUPS,
        one_target=False,
    )


DETECTOR = Detector("dga", statistic, account, impossible, weak=weak)
