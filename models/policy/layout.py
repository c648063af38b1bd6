"""The policy's input and output.

The input has a row for each host: FEATURES, then its link to each host. The output has a row for
each host too: the chance of each option there. Waiting is spread evenly over the hosts.
"""

OPTIONS = ("reconnaissance", "analysis", "response", "recovery", "wait")
RECONNAISSANCE, ANALYSIS, RESPONSE, RECOVERY, WAIT = range(len(OPTIONS))

TICKS, SIGNS = 4, ("probed", "entered", "handled")
# An attack's embedding is its nearness to these, in the semantic mapper's space.
ANCHORS = (
    "probing many different hosts",
    "exploit of a software vulnerability on one peer",
    "spreads by remote execution with administrator credentials",
    "command and control at regular intervals",
    "large data transfer uploaded",
    "compromised by malware",
)
FEATURES = (
    *(f"{sign} {ago} ticks ago" for ago in range(TICKS) for sign in SIGNS),
    *("suspected", "confirmed", "contained", "ever probed", "lately probed", "lately entered"),
    *("probes since a look", "entries", "lately looked at", "pressure from neighbours", "early"),
    *("importance", "most important", "nearness", "grip", "blind"),
    *("exposure", "exposure when probed", "decoy's gain"),
    *ANCHORS,
    *(f"may do {option}" for option in OPTIONS[:WAIT]),
)
HISTORY = slice(0, TICKS * len(SIGNS))
ALLOWED = slice(len(FEATURES) - WAIT, len(FEATURES))
