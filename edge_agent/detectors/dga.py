"""Generated domains: one host asks for many domains that do not exist."""

from edge_agent.detectors.detector import Account, Detector, Holds, Sighting, relayed
from edge_agent.detectors.wording import duration
from models.features.observer import Observations
from streams.findings import Attack


def statistic(seen: Observations) -> Holds:
    missing = seen["rejected_share"] * seen["events"]
    return (missing >= 26) | ((missing >= 14) & (seen["name_oddness"] >= 4.8))


def account(s: Sighting) -> Account:
    return Account(
        "Generated domains",
        f"{s.event.src_ip} asked for {s['events']} new domains within {duration(s['span'])}, "
        f"such as {s.domain}; {s['rejected_share']:.0%} of them do not exist.",
        Attack("TA0011", "T1568.002", "Domain Generation Algorithms"),
        ("command", "dns", "infected", "many-domains"),
        ("events", "rejected_share", "name_oddness", "span"),
        one_target=False,
    )


DETECTOR = Detector("dga", statistic, account, relayed)
