"""What analysts' preferences may depend on: facts about a host of the plan, none of which names it.

Changing them starts the fleet's preference anew. A site keeps its decisions, by these names.
"""

STATES = ("probed", "suspected", "compromised")
IMPORTANCE = ("important", "vital", "beside an asset")
ROLES = ("controller", "domain-controller", "station", "server")
BEHAVIOURS = (
    *("scan", "brute", "web", "exploit", "malware", "beacon", "c2", "dga", "tunnel", "mining"),
    *("credential", "lateral", "spoof", "exfiltration", "flood", "ics"),
    *("alert", "intel", "unknown"),
)
TARGET, HANDLED = "only a target", "already handled"
FACTS = (*STATES, *IMPORTANCE, *ROLES, *BEHAVIOURS, TARGET, HANDLED)
# The answers for a host: how much sooner it is taken, and how much more each step is liked there.
ANSWERS = ("sooner", "watch", "examine", "contain", "recover")
SYNTHETIC_HOSTS = 512
