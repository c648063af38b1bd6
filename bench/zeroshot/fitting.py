"""Which responses fit each class of network attack.

The table is model-labelled, and was fixed before any mapper was trained. A response fits if it
stops the attack and is in proportion to it.
"""

FITTING = {
    "scan": ("isolate-host", "block-source", "block-port"),
    "beacon": ("block-peer", "sinkhole-domain"),
    "brute": ("block-source", "block-peer", "lock-accounts"),
    "flood": ("rate-limit", "filter-upstream", "block-source"),
    "lateral": ("isolate-host", "reset-credentials", "block-port"),
    "exfiltration": ("block-peer", "rate-limit", "review-data-loss"),
    "tunnel": ("sinkhole-domain", "filter-dns"),
    "dga": ("filter-dns", "isolate-host", "scan-host"),
}

# The ATT&CK families that leave the training data together with a class.
FAMILIES = {
    "scan": ("T1046", "T1595", "T1018"),
    "beacon": ("T1071", "T1095", "T1571", "T1573", "T1102", "T1008", "T1104"),
    "brute": ("T1110",),
    "flood": ("T1498", "T1499"),
    "lateral": ("T1021", "T1570", "T1210", "T1047", "T1569"),
    "exfiltration": ("T1048", "T1041", "T1567", "T1020", "T1030", "T1029"),
    "tunnel": ("T1071", "T1572", "T1048", "T1132"),
    "dga": ("T1568",),
}
