"""DNS tunnels: one domain asked about under ever new, long names."""

from edge_agent.detectors.detector import Account, Detector, Holds, Sighting, relayed
from edge_agent.detectors.wording import duration
from models.features.observer import Observations
from streams.findings import Attack


def statistic(seen: Observations) -> Holds:
    carrying = (seen["name_length"] >= 40) | (seen["roomy_share"] >= 0.7)
    return (seen["names"] >= 20) & carrying & ~seen["vendor"]


def account(s: Sighting) -> Account:
    return Account(
        "DNS tunnel",
        f"{s['events']} in a row, within {duration(s['span'])}, had {s['name_length']:.0f} "
        "characters before the domain on average, and their names keep changing.",
        Attack("TA0011", "T1071.004", "DNS"),
        ("names", "name_length", "roomy_share", "span"),
        counts=s.noun,
    )


DETECTOR = Detector("tunnel", statistic, account, relayed)
