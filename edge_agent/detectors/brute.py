"""Password guessing: many short, alike connections to a login service, or many refused logins."""

from edge_agent.detectors.detector import Account, Detector, Holds, Sighting, of_kind, on_ports
from edge_agent.detectors.wording import duration
from models.features.observer import Observations
from streams.findings import Attack


def statistic(seen: Observations) -> Holds:
    many = (seen["events"] >= 10) & (seen["span"] <= 120 * seen["events"])
    alike = (seen["duration_median"] <= 30) & (seen["bytes_in_spread"] <= 0.2)
    talked = (seen["bytes_out_median"] + seen["bytes_in_median"] > 0) & (seen["failed_share"] < 0.5)
    by_shape = of_kind(seen, "flow") & alike & talked & (seen["bytes_in_median"] <= 8000)
    # The sensor often cannot tell how an encrypted login ended.
    unclear = on_ports(seen, "login") & (seen["accepted_share"] <= 0.1)
    by_log = of_kind(seen, "session") & (unclear | (seen["rejected_share"] >= 0.8))
    return many & ((by_shape & on_ports(seen, "login")) | by_log)


def noise(seen: Observations) -> Holds:
    """Every public login service gets a few guesses from hundreds of addresses a day."""
    return ~seen["src_local"] & (seen["clients"] >= 10) & (seen["count"] < 200)


def account(s: Sighting) -> Account:
    refused = f"; {s['rejected_share']:.0%} were refused" if s["rejected_share"] else ""
    return Account(
        "Password guessing",
        f"{s.event.src_ip} made {s['count']:,} login attempts on {s.peer}, the last "
        f"{s['events']} within {duration(s['span'])}{refused}.",
        Attack("TA0006", "T1110", "Brute Force"),
        ("credentials", "login", "one-peer", "repeated"),
        ("count", "span", "rejected_share"),
    )


DETECTOR = Detector("brute", statistic, account, noise=noise)
