"""The policy's input and output.

The input has a row for each host: FEATURES, then its link to each host. The output has a row for
each host too: the chance of each option there. Waiting is spread evenly over the hosts.
"""

from typing import get_args

from streams.schema.findings import Role

OPTIONS = ("reconnaissance", "analysis", "response", "recovery", "wait")
RECONNAISSANCE, ANALYSIS, RESPONSE, RECOVERY, WAIT = range(len(OPTIONS))

TICKS, SIGNS = 4, ("probed", "entered", "handled")
# An attack's embedding: which of these stages it has shown on a host.
STAGES = (
    *("scan", "exploit", "credential", "lateral", "c2", "exfiltration", "impact"),
    *("spoof", "anomaly"),
)
ROLES: tuple[Role, ...] = get_args(Role)
FEATURES = (
    *(f"{sign} {ago} ticks ago" for ago in range(TICKS) for sign in SIGNS),
    *("suspected", "confirmed", "contained", "ever probed", "lately probed", "lately entered"),
    *("probes since a look", "entries", "lately looked at", "pressure from neighbours", "early"),
    *("importance", "most important", "nearness", "grip", "blind"),
    *("exposure", "exposure when probed", "decoy's gain"),
    *("least exposure", "ever held", "hosts passed over", "at a gateway", "severity"),
    *(f"stage {stage}" for stage in STAGES),
    *(f"role {role}" for role in ROLES),
    "containing stops work",
    *(f"may do {option}" for option in OPTIONS[:WAIT]),
)
HISTORY = slice(0, TICKS * len(SIGNS))
ALLOWED = slice(len(FEATURES) - WAIT, len(FEATURES))
