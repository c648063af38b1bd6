"""Simulated traffic that gives a plan of several hosts."""

from msgspec.structs import replace

from tests.traffic import START, flow, tunnel

SPREADERS, TUNNELS = ("10.0.0.7", "10.0.0.8"), ("10.0.0.21", "10.0.0.22")


def scans_and_tunnels():
    """Two hosts scan and then run commands on a peer. Two others have DNS tunnels."""
    events, later = [], START + 60  # so the tunnels come first among equal hosts
    for number, host in enumerate(SPREADERS):
        peer = f"10.0.0.{90 + number}"
        probes = (
            replace(flow(later + n, peer, 1 + n, 0, 0), outcome="rejected") for n in range(40)
        )
        call = replace(
            flow(later + 50, peer, 445), kind="session", service="dce_rpc", detail="svcctl"
        )
        events += [replace(event, src_ip=host) for event in (*probes, call)]
    for number, host in enumerate(TUNNELS):
        queries = tunnel(f"zone{number}.test", start=START + number)
        events += [replace(event, src_ip=host) for event in queries]
    return sorted(events, key=lambda event: event.ts)
