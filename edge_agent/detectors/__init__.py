"""One detector to a file, and the table that lists them."""

from edge_agent.detectors import beacon, brute, dga, exfiltration, flood, lateral, scan, tunnel

DETECTORS = tuple(
    module.DETECTOR for module in (scan, beacon, brute, flood, lateral, exfiltration, tunnel, dga)
)
