"""Destination ports by what they are used for. Features hold the class, never the number."""

from typing import Literal

import numpy as np

PortClass = Literal[
    "web", "dns", "upkeep", "login", "database", "windows", "industrial", "mail", "other"
]
REMOTE_SHELL_PORTS = (5985, 5986)  # WinRM
DOMAIN_CONTROLLER_PORTS = (88, 3268)  # Kerberos, and the global catalog
PUSH_PORTS = (1883, 5222, 5223, 5228, 8883)
PORTS: dict[PortClass, tuple[int, ...]] = {
    "web": (80, 443, 3128, 8000, 8080, 8443),
    "dns": (53, 853),
    # Time, addressing, discovery, logging, monitoring, printing, tunnels and their keep-alives.
    "upkeep": (
        *(37, 67, 68, 123, 137, 138, 161, 162, 427, 500, 514, 515, 546, 547, 631, 1194, 1812, 1813),
        *(1900, 2055, 3478, 3544, 3702, 4500, 5044, 5060, 5351, 5353, 5355, 6514, 7680, 9100, 9997),
        *(10050, 10051, 19302, 41641, 51820),
    ),
    "login": (21, 22, 23, 2222, 2323, 3389, 5900, 5901),
    "database": (1433, 1521, 3306, 5432, 6379, 27017),
    "windows": (88, 135, 139, 389, 445, 464, 636, 3268, *REMOTE_SHELL_PORTS),
    "industrial": (102, 502, 1911, 2404, 4840, 4911, 20000, 44818, 47808),
    # Mail, and the push channels that phones and chat programs hold open.
    "mail": (25, 110, 143, 465, 587, 993, 995, *PUSH_PORTS),
}
PORT_CLASS = np.full(65536, len(PORTS), np.uint8)
for code, ports in enumerate(PORTS.values()):
    PORT_CLASS[list(ports)] = code
PORT_CODES = {name: code for code, name in enumerate((*PORTS, "other"))}
