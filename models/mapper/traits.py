"""A finding's traits in the words that the mapper reads. They hold no address or name."""

PHRASES = {
    # The vector.
    "inbound": "external source inbound",
    "outbound": "outbound to the internet",
    "internal": "within the internal network",
    "on-host": "on the system itself",
    "dns": "DNS queries",
    "web": "web protocol",
    "login": "login service",
    "database": "database service",
    "windows": "Windows file sharing",
    "file": "file",
    # The target.
    "one-peer": "one peer",
    "domain": "one domain",
    "many-hosts": "many different hosts",
    "many-ports": "many different ports",
    "many-domains": "many new domains",
    "many-sources": "distributed sources",
    # The behaviour.
    "probing": "probing",
    "failing": "failed attempts",
    "refused": "authentication refused",
    "let-in": "then a valid account accepted",
    "missing-names": "names that do not exist",
    "changing-names": "encoded subdomains",
    "upload": "large data transfer uploaded",
    "volume": "high volume of packets exhausting bandwidth",
    "remote-execution": "spreads by remote execution with administrator credentials",
    "malware": "malicious executable",
    # The timing.
    "periodic": "at regular intervals",
    "rapid": "repeated rapidly",
    "long-lived": "session held open for hours",
    # What only a signature can tell.
    "command": "command and control",
    "exploit": "exploit of a software vulnerability",
    "infected": "compromised by malware",
}
